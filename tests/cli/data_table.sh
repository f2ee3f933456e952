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

# Regret is never judged by a cost that was filled in.
sed -i '$d' arcs.csv
printf '%s\n' split,a,b train,1,2 train,,2 train,3, val,5,6 val,1, test,9,8 test,,7 test,7, >t.csv
expect_json '.train.rows == 3 and .val.mean_optimal_cost == 5 and .test.rows == 1 and
    .test.mean_optimal_cost == 8' info 2>/dev/null
sed -i /9,8/d t.csv
expect_error 1 'every test row lacks some cost' info

# A stock level needs no cost, but a forgotten or misspelt one is refused.
plan() {
    printf '%s\n' Minimize " $1" 'Subject To' " buy1 - $2 = 1" " buy2 + $2 = 2" "${3:-}" End >plan.lp
    opo data info t.csv --decision plan.lp "${@:4}"
}
printf '%s\n' split,buy1,buy2 train,1,2 train,3,2 val,5,6 test,2,9 >t.csv
expect_json '.test.mean_optimal_cost == 6' plan 'buy1 + buy2' stock '' 2>/dev/null
expect_error 1 'no cost for stock' plan buy1 stock
expect_error 1 'no cost for buy3' plan 'buy1 + buy2' buy3
expect_error 1 'no cost for sale' plan 'buy1 + buy2' stock ' buy1 + sale <= 9'
sed -i 1s/buy2/byu2/ t.csv
expect_error 1 "cost of buy2, but has 'byu2'" plan 'buy1 + 0 buy2' stock
