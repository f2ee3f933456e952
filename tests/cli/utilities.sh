#!/bin/bash
# Cobb-Douglas and CES utilities, from a spreadsheet of closed-form demands to a forecast.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# demands RHO NEED NOISE GROUPS ROWS: weights 0.2, 0.3 and 0.5, and a need of the first good.
demands() {
    awk -v rho="$1" -v need="$2" -v noise="$3" -v groups="$4" -v rows="$5" '
        function draw() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
        BEGIN { seed = 12345; OFS = ","; OFMT = "%.12g"; split("0.2 0.3 0.5", weight, " ")
            print "person,tea,rye bread,cake,price_tea,price_rye bread,price_cake,income"
            for (i = 0; i < groups * rows; i++) {
                income = 20 + 20 * draw(); cost = 0
                for (j = 1; j <= 3; j++) {
                    p[j] = 0.5 + 2 * draw(); x[j] = (weight[j] / p[j]) ^ (1 / (1 - rho)); cost += p[j] * x[j]
                }
                for (j = 1; j <= 3; j++)
                    x[j] = x[j] * (income - need * p[1]) / cost + (j == 1) * need + noise * (draw() + draw() + draw() - 1.5)
                print i % groups, x[1], x[2], x[3], p[1], p[2], p[3], income
            } }'
}
prices=(--set price_tea=1 --set 'price_rye bread=1' --set price_cake=1 --set income=13)

demands 0 3 0 1 40 >needs.csv
opo problem new needs.csv --template cobb-douglas --out needs.json >/dev/null
[[ $(jq .version needs.json) == 2 ]]
for mode in --holdout=0.2 --online; do
    expect_json '.loss < 1e-9 and (.unknowns | [.share_tea - 0.2, .subsistence_tea - 3, .subsistence_cake] | all(fabs < 1e-4))' \
        opo iop needs.json needs.csv $mode --save fit.json
    expect_json '.x | [.tea - 5, .["rye bread"] - 3, .cake - 5] | all(fabs < 1e-4)' opo solve fit.json "${prices[@]}"
done
expect_error 1 'constraints.0.: infeasible.*origins' opo solve fit.json "${prices[@]}" --set income=2
expect_error 1 'objectives.0..log.cake: not concave' opo solve fit.json "${prices[@]}" --set share_tea=0.9

for rho in -4 0.8; do
    demands $rho 0 0 1 40 >ces.csv
    opo problem new ces.csv --template ces >ces.json
    for mode in --holdout=0.2 --online; do
        expect_json ".loss < 1e-9 and (.unknowns | [.rho - ($rho), .weight_tea - 0.2] | all(fabs < 1e-4))" \
            opo iop ces.json ces.csv $mode
    done
done
demands -5 0 0 1 40 | awk -F, -v OFS=, -v CONVFMT=%.12g 'NR > 1 { $3 *= 1000; $4 *= 1000; $6 /= 1000; $7 /= 1000 } 1' >grams.csv
opo problem new grams.csv --template ces >grams.json
expect_json '.unknowns | [.rho + 5, .weight_tea - 0.2] | all(fabs < 1e-4)' opo iop grams.json grams.csv
expect_error 1 'objectives.0..isoelastic.tea: not concave' \
    opo iop <(jq '.unknowns.rho = {min: 2, max: 3}' ces.json) ces.csv

# Of 90 intervals of 95%, about 85 should cover.
demands 0.4 0 0.5 30 25 >people.csv
expect_json '[.groups[].intervals | (.rho | [0.4] + .), (.weight_tea | [0.2] + .), (.["weight_rye bread"] | [0.3] + .)] |
             (map(select(.[1] <= .[0] and .[0] <= .[2])) | length >= 79) and all(.[2] - .[1] < 0.1)' \
    opo iop ces.json people.csv --by person --bootstrap 10 --restarts 0
expect_json '.held_out_loss < .naive_loss / 2' opo iop ces.json people.csv --holdout 0.2

# With several objectives, the same terms are traced and inverted.
echo '{"variables": ["x", "y", "z"], "lower": 0, "unknowns": {"a": {"min": 0.05, "max": 0.95}},
       "objectives": [{"sense": "max", "log": {"x": "a", "y": "1 - a"}},
                      {"sense": "max", "power": {"z": {"exponent": 0.5}}}],
       "constraints": [{"linear": [1, 1, 1], "max": 10}]}' >two.json
opo solve two.json --set a=0.3 --trace 30 | cut -d, -f5- >two.csv
expect_json '.unknowns.a - 0.3 | fabs < 1e-3' opo imop two.json two.csv
expect_error 1 'objectives.0..log: .*whole-number' opo solve <(jq '.integer = ["x"]' two.json)
expect_error 1 'objectives.1..power.z: expected an object with an exponent' \
    opo solve <(jq '.objectives[1].power.z = 0.5' two.json)

# One household below subsistence, savings, and spending that no column holds.
{ cat needs.csv; echo 0,0.5,0,0,1,1,1,0.5; } >poor.csv
awk -F, -v OFS=, 'NR > 1 { $8 *= 1.25 } 1' needs.csv >saving.csv
for file in poor saving; do
    opo problem new $file.csv --template cobb-douglas >$file.json
    expect_json '.unknowns.subsistence_tea - 3 | fabs < 0.01' opo iop $file.json $file.csv
done
cut -d, -f1-7 needs.csv >none.csv
expect_error 1 "spend from .* add a column 'budget'" opo problem new none.csv --template ces
