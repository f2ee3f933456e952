#!/bin/bash
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"
need_data

grids=$OPO_DATA/routes/grid12.npy
tail -n +2 "$OPO_DATA/routes/grid12_best.csv" | cut -d, -f3 >known.json
opo route "$grids" --range 36 --json >found.json

jq -es --slurpfile known known.json '[map(.reward), $known] | transpose |
    length == 40 and (map(select(.[0] >= .[1])) | length) >= 38 and
    (map(1 - .[0] / .[1]) | add / length) <= 0.001' found.json >/dev/null ||
    fail "too far from the best known rewards"
jq -es --slurpfile known known.json '[map(.bound), $known] | transpose | all(.[0] >= .[1])' \
    found.json >/dev/null || fail "a bound is below a known reward"
