# shellcheck shell=bash
# Bash completion for opo. Commands, options and choices come from --help, so they cannot go stale.

_opo() {
    local program=$1 current=$2 previous=$3 commands command='' offers help
    COMPREPLY=()
    commands=$("$program" --help | sed -n '/^Commands/,/^$/s/^  \(.\{15\}\).*/\1/p' | sed 's/ *$//')
    if ((COMP_CWORD > 2)) && grep -qxF -- "${COMP_WORDS[1]} ${COMP_WORDS[2]}" <<<"$commands"; then
        command="${COMP_WORDS[1]} ${COMP_WORDS[2]}"
    elif ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi
    # shellcheck disable=SC2086 # a command may have two words
    help=$("$program" $command --help)

    if [[ $current == -* ]]; then
        offers=$(awk '/^  --/ { print $1 }' <<<"$help")
    elif [[ $previous == --table && $current == ex* ]]; then
        offers=$(grep -o 'example:[a-z]*' <<<"$help")
    elif [[ $previous == : ]]; then # the shell parts words at a colon
        offers=$(grep -o "${COMP_WORDS[COMP_CWORD - 2]}:[a-z]*" <<<"$help" | cut -d: -f2)
    elif [[ $current == [0-9]* && $previous != --* && $command =~ ^(open|eval|predict|value|export|runs\ remove)$ ]]; then
        offers=$("$program" runs | grep -Eo '^[0-9]{8}-[0-9]{6}-[[:alnum:]]{6}')
    elif [[ $previous == --* ]]; then
        offers=$(awk -v option="$previous" '/^  --/ && $1 == option && $2 ~ /\|/ {
            gsub(/\|/, " ", $2); print $2 }' <<<"$help")
    elif ((COMP_CWORD == 1)); then
        offers=$(awk '!listed[$1]++ { print $1 }' <<<"$commands")
    elif ((COMP_CWORD == 2)); then
        offers=$(awk -v first="$previous" '$1 == first { print $2 }' <<<"$commands")
    fi
    # With no offer, the shell completes file names.
    mapfile -t COMPREPLY < <(compgen -W "${offers-}" -- "$current")
}

complete -o default -F _opo opo
