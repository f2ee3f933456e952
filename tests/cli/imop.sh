#!/usr/bin/env bash
# opo imop and opo example.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

expect_output 'triangle-single +iop' opo example
for name in $(opo example --json | jq -r .name); do
    opo example "$name" --observations 60 >/dev/null
done
expect_error 1 'biobjective.json: exists' opo example biobjective
expect_error 1 "no example 'nothing'.*portfolio" opo imop example:nothing
files=(biobjective.json biobjective.csv)
quick=(--restarts 8)

# shellcheck disable=SC2016
expect_json '.losses as $l | (.clusters | length) == 5 and ([.clusters[].count] | add) == 60
    and [.clusters[].weights[0]] == [0, 0.25, 0.5, 0.75, 1] and $l == ($l | sort | reverse)
    and $l[-1] == .loss and (.unknowns | keys) == ["a1", "a2", "b1", "b2"]' \
    opo imop "${files[@]}" --clusters 5 "${quick[@]}"
[[ $(opo imop example:portfolio "${quick[@]}" --threads 1 --json) == \
    "$(opo imop example:portfolio "${quick[@]}" --threads 3 --json)" ]] || fail "threads changed the answer"
expect_json '(.unknowns.b1 - 5 | fabs) < 0.05 and (.unknowns.b2 - 9 | fabs) < 0.1 and .tied_share > 0.9' \
    opo imop example:three-objectives --restarts 16
expect_json '.unknowns.c1 + 1 | fabs < 1e-6' opo iop example:triangle-single
expect_json '.search == "clusters"' opo imop "${files[@]}" --clusters 3 --exact "${quick[@]}"
expect_json '.intervals.b1[0] < .intervals.b1[1]' opo imop "${files[@]}" --clusters 5 --bootstrap 5 "${quick[@]}"
expect_json '.rounds == 60 and .loss < 0.3' opo imop biobjective.json - <biobjective.csv

jq '.upper = "far" | .unknowns.far = {min: 50, max: 90} | .unknowns.b1 = {min: -1, max: 0}' \
    biobjective.json >bound.json
expect_json '(.not_pinned_down | index("far")) and (.on_bound | index("b1"))' \
    opo imop bound.json biobjective.csv --online --clusters 5

# An interrupt ends a stream with the estimate so far. A full pipe shows that rows are being read.
mkfifo feed
opo imop biobjective.json - --clusters 3 --json <feed >streamed.json &
exec 3>feed
awk 'BEGIN { print "x1,x2,note"; for (i = 0; i < 20; i++) printf "1,1.5,%9999d\n", i }' >&3
until ! kill -TERM $! 2>/dev/null; do sleep 0.05; done
wait $!
jq -e '.rounds > 0' streamed.json >/dev/null || fail "the interrupt lost the estimate"

# The rows written beside the originals add up to the loss, and the saved problem solves.
for how in --init=manifold --scale --online; do
    loss=$(opo imop "${files[@]}" --clusters 6 "$how" --out "rows$how.csv" --save "fit$how.json" --json | jq .loss)
    awk -F, -v loss="$loss" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
        { sum += $at["loss"]; if ($at["weight_f1"] != $at["cluster"] / 5) exit 1 }
        END { if (NR != 61 || (sum / 60 - loss) ^ 2 > 1e-18) exit 1 }' "rows$how.csv" ||
        fail "$how: the rows do not match the loss $loss"
done
expect_json '.status == "optimal"' opo solve fit--scale.json --weights 0.5,0.5

# Objectives that cancel would make the whole triangle optimal, and are no answer.
jq '.unknowns = {c: {min: -1, max: 1}} | .objectives[0].linear = [1, 1] | .objectives[1].linear = ["c", "c"]' \
    triangle.json >cancel.json
expect_json '.loss > 0.05' opo imop cancel.json triangle.csv --clusters 5

# One observation, and the same one many times.
printf 'x1,x2\n1,1.5\n' >one.csv
{ cat one.csv; printf '1,1.5\n%.0s' {1..30}; } >same.csv
for file in one.csv same.csv; do
    for how in --init=manifold --robust --exact; do
        expect_json '.loss < 1e-9' opo imop biobjective.json "$file" --clusters 3 "$how" "${quick[@]}"
    done
done

expect_error 2 'noise needs the name' opo example --noise 1
expect_error 1 'one objective' opo imop utility.json utility.csv
expect_error 2 'observations' opo imop biobjective.json
expect_error 2 '--rate needs --online' opo imop "${files[@]}" --rate 2
expect_error 2 'do not go together' opo imop "${files[@]}" --exact --robust
expect_error 1 'too many for --exact' opo imop "${files[@]}" --exact --clusters 1000
jq '.constraints[1].min = "floor"' biobjective.json >signal.json
sed '1s/$/,floor/; 2,$s/$/,-3/' biobjective.csv >signal.csv
expect_error 1 "signal.json: constraints.1..min: 'floor'.*--online" opo imop signal.json signal.csv
expect_json '.loss < 0.15' opo imop signal.json signal.csv --online --clusters 11
expect_json '.loss < 0.06 and .held_out_loss < 0.15' opo imop signal.json signal.csv --online --holdout 0.2
jq 'del(.objectives[1].quadratic, .constraints)' biobjective.json >open.json
expect_error 1 'open.json: .*unbounded.*at the weights 0,1' opo imop open.json biobjective.csv
jq '.constraints[1].min = 1' biobjective.json >empty.json
expect_error 1 'empty.json: .*infeasible' opo imop empty.json biobjective.csv
printf 'x1,x2\n1e200,0\n0,1\n' >huge.csv
expect_error 1 'too large' opo imop biobjective.json huge.csv
