#!/usr/bin/env bash
# What opo imop claims of its estimates: forecasts, held-out losses, intervals and interrupts.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

opo example portfolio --observations 300 >/dev/null
quick=(--restarts 16)

# All who decide hold weights between two of the talk's 21. Nobody holds the asset "dud".
jq '.objectives[1].quadratic |= map(map(. * 60) + [60]) + [[range(8) | 60] + [9000]]
    | .objectives[1].quadratic[8][:8] = [range(8) | 0] | .objectives[1].quadratic[:8][][8] = 0
    | .variables += ["dud"] | .constraints[0].linear += [1] | .objectives[0].linear += ["r_dud"]
    | .unknowns.r_dud = {min: -9, max: 0.9}' portfolio.json >long.json
sed '1s/$/,dud/; 2,$s/$/,0/' portfolio.csv >long.csv
expect_json '(.unknowns.r_food - 0.45 | fabs) < 0.01 and .loss < 0.0032 and .not_pinned_down == ["r_dud"]
    and .intervals.r_dud[0] == -9 and .intervals.r_food[0] < 0.45 and 0.45 < .intervals.r_food[1]
    and .intervals.r_food[1] - .intervals.r_food[0] < 0.03' opo imop long.json long.csv "${quick[@]}" --bootstrap 10

# The held-out rows written beside the originals add up to their loss, which beats the naive rule's.
for how in --seed=1 --online --clusters=11; do
    opo imop portfolio.{json,csv} --holdout 0.25 "$how" --out rows.csv --json >fit.json
    jq -e '.held_out == 75 and .held_out_loss < .naive_loss and .held_out_loss < 1.4 * .loss' fit.json >/dev/null ||
        fail "$how: $(jq -c 'del(.clusters)' fit.json)"
    awk -F, -v loss="$(jq .loss fit.json)" -v held="$(jq .held_out_loss fit.json)" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } { sum[$at["held_out"]] += $at["loss"] }
        END { exit (sum[0] / 225 / loss - 1) ^ 2 + (sum[1] / 75 / held - 1) ^ 2 > 1e-10 }' rows.csv ||
        fail "$how: the rows do not match the losses"
done

# Online comes near the batch loss, however wide the ranges.
jq '.unknowns[] = {min: -20, max: 50}' portfolio.json >wide.json
batch=$(opo imop portfolio.{json,csv} "${quick[@]}" --json | jq .loss)
expect_json ".loss < 1.2 * $batch" opo imop wide.json portfolio.csv --online

# Equal costs would tie all four choices, and explain anything. Each row's weights forecast its choice.
cat >choice.json <<'END'
{"variables": ["a", "b", "c", "d"], "lower": 0,
 "unknowns": {"ta": {"min": 0, "max": 4}, "tb": {"min": 0, "max": 4}, "tc": {"min": 0, "max": 4}},
 "objectives": [{"name": "price", "linear": [1, 2, 3, 2.5]}, {"name": "time", "linear": ["ta", "tb", "tc", 2]}],
 "constraints": [{"linear": [1, 1, 1, 1], "equals": 1}]}
END
{ echo a,b,c,d; printf '1,0,0,0\n0,1,0,0\n0,0,1,0\n%.0s' {1..15}; } >choice.csv
for how in --seed=0 --online --clusters=9; do
    expect_json '.loss < 1e-12 and .tied_share == 0 and (.not_pinned_down | length) == 3' \
        opo imop choice.{json,csv} "$how" --save saved.json --out rows.csv
    for row in 1 2 3; do
        weights=$(awk -F, -v row=$row 'NR == row + 1 { printf "%.3f,%.3f", $(NF - 1), $NF }' rows.csv)
        expect_json "[.x[]][$row - 1] == 1" opo solve saved.json --weights "$weights"
    done
done
expect_json '.loss > 0.05' opo imop example:triangle --loss forecast "${quick[@]}"

# An interrupt prints and saves the best so far.
interrupt imop portfolio.{json,csv} --restarts 100000 --threads 1 --save best.json --json >best.out
jq -e '.interrupted and .loss < 1' best.out >/dev/null || fail "the interrupt lost the estimate"
expect_json '.status == "optimal"' opo solve best.json

# Five choices are each best for some weights, and two of them for very few people.
echo '{"variables": ["a", "b", "c", "d", "e"], "lower": 0,
 "objectives": [{"linear": [1, "pb", "pc", "pd", "pe"]}, {"linear": [9, "tb", "tc", "td", "te"]}],
 "constraints": [{"linear": [1, 1, 1, 1, 1], "equals": 1}]}' |
    jq '.unknowns = ([("pb", "pc", "pd", "pe", "tb", "tc", "td", "te") | {(.): {min: 0, max: 10}}] | add)' >five.json
awk 'BEGIN { print "a,b,c,d,e"
    for (i = 0; i < 50; i++) { k = i == 20 ? 3 : i == 40 ? 4 : i % 3; print (k == 0) "," (k == 1) "," (k == 2) "," (k == 3) "," (k == 4) } }' >five.csv
expect_json '.loss < 1e-9' opo imop five.json five.csv
