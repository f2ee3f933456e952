#!/bin/bash
# The debugger through scripts, with no terminal.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# 8 steps of pretraining, 16 of learning and 8 of tuning.
tiny=(--size 5 --maps 32 --held-out 8 --range 8 --batch 4 --blocks 1 --width 8 --effort 0.1
    --pretrain-epochs 1 --learn-epochs 2 --tune-epochs 1 --pi-every 2 --pi-maps 4
    --pi-start random --pi-update blackbox --pi-rate 0.5 --pi-lambda 1000)

# script ARGS...: runs standard input as a script. Its results are in out, its notes in notes.
script() {
    cat >lines
    opo "$@" --script lines >out 2>notes || fail "$(cat notes)"
}

has() {
    grep -Eq -- "$2" "$1" || fail "no '$2' in: $(cat "$1")"
}

value() {
    sed -n "s/^$1 = //p" out
}

# refused PATTERN LINE...: the script fails at its last line.
refused() {
    printf '%s\n' "${@:2}" >bad.opo
    expect_error 1 "bad.opo:$(($# - 1)): .*$1" opo "${tiny[@]}" --script bad.opo
}

# Units, forwards and back.
script "${tiny[@]}" <<'END'
step            # a comment
assert stage == mask
step batch
assert step == 1
step 2 epochs
assert step == 16
step phase
assert phase == tune
step 2
back batch
assert step == 24
back epoch
assert step == 16
back phase
assert step == 8
back 9 phases
assert step == 0
goto last
assert step == 24
goto 1000
assert activity == done
let kept = best.step
assert kept > 0
goto 0
goto best
assert step == kept
goto last
echo done at {step} of {steps}
END
has out '^done at 32 of 32$'
has notes 'go back to it with: opo open .*/opo/runs/'

# Breakpoints.
script "${tiny[@]}" <<'END'
break step 3
break stage perturb
break phase tune
break cluster
breaks
continue
assert step == 3
continue
assert stage == perturb
assert step == 8
delete 3
until route
assert route-changes > 0
continue
assert step == 24
delete all
goto 0
break loss < 1000
step 5 batch
assert step == 0
assert stage == backward
until step 0
assert step == 0
goto 0
set rate 1e30
delete all
break nan
continue
assert step < 4
continue
assert activity == diverged
back
assert activity == paused
END
has out '^breakpoint 1: nan$'
has notes 'breakpoint 3 \(stage perturb\) at step 8'
has notes 'breakpoint 7 \(nan\).*diverged at step'

script "${tiny[@]}" <<'END'
break cluster
inspector step 50
assert inspector.changed > 0
assert inspector.iteration < 50
END

# What-if changes the picture and leaves training alone; π and tensors go to files and back.
script "${tiny[@]}" <<'END'
continue
let before = state
let predicted = map.predicted[norm]
draw 2,0 2,2
assert route.moves == 8
assert map.seen[2,1] == 1
assert drawn.regret >= 0
reveal all
assert route.tiles == 25
assert map.predicted[norm] != predicted
cursor 0,0
let cost = tile.cost
paint
assert tile.cost != cost
reset
assert map.predicted[norm] == predicted
draw
cursor right
cursor right
cursor left
assert route.moves == 2
assert state == before
cursor 0,4
pi drawn
assert route.seen[0,4] == 1
pi 0.1234567890123 1,1
save pi "my pi.npy"
save pi pi.csv
pi 7 1,1
pi load "my pi.npy"
assert pi[1,1] == 0.1234567890123
pi down 1,1
pi load pi.csv
assert pi[1,1] == 0.1234567890123
assert branches == 2
back 6
assert state == before
tensors weights.
END
has out '^weights.mask_token .*gradient'
expect_json '.walk | any(. == [0, 4])' opo route 'my pi.npy' --range 8

# Branches, recipes and edits outlive the process, and can be gone back through.
printf '0,0,0,0,0\n0,1,0,0,0\n0,0,0,0,0\n0,0,0,0,0\n0,0,0,0,0\n' >closed.csv
script "${tiny[@]}" --no-fly closed.csv --out run <<'END'
goto 10
print state
goto 20
let first = state
goto 10
set range 4
step 3
pi up 0,3
goto 14
let second = state
recipe
assert recipe == paper
step 2 batch
recipe
assert state == second
branch 1
assert state == first
set batch 2
assert step == 0
set rate 0.1
branch delete 5
branch 2
compare 1
assert rival.map.cost > 0
print second first
END
fork=$(value state) second=$(value second) first=$(value first)
rm closed.csv
mv run moved
script open moved --threads 3 <<'END'
assert branch == 2
assert branches == 4
assert range == 4
let tip = state
goto 10
back
assert range == 8
print state tip
goto last
assert state == tip
branch 1
let first = state
print first
back 3 batch
branch 3
assert step == 2
END
[[ $(value state) == "$fork" && $(value tip) == "$second" && $(value first) == "$first" ]] ||
    fail "the reopened run differs: $(cat out)"
expect_json '.regret >= 0' opo eval moved/branches/2
script open moved/branches/2 <<<'goto 0'
has notes 'no earlier state'

# Debugging leaves the run itself as plain training makes it.
script "${tiny[@]}" --out debugged <<<$'goto 20\nback 9\npi up\nbranch 1\ngoto 5\ncontinue'
opo train "${tiny[@]}" --out plain >/dev/null
cmp debugged/metrics.csv plain/metrics.csv
script open plain <<<$'let last = state\ngoto 3\ngoto last\nassert state == last\nassert loss > 0'

# A kill may fall between listing an edit and saving it. The branch then opens as it was saved.
script "${tiny[@]}" --out killed <<<$'goto 10\npi 5 0,3\ngoto 12\nprint state'
saved=$(value state)
cp killed/branches/2/checkpoint.opo before.opo
script open killed <<<'pi 9 3,0'
mv before.opo killed/branches/2/checkpoint.opo
script open killed <<<$'print state\ngoto 14\nback 2 batches\nback\nassert step == 11'
[[ $(value state) == "$saved" ]] || fail "the branch did not open as it was saved"

script open killed <<<$'set rate 0.001\nprint state'
saved=$(value state)
cp killed/branches/3/checkpoint.opo before.opo
script open killed <<<'set range 6'
mv before.opo killed/branches/3/checkpoint.opo
script open killed <<<$'assert branch == 3\nassert range == 8\nprint state'
[[ $(value state) == "$saved" ]] || fail "an unsaved edit of the settings lost its branch"

# A branch behind a link is not written to, and one that cannot be read is not forgotten.
mv killed/branches/2 mine
ln -s ../../mine killed/branches/2
expect_error 1 'branches/2 is a link' opo open killed --script <(echo 'set rate 0.002')
rm killed/branches/2
cp -r mine killed/branches/2
truncate -s 9 killed/branches/2/*.opo
script open killed <<<$'assert branches == 1\nset rate 0.002'
cp mine/*.opo killed/branches/2
script open killed <<<$'assert branches == 4\nbranch delete 4\nbranch delete 3'

jq '.branches[0].inherited = 9' killed/branches.json >odd.json
mv odd.json killed/branches.json
script open killed <<<$'assert branches == 1\nback\nassert step == 9'
has notes 'branch 2 is left out'

# An edit that will not last says so.
script "${tiny[@]}" --search-trials 2 <<<'pi up'
has notes 'the search will replace'

# A damaged branch is left out by name, and the others open.
truncate -s 100 moved/branches/2/*checkpoint*
script open moved <<<'assert branches == 3'
has notes 'branch 2 is left out'

jq '.version = 2' moved/branches.json >newer.json
mv newer.json moved/branches.json
expect_error 1 'branches.json.*version 2' opo open moved --script /dev/null

# Scripts as editors save them, and errors with their place.
printf '\xef\xbb\xbf:step batch\r\n\r\n\tprint step\r\nquit\r\nnonsense' >windows.opo
expect_output '^step = 1$' opo "${tiny[@]}" --script windows.opo
expect_error 1 'nowhere.opo' opo --script nowhere.opo
refused "no command 'fly'" '# nothing' fly
refused 'step == 1 is false: 0 against 1' 'assert step == 1'
refused 'usage: goto' goto
refused 'range must be' 'set range far'
refused 'start opo again' 'set size 9'
refused 'no branch 9' 'step' 'branch 9'
refused 'outside the grid' 'cursor 5,0'
refused 'range|moves' 'draw 4,4'
refused "cannot watch 'luck'" 'break luck > 1'
refused 'pi is 5×5' 'print pi[5,0]'
refused 'pi.csv exists' 'save pi pi.csv'
printf 'delete all\nset rate 1e30\ncontinue\n' >diverge.opo
! opo "${tiny[@]}" --script diverge.opo 2>notes || fail "divergence went unreported"
has notes 'diverge.opo:3: training diverged'
printf 'set rate 1e30\ncontinue\n' >diverge.opo
! opo "${tiny[@]}" --script diverge.opo 2>notes || fail "a script that diverged succeeded"
has notes 'ends where training diverged'

# A breakpoint stops before the update, on the member that is to blame.
script "${tiny[@]}" <<'END'
goto 9
break gradient-norm > 0
continue
assert member.share == batch.share[max]
delete 2
set rate 3 validate-every 1000
continue
assert activity == diverged
assert loss > 1000
assert member.loss == batch.loss[max]
assert map.predicted.raw[norm] > map.costs[norm]
map val 0
assert batch.member == nan
back batch
END
has notes 'the worst in the batch is member [0-3], training map'
refused 'no tensor .batch.loss. now' 'until stage mask' 'print batch.loss[0]'
script "${tiny[@]}" <<<$'view stage\nassert batch.member == 0\nview dashboard\nassert batch.member == nan\nmap 3\nview stage\nassert batch.member == nan'
refused 'the member .* 0 .* 3' 'map batch 4'
refused ':reset what-if first' flip 'map batch 0'

# The gradient for π is called dead when λ is too small to change a route.
script "${tiny[@]}" --pi-lambda 1e-6 <<<$'assert pi.verdict == idle\nuntil phase tune\nassert pi.verdict == dead'
script "${tiny[@]}" --size 8 --range 16 --pi-rate 20 --pi-lambda 1e6 \
    <<<$'goto 23\nanalyse gradient\nassert proposal.real != nan\nuntil phase tune\nassert pi.verdict == churning'

# The manual has every command and value.
script "${tiny[@]}" <<<commands
sed 's/\\-/-/g; s/\\f[BIRP]//g' "$OPO_SOURCE"/man/*.1 >manual
while read -r verb _; do
    grep -Eq "(^|^\.B[IR]? \"?|:|	)$verb\b" manual || fail "the manual lacks :$verb"
done < <(grep -v '^ ' out)
script "${tiny[@]}" <<<print
while read -r name _; do
    grep -Fqw -- "$name" manual || fail "the manual lacks the value $name"
done < <(grep -Ev '^(inspector|value|trips)\.' out)

# It marks the settings that can change in mid-run, and gives both recipes' defaults.
script --size 5 --maps 8 --out listed <<<$'set\nrecipe\nset'
sed 's/\\-/-/g; s/\\f[BIRP]//g; s/"//g; s/ --/\n--/g; /^\.SH EXAMPLES/q' \
    "$OPO_SOURCE/man/opo-settings.7" >manual
declare -A usual
while read -r name setting restarts; do
    [[ $name != :set ]] || continue
    [[ $setting != '('* ]] || restarts=yes setting=
    if [[ ! -v usual[$name] ]]; then
        usual[$name]=$setting
        continue
    fi
    entry=$(grep -Em1 -- "^--$name( |\$)" manual) || fail "opo-settings(7) lacks --$name"
    [[ ($entry == *\** && -z $restarts) || ($entry != *\** && -n $restarts) ]] ||
        fail "a wrong * in: $entry"
    [[ $setting == "${usual[$name]}" ]] || setting="${usual[$name]}; $setting"
    [[ $entry == *"($setting)"* || ($entry != *\(* && ${setting:-auto} == auto) ]] ||
        fail "the default is $setting, not as in: $entry"
done <out
((${#usual[@]} > 40)) || fail "the settings were not listed"
script "${tiny[@]}" --pi-update smoothed --pi-lambda 1e-6 <<<$'until phase tune\nassert pi.verdict != dead'
