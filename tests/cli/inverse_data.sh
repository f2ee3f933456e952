#!/bin/bash
# Published optima and frontiers, and the inverse problems whose truth is known.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"
need_data

while IFS=, read -r name optimum; do
    expect_json "(.objective / $optimum - 1 | fabs) < 1e-6" opo solve "$OPO_DATA/qp/$name.json"
done < <(tail -n +2 "$OPO_DATA/qp/optima.csv" | tr -d '\r')

# Beasley's markets: the least variance at every 40th mean of the published frontier.
for market in 1 2; do
    jq -Rn '[inputs | [scan("[-.0-9]+") | tonumber] | select(length > 0)] | .[0][0] as $n
        | .[1:$n + 1] as $assets
        | {variables: [range($n) | "x\(.)"], lower: 0,
           objectives: [{quadratic: (reduce .[$n + 1:][] as [$i, $j, $r] ([];
               (2 * $r * $assets[$i - 1][1] * $assets[$j - 1][1]) as $q
               | .[$i - 1][$j - 1] = $q | .[$j - 1][$i - 1] = $q))}],
           constraints: [{linear: [$assets[] | 1], equals: 1}, {linear: [$assets[][0]], equals: "mean"}]}' \
        <"$OPO_DATA/portfolio/port$market.txt" >market.json
    awk 'BEGIN { print "mean,variance" } NF == 2 && NR % 40 == 1 { print $1 "," $2 + 0 }' CONVFMT=%.10g \
        "$OPO_DATA/portfolio/portef$market.txt" >frontier.csv
    opo solve market.json --signals frontier.csv --json | jq .objective |
        paste -d, <(tail -n +2 frontier.csv) - |
        awk -F, '($3 / $2 - 1) ^ 2 > 1e-12 { print; bad = 1 } END { exit bad || NR != 50 }' ||
        fail "the frontier of market $market differs"
done

for name in consumer budget transshipment; do
    files=("$OPO_DATA/inverse/$name".{json,csv})
    truth=$(jq -c ".$name" "$OPO_DATA/inverse/truth.json")
    expect_json ".loss <= $truth.loss_at_truth" opo iop "${files[@]}" --restarts 2
    exact=$(opo iop "${files[@]}" --online --exact --rate "$(jq .rate <<<"$truth")" --json)
    expect_json ".loss <= 1.01 * $exact.loss" opo iop "${files[@]}" --online
    # On transshipment SCIP's tolerance biases every update; 2.95 is its end with a tighter one.
    [[ $name != transshipment ]] || truth=$(jq -c '.after_exact_online_updates.c23 = 2.95' <<<"$truth")
    jq -en "$exact.unknowns as \$ours | $truth.after_exact_online_updates | to_entries
        | all(.value - \$ours[.key] | fabs < 0.02)" >/dev/null || fail "$name ends at $exact"
done
