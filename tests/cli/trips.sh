#!/usr/bin/env bash
# opo trips, from files to training, and the `trips` command of scripts.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

opo data generate --out land --maps 100 --travellers 30 --groups 2 --seed 4 >/dev/null
members=$(jq -c '[.groups[].travellers | sort] | sort' land/truth.json)
right="([.groups[].travellers | sort] | sort) == $members"
trips=(opo trips land land/TRIPS.csv)

expect_json "$right and .suggested_groups == 2 and (.groups[0].costs | length) == 5 and
    .losses == (.losses | sort | reverse) and .loss == .losses[-1] and
    .held_out[0].explained < .held_out[1].explained" "${trips[@]}" --out costs.json --threads 1
expect_output 'fewest that fit' "${trips[@]}" --groups 2 --out costs.json
for threads in 1 3; do
    "${trips[@]}" --groups 3 --objectives 2 --no-held-out --json --threads $threads >$threads.json
done
cmp 1.json 3.json
jq -e '. as $all | all(.groups[]; .weights[0] * $all.objectives[0][2] +
    .weights[1] * $all.objectives[1][2] - .costs[2] | fabs < 1e-9)' 1.json >/dev/null

# Photos alone are enough, both to infer and to train.
mkdir photos
cp land/train_maps.npy photos
expect_json "$right and .centroids" opo trips photos land/TRIPS.csv --groups 2 --no-held-out --out seen.json
expect_json '.steps == 2' opo train --data photos --costs seen.json --group 1 --steps 2 --batch 4 --out run

expect_error 1 'does not hold class costs' "${trips[@]}" --out land/TRIPS.csv
expect_error 1 '31 groups need as many travellers' "${trips[@]}" --groups 31
mkdir flat
cp land/train_maps.npy flat
{ head -c 128 land/train_terrain.npy && head -c 14400 /dev/zero; } >flat/train_terrain.npy
expect_error 1 'only one terrain class' opo trips flat land/TRIPS.csv
expect_error 2 'needs --groups' "${trips[@]}" --no-held-out
printf '%s\n' traveller,map,row,col ann,0,0,0 ann,0,1,1 >short.csv
expect_error 1 'short.csv: every trip ends at or beside' opo trips land short.csv --groups 1
cat short.csv - <<<ann,0,3,1 >jump.csv
expect_error 1 'jump.csv:4' opo trips land jump.csv --groups 1
cat short.csv - <<<ann,0,2,1 >one.csv
expect_error 1 'give --groups' opo trips land one.csv
expect_json '.groups[0].travellers == ["ann"] and .held_out == []' opo trips land one.csv --groups 1

printf 'ann,0,%s\n' 2,2 1,2 1,1 2,2 2,3 3,3 | cat short.csv - >loop.csv
expect_json '.straightened == 1 and .explained == 1' opo trips land loop.csv --groups 1

cat >script <<'END'
trips open land land/TRIPS.csv
trips set groups 2
trips finish
assert trips.members == 15
assert trips.unexplained < 15
trips save saved.json
trips train all 0.001
assert trips.flights == 2
assert trips.regret < 1
trips simulate
assert trips.flights == 0
assert trips.cost.2.forest < 1.001
END
opo --maps 20 --script script </dev/null
jq -e "$right" saved.json >/dev/null
echo 'trips train' >script
expect_error 1 'script:1: there are no groups yet' opo --maps 20 --script script </dev/null
echo 'trips open land jump.csv' >script
expect_error 1 'jump.csv:4' opo --maps 20 --script script </dev/null
