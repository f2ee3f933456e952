#!/usr/bin/env bash
# The inspector ends where the commands do.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# agree EXAMPLE UNKNOWN 'SETTING VALUE' COMMAND [OPTION...]
agree() {
    local files=("$1.json" "$1.csv") shown
    [[ -e $1.csv ]] || opo example "$1" --observations 80 >/dev/null
    printf '%s\n' "inspector open ${files[*]}" "inspector set $3" "inspector finish" "print inspector.$2" >lines
    shown=$(opo --size 5 --maps 8 --held-out 8 --script lines 2>/dev/null | sed -n "s/^inspector.$2 = //p")
    expect_json "(.unknowns.$2 - (${shown:?}) | fabs) < 1e-13" opo "$4" "${files[@]}" "${@:5}"
}

agree biobjective b1 'clusters 6' imop --clusters 6
agree biobjective b1 'seed 4' imop --seed 4
agree biobjective b1 'method online' imop --online
agree transshipment c23 'method batch' iop
agree transshipment c23 'method online' iop --online
agree ces rho 'method batch' iop
agree cobb-douglas need_food 'method online' iop --online
agree formula minute 'method batch' iop

# It flags the same unknowns, and saves the same file.
jq '.upper = "far" | .unknowns.far = {min: 50, max: 90}' biobjective.json >far.json
opo imop far.json biobjective.csv --save command.json --json >fit.json
printf '%s\n' 'inspector open far.json biobjective.csv' 'inspector finish' 'inspector save shown.json' \
    "assert inspector.not_pinned_down == $(jq '.not_pinned_down | length' fit.json)" \
    'assert inspector.not_pinned_down > 0' >lines
opo --size 5 --maps 8 --held-out 8 --script lines 2>notes || fail "$(cat notes)"
printf '%s\n' 'inspector open far.json biobjective.csv' 'inspector save far.json' >lines
expect_error 1 'lines:2: .*would replace the input' opo --size 5 --maps 8 --held-out 8 --script lines
cmp command.json shown.json || fail "the inspector saved another estimate"
