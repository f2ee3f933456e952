#!/usr/bin/env bash
# Runs on a table: train, eval, predict, value, sweep and export.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# Take a or b, and always c. The gauge tells a from b; the loud one tells c, which changes nothing.
rows() {
    awk -v seed="$1" -v count="$2" 'BEGIN {
        srand(seed); print "case,sky,gauge,loud,idle,a,b,c"
        for (i = 0; i < count; i++) {
            g = int(rand() * 9) - 4; l = int(rand() * 50); wet = rand() < 0.5
            printf "=n%d,%s,%d,%d,%d,%d,%d,%d\n", i, wet ? "wet" : "dry", g, l, rand() * 9,
                20 + g + wet + rand() * 2, 20 - g + rand() * 2, 10 + l
        } }'
}
rows 1 400 >table.csv
rows 2 50 >later.csv
printf '%s\n' Minimize ' 0 a + 0 b + 0 c + 2 fee' 'Subject To' ' a + b = 1' ' c = 1' ' fee = 1' End | gzip >pick.lp.gz
printf '%s\n' sensor,price sky,0 gauge,2 loud,1 idle,1 >sensors.csv
problem=(--table table.csv --decision pick.lp.gz --catalogue sensors.csv --epochs 2 --threads 1)

expect_json '.done and .chosen == ["gauge"]' opo train "${problem[@]}" --sensors 1 --out run
opo train "${problem[@]}" --sensors 1 --out parts --steps 5 >/dev/null
opo train --out parts --resume --threads 2 >/dev/null
cmp run/checkpoint.opo parts/checkpoint.opo
expect_error 1 'sensors 1, not 2' opo train --out run --resume --sensors 2
expect_output "opo eval $HOME/.local/state" opo train "${problem[@]}" --steps 1

# Eval's figures follow from its own rows, and these from the table and predict's decisions.
opo eval run --out rows.csv --json >result
jq -e '.chosen == ["gauge"] and .free == ["sky"] and .spent == 2 and .rows == 80 and
    .interval[0] <= .regret and .regret <= .interval[1] and
    (.baselines | keys == ["all", "greedy", "none", "random"] and .greedy.chosen == ["loud"] and
        .none.difference_interval[0] > 0 and .greedy.difference_interval[0] > 0) and
    (.baselines.none.regret - .regret - .baselines.none.difference | fabs) < 1e-9' result >/dev/null || fail "$(cat result)"
[[ $(sed -n 2p rows.csv) == "322,'=n320,"* ]] || fail "$(head -n 2 rows.csv)"
cut -d, -f2,3 table.csv >bought.csv
expect_json '.rows == 400' opo predict run bought.csv --out predicted
[[ $(head -n 1 predicted/decisions.csv) == a,b,c,fee ]] || fail "$(head -n 1 predicted/decisions.csv)"
[[ $(cut -d, -f4 predicted/costs.csv | sort -u | xargs) == '2 fee' ]] || fail "a fixed cost was predicted"
regret=$(paste -d, table.csv predicted/decisions.csv | tail -n 80 | awk -F, '
    { best = ($6 < $7 ? $6 : $7) + $8 + 2; lost += $6 * $9 + $7 * $10 + $8 + 2 - best; all += best }
    END { printf "%.12f", lost / all }')
jq -e "(.regret - $regret | fabs) < 1e-9" result >/dev/null || fail "predict's decisions have the regret $regret"
expect_output 'by squared error .* worse' opo eval run
for own in table.csv sensors.csv; do
    expect_error 1 'would overwrite' opo eval run --out $own
done
opo eval run --out rows.csv >/dev/null
expect_error 2 'is for maps' opo eval run --data .
expect_error 1 gauge opo predict run <(cut -d, -f2,4 table.csv) --out predicted

# Other rows, with all columns or only those that were bought.
expect_json '.rows == 50 and (.baselines | length) == 4' opo eval run --rows later.csv
cut -d, -f2,3,6- later.csv >few.csv
expect_json '.rows == 50 and (.baselines | keys) == ["none"]' opo eval run --rows few.csv

# Rows that the run has learnt from never pass for held out.
cat table.csv <(tail -n +2 later.csv) >grown.csv
expect_json '.held_out' opo eval run --rows later.csv
expect_json '.held_out == false' opo eval run --rows grown.csv
expect_json '.held_out == false' opo eval run --split val
expect_error 0 'last fit took in' opo eval run --split val

# The value curve passes through the run, and only the gauge is worth its price.
opo value run --sums 1,4 --price 0.1 --out worth --json >curve
jq -e --slurpfile run result '.best_spent == 2 and .spent == 2 and .points[0].spent == 0 and
    (.points[0].regret - $run[0].baselines.none.regret | fabs) < 1e-9 and
    (.points[] | select(.spent == 2).regret - $run[0].regret | fabs) < 1e-9 and
    (.sensors | length == 1 and .[0].sensor == "gauge" and .[0].worth_interval[0] > 1)' curve >/dev/null || fail "$(cat curve)"
grep -q '^gauge,2,' worth/sensors.csv || fail "$(cat worth/sensors.csv)"
expect_json '.sensors | .[0].sensor == "gauge" and (.[1].worth | fabs) < 0.2' opo value "${problem[@]}" --sensors 2 --sums 2
expect_json '.spent == 2 and .sensors[0].sensor == "gauge"' opo value "${problem[@]}"
expect_error 1 'buys nothing' opo value run --sums 0.5
expect_error 2 'own settings' opo value run --sensors 2

opo sweep "${problem[@]}" --sensors 1 --vary seed=1,2 --out grid >/dev/null
expect_json "(.rows[0].regret.mean < .baselines[2].regret.mean) and
    (.baselines[0].regret.mean - $(jq .baselines.none.regret result) | fabs) < 1e-9" opo report grid
opo export run --row 2 --out figures >/dev/null
grep -q '^gauge,2,.*,1$' figures/sensors.csv || fail "$(cat figures/sensors.csv)"
grep -q '^fee,2,2,1,1$' figures/variables.csv || fail "$(cat figures/variables.csv)"
[[ -s figures/figure1.png ]] || fail "no Figure 1"
expect_error 1 'ordinary file' opo train "${problem[@]}" --table <(cat table.csv) --out piped

# Without a limit no cost is read or needed, however many sensors list it.
printf '%s\n' sensor,columns 'one,a loud' 'two,a idle' three,b four,b >shared.csv
cut -d, -f4,5 table.csv >costless.csv
for model in linear mlp; do
    expect_json '.chosen == ["one", "two"]' opo train "${problem[@]}" --catalogue shared.csv --model $model --out $model
    expect_json '.regret > 0.02' opo eval $model
    opo predict $model costless.csv --out without >/dev/null
    opo predict $model table.csv --out with >/dev/null
    diff -r with without || fail "a cost reached a decision"
done

# A column is found again whatever control characters its name holds.
sed $'1s/gauge/ga\xc2\x85uge/' table.csv >odd.csv
opo train --table odd.csv --decision pick.lp.gz --sensors 1 --epochs 1 --out odd >/dev/null
expect_json '.chosen == ["ga?uge"] and .regret < 0.02' opo eval odd --rows odd.csv

# A graph's nodes are kept with it.
mkdir town && touch town/.opo-2147483647-1.tmp # of a writer that was killed
opo data generate example:roads --out town >/dev/null
opo train --table town/table.csv --decision town/arcs.csv --start Home --goal Port --sensors 2 --steps 0 --out drawn >/dev/null
ls drawn/input-nodes-* >/dev/null
opo train --decision town/arcs.csv --resume --steps 1 --out drawn >/dev/null

# The run needs none of the user's files to predict, and tells when its table has changed.
rm pick.lp.gz sensors.csv && mv table.csv moved.csv
opo predict run bought.csv --out again --threads 2 >/dev/null
diff -r predicted again || fail "the predictions differ"
expect_error 1 'table.csv is missing.*--table' opo eval run
[[ $(opo eval run --table moved.csv --json) == "$(cat result)" ]] || fail "a moved table scores otherwise"
sed '$s/,[0-9]*$/,99/' moved.csv >table.csv
expect_error 0 'test split has changed' opo eval run
opo value run --sums 2 2>&1 >/dev/null | grep -q 'test split has changed' || fail "value scored other rows unremarked"
sed '2s/,[0-9]*$/,99/' moved.csv >table.csv
expect_error 1 'not those that the run learnt from' opo eval run
expect_error 1 'have changed since' opo train --out run --resume

# Tables with faults. The cost of a follows a flag, which is 1 or blank, and inflow less outflow.
printf '%s\n' Minimize ' a + b' 'Subject To' ' a + b = 1' End >two.lp
flows() {
    awk -v fault="$1" 'BEGIN { srand(3); print "flag,inflow,outflow,weak,idle,a,b"
        for (i = 0; i < 400; i++) {
            level = (fault == "none" ? 12 : 1000) * rand(); net = 4 * rand() - 2; flag = fault == "flag" && rand() < 0.5
            weak = net + (fault == "none" ? 7 : 2) * rand(); a = 20 + (fault == "flag" ? 8 * flag - 4 : net)
            if (fault == "code" && i % 40 == 7) weak = -999
            if (fault == "wild" && (i == 9 || i == 300)) weak = 1e7
            if (fault == "dear" && i == 9) a = 1e7
            print (flag ? 1 : "") "," level + net "," level "," weak "," rand() "," a ",20"
        } }' >faulty.csv
    rm -rf faulty
    opo train --table faulty.csv --decision two.lp --epochs 0 --sensors "$2" --out faulty >/dev/null 2>notes
}
flows flag 1
expect_json '.chosen == ["flag"] and .regret < 1e-6' opo eval faulty
flows none 2
expect_json '.chosen == ["inflow", "outflow"]' opo eval faulty
for fault in code wild dear; do
    flows $fault 1
    grep -q 'on line \(9\|11\)$' notes || fail "$fault: $(cat notes)"
    expect_json '.chosen == ["weak"] and .regret < .baselines.none.regret / 3' opo eval faulty
done

# What recurs is no fault: a load that is high on one day in seven, and a road that is sometimes closed.
awk 'BEGIN { srand(4); print "load,split,a,b"
    for (i = 0; i < 7200; i++) print (i % 7 == 3) * 500 + rand() "," (i < 7000 ? "train" : i < 7100 ? "val" : "test") "," (i % 251 ? 10 + rand() : 2000) ",12" }' >rare.csv
opo train --table rare.csv --decision two.lp --epochs 0 --out rare >/dev/null 2>notes
! grep 'drawn in' notes || fail "sound cells were changed"
expect_json '.mean_cost < 13' opo eval rare --split train
