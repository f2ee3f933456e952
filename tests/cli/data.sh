#!/bin/bash
# opo data generate, info and import.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# Generating
expect_json '.rows == 6 and .cols == 9 and .tile_size == 4 and .goal == [2, 8] and
    .train.maps == 20 and .test.maps == 5 and (.train.classes | length) == 5' \
    opo data generate --out a --maps 20 --held-out 5 --size 6 --cols 9 --tile-size 4 --goal 2,8
opo data generate --out b --maps 20 --held-out 5 --size 6 --cols 9 --tile-size 4 --goal 2,8 >/dev/null
diff -r a b || fail "one seed gave two sets"
expect_output 'paths from 0,0 to 2,8' opo data info a
expect_error 1 'a: exists and is not an empty folder' opo data generate --out a --maps 1
diff -r a b || fail "a set was overwritten"
expect_error 2 '--out' opo data generate
expect_error 1 'goal 12,0 is outside the 12×12 grid' opo data generate --out c --goal 12,0
expect_error 1 'MB are needed' opo data generate --out c --size 256 --maps 10000000
[[ ! -e c ]] || fail "a failed command left its folder"

expect_json '.train.classes[2].cost < 1' \
    opo data generate --out people --maps 12 --travellers 6 --trips 2 --true-group 2
[[ $(cut -d, -f1,2 people/TRIPS.csv | uniq | wc -l) == 13 ]] || fail "not 12 trips"
jq -e '[.groups[].travellers[]] | length == 6' people/truth.json >/dev/null
expect_json '.test.classes[2].cost > 5' opo data info people --costs people/truth.json --group 0

# The generator's flags cannot change a set on disk, even at their defaults.
expect_error 2 '--maps is for generated terrain' opo data info a --maps 5
expect_error 2 '--size is for generated terrain' opo train --data a --size 12 --out c
expect_error 2 '--terrain is for generated terrain' opo value --data a --terrain lake
expect_error 2 '--maps is for generated terrain' opo sweep --data a --vary maps=5,10 --out c

# Damaged sets
head -c 1000 a/val_maps.npy >b/val_maps.npy
expect_error 1 'b/val_maps.npy: cut off' opo data info b
cp a/train_maps.npy b/val_maps.npy
expect_error 1 'b/val_vertex_weights.npy: 5 grids, but b/val_maps.npy has 20' opo data info b
mv b/train_maps.npy b/train_maps_part0.npy
cp a/train_maps.npy b/train_maps_part3.npy
expect_error 1 'train_maps_part3.npy: part 1 before it is missing' opo data info b
jq '.version = 99' a/dataset.json >b/dataset.json
expect_error 1 'dataset.json: version 99 .* newer opo' opo data info b

# An archive as it is published
mkdir -p published/12x12 published/6x6
cp people/*.npy published/12x12
cp a/*.npy published/6x6
mv published/6x6/train_maps.npy published/6x6/train_maps_part0.npy
tar -czf maps.tar.gz published
expect_json '.rows == 12 and .train.maps == 12' opo data import maps.tar.gz --out twelve
cmp twelve/train_maps.npy people/train_maps.npy
expect_json '.cols == 9 and .start == [1, 1]' opo data import maps.tar.gz --size 6 --start 1,1 --out six
expect_error 1 'has no 18x18 maps, only .*6x6' opo data import maps.tar.gz --size 18 --out c
head -c 20000 maps.tar.gz >short.tar.gz
expect_error 1 'short.tar.gz: .*cut off' opo data import short.tar.gz --out c
[[ ! -e c ]] || fail "a failed import left its folder"
printf '\0\0\0\0' | dd of=maps.tar.gz bs=1 seek=$(($(wc -c <maps.tar.gz) - 8)) conv=notrunc status=none
expect_error 1 'maps.tar.gz: .*incorrect data check' opo data import maps.tar.gz --out c
expect_error 1 'opo imports a tar or zip' opo data import a/dataset.json --out c
expect_json '.train.maps == 20 and .goal == [2, 8]' opo data import a --out copy
diff -r a copy

# What a killed writer left does not open, and is replaced.
opo data generate --out killed --maps 2 >/dev/null
touch killed/UNFINISHED
expect_error 1 'has not finished' opo data info killed
opo data import a --out killed >/dev/null
diff -r a killed

# Pictures with cost grids
mkdir pictures
for i in 1 2 3 4; do
    opo data info --maps 1 --size 2 --cols 3 --terrain-seed $i --sheet pictures/$i.png >/dev/null
    printf '1;2;3\n4;5;1,5\n' >pictures/$i.csv
done
expect_json '.cols == 3 and .tile_size == 8 and .train.maps == 2 and .val.mean_optimal_cost == 4.5' \
    opo data import pictures --out four
[[ $(cut -d, -f3 four/sources.csv | sort | xargs) == '1.png 2.png 3.png 4.png file' ]] ||
    fail "pictures were lost"
mkdir -p sorted/train sorted/validation
cp pictures/[12].* sorted/train
cp pictures/[34].* sorted/validation
expect_json '.train.maps == 2 and .val.maps == 2' opo data import sorted --out kept
for source in sorted a maps.tar.gz; do
    expect_error 2 'has splits of its own' opo data import $source --test-share 0.3 --out c
done
touch pictures/notes.txt
opo data import pictures --out noted 2>&1 >/dev/null | grep -q 'not read: notes.txt' || fail "no note"
touch pictures/5.jpg pictures/5.csv
expect_error 1 'pictures/5.jpg: opo reads pictures as PNG' opo data import pictures --out c
rm pictures/5.*
printf '1,inf,3\n4,NA,6\n' >pictures/3.csv
expect_error 1 'pictures/3.csv: barriers leave no path' opo data import pictures --out c
printf '1,2,3\n4,-5,6\n' >pictures/3.csv
expect_error 1 'pictures/3.csv: tile 1,1: the cost -5 is negative' opo data import pictures --out c
rm pictures/3.csv
expect_error 1 'pictures/3.png: has no costs' opo data import pictures --out c

# A raster, with a corner that holds no data
awk 'BEGIN { for (r = 0; r < 61; r++) for (c = 0; c < 83; c++)
    printf "%d%s", (r < 3 && c < 3 ? 0 : 10 + 10 * (c % 2)), (c < 82 ? "," : "\n") }' >raster.csv
printf 'Class,Cost,Name\n0,skip\n10,1,meadow\n20,4,bog\n' >legend.csv
expect_json '.rows == 4 and .cols == 6 and .train.least_cost == 1 and .test.mean_cost == 2.5 and
    .train.classes[2].name == "bog"' \
    opo data import raster.csv --legend legend.csv --size 4 --cols 6 --tile-size 1 --stride 1 --out cut
awk -F, 'NR > 1 { for (r = $3; r < $3 + 4; r++) for (c = $4; c < $4 + 6; c++) {
    if (r > 60 || c > 82 || ((r, c) in owner && owner[r, c] != $1)) exit 1
    owner[r, c] = $1 } }' cut/sources.csv || fail "a cell is in two splits"
expect_json '.train.least_cost == 2.5 and .train.most_cost == 2.5' \
    opo data import raster.csv --legend legend.csv --size 3 --cells 2 --out coarse
opo data generate --out band --maps 1 --size 20 >/dev/null
printf '%s\n' class,cost 0,1 1,1 2,1 3,1 4,1 >flat.csv
expect_json '.train.maps + .val.maps + .test.maps == 25' \
    opo data import band/train_terrain.npy --legend flat.csv --size 4 --out banded
{ printf '%s\n' 'ncols 83' 'nrows 61' 'NODATA_value 20' && tr , ' ' <raster.csv | sed '3~3s/20/10/g'; } >raster.asc
printf 'class,cost\n0,inf\n10,1\n' >walls.csv
expect_json '.train.classes[2].name == "no data" and .train.most_cost > .train.mean_optimal_cost' \
    opo data import raster.asc --legend walls.csv --size 3 --out walled 2>/dev/null
expect_error 2 'needs --legend' opo data import raster.csv --out c
expect_error 1 'too few whole maps' opo data import raster.csv --legend legend.csv --size 50 --out c
sed -i '$d' legend.csv
expect_error 1 'raster.csv: cell 0,3: the legend has no class 20' \
    opo data import raster.csv --legend legend.csv --out c

# Real photos for a raster: the last row of a map's pixels is a piece of the picture's
opo data info --maps 1 --size 2 --cols 6 --sheet aerial.png >/dev/null
printf '10 10 10 10 10 10\n10 10 10 10 10 10\n' >strip.csv
opo data import strip.csv --legend legend.csv --picture aerial.png --size 2 --out real >/dev/null
opo data generate --maps 1 --size 2 --cols 6 --out whole >/dev/null
column=$(awk -F, '$1 == "test" { print $4 }' real/sources.csv)
cmp -n 48 -i "$((128 + 15 * 48)):$((128 + 15 * 144 + 24 * column))" \
    real/test_maps.npy whole/train_maps.npy || fail "the photos are not the picture's"
