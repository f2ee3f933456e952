#!/bin/bash
# opo iop and opo problem new, from a spreadsheet and back.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

near='def near(v): (. - v | fabs) < 1e-5;'
cat >shop.json <<'EOF'
{"variables": ["tea", "cake"], "lower": 0,
 "unknowns": {"taste": {"min": 0, "max": 9, "start": 0}},
 "objectives": [{"sense": "max", "linear": [4, "taste"], "quadratic": [[-1, 0], [0, -1]]}],
 "constraints": [{"linear": ["price_tea", "price_cake"], "max": 3}]}
EOF
# choices NAME TASTE NOISE: the optimum in closed form, on the budget line.
choices() {
    awk -v name="$1" -v taste="$2" -v noise="$3" 'BEGIN {
        for (i = 0; i < 80; i++) {
            p = 0.8 + i * 37 % 80 / 200; m = (4 + taste * p - 3) / (1 + p * p)
            printf "%s,1,%g,%.9f,%.9f\n", name, p, 4 - m + noise * sin(i), taste - m * p + noise * cos(3 * i)
        } }'
}
header=who,price_tea,price_cake,tea,cake
{ echo $header; choices ann 3 0; } >clean.csv
{ echo $header; choices ann 3 0.1; } >ann.csv
{ cat ann.csv; choices bob 5 0.1; } >both.csv

expect_json "$near"'(.unknowns.taste | near(3)) and .loss < 1e-12 and .search == "local"' \
    opo iop shop.json clean.csv --save fitted.json --out rows.csv
[[ $(head -1 rows.csv) == "$header,fitted_tea,fitted_cake,residual_tea,residual_cake,loss" ]]
expect_json "$near"'.x.cake | near(1)' opo solve fitted.json --set price_tea=1 --set price_cake=1
expect_json '.search == "global"' opo iop shop.json ann.csv --exact
expect_json '.intervals.taste | .[0] < 3 and .[1] > 3 and .[1] - .[0] < 0.2' \
    opo iop shop.json ann.csv --bootstrap 40 --scale
[[ $(opo iop shop.json both.csv --json --threads 1) == "$(opo iop shop.json both.csv --json --threads 3)" ]]
{ echo $header; tail -n +2 both.csv | tac; } >reversed.csv
[[ $(opo iop shop.json both.csv --json) == "$(opo iop shop.json reversed.csv --json)" ]]
expect_json '[.groups[] | [.name, (.unknowns.taste | round), .held_out]] ==
    [["ann", 3, 20], ["bob", 5, 20]] and .held_out_loss < .naive_loss' \
    opo iop shop.json both.csv --by who --holdout 0.25 --threads 2

# Online: a file, a pipe and rows in memory give one estimate.
online=$(opo iop shop.json ann.csv --online --json --history history.csv)
(($(wc -l <history.csv) == 81))
expect_json ".unknowns == $online.unknowns and .loss == $online.suffered_loss" opo iop shop.json - <ann.csv
expect_json ".unknowns == $online.unknowns and .regret > 0" opo iop shop.json ann.csv --online --regret
expect_json '.search == "global" and .rate == 2' opo iop shop.json ann.csv --online --exact --rate 2
jq '.unknowns.taste.start = 3' shop.json >warm.json
expect_json '.unknowns.taste > 4.9' opo iop warm.json both.csv --online --rate 0.2 --memory 4
expect_json '.unknowns.taste < 4.9' opo iop warm.json both.csv --online --rate 0.2

# The automatic rate does not mind an unknown's unit: here tastes are in thousandths.
jq '.constraints[0].max = "purse" | .unknowns.purse = {min: 0, max: 5}' shop.json >purse.json
jq '.unknowns.taste.max = 9000 | .objectives[0] += {linear: [4000, "taste"],
    quadratic: [[-1000, 0], [0, -1000]]}' purse.json >thousandths.json
plain=$(opo iop purse.json ann.csv --online --json)
expect_json "$near.unknowns | (.taste / 1000 | near($plain.unknowns.taste) and round == 3)
    and (.purse | near($plain.unknowns.purse) and round == 3)" opo iop thousandths.json ann.csv --online

# With an unknown cost and an unknown budget, the fast update is as good as the exact one.
fast=$(opo iop purse.json ann.csv --online --rate 2 --json)
expect_json "$near.suffered_loss | near($fast.suffered_loss)" opo iop purse.json ann.csv --online --rate 2 --exact

# A stream answers each row as it comes, and an interrupt ends it with the estimate so far.
mkfifo feed live
opo iop shop.json - --history live --json <feed >streamed.json &
exec 3>feed 4<live
head -3 ann.csv >&3
for _ in header 1 2; do read -r -u 4; done
until ! kill -TERM $! 2>/dev/null; do sleep 0.05; done
wait $!
[[ $(jq .observations streamed.json) == 2 ]]

# Honest answers.
jq '.unknowns.taste.max = 2 | .upper = [null, "shelf"] | .unknowns.shelf = {min: 5, max: 9}' \
    shop.json >loose.json
expect_json '.not_pinned_down == ["shelf"] and .on_bound == ["taste"] and .intervals.shelf == [5, 9]' \
    opo iop loose.json ann.csv --bootstrap 3
jq '.objectives[0].quadratic[0][0] = "bend" | .unknowns.bend = {min: -5, max: 1}' shop.json >bend.json
expect_json "$near"'(.unknowns.bend | near(-1)) and .search == "local"' opo iop bend.json clean.csv --exact

# Where a whole edge is optimal, the talk's loss is the distance to the edge.
echo '{"variables": ["x", "y"], "lower": 0, "unknowns": {"c": {"min": 0.2, "max": 5}},
       "objectives": [{"sense": "max", "linear": [1, "c"]}],
       "constraints": [{"linear": [1, 2], "max": 4}]}' >edge.json
printf 'x,y\n2,1\n1,1.5\n3,0.5\n2.1,1.2\n' >edge.csv
expect_json "$near"'(.unknowns.c | near(2)) and (.loss | near(0.0125)) and .not_pinned_down == []' \
    opo iop edge.json edge.csv --loss nearest
# A forecast is one of its ends, and the unknown keeps clear of the tie.
expect_json "$near"'(.loss | near(5.6375)) and .tied_share == 0' opo iop edge.json edge.csv
[[ $(opo iop edge.json edge.csv --online --json) == \
    "$(opo iop <(jq '.objectives[0].quadratic = {}' edge.json) edge.csv --online --json)" ]]

expect_error 1 'would replace the input' opo iop shop.json ann.csv --out ./ann.csv
expect_error 1 "no column 'tea'" opo iop shop.json <(cut -d, -f1-3,5 ann.csv)
expect_error 1 "shop.json: constraints\[0\].linear\[0\]: 'price_tea' is neither" \
    opo iop shop.json <(cut -d, -f3- ann.csv)
expect_error 1 ":3: column 'cake'" opo iop shop.json <(sed '3s/[^,]*$/much/' ann.csv)
expect_error 1 "no column 'whom'" opo iop shop.json ann.csv --by whom
expect_error 2 'needs --online' opo iop shop.json ann.csv --rate 1
expect_error 2 'nodes needs --exact' opo iop shop.json ann.csv --nodes 9
expect_error 2 'not for --online' opo iop shop.json ann.csv --online --restarts 9
expect_json '.suffered_loss < 0.1' opo iop example:drift --online --rate auto --memory 100
expect_json '.rate != 100' opo iop example:budget --online --rate auto
expect_error 2 'too large' opo solve fitted.json --set price_tea=1e300 --set price_cake=1
expect_error 1 'constraints.0.: equals needs' opo solve <(jq '.constraints[0] |= {linear, equals: null}' shop.json)
expect_error 1 "objectives.0..linear.1.: .* nor a formula: at its end" \
    opo solve <(jq '.objectives[0].linear[1] = "taste-"' shop.json)
jq '.lower = 2' shop.json >tight.json
expect_error 1 'ann.csv:2: tight.json: .*infeasible' opo iop tight.json ann.csv
expect_error 1 'ann.csv:2: tight.json: .*infeasible' opo iop tight.json ann.csv --online

awk -F, '1; { for (i = 2; i <= 5; i++) sum[i] += $i }
    END { printf "Total,%g,%g,%g,%g\n", sum[2], sum[3], sum[4], sum[5] }' ann.csv >total.csv
expect_error 1 'total.csv:82: this row is the total' opo iop shop.json total.csv
expect_error 1 'total.csv:82: this row is the total' opo problem new total.csv
expect_json '.groups[1].name == "Total"' opo iop shop.json <(sed s/bob/Total/ both.csv) --by who

# Templates.
expect_json '.constraints[0] | .equals == 3 and .linear == {tea: "price_tea", cake: "price_cake"}' \
    opo problem new clean.csv --out new.json
{ printf 'Shop log\nMade;2024\n\n'; tr ,. ';,' <clean.csv; } >titled.csv
opo problem new titled.csv | cmp - new.json
expect_json '.loss < 1e-10' opo iop new.json clean.csv
expect_json '.loss < 1e-10' opo iop new.json <(sed '1s/price_tea/Price Tea/' clean.csv)
for index in rownames 'Unnamed: 0' ''; do
    expect_json '.variables == ["a", "b"]' \
        opo problem new <(printf '%s,a,b\n1,3,4\n2,5,1\n' "$index") --template linear
done
expect_error 1 'no header' opo problem new <(tail -n +2 edge.csv) --template linear
expect_error 1 'new.json exists' opo problem new clean.csv --out new.json
expect_error 1 'name them with --variables' opo problem new edge.csv
expect_error 1 "no price column matches 'x2'" opo problem new <(printf 'x1,x2,p1\n1,2,3\n')
opo problem new edge.csv --template linear >linear.json
expect_json '.unknowns | has("cost_y")' opo iop linear.json edge.csv
printf 'id,oil,gold\n1,0.3,0.7\n2,0.5,0.5\n' >held.csv
printf 'gold,oil\n1,2\n3,8\n' >past.csv
expect_json '.variables == ["oil", "gold"] and .objectives[1].quadratic.oil == {oil: 36, gold: 12}' \
    opo problem new held.csv --template portfolio --returns past.csv

# Ranges follow the columns' units: here cake is counted in thousands.
awk -F, -v OFS=, 'NR > 1 { $3 *= 1000; $5 = sprintf("%.12f", $5 / 1000) } 1' clean.csv >bulk.csv
opo problem new bulk.csv --out bulk.json
expect_json '.loss < 1e-10 and .unknowns.value_cake > 100' opo iop bulk.json bulk.csv
