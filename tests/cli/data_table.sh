#!/bin/bash
# opo data info and generate on tables.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# An example and its files are the same table.
opo data generate example:roads --out roads --json >example.json 2>/dev/null
opo data info roads/table.csv --decision roads/arcs.csv --start Home --goal Port \
    --catalogue roads/sensors.csv --json 2>/dev/null | cmp - example.json
expect_json '.sensors[0].price == 0 and .test.rows == 300' opo data info example:knapsack
expect_error 1 'not an empty folder' opo data generate example:roads --out roads
expect_error 2 'the examples are example:roads' opo data info example:rods
expect_error 2 'a table needs --decision' opo data info roads/table.csv
expect_error 2 '--maps is for maps' opo data info example:roads --maps 5

# With no other columns, the costs are the sensors.
printf '%s\n' name,from,to a,s,t b,s,t >arcs.csv
printf '%s\n' id,split,a,b 9,Train,1,2 4,train,3,2 7,validation,5,6 1,test,9,8 >t.csv
info() { opo data info t.csv --decision arcs.csv --start s --goal t "$@"; }
expect_json '[.sensors[].name] == ["a", "b"] and .train.mean_optimal_cost == 1.5 and
    .val.rows == 1 and .test.mean_optimal_cost == 8' info 2>/dev/null
echo 2,tset,1,1 >>t.csv
expect_error 1 "t.csv:6: column 'split': 'tset' is not train" info
echo c,s,t >>arcs.csv
expect_error 1 'no cost for c' info
