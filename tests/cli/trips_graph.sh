#!/usr/bin/env bash
# opo trips on a graph.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# The town's drivers alternate between two groups. For them a lane costs 3.3 or 1.2 avenues, and a
# toll 33 or 444 metres of avenue; roadworks make some arcs 2.5 times as dear.
town=(opo trips example:town --groups 2 --no-held-out)
"${town[@]}" --json --threads 1 >town.json
"${town[@]}" --json --threads 3 | cmp - town.json
jq -e 'def near(a; b): (a / b - 1 | fabs) < 0.15;
    (.groups | sort_by(.costs[3])) as [$hurried, $thrifty] |
    .classes == ["road=avenue", "road=street", "road=lane", "toll"] and
    ($hurried.travellers | length == 60 and all(tonumber % 2 == 0)) and
    near($hurried.costs[2] / $hurried.costs[0]; 3.33) and
    near($thrifty.costs[2] / $thrifty.costs[0]; 1.22) and
    near($thrifty.costs[3] / $thrifty.costs[0]; 444) and
    .corrections["A1-B1"] > 1.3 and (.groups[0].arc_costs | length) == 272 and
    .baseline.explained < 0.5 and .explained > 0.9 and (.forecast |
        .corrected and .by_length < 0.5 and .by_attributes < .with_corrections)' town.json >/dev/null ||
    fail "$(jq -c 'del(.corrections, .groups[].arc_costs)' town.json)"
expect_json '.forecast.with_corrections > .forecast.by_length + 0.04' opo trips example:town --online

# From a to d the long way is taken for its view, and from a to e the view is not worth it: a unit of
# view is worth more than 1 of length, and less than 3.
printf '%s\n' name,from,to,Length,view,street ad,a,d,10,0,x ab,a,b,6,1,x bd,b,d,6,1,x \
    ae,a,e,10,0,x ac,a,c,8,1,x ce,c,e,8,1,x ba,b,a,6,0,x >arcs.csv
{
    echo trip,arc
    for trip in {1..20}; do printf '%s\n' "d$trip,ab" "d$trip,bd" "e$trip,ae"; done
    printf 'loop,%s\n' ab ba ab bd
} >trips.csv
expect_json '(.groups[0] | .costs[1] / .costs[0] | . < -1 and . > -3) and .explained == 1 and
    .straightened == 1 and (.forecast | .by_attributes > 0.9 and (.corrected | not)) and
    .format == "opo arc costs" and any(.undetermined[]; test("street"))' \
    opo trips arcs.csv trips.csv --out costs.csv
expect_json '.x.ab == 1' opo solve costs.csv --start a --goal d
expect_json '.x.ae == 1' opo solve costs.csv --start a --goal e
opo trips arcs.csv trips.csv --out costs.csv >/dev/null
expect_error 1 'does not hold inferred arc costs' opo trips arcs.csv trips.csv --out arcs.csv

refused() {
    printf '%s\n' trip,arc "${@:2}" >bad.csv
    expect_error 1 "$1" opo trips arcs.csv bad.csv
}
refused "bad.csv:3: the arcs of trip '1' do not join: 'ab' ends at 'b'" 1,ab 1,ce
refused "bad.csv:2: there is no arc 'zz'" 1,zz
refused "bad.csv:4: trip '1' starts again" 1,ab 2,ac 1,bd
refused 'every trip ends at or beside its start' 1,ab 1,ba
sed 's/^ac,a,c,8/ac,a,c,eight/' arcs.csv >slip.csv
expect_error 1 "slip.csv:6: column 'Length'" opo trips slip.csv trips.csv

echo trip,arc >bad.csv
expect_error 1 'no rows' opo trips arcs.csv bad.csv
awk -F, -v OFS=, 'NR == 1 { $4 = "km" } { print NR == 1 ? "id" : NR, $0 }' arcs.csv >numbered.csv
awk -F, -v OFS=, '{ print NR == 1 ? "driver_id" : substr($1, 1, 1), $0 }' trips.csv >drivers.csv
expect_output "3 travellers.* units of 'km'" opo trips numbered.csv drivers.csv --groups 1

# Columns that tell nothing change nothing: row numbers, a second distance, one that others
# determine, and a huge cell on an arc that nobody takes.
awk -F, -v OFS=, 'NR == 1 { print "X,name,from,to,distance_to_sea,Length,view,twice"; next }
    { print NR - 1, $1, $2, $3, 0, $4, $5, 2 * $5 } END { print NR, "ea,e,a,0,9,1e9,2e9" }' arcs.csv >odd.csv
expect_json '.classes == ["Length", "distance_to_sea", "view", "twice"] and .explained == 1 and
    (.groups[0] | .ranges[3] == [null, null] and (.costs[2] / .costs[0] | . < -1 and . > -3))' opo trips odd.csv trips.csv
expect_json '.groups[0] | .costs[1] / .costs[0] | . < -1 and . > -3' opo trips arcs.csv trips.csv --online

# A rise is the same on every path between two nodes, and a queue's length is not the arc's.
awk -F, -v OFS=, 'NR == 1 { print "name,from,to,queue_length,km,view,rise"; next }
    { print $1, $2, $3, 0, $4, $5, index("abcde", $3) ^ 2 - index("abcde", $2) ^ 2 }' arcs.csv >hills.csv
expect_json '.classes[0] == "km" and .groups[0].ranges[3] == [null, null] and .explained == 1' opo trips hills.csv trips.csv

# Names that a spreadsheet would run come back as they were.
sed 's/^ab,/-ab#0,/' arcs.csv >signed.csv
opo trips signed.csv <(sed 's/,ab$/,-ab#0/' trips.csv) --out signed-costs.csv >/dev/null
expect_json '.x["-ab#0"] == 1' opo solve signed-costs.csv --start a --goal d

cat >script <<'END'
trips open arcs.csv trips.csv
trips finish
assert trips.unexplained == 0
trips save saved.csv
trips simulate town
trips finish
assert trips.members == 60
END
opo --maps 20 --script script </dev/null
cmp saved.csv costs.csv

if [[ -d ${OPO_DATA:-} ]]; then
    expect_json '.forecast | .with_corrections > .by_length + 0.12' \
        opo trips "$OPO_DATA"/city-trips/{arcs,trips}.csv
fi
