#!/bin/bash
# A fit is judged by what opo solve forecasts from it, and says what the data leave open.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# The mean squared distance between columns FIRST.. and the forecasts, of COUNT variables.
forecast_loss() {
    opo solve "$1" --signals "$2" | awk -F, -v first="$3" -v n="$4" 'NR > 1 {
        for (j = 0; j < n; j++) sum += ($(first + j) - $(NF - n + 1 + j)) ^ 2 } END { printf "%.12g", sum / (NR - 1) }'
}

# Equal tolls would make all three roads optimal for every driver, and forecast nothing.
echo '{"variables": ["north", "middle", "south"], "lower": 0,
       "unknowns": {"a": {"min": 0, "max": 4}, "b": {"min": 0, "max": 4}},
       "objectives": [{"linear": [2, "a", "b"]}],
       "constraints": [{"linear": [1, 1, 1], "equals": "cars"}]}' >roads.json
awk 'BEGIN { print "north,middle,south,cars"
    for (i = 0; i < 60; i++) print (i % 6 == 0) "," (i % 6 > 0 && i % 6 < 3) "," (i % 6 >= 3) ",1" }' >roads.csv
expect_json '.loss < 1e-12 and .tied_share == 1' opo iop roads.json roads.csv --loss nearest
for mode in --exact --online; do
    expect_json '(.loss - 1 | fabs) < 1e-9 and .tied_share == 0 and .unknowns.b < ([.unknowns.a, 2] | min) - 0.2' \
        opo iop roads.json roads.csv $mode --save fit.json
    [[ $(forecast_loss fit.json roads.csv 1 3) == 1 ]]
done
expect_json '.held_out_loss > .naive_loss and .naive_rule == "mean decision"' opo iop roads.json roads.csv --holdout 0.4

# Algorithm 1 ends on a tie, and its loss is still that of the forecast.
loss=$(opo iop roads.json roads.csv --online --rate 9 --save fit.json --json | jq .loss)
jq -en "$loss - $(forecast_loss fit.json roads.csv 1 3) | fabs < 1e-9" >/dev/null

# One-sided bounds: south is always taken, so it is cheaper than north, and no more is known.
{ head -1 roads.csv; grep ^0,0,1 roads.csv; } >south.csv
expect_json '.not_pinned_down == ["a", "b"] and .intervals.b == [0, 2] and .one_sided.b == {at_most: 2}' \
    opo iop roads.json south.csv --bootstrap 20
expect_output 'at most 2 ' opo iop roads.json south.csv

# A shelf that the largest purchase, 4, does not fill; and one that it does.
echo '{"variables": ["x"], "lower": 0, "upper": "shelf", "unknowns": {"shelf": {"min": 0, "max": 30, "start": 1}},
       "objectives": [{"sense": "max", "linear": ["want"], "quadratic": [[-1]]}]}' >shelf.json
purchases() {
    awk -v shelf="$1" 'BEGIN { print "want,x"
        for (i = 1; i <= 40; i++) print i / 10 "," (i / 10 < shelf ? i / 10 : shelf) + 0.1 * sin(5 * i) }'
}
expect_json '.not_pinned_down == ["shelf"] and (.one_sided.shelf.at_least | . > 3.5 and . < 4)' \
    opo iop shelf.json <(purchases 9)
expect_json '.not_pinned_down == [] and (.intervals.shelf | .[0] < 2 and .[1] > 2 and .[1] - .[0] < 0.1)' \
    opo iop shelf.json <(purchases 2) --bootstrap 40

# Someone who spends fixed shares is forecast exactly by the naive rule.
awk 'BEGIN { print "who,x1,x2,p1,p2,budget"
    for (i = 0; i < 60; i++) { p = 1 + i % 7; q = 1 + i % 5; w = i % 2 ? 0.25 : 0.5
        printf "%s,%.12g,%.12g,%d,%d,8\n", i % 2 ? "ann" : "bob", 8 * w / p, 8 * (1 - w) / q, p, q } }' >shares.csv
opo problem new shares.csv --out shares.json
expect_json '.naive_rule == "mean budget shares" and .naive_loss < 1e-15' \
    opo iop shares.json shares.csv --by who --holdout 0.3

# Groups are saved together.
fits=$(opo iop shares.json shares.csv --by who --save groups.json --json)
jq -e --argjson fits "$fits" '.by == "who" and (.groups.ann.value_x2 - $fits.groups[1].unknowns.value_x2 | fabs) < 1e-9' \
    groups.json >/dev/null
opo iop groups.json shares.csv --save pooled.json >/dev/null
jq -e 'has("groups") or has("by") | not' pooled.json >/dev/null
expect_error 1 'groups.ann.value_x2: missing' opo iop <(jq 'del(.groups.ann.value_x2)' groups.json) shares.csv

# An interrupt prints and saves the best so far.
interrupt iop shares.json shares.csv --restarts 1000000 --bootstrap 100000 --save early.json --json >early.out
jq -e '.interrupted and .loss > 0' early.out >/dev/null
jq -e '.unknowns.value_x2.value' early.json >/dev/null

# Plants meet a demand in order of cost. The dearer ones reach their capacities in few rows.
echo '{"variables": ["a", "b", "c", "d", "e"], "lower": 0, "upper": ["A", "B", "C", "D", 99],
       "objectives": [{"linear": [1, 2, 3, 4, 5]}], "constraints": [{"linear": [1, 1, 1, 1, 1], "equals": "demand"}]}' |
    jq '.unknowns = ([("A", "B", "C", "D") | {(.): {min: 0, max: 50}}] | add)' >plants.json
awk 'BEGIN { split("7 3 8 2 99", most); print "demand,a,b,c,d,e"
    for (i = 1; i <= 60; i++) {
        printf "%g", left = (i * 37) % 61 / 3 + 0.5
        for (j = 1; j <= 5; j++) { x = left < most[j] ? left : most[j]; left -= x; printf ",%g", x }
        print "" } }' >plants.csv
for mode in --seed=0 --online; do
    expect_json '.unknowns | [.A - 7, .B - 3, .C - 8, .D - 2] | all(fabs < 1e-3)' opo iop plants.json plants.csv $mode
done

# With no last resort, a held-out demand may exceed the fitted capacities. It counts as the naive rule's.
jq '.upper[4] = 0 | .unknowns[].max = 8 | .unknowns.D.max = 0.1' plants.json >short.json
awk -F, 'NR == 1 || $1 < 18 || $1 == 20.5' plants.csv | sed '/^20.5/s/^20.5/25/' >short.csv
for seed in {0..9}; do
    opo iop short.json short.csv --holdout 0.6 --seed "$seed" --json 2>/dev/null && break # unless the fit gets that row
done | jq -e '.held_out_unsolved >= 1 and .held_out_loss < .naive_loss' >/dev/null || fail "no held-out loss"

# What is known of a cost does not depend on how wide a range was given.
for most in 4 4000; do
    expect_json '(.not_pinned_down | index("b")) and .intervals.b == [0, 2]' \
        opo iop <(jq ".unknowns[].max = $most" roads.json) south.csv --bootstrap 10
done

# Only the product of two unknowns shows, so each has no upper end.
echo '{"variables": ["x"], "unknowns": {"k": {"min": 0, "max": 50}, "g": {"min": 0, "max": 50}},
       "objectives": [{"linear": ["-k*g*wait"], "quadratic": [[1]]}]}' >product.json
awk 'BEGIN { print "wait,x"; for (i = 1; i <= 60; i++) print i / 10 "," 0.04 * i + 0.1 * sin(5 * i) }' >product.csv
expect_json '.intervals | .k[1] == 50 and .g[1] == 50' opo iop product.json product.csv

# Online, the early rows that bound a cost are not forgotten when later ones bound it less.
echo '{"variables": ["a", "b", "c"], "lower": 0, "unknowns": {"p": {"min": 0, "max": 9}, "q": {"min": 0, "max": 9}},
       "objectives": [{"linear": ["offer", "p + extra", "q"]}], "constraints": [{"linear": [1, 1, 1], "equals": 1}]}' >offers.json
awk 'BEGIN { srand(1); print "offer,extra,a,b,c"
    for (i = 0; i < 6000; i++) { o = 8 * rand(); e = 4 * rand(); a = o < 2 + e && o < 5; b = !a && 2 + e < 5
        print o "," e "," a "," b "," 1 - a - b } }' >offers.csv
expect_json '.loss < 0.003' opo iop offers.json offers.csv --online
