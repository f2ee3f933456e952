#!/bin/bash
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"
# shellcheck source=assets/completion.bash
. "$OPO_SOURCE/assets/completion.bash"

# completes OFFERS WORD...: the last word is the one being typed.
completes() {
    local wanted=$1
    shift
    COMP_WORDS=(opo "$@")
    COMP_CWORD=$#
    _opo opo "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    [[ ${COMPREPLY[*]} == "$wanted" ]] || fail "opo $*: '${COMPREPLY[*]}', not '$wanted'"
}

completes sweep sw
completes 'import info' data i
completes --paused --pau
completes --exact route grid.csv --exa
completes --travellers data generate --trav
completes 'default paper' train --recipe ''
completes '' eval run
completes 'example:roads example:knapsack' --table ex
completes knapsack train --table example : k
opo train --table example:knapsack --steps 0 >/dev/null
completes "$(ls .local/state/opo/runs)" runs remove 2
