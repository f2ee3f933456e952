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
refuses '.objectives[0].quadratic = [[0, 1], [1, 0]]' 'non-convex.*eigenvalue 1$'
refuses '.objectives[0].quadratic = [[-1, -1.001], [-1.001, -1]]' 'eigenvalue 0.001$'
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
refuses '.version = 3 | .novelty = 1' 'version 3'

# Grams beside kilotonnes.
echo '{"variables": ["grams", "kt"], "lower": 0, "upper": [7e9, null],
       "objectives": [{"sense": "max", "linear": [3e-9, 1]}],
       "constraints": [{"linear": [1e-9, 1], "max": 4}]}' >units.json
expect_json "$near"'(.objective | near(12)) and .x.kt == 0' opo solve units.json

# vv' for v = (1, 2, -3)/7, saved with six digits, with four decimals, and in single precision.
for matrix in '[[0.0204082, 0.0408163, -0.0612245], [0.0408163, 0.0816327, -0.122449],
                [-0.0612245, -0.122449, 0.183673]]' \
    '[[0.0204, 0.0408, -0.0612], [0.0408, 0.0816, -0.1224], [-0.0612, -0.1224, 0.1836]]' \
    '[[0.020408164709806442, 0.040816329419612885, -0.06122449412941933],
      [0.040816325694322586, 0.08163265883922577, -0.12244898825883865],
      [-0.06122449412941933, -0.12244898825883865, 0.18367347121238708]]'; do
    echo '{"variables": ["a", "b", "c"], "lower": 0, "upper": [0, 1, 1], "objectives":
           [{"quadratic": '"$matrix"'}], "constraints": [{"linear": [1, 1, 1], "equals": 1}]}' >cov.json
    expect_json '(.x.b - 0.6 | fabs) < 1e-3 and (.objective | fabs) < 1e-5' opo solve cov.json
done

# Whole numbers, also under signals and with a square.
echo '{"variables": ["a", "b", "c"], "lower": 0, "upper": 1, "integer": ["a", "b", "c"],
       "objectives": [{"sense": "max", "linear": [6, 5, 5]}],
       "constraints": [{"linear": [4, 3.5, 3.5], "max": "room"}]}' >pack.json
printf '%s\n' room 7 6.9 >rooms.csv
[[ $(opo solve pack.json --signals rooms.csv | tail -n 2 | xargs) == '7,0,1,1 6.9,1,0,0' ]] ||
    fail "wrong forecasts of whole numbers"
jq '.integer = ["tea"]' shop.json >whole.json
expect_json "$near"'.x.tea == 3 and (.x.cake | near(0.5))' opo solve whole.json --set taste=2 --set price=2

# A fit for each person.
printf '%s\n' who,price,tea,cake ann,1,3,1 bob,1,2,2 >people.csv
opo iop shop.json people.csv --by who --save each.json >/dev/null 2>&1
expect_json '(.x.cake - 2 | fabs) < 1e-3' opo solve each.json --group bob --set price=1
expect_output '^bob,1,2,2,(2|1.99|2.00)' opo solve each.json --signals people.csv
expect_error 1 'choose one with --group' opo solve each.json --set price=1
