#!/bin/bash
# Formulas in entries, from the file to the forecast.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# With the costs c1 and c2, x = -c1 and y = -c2.
problem() {
    jq -n --arg c1 "$1" --arg c2 "$2" '{variables: ["x", "y"],
        unknowns: {a: {min: 0, max: 4}, b: {min: 0, max: 4}},
        objectives: [{linear: [$c1, $c2], quadratic: [[1, 0], [0, 1]]}]}' >p.json
}
awk 'BEGIN { print "x,y,Wait Time,b-a,km/h"
    for (i = 1; i < 9; i++) print 1.5 + 0.25 * i ",0.5," i "," (-0.5) "," (-0.5) }' >rows.csv
found='(.unknowns.a - 1.5 | fabs) + (.unknowns.b - 0.25 | fabs) < 1e-5 and .loss < 1e-9'

problem "-a - b*'Wait Time'" '1 - a'
expect_json "$found" opo iop p.json rows.csv --exact --save fit.json
[[ $(jq .version fit.json) == 2 ]]
expect_json "$found" opo iop p.json rows.csv --online
expect_json '(.x.x - 4 | fabs) < 1e-6' opo solve fit.json --set 'Wait Time=10'
expect_output '^3.5,0.5,8,.*,3.(5|4999)' opo solve fit.json --signals rows.csv
problem '-exp(log(a)) - sqrt(b)*wait_time/2' '-1/2'
expect_json "$found" opo iop p.json rows.csv
expect_error 1 'linear\[0\]: .* is undefined' opo solve p.json --set a=-1 --set b=1 --set wait_time=1

# A column's name wins over the formula that it spells, also in a stream.
for column in b-a km/h; do
    problem '-a - b*wait_time' $column
    expect_json "$found" opo iop p.json rows.csv --save named.json
    opo iop p.json - --online --json <rows.csv | jq -e '.unknowns.b - 0.25 | fabs < 1e-4' >/dev/null
    expect_json '.x.y == 0.5' opo solve named.json --signals rows.csv
    expect_json '.x.y == -7' opo solve named.json --set wait_time=1 --set $column=7
done
problem '-a - b*wait_time' 'b - a'
expect_json '.x.y == 1' opo solve p.json --set a=2 --set b=1 --signals rows.csv

problem 'a + b*' 1/2
expect_error 1 'p.json: objectives\[0\].linear\[0\]: .*at its end' opo iop p.json rows.csv
problem 'a + b' '2 wait_time'
expect_error 1 'p.json: objectives\[0\].linear\[1\]: .*at character 3' opo iop p.json rows.csv
expect_error 1 'linear\[1\]: .*at character 3' opo solve p.json --set a=1 --set b=1
problem 'a + b' 'a*x'
expect_error 1 "linear\[1\]: .*'x' is a variable" opo iop p.json rows.csv
problem 'a + b' 'a*speed'
expect_error 1 "linear\[1\]: 'speed' is neither" opo iop p.json rows.csv

# Without signals, only a group's name can tell forecasts apart.
problem '1 - a' '-b'
printf 'who,x,y\nann,1,1\nbob,2,3\n' >people.csv
opo iop p.json people.csv --by who --save each.json >/dev/null
expect_json '.x.y - 2 * .x.x + 1 | fabs < 1e-6' opo solve each.json --signals people.csv
expect_error 1 'has no signals' opo solve p.json --set a=1 --set b=1 --signals people.csv

# A fit that uses nothing new stays readable by the first release.
problem a b
opo iop p.json rows.csv --save plain.json >/dev/null 2>&1
[[ $(jq .version plain.json) == 1 ]]
