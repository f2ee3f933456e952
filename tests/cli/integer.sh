#!/bin/bash
# Whole-number decisions: tables of choices, from the template to the forecast, and what is refused.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# The same 120 choices in three forms. Utility is 3 for the bus, less the cost and half the time;
# every ninth case has no bus, which the wide tables show as a dear one.
awk 'BEGIN { split("car bus bike", mode)
    print "who,car,bus,bike,cost_car,cost_bus,cost_bike,car.time,bus.time,bike.time" >"wide.csv"
    print "who,Mode,cost_car,cost_bus,cost_bike,TimeCar,TimeBus,TimeBike" >"named.csv"
    print "who,task,mode,choice,cost,time" >"long.csv"
    for (i = 1; i <= 120; i++) {
        for (m = 1; m <= 3; m++) {
            cost[m] = m == 2 && i % 9 == 0 ? 99 : (s = (s * 75 + 74) % 65537) % 2000 / 100
            time[m] = (s = (s * 75 + 74) % 65537) % 2000 / 100
            u = 3 * (m == 2) - cost[m] - time[m] / 2
            if (m == 1 || u > top) { top = u; best = m }
        }
        cells = cost[1] "," cost[2] "," cost[3] "," time[1] "," time[2] "," time[3]
        print i % 2 "," (best == 1) "," (best == 2) "," (best == 3) "," cells >"wide.csv"
        print i % 2 "," mode[best] "," cells >"named.csv"
        print mode[best] >"truth"
        for (m = 1; m <= 3; m++)
            if (cost[m] < 99)
                print i % 2 "," int((i + 1) / 2) "," mode[m] "," (m == best ? "yes" : "no") "," cost[m] "," time[m] >"long.csv"
    } }'

for form in wide named long; do
    opo problem new $form.csv --template choice --out $form.json >/dev/null
    expect_json '.exact_share == 1 and .naive_exact_share < 0.6 and .noise == 0 and (.free_scale | not) and
        (.unknowns | (.value_time // .value_Time) + 0.5 | fabs) < 0.1' opo iop $form.json $form.csv --save fit.json --out rows.csv
    opo solve fit.json --signals $form.csv --json | jq -r '.x | to_entries[] | select(.value == 1) | .key' | cmp - truth
    expect_json '.held_out_exact_share > 0.8 and (.groups | length) == 2' opo iop $form.json $form.csv --by who --holdout 0.2
    expect_json '.exact_share > 0.95' opo iop $form.json - <$form.csv
done
jq -e '.table == {chosen: "choice", alternative: "mode", case: ["who", "task"]}' long.json >/dev/null
head -3 long.csv | cut -d, -f1-3,5- >new.csv
expect_output 'forecast_car' opo solve fit.json --signals new.csv
tr ,. ';,' <long.csv >commas.csv
[[ $(opo iop long.json commas.csv) == "$(opo iop long.json long.csv)" ]]

cut -d, -f1,2,4- long.csv >bad.csv
expect_error 1 'no column says which alternative' opo problem new bad.csv --template choice
sed '5s/,car,/,boat,/' long.csv >bad.csv
expect_error 1 "bad.csv:5: column 'mode': 'boat' is not one" opo iop long.json bad.csv
sed '5,7s/,yes,/,no,/' long.csv >bad.csv
expect_error 1 'bad.csv:5: .* no chosen' opo iop long.json bad.csv
sed '5,6s/,no,/,yes,/' long.csv >bad.csv
expect_error 1 'bad.csv:[67]: .* second choice' opo iop long.json bad.csv
sed -E '5s/[0-9.]+$/soon/' long.csv >bad.csv
expect_error 1 "bad.csv:5: column 'time_car': 'soon'" opo iop long.json bad.csv
sed -E '4s/^(.),.,/\1,0.5,/' wide.csv >bad.csv
expect_error 1 "bad.csv:4: column 'car': 0.5 is not a whole number" opo iop wide.json bad.csv
sed -E '4s/^(.),.,.,/\1,1,1,/' wide.csv >two.csv
expect_json '.infeasible_rows == 1 and .exact_share > 0.99' opo iop wide.json two.csv
sed -E '2,$s/$/ min/' long.csv >bad.csv
expect_error 1 "bad.csv:2: column 'time_car': .* not a plain number" opo problem new bad.csv --template choice
sed -E '4s/,[a-z]+,/,buss,/' named.csv >bad.csv
expect_error 1 "bad.csv:4: 'buss' is chosen only here" opo problem new bad.csv --template choice
cut -d, -f5- wide.csv >bad.csv
expect_error 1 'cannot tell what was chosen' opo problem new bad.csv --template choice

jq '.constraints[0].equals = 4' wide.json >p.json
expect_error 1 'infeasible' opo iop p.json wide.csv
jq '.unknowns.n = {min: 1, max: 2} | .constraints[0].equals = "n"' wide.json >p.json
expect_error 1 'unknowns.n: .* only the objective' opo iop p.json wide.csv
jq '.objectives[0].linear.car = "exp(value_time)"' wide.json >p.json
expect_error 1 'value_time: .* linear' opo iop p.json wide.csv
jq '.objectives += [{linear: [1, 2, 3]}]' wide.json >p.json
expect_error 1 'one objective only' opo imop p.json wide.csv
expect_error 1 'at no rate' opo iop wide.json wide.csv --online --rate 1

# With no value known, only ratios show; and a bike that is never taken is bounded on one side.
jq '.unknowns.a = {min: -5, max: 5} | .objectives[0].linear[] |= sub("(-1\\*|- )cost"; "+ a*cost")' wide.json >p.json
expect_json '.free_scale and .exact_share == 1 and .unknowns.a < 0 and (.not_pinned_down | index("a"))' opo iop p.json wide.csv
awk -F, '$4 != 1' wide.csv >some.csv
expect_json '.one_sided.constant_bike.at_most > .unknowns.constant_bike' opo iop wide.json some.csv
[[ $(opo iop example:assignment --threads 1) == "$(opo iop example:assignment --threads 3)" ]]

# Other ways to keep the same choices: the choice named on each row, and NA for a bus that is not there.
awk -F, -v OFS=, 'NR == FNR { if ($4 == "yes") pick[$1, $2] = $3; next } FNR > 1 { $4 = pick[$1, $2] } 1' long.csv long.csv >picked.csv
awk -F, -v OFS=, '$4 == 99 { $4 = $7 = "NA" } NR == 1 { gsub(/TimeCar,TimeBus,TimeBike/, "carTime,busTime,bikeTime") } 1' named.csv >gaps.csv
for form in picked gaps; do
    opo problem new $form.csv --template choice --out $form.json >/dev/null
    expect_json '.exact_share == 1' opo iop $form.json $form.csv --save fit.json
    opo solve fit.json --signals $form.csv --json | jq -r '.x | to_entries[] | select(.value == 1) | .key' | cmp - truth
done
sed -E '3s/[0-9.]+$/NA/' gaps.csv >bad.csv
expect_error 1 "bad.csv:3: column 'bikeTime'" opo iop gaps.json bad.csv
sed '5s/,car,/,cra,/' long.csv >bad.csv
expect_error 1 "bad.csv:5: .*'cra' is offered only here" opo problem new bad.csv --template choice
sed 's/,bus,/,tram,/' named.csv >tram.csv
expect_output 'No column is about tram.* left out: who, cost_bus' opo problem new tram.csv --template choice

# A long stream of logit choices, of scale 2: no single window of it gives the noise so closely.
awk 'BEGIN { srand(5); print "car,bus,cost_car,cost_bus"
    for (i = 0; i < 8000; i++) { a = 4 * rand(); b = 4 * rand(); bus = rand() < 1 / (1 + exp((b - a - 1) / 2)); print !bus "," bus "," a "," b } }' >stream.csv
opo problem new stream.csv --template choice >stream.json
opo iop stream.json stream.csv --json >batch.json
expect_json "(.noise / $(jq .noise batch.json) - 1 | fabs) < 0.04 and
    (.unknowns.constant_bus - $(jq .unknowns.constant_bus batch.json) | fabs) < 0.04" opo iop stream.json stream.csv --online

# With a fifth of the choices made at random, a plain logit must call it all noise.
awk 'BEGIN { srand(6); print "car,bus,cost_car,cost_bus"
    for (i = 0; i < 400; i++) { a = 4 * rand(); b = 4 * rand(); bus = rand() < 0.2 ? rand() < 0.5 : b < a; print !bus "," bus "," a "," b } }' >lapses.csv
expect_json '(.lapse_share - 0.2 | fabs) < 0.08 and .noise < 0.2' opo iop stream.json lapses.csv
expect_json '.lapse_share == 0 and .noise > 0.4' opo iop stream.json lapses.csv --no-lapses

# Only in one choice among several does an unnamed availability count as 1.
echo '{"variables": ["vans"], "integer": ["vans"], "lower": 0, "upper": "available_vans", "objectives": [{"linear": [-1]}]}' >vans.json
expect_error 1 "'available_vans' has no value" opo solve vans.json

# A plant is started, for 30, if its fuel saves more than that. Its output is measured with noise.
echo '{"variables": ["on", "own", "bought"], "integer": ["on"], "lower": 0, "upper": [1, 99, 99],
       "unknowns": {"start": {"min": 0, "max": 200}}, "objectives": [{"linear": ["start", "fuel", 4]}],
       "constraints": [{"linear": [-40, 1, 0], "max": 0}, {"linear": [0, 1, 1], "equals": "demand"}]}' >plant.json
awk 'BEGIN { srand(7); print "fuel,demand,on,own,bought"
    for (i = 0; i < 400; i++) { f = 3 * rand(); d = 5 + 60 * rand(); x = d < 40 ? d : 40; on = (4 - f) * x > 30
        print f "," d "," on "," on * (x + 4 * rand() - 2) "," d - on * x + 4 * rand() - 2 } }' >plant.csv
expect_json '.noise == 0 and (.unknowns.start - 30 | fabs < 1)' opo iop plant.json plant.csv
