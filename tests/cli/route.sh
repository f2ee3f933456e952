#!/bin/bash
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

printf '%s\n' 1,2,0,50 3,4,0,0 0,-9,0,7 >rewards.csv
route() { opo route rewards.csv "$@"; }

expect_json '.reward == 1 and .walk == [[0,0]] and .optimal' route --range 0
expect_json '.reward == 10 and (.walk | length) == 5' route --range 5
expect_json '.reward == 53 and .optimal and .bound == 53' route --range 6 --exact
expect_json '.reward == 67 and .optimal' route --range 4096
expect_json '.reward == 57 and .walk[0] == [2,3] and .walk[-1] == [2,3]' route --range 4 --base 2,3
expect_output '0 B─────o' route --range 6

printf '%s\n' 0,0,1,0 0,0,0,0 0,0,0,0 >closed.csv
expect_json '.reward == 60 and all(.walk[]; . != [0,2])' route --range 10 --no-fly closed.csv
expect_error 1 'base 0,2 is a no-fly tile' route --no-fly closed.csv --base 0,2
expect_error 1 'base 3,0 is outside' route --base 3,0
printf '%s\n' 1,2,nan,50 3,4,0,0 0,-9,inf,7 >gaps.csv
expect_json '.reward == 60 and all(.walk[]; . != [0,2])' opo route gaps.csv --range 10
expect_error 1 'more than the 10 open tiles' opo route gaps.csv --sensors 11
echo 0,1 >small.csv
expect_error 1 'small.csv' route --no-fly small.csv

expect_json '.reward == 57 and .tiles == [[0,3],[2,3]] and .optimal and (has("walk") | not)' \
    route --sensors 2
expect_error 1 'more than the 12 open tiles' route --sensors 13
expect_error 2 'takes no --range' route --sensors 2 --range 4
expect_error 2 'exclude each other' route --sensors 2 --constraints limits.lp
expect_error 2 'needs --exact' route --time-limit 1

limits() { printf '%s\n' "$@" >limits.lp; }
under_limits() { route --constraints limits.lp "$@"; }

limits 'Minimize' ' s_0_3' 'Subject To' ' s_0_3 + s_2_3 <= 1' ' s_2_1 - open >= 0' \
    ' s_1_1 - open <= 0' 'Binary' ' open' 'End'
expect_json '.reward == 56 and .optimal' under_limits
sed -i '1,2d; s/^/  /; s/$/\r/' limits.lp
expect_json '.reward == 56' under_limits
limits 'Subject To' ' 2 s_0_3 + 2 s_2_3 + 2 s_1_1 <= 3' 'End'
expect_json '.reward == 56' under_limits --exact --time-limit 1e-9
limits 'Maximize' ' obj:' 'st' 'Bounds' ' s_2_1 = 1' ' s_0_3 <= 0' 'Binary' ' s_2_1 s_0_3' 'End'
expect_json '.reward == 8' under_limits
limits '\ENCODING=ISO-8859-1' 'Subject To:' ' c[0,1]: s_0_3 + s_2_3 <= 1 \ either' ' Binary:' ' s_0_3' 'End'
expect_json '.reward == 60' under_limits

limits 'Subject To' ' s_0_0 <= 1' 'End' ' s_0_3 <= 0'
expect_error 1 'limits.lp:4: a constraint that is not between' under_limits
limits 'Maximize' ' s_0_3 <= 0' 'Subject To' ' s_0_0 <= 1' 'End'
expect_error 1 'limits.lp:2: a constraint' under_limits
limits 'Subject To' ' s_0_3 <= s_2_1' 'End'
expect_error 1 'limits.lp:2: .*one number on the right' under_limits
for slip in 's[0,3]' 's__0_3' 's0_3'; do
    limits 'Subject To' " s_0_0 + $slip <= 1" 'End'
    expect_error 1 'a tile is named s_ROW_COL' under_limits
done
limits 'Subject To' ' s_0_0 + s_0_1 >= 3' 'End'
expect_error 1 'limits.lp: the constraints are infeasible' under_limits
limits 'Subject To' ' 2 s_0_0 + 2 s_0_1 = 1' 'End'
expect_error 1 'infeasible' under_limits
limits 'Subject To' ' s_0_0 + s_3_0 <= 1' 'End'
expect_error 1 'unknown variable s_3_0: the 3×4 grid has s_0_0 to s_2_3' under_limits
limits 'Subject To' ' s_0_0 + s_11 <= 1' 'End'
expect_error 1 'unknown variable s_11' under_limits
limits 'Subject To' ' x_0_0 + x_0_1 <= 1' 'End'
expect_error 1 'no constraint has a variable s_ROW_COL' under_limits
limits 'Maximize' ' 0' 'Subject To' ' s_0_0 <= 1' ' s_0_1 * 2 <= 1' 'End'
expect_error 1 'limits.lp:5: ' under_limits
limits 'Subject To' ' s_0_0 + s_0_1 <= 1'
expect_error 1 'cut off' under_limits

# Huge bounds, line ends of every kind, and sections that cannot be honoured.
for bound in -1e30 -1e18 -inf; do
    limits 'Subject To' ' s_0_3 + s_2_3 + s_1_1 - y = 0' ' y <= 2' 'Bounds' " y >= $bound" 'End'
    expect_json '.reward == 63 and .optimal' under_limits
done
printf 'Subject To\r s_0_3 + s_2_3 <= 1\rEnd\r' >limits.lp
expect_json '.reward == 60' under_limits
for section in Semis Semi-Continuous SOS 'General Constraints'; do
    limits 'Subject To' ' s_0_3 - y <= 0' 'Binaries' ' s_0_3' "$section" ' y' 'End'
    expect_error 1 "limits.lp:5: a $section section is not supported" under_limits
done
limits 'Subject To' ' on: y = 1 -> s_0_3 <= 0' 'End'
expect_error 1 'limits.lp:2: indicator constraints are not supported' under_limits

awk 'BEGIN { for (r = 0; r < 20; r++) for (c = 0; c < 20; c++)
    printf "%d%s", (r * 37 + c * c * 11 + r * c) % 23 - 11, c < 19 ? "," : "\n" }' >hard.csv
expect_json '(.optimal | not) and .bound > .reward and .reward > 0' \
    opo route hard.csv --range 90 --exact --time-limit 0.01 --effort 0.1
