#!/bin/bash
# What earlier releases stored still opens. Each archive of tests/stored was written by the release
# that brought its version, and its folder `expected` holds what that release printed.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# same NAME COMMAND...: the output holds all that it held then. Processors differ in the last bits.
same() {
    local name=$1
    shift
    "$@" --json >now || fail "$* failed"
    jq -en --slurpfile old "expected/$name.json" --slurpfile new now '
        [$old | paths(scalars) | select(.[-1] != "seconds")] | length > 0 and all(. as $path |
            [$old, $new | getpath($path)] as [$a, $b] |
            if $a | type == "number" then $b != null and ($a - $b | fabs) <= 1e-4 * (1 + ($a | fabs))
            else $a == $b end)' >/dev/null || fail "$*: $(cat now) was $(cat "expected/$name.json")"
}

for archive in "$OPO_SOURCE"/tests/stored/*.tar.gz; do
    tar -xzf "$archive"
done

same maps opo data info maps
same eval-conv opo eval conv --data maps
same eval-dark opo eval dark-run --data dark
same eval-vit opo eval vit
same eval-branched opo eval branched
same eval-2 opo eval branched/branches/2
same report opo report sweep
same solve opo solve fitted.json --signals utility.csv
same lesson opo lesson my.lesson

cp export/predicted-costs.csv costs-then.csv
opo export conv --data maps --out export >/dev/null
paste -d '\n' <(tr , '\n' <costs-then.csv) <(tr , '\n' <export/predicted-costs.csv) |
    awk 'NR % 2 { old = $1; next } (old - $1)^2 > 1e-6 { bad = 1 } END { exit bad || NR != 98 }' ||
    fail "the exported costs differ"
opo predict conv maps/test_maps.npy --out predicted >/dev/null

expect_json '.steps == 54 and .done' opo train --resume --out conv --data maps
expect_json '.steps == 56 and .done' opo train --resume --out vit
expect_json '.trained == 0 and .done_before == 5' opo sweep --out sweep
expect_json '.steps == 2' opo train --data maps --costs costs.json --group 1 --steps 2 --out inferred
expect_json '.groups | length == 2' opo trips maps maps/TRIPS.csv --groups 2 --no-held-out

printf '%s\n' 'assert branches == 2' 'assert branch == 2' 'assert step == 44' 'goto 42' \
    'assert pi[1,1] > 2' 'goto 39' 'assert pi[1,1] < 2' 'branch 1' 'goto 3' 'assert step == 3' >lines
opo open branched --script lines
