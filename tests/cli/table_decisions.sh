#!/usr/bin/env bash
# Decisions with rays, cycles and large amounts, and columns with like names.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# table HEADER CELLS: 500 rows, where u and v are uniform from -1 to 1.
table() {
    awk "BEGIN { srand(5); OFS = \",\"; print \"$1\"
        for (i = 0; i < 500; i++) { u = 2 * rand() - 1; v = 2 * rand() - 1; print $2 } }" >table.csv
}
train() {
    rm -rf run
    opo train --table table.csv --epochs 1 --threads 1 --out run "$@" >/dev/null
}

# Selling has no limit and makes a profit, but buying costs more.
printf '%s\n' Maximize ' 50 sell - 40 make - 80 buy' 'Subject To' ' sell - make - buy <= 0' Bounds ' make <= 100' End >shop.lp
table u,v,sell,make 'u, v, 50 + v, -50 + 20 * u'
for loss in squared spo+ fenchel-young blackbox; do
    train --decision shop.lp --sensors 1 --loss $loss
    expect_json '.chosen == ["u"] and .regret < 0.02' opo eval run
done

# Buying is never cheaper than selling, but a straight line through its costs is.
table u,v,sell,make,buy 'u, v, 50, -50 + 20 * v, -50.1 - 60 * (u > 0.5)'
train --decision shop.lp --model linear
expect_json '.regret < 0.2' opo eval run
sed -i '480s/[^,]*$/-49/' table.csv
opo eval run --rows <(sed 2,400d table.csv) 2>message && fail "an unbounded row was scored"
grep -q ': line 81: .*unbounded' message || fail "$(cat message)"
sed -i '90s/[^,]*$/-49/' table.csv
expect_error 1 'table.csv: line 90: .*unbounded' train --decision shop.lp

# Selling pays what buying costs, which is read; and one day's price is a spike.
printf '%s\n' Minimize ' buy + sell + 20 make' 'Subject To' ' buy - sell + make = 1' Bounds ' make <= 2' End >meter.lp
table u,v,buy,sell 'u, v, p = i == 9 ? 3000 : int(20 + 10 * u), -p'
printf '%s\n' sensor buy v >sensors.csv
train --decision meter.lp --catalogue sensors.csv --sensors 1
expect_json '.regret < .baselines.none.regret / 5' opo eval run

# Prices fall below all that training saw, beside a penalty that dwarfs them; and then below zero.
printf '%s\n' Minimize ' a + b + short' 'Subject To' ' a + b + short >= 1' ' a + b <= 3' End >fall.lp
table level,u,a,b,short '(l = 60 - i / 10) + v / 100, u, (l + u) / 100, (l - u) / 100, 1e6'
train --decision fall.lp
expect_json '.regret < .baselines.none.regret / 10' opo eval run
printf '%s\n' Minimize ' a + 60 dump' 'Subject To' ' a - dump <= 5' ' a >= 1' End >dump.lp
table v,a 'v, i < 400 ? 30 + u : -20 + u'
printf '%s\n' sensor a v >sensors.csv
train --decision dump.lp --catalogue sensors.csv --sensors 1
expect_json '.regret == 0' opo eval run

# Arcs may pay, on a graph with a cycle.
printf '%s\n' name,from,to sa,s,a sb,s,b at,a,t bt,b,t ab,a,b ba,b,a >arcs.csv
table u,v,sa,sb,at,bt,ab,ba 'u, v, 5, 5, -2 + u, -2 - u, 3, 3'
train --decision arcs.csv --start s --goal t --sensors 1
expect_json '.chosen == ["u"] and .regret < 0.001' opo eval run

printf '%s\n' Minimize ' a + b' 'Subject To' ' a + b = 123456789' General ' a b' End >large.lp
table 't+1,t-1,a,b' 'u, v, 5 + u, 5'
train --decision large.lp --sensors 1
opo predict run table.csv --out predicted >/dev/null
[[ $(sort -u predicted/decisions.csv | xargs) == '0,123456789 123456789,0 a,b' ]] || fail "amounts were rounded"
expect_error 1 "no column 't.1'" opo predict run <(cut -d, -f2 table.csv) --out predicted

table wind,rain,a,b 'u, v, 5 + u, 5'
printf '%s\n' 'Subject To' ' wind + rainn <= 1' Bounds ' rainn <= 1' General ' rainn' End >limit.lp
expect_error 1 "no sensor 'rainn'" train --decision large.lp --constraints limit.lp

# What a network gains is not put down to the sensors.
table u,v,a,b 'u, v, 5 + cos(4 * u) + u, 5'
train --decision large.lp --sensors 1 --epochs 40
expect_json '.regression_regret > 2 * .regret and .baselines.greedy.excess == 0' opo eval run
expect_output 'by squared error .* the same' opo eval run
