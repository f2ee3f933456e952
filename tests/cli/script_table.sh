#!/bin/bash
# The debugger on a table.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# Take the cheaper of a and b. "Cheap guess" tells a, and 7 tells b; loud tells only the cost of
# z, which is always paid.
printf '%s\n' Minimize ' 0 a + 0 b + 0 z' 'Subject To' ' a + b = 1' ' z = 1' Binaries ' a b z' End >pick.lp
awk 'BEGIN {
    srand(1); print "day,Cheap guess,7,loud,noise,season,a,b,z"
    for (i = 0; i < 240; i++) {
        a = rand(); b = rand(); z = 20 * rand()
        print "day" i "," a "," b "," z "," rand() "," i % 2 "," 1 + a "," 1 + b "," 1 + z
    } }' >rows.csv
printf '%s\n' sensor,price '"Cheap guess",1' 7,2 loud,1 noise,1 season,0 >sensors.csv
table=(--table rows.csv --decision pick.lp --catalogue sensors.csv --sensors 2 --epochs 2 --threads 1)

script() {
    cat >lines
    opo "$@" --script lines >out 2>notes || fail "$(cat notes)"
}

refused() {
    printf '%s\n' "${@:2}" >lines
    expect_error 1 "lines:$(($# - 1)): .*$1" opo "${table[@]}" --script lines
}

script "${table[@]}" --out run <<'END'
goto 3
let early = state
continue
let late = state
assert route.names == Cheap guess, 7
assert route.price == 3
assert pi.verdict == settled
goto 3
assert state == early
goto last
assert state == late
row test 0
assert row.label == day192
assert row.cost >= row.optimum

cursor 7 # a name, though it could be a number
assert sensor.price == 2
cursor @3
assert sensor.name == noise
cursor "cheap guess"
assert sensor.pi == pi[Cheap guess]
cursor cost z
assert sensor.cost == row.costs[z]
assert row.decision[z] == 1

hide 7
assert route.price == 1
assert drawn.regret > learnt.regret
reset
save pi pi.csv
analyse maps
analyse gradient
let worse.error = learnt.error
let better.regret = regret

goto 0
set pi-update fixed
pi greedy
continue
assert route.seen[loud] == 1
assert learnt.error < worse.error
assert regret > better.regret
print state
END
saved=$(cat out)

script open run <<'END'
print state
assert branches == 2
assert rival.row.cost != nan
pi load pi.csv
pi 1e6 noise
assert route.seen[noise] == 1
goto 0
until stage loss
row batch worst
assert member.loss == batch.loss[max]
set sensors 1
set loss spo+ model mlp
step 2 batches
recipe paper
step 2 batches
tensors
print
END
[[ $(head -1 out) == "$saved" ]] || fail "the reopened run differs"

sed 's/\\-/-/g' "$OPO_SOURCE/man/opo-debug.1" >manual
while read -r name _; do
    grep -Fqw -- "$name" manual || fail "the manual lacks the value $name"
done < <(grep -E '^(route|row|sensor|cost)\.[a-z]* =' out)

refused "no sensor 'quiet'; the first of 5 is Cheap guess" 'flip quiet'
refused "no variable 'y'" 'cursor cost y'
refused 'no drone' draw
refused 'no terrain' paint
refused 'chooses the data' 'set table other.csv'
