#!/bin/bash
# Real maps and real land cover.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"
need_data

expect_json '.rows == 12 and .tile_size == 8 and .test.maps == 31 and .train == null' \
    opo data info "$OPO_DATA/warcraft-sample"

{
    echo class,cost
    printf '%s,1\n' 21 22 23 24 31 52 71 81 82
    printf '%s,5\n' 11 41 42 43 90 95
} >legend.csv
expect_json '.train.maps + .val.maps + .test.maps == 56 * 36 and .train.classes[11].name == "42" and
    (.train.classes[11].share - 0.372 | fabs) < 0.03' \
    opo data import "$OPO_DATA/landcover/augusta.png" --legend legend.csv --tile-size 1 --stride 12 --out land
