#!/usr/bin/env bash
# value and export.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

is_png() {
    [[ $(head -c 4 "$1" | tail -c 3) == PNG ]] || fail "$1 is no picture"
}

small=(--size 5 --maps 64 --held-out 32 --batch 8 --pi-maps 8 --budget 0.04 --ranges '16,6' --threads 1)
result=$(opo value "${small[@]}" --price 0.01 --out worth --json)
jq -e '
    def near(a; b): (a - b | fabs) < 1e-9;
    .ranges as $r | ($r | map(.range)) == [0, 6, 16] and
    all($r[]; .regret_interval[0] <= .regret and .regret <= .regret_interval[1]) and
    all($r[1:][]; .walk[0] == [0, 0] and .walk[-1] == [0, 0] and (.walk | length) <= .range + 1) and
    near($r[2].saving; ($r[1].mean_cost - $r[2].mean_cost) / 10) and
    .best_range == ($r | min_by(.val_mean_cost + 0.01 * .range).range)' <<<"$result" >/dev/null ||
    fail "$result"
expect_json "(.regret - $(jq '.ranges[2].regret' <<<"$result") | fabs) < 1e-9 and
    (.blind_regret - $(jq '.ranges[0].regret' <<<"$result") | fabs) < 1e-6" opo eval worth/range-16
is_png worth/value.png
[[ $(opo value "${small[@]}" --format csv) == "$(cat worth/value.csv)" ]] || fail "--out changes the result"
expect_output 'the best range is 0,' opo value "${small[@]}" --price 1000 --out worth
expect_error 2 'only for a drone' opo value --sensors 3
expect_error 2 "not 'far'" opo value --ranges 4,far

opo export worth/range-16 --out figures --map 3 >/dev/null
for figure in figure1 figure1a-pi figure1f-best-path curves; do is_png figures/$figure.png; done
walk=$(tail -n +2 figures/waypoints.csv | jq -Rsc '[split("\n")[:-1][] | split(",")[1:] | map(tonumber)]')
[[ $walk == "$(jq -c '.ranges[2].walk' <<<"$result")" ]] || fail "waypoints: $walk"
optimal=$(opo path figures/true-costs.csv --json | jq .cost)
jq -e ".map == 3 and (.optimal_cost - $optimal | fabs) < 1e-4 and .cost >= .optimal_cost - 1e-4" \
    figures/export.json >/dev/null || fail "$(cat figures/export.json)"
grep -q '^val_regret,' figures/curves.csv || fail "curves.csv"
grep -aq NUMPY figures/weights.npy || fail "weights.npy"
expect_error 1 'neither empty nor an earlier export' opo export worth/range-16 --out worth
expect_error 1 'no map 32' opo export worth/range-16 --out figures --map 32
expect_error 2 'need RUN' opo export --inspect biobjective --map 2 --out inspected

# Two runs are never mixed in one export.
opo data generate --size 5 --maps 4 --held-out 4 --out maps >/dev/null
opo train --data maps --recipe paper --blocks 1 --steps 0 --out paper >/dev/null
cp -r figures before
expect_error 1 "another model's layers" opo export paper --out figures
rm -r maps
expect_error 1 'figure1.png cannot be replaced without a map: .*maps: No such file' opo export paper --out figures
for _ in first again; do opo export paper --out mapless &>/dev/null; done
diff -r before figures || fail "a refused export changed the folder"

opo export --inspect biobjective --out inspected >/dev/null
for figure in inspected/inspector-*.png; do
    is_png "$figure"
    [[ -s ${figure%.png}.csv ]] || fail "$figure lacks its numbers"
done
