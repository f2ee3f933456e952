#!/bin/bash
# Holds the manual to the program: every command and option is in it, and every example runs.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# Drops fonts and escapes, so that a page reads as it would be typed.
plain() {
    sed -E 's/\\f[BIRP]//g; s/\\-/-/g; s/\\&//g; s/\\\(aq/'\''/g; s/\\\(dq/"/g; s/\\e/\\/g' "$@"
}

pages=("$OPO_SOURCE"/man/*.[157])
for page in "${pages[@]}"; do
    complaints=$(groff -k -t -man -Tutf8 -ww -z "$page" 2>&1)
    [[ -z $complaints ]] || fail "$complaints"
    name=${page##*/}
    [[ $name == opo.1 ]] || grep -qF "${name%.*}" <(plain "$OPO_SOURCE/man/opo.1") ||
        fail "opo(1) does not point to $name"
done

mapfile -t commands < <(opo --help | sed -n '/^Commands/,/^$/s/^  \(.\{15\}\).*/\1/p' | sed 's/ *$//')
((${#commands[@]} > 15)) || fail "--help lists only: ${commands[*]}"
plain "$OPO_SOURCE/man/opo.1" >overview
for command in "" "${commands[@]}"; do
    # The overview's table names the page of each command.
    page=$(awk -F '\t' -v row="opo${command:+ $command}" '$1 == row { print $2 }' overview)
    [[ -n $page ]] || fail "opo(1) does not list '$command'"
    plain "$OPO_SOURCE/man/${page%(*}.1" "$OPO_SOURCE/man/opo-settings.7" overview >text
    # shellcheck disable=SC2086 # a command may have two words
    for option in $(opo $command --help | awk '/^  --/ { print $1 }'); do
        grep -Eq -- "$option([^a-z-]|\$)" text || fail "$page lacks $option of '$command'"
    done
done

# The map of the code names files and functions that exist.
while IFS=$'\t' read -r _ middle file; do
    path=$OPO_SOURCE/src/$file
    [[ $file != opo/* ]] || path=$OPO_SOURCE/include/$file
    [[ -f $path && ($middle != *.c || -f $OPO_SOURCE/src/$middle) ]] || fail "no $middle or $file"
    [[ $middle == *.c ]] || grep -Eq "^[a-z].*\b$middle\(" "$path" || fail "$file lacks $middle"
done < <(grep -P '\t[a-z_/]+[0-9]?\.[ch]$' "$OPO_SOURCE/man/opo-methods.7")

# run_examples NAME: runs the lines of standard input that start with "$ ", in an empty folder.
run_examples() {
    mkdir "$1"
    awk '/^\$ / || more { more = /\\$/; sub(/^\$ /, ""); print }' >"$1.sh"
    (cd "$1" && bash -ex -o pipefail "../$1.sh" </dev/null) >"$1.log" 2>&1 ||
        fail "an example of $1: $(tail -n 5 "$1.log")"
}

for page in "${pages[@]}"; do
    plain "$page" | run_examples "${page##*/}"
done
run_examples README <"$OPO_SOURCE/README.md"
(($(cat ./*.sh | wc -l) > 30)) || fail "the examples were not found"
