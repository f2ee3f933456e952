#!/bin/bash
# opo solve, and the checks on problem files.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

near='def near(v): (. - v | fabs) < 1e-9;'
cat >shop.json <<'EOF'
{"variables": ["tea", "cake"], "lower": 0,
 "unknowns": {"taste": {"min": 0, "max": 9}},
 "objectives": [{"sense": "max", "linear": {"tea": 4, "cake": "taste"},
                 "quadratic": {"tea": {"tea": -1}, "cake": {"cake": -1}}}],
 "constraints": [{"name": "purse", "linear": [1, "price"], "max": 4}]}
EOF
expect_json "$near"'.status == "optimal" and (.objective | near(9)) and (.x.tea | near(3))' \
    opo solve shop.json --set taste=2 --set price=1
expect_output 'cake +1$' opo solve shop.json --set taste=2 --set price=1
printf 'Day;Price\n=mon;0,5\ntue;9\n' >days.csv
expect_output "^'=mon;0,5;3,2[0-9]*;1,[56]" opo solve shop.json --set taste=2 --signals days.csv
expect_error 1 'would replace|one file' opo solve shop.json --signals days.csv --out days.csv
expect_error 1 'shop.json: unknowns.taste: no value' opo solve shop.json
expect_error 1 "linear\[1\]: 'price' has no value" opo solve shop.json --set taste=2
expect_error 1 "no unknown or signal 'tast'" opo solve shop.json --set tast=2
expect_error 2 'NAME=NUMBER' opo solve shop.json --set taste

# With a weight of zero the first objective alone would allow any y.
echo '{"variables": ["x", "y"], "lower": 0, "upper": 1,
       "objectives": [{"linear": [1, 0]}, {"sense": "max", "linear": [1, 1]}]}' >two.json
expect_json '.x == {x: 0, y: 1}' opo solve two.json --weights 1,0
expect_json '.x.y == 1' opo solve two.json --trace 5
expect_output '^weight_f1,weight_f2,f1,f2,x,y$' opo solve two.json --trace 2
expect_error 1 'gives 1, and two.json has 2' opo solve two.json --weights 1
expect_error 2 'from 0 to 1e.50' opo solve two.json --weights 1,-1

refuses() {
    jq "$1" shop.json >bad.json
    expect_error 1 "bad.json: .*$2" opo solve bad.json --set taste=2 --set price=1
}
refuses '.constraints[0].max = -1' 'infeasible'
[[ $(opo solve bad.json --set taste=2 --set price=1 --json 2>&- | jq -r .status) == infeasible ]]
refuses 'del(.constraints[0].max, .objectives[0].quadratic) | .constraints[0].min = 0' 'unbounded'
refuses '.objectives[0].quadratic.tea.tea = 1' 'objectives\[0\].quadratic: non-convex'
refuses '.objectives[0].quadratic = [[0, 1], [1, 0]]' 'non-convex'
refuses '.objectives[0].quadratic.tea.cake = 1' 'quadratic: not symmetric'
refuses '.objectives[0].linear.coffee = 1' "linear: 'coffee' is not a variable"
refuses '.objectives[0].linear.cake = "tast"' "is 'tast' at objectives\[0\].linear.cake misspelt"
refuses '.objectives[0].linear.tea = "4"' 'without quotes'
refuses '.objectives[0].sense = "maximum"' 'sense must be'
refuses '.constraints[0].linear += [1]' 'constraints\[0\].linear: 3 entries for 2 variables'
refuses '.constraints[0].maximum = 1' "constraints\[0\]: unknown key 'maximum'"
refuses '.constraints[0].min = 5' 'min 5 is above max 4'
refuses '.unknowns.taste.min = 10' 'unknowns.taste: min 10 is above max 9'
refuses '.unknowns.taste.start = 10' 'start 10 is outside'
refuses '.variables[1] = "tea"' 'already the name of a variable'
refuses 'del(.objectives)' 'objectives: missing'
refuses '.version = 2 | .novelty = 1' 'version 2'
