#!/bin/bash
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

printf '%s\n' 1,9,9,9 1,9,1,9 9,1,9,2 >costs.csv
best='.cost == 6 and .path == [[0,0],[1,0],[2,1],[1,2],[2,3]]'
expect_json "$best" opo path costs.csv
expect_json "$best" opo path costs.csv --lp
expect_json '.cost == 12 and .path[0] == [0,3] and .path[-1] == [1,0]' \
    opo path costs.csv --start 0,3 --goal 1,0
expect_output '1 ↘ · ↘ ·' opo path costs.csv

echo 2.5 >one.csv
expect_json '.cost == 2.5 and .path == [[0,0]]' opo path one.csv

printf '%s\n' 9,1.000000000001,9 1,5,1 9,1,9 >close.csv
expect_json '.path[1] == [2,1]' opo path close.csv --start 1,0 --goal 1,2

printf '%s\n' 1,1 -2,1 >negative.csv
expect_error 1 'negative.csv: tile 1,0 costs -2' opo path negative.csv
printf '%s\n' 1,1 1,nan >nan.csv
expect_error 1 'the goal 1,1 is a barrier' opo path nan.csv
printf '%s\n' 1,inf,1 2,nan,1 4,3,9 >wall.csv
expect_json '.cost == 8 and .path[2] == [2,1]' opo path wall.csv --goal 0,2
expect_json '.cost == 8' opo path wall.csv --goal 0,2 --lp
expect_output '0 ↓ # G' opo path wall.csv --goal 0,2
printf '%s\n' 1,inf,1 >wall.csv
expect_error 1 'barriers leave no path from 0,0 to 0,2' opo path wall.csv
printf '%s\n' 1e308,1e308 >huge.csv
expect_error 1 'too large' opo path huge.csv
expect_error 1 'goal 3,0 is outside the 3×4 grid' opo path costs.csv --goal 3,0
expect_error 2 'ROW,COL' opo path missing.csv --start top

# Row numbers, as R and pandas write them, are no costs.
printf '%s\n' '"","V1","V2"' '"1",5,6' '"2",7,8' '"3",9,9' >numbered.csv
expect_json '.cost == 21' opo path numbered.csv
printf '%s,5,5,5,5\n' 0 1 2 3 >numbered.csv
expect_error 1 'may number the rows' opo path numbered.csv
printf '%s,5,5,5\n' 0.0 1 2 3 >square.csv
expect_json '.cost == 15' opo path square.csv

# Quotes in a title or round some cells, which no other separator can make sense of.
printf '%s\n' 'Costs near "Augusta", by tile' '"4",5' '"6",7' >quoted.csv
expect_json '.cost == 11' opo path quoted.csv
