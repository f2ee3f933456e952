#!/bin/bash
# opo solve on LP, MPS, QPS and graph files.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

write() { printf '%s\n' "${@:2}" >"$1"; }

# One problem in three forms: max 3x + 2y - z + 10, with 2 <= x + y <= 4.5, x - z <= 1, x whole.
best='.objective == 20 and ([.x[]] | sort) == [-1, 0, 4.5]'
write mix.lp '\ a comment' 'MAXIMIZE' ' gain: 3 x[1,a] + y + y - z + 10' 'subject to' \
    ' both: 2 <= x[1,a] + y <= 4.5' ' 2 x[1,a] - 2z =< 2' 'Bounds' ' x[1,a] <= 0.5' ' z free' \
    'Generals' ' x[1,a]' 'End'
expect_json "$best"' and .x["x[1,a]"] == 0' opo solve mix.lp
write free.mps 'NAME mix' 'OBJSENSE' ' MAX' 'ROWS' ' N gain' ' G both' ' L lead' 'COLUMNS' \
    " m 'MARKER' 'INTORG'" ' x gain 3 both 1' ' x lead 1' " m 'MARKER' 'INTEND'" ' y gain 2 both 1' \
    ' z gain -1 lead -1' 'RHS' ' both 2 lead 1' ' gain -10' 'RANGES' ' r both 2.5' 'BOUNDS' \
    ' UP b x 0.5' ' MI b z' 'ENDATA'
expect_json "$best" opo solve free.mps
gzip -k free.mps mix.lp
expect_json "$best" opo solve free.mps.gz
expect_json "$best" opo solve mix.lp.gz
head -c -6 mix.lp.gz >cut.lp.gz
expect_error 1 'cut.lp.gz: the gzip data is cut off' opo solve cut.lp.gz
fixed() { printf ' %-2s %-8s  %-8s  %12s\n' "$@"; }
{
    echo ROWS && fixed N cost '' '' G 'my row' '' ''
    echo COLUMNS && fixed '' 'a b' cost 2 '' 'a b' 'my row' 4
    echo RHS && fixed '' '' 'my row' 6 && echo ENDATA
} >fixed.mps
expect_json '.x == {"a b": 1.5}' opo solve fixed.mps

# min x² + xy + y² - 3x is -3, at (2, -1).
square='(.objective + 3 | fabs) < 1e-9 and (.x.y + 1 | fabs) < 1e-9'
columns=('ROWS' ' N c' 'COLUMNS' ' x c -3' ' y c 0' 'BOUNDS' ' FR b y')
write half.qps "${columns[@]}" 'QUADOBJ' ' x x 2' ' y x 1' ' y y 2' 'ENDATA'
write full.qps "${columns[@]}" 'QMATRIX' ' x x 2' ' x y 1' ' y x 1' ' y y 2' 'ENDATA'
write square.lp 'min' ' - 3 x + [ 2 x^2 + 2 x * y + 2 y ^ 2 ] / 2' 'bounds' ' y free' 'end'
for file in half.qps full.qps square.lp; do
    expect_json "$square" opo solve $file
done
sed -i 's/2 x \* y/8 x * y/' square.lp
expect_error 1 'square.lp: non-convex.* eigenvalue -2$' opo solve square.lp

write bad.mps "${columns[@]}" 'SOS' ' S1 s' 'ENDATA'
expect_error 1 'bad.mps:8: a SOS section is not supported' opo solve bad.mps
write bad.mps "${columns[@]}" ' UP b w 1' 'ENDATA'
expect_error 1 "bad.mps:8: 'w' is not under COLUMNS" opo solve bad.mps
write bad.mps "${columns[@]}" ' LO b x 1e30' 'ENDATA'
expect_error 1 'bad.mps:8: infeasible: nothing reaches 1e.30' opo solve bad.mps
write bad.mps "${columns[@]}"
expect_error 1 'cut off' opo solve bad.mps
write open.lp 'Maximize' ' x' 'Subject To' ' x - y <= 1' 'General' ' x' 'End'
expect_error 1 'open.lp: unbounded' opo solve open.lp
write none.lp 'Maximize' ' x' 'Subject To' ' 2 y = 1' 'General' ' y' 'End'
expect_error 1 'none.lp: infeasible' opo solve none.lp
[[ $(opo solve none.lp --json 2>&- | jq -r .status) == infeasible ]] || fail "no status"
cp mix.lp mix.txt
expect_error 1 'the formats are .json .lp .mps' opo solve mix.txt
expect_error 1 'mix.lp: there are no unknowns' opo iop mix.lp rows.csv
expect_error 1 'mix.lp is no graph' opo solve mix.lp --start a

write arcs.csv name,from,to,km,kind direct,a,c,5,road out,a,b,1,lane on,b,c,3,lane back,c,a,-2,lane
ends=(--start a --goal c)
expect_json '.objective == 4 and .path == ["out", "on"] and .x.direct == 0' opo solve arcs.csv "${ends[@]}"
expect_output 'on: b → c, 3' opo solve arcs.csv "${ends[@]}" --cost km
expect_error 1 "arcs.csv:2: column 'kind'" opo solve arcs.csv "${ends[@]}" --cost kind
expect_error 1 'goal d is no node' opo solve arcs.csv --start a --goal d
expect_error 2 'needs --start NODE and --goal NODE' opo solve arcs.csv
sed -i 's/-2/-6/' arcs.csv
expect_error 1 "unbounded: a cycle .* 'back'" opo solve arcs.csv "${ends[@]}"
echo 'on,a,a,1,lane' >>arcs.csv
expect_error 1 "arcs.csv:6: two arcs are named 'on'" opo solve arcs.csv "${ends[@]}"

# A cost 1e12 times smaller than another counts as much, if its variable is as much larger.
write units.lp Maximize ' 1e6 a + 1e-6 c' 'Subject To' ' a <= 6e-6' ' c <= 6e6' End
expect_json '.objective - 12 | fabs < 1e-6' opo solve units.lp
sed -i '/c <=/d' units.lp
expect_error 1 unbounded opo solve units.lp

# Whole variables named like keywords, a line each and not indented.
write words.lp Maximize 'OBJ: bin + end + gen' 'Subject To' 'a: bin <= 1.5' 'b: end <= 2.5' 'c: gen <= 3.5' Generals bin end gen End
expect_json '.objective == 6' opo solve words.lp
sed -i 's/Generals/generals/' words.lp
expect_error 1 'second End' opo solve words.lp

write float.asc 'ncols 2' 'nrows 2' 'NODATA_value -3.4028234663852886e+38' '1 -3.40282e+38' '1 1'
expect_output 'cost 2,' opo path float.asc

[[ -d ${OPO_DATA:-} ]] || exit 0
tail -n +2 "$OPO_DATA/netlib/optima.csv" | while IFS=, read -r name optimum; do
    expect_json "(.objective / $optimum - 1 | fabs) < 1e-9" opo solve "$OPO_DATA/netlib/$name.mps.gz"
done

write short.lp Maximize ' x + y' 'Subject To' ' 2 x + 2 y <= 5' Bounds ' x <= 9' Int ' x y' End
expect_json '.objective == 2 and (.x | length) == 2' opo solve short.lp
