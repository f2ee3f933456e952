#!/bin/bash
# A teacher's own lesson: its format, its errors and its cache.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

lesson() {
    printf '%s\n' 'opo-lesson 1' '[settings]' 'maps 32' 'held-out 8' 'size 6' 'batch 4' "$@" >my.lesson
}

lesson '[setup]' ':let two = 2' '[step] First' ':let share = 1 / 8' ':cursor 1,1' 'It is {share%}' \
    '[if two < 1] no' 'nor this' '[else if two < 3] yes' 'and this' '[else] no' '' 'then' \
    '[if pi[0,0] > -9] row {tile.row}.' '[try] Press ].' '[step] Second' ':goto 2' 'Step {step}.' \
    '[step] Third' 'Step {step}.'
opo lesson my.lesson --json >clean
jq -es 'map(.caption) == ["It is 12.5% yes and this then row 1.", "Step 2.", "Step 0."] and
    .[0].try == "Press ]."' clean >/dev/null || fail "$(cat clean)"
expect_output '^3/3  Third$' opo lesson my.lesson --step 3
[[ ! -e .cache && ! -e .local ]] || fail "a lesson without preparation left files"

# As editors save it.
{ printf '\xef\xbb\xbf\r\n' && sed 's/\[step/[Step/; s/^/\t/; s/$/ \r/' my.lesson; } >windows
printf %s "$(tr '\n' '\r' <my.lesson)" >mac
for file in windows mac; do
    opo lesson $file --json | cmp - clean
done

refused() {
    lesson "${@:2}"
    expect_error 1 "my.lesson$1" opo lesson my.lesson
}
refused ': the lesson has no'
refused ':7: .*colour' 'colour red'
refused ':7: the recipe must' 'recipe paper'
refused ':7: the step has no caption' '[step]' ':pause'
refused ':8: there is no \[stop\]' '[step]' '[stop] A'
refused ':9: \[else\] must follow' '[step]' 'A' '[else] B'
refused ':8: this \[ is not closed' '[step]' '[if 1 < 2 A'
refused ":10: there is no command 'fly'" '[step]' 'A' '' ':fly'
refused ':8: 2 < 1 is false' '[setup]' ':assert 2 < 1' '[step]' 'A'
refused ":8: there is no value 'typo'" '[step]' '[if 2 < 1] {typo}'
refused ':8: 1 / 0 is not finite' '[step]' ':let x = 1 / 0' 'A'
refused ':8: a lesson cannot turn' '[step]' ':lesson again' 'A'
refused ":8: there is no branch 5" '[prepare]' ':branch 5' '[step]' 'A'
echo mine >mine.csv
refused ':8: mine.csv exists, and a lesson' '[step]' ':save pi mine.csv replace' 'A'
refused ':8: mine.csv exists, and a lesson' '[prepare]' ':save pi mine.csv replace' '[step]' 'A'
refused ':9: mine.csv exists, and a lesson' '[step]' ':trips finish' ':trips save mine.csv' 'A'
mkdir earlier
refused ':8: earlier exists, and a lesson' '[step]' ':export earlier' 'A'
[[ $(<mine.csv) == mine ]] || fail "a lesson replaced a file"
lesson '[setup]' ':save pi new.csv replace' '[step]' 'A' '[step]' '{trips.groups} groups'
expect_output '^3 groups' opo lesson my.lesson
echo 'opo-lesson 2' >newer
expect_error 1 'newer:1: this is opo-lesson version 2' opo lesson newer
expect_error 1 "no lesson or file '99'" opo lesson 99
expect_error 2 'only 7 steps' opo lesson look --step 8

lesson '[step]' ':highlight Nothing' 'A' '[step]' "$(printf 'word %.0s' {1..100})"
opo lesson my.lesson 2>notes >/dev/null
[[ $(<notes) =~ :7:.*highlight.*:10:.*six\ lines ]] || fail "$(cat notes)"

# The cache holds what the commands would have made, and is kept until something that shaped it changes.
printf '1,2,3,4,5,6\n%.0s' {1..6} >pi.csv
lesson '[prepare]' ':goto 3' ':pi load pi.csv' ':goto 6' '[step]' ':goto 9' ':set range 4' ':back' \
    '{branches} {state}'
printf '%s\n' 'goto 3' 'pi load pi.csv' 'goto 9' 'set range 4' back 'echo {branches} {state}' >script
direct=$(opo --maps 32 --held-out 8 --size 6 --batch 4 --script script 2>/dev/null </dev/null)
prepares() {
    expect_json ".trained == $1" opo lesson my.lesson --prepare "${@:2}"
}
cache() {
    find .cache -type f -printf '%p %T@ ' -exec cksum {} \; | sort
}
prepares true
before=$(cache)
expect_json ".caption == \"$direct\"" opo lesson my.lesson
echo 'More words.' >>my.lesson
prepares false
[[ $(cache) == "$before" ]] || fail "the lesson altered its cache"
sed -i s/1/7/ pi.csv
prepares true
rm -r .cache/opo/lessons/*/*/branches/2
prepares true
sed -i 's/batch 4/batch 5/' my.lesson
prepares true
(($(find .cache -name 'seal-*' | wc -l) == 1)) || fail "stale training was kept"

# The manual's example, prepared by two at once.
sed -n '/^opo\\-lesson 1$/,/^\.EE/{/^\.EE/q; s/\\-/-/g; p}' \
    "$(grep -rlx 'opo\\-lesson 1' "$OPO_SOURCE/man")" >manual.lesson
export XDG_CACHE_HOME=$PWD/elsewhere
opo lesson manual.lesson >first &
expect_output 'In 16 moves' opo lesson manual.lesson
wait $!
[[ -d elsewhere/opo/lessons ]] || fail "XDG_CACHE_HOME was not used"
