#!/usr/bin/env bash
# train, eval and predict, and what a run folder promises.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

terrain=(--size 6 --maps 64 --held-out 16)
small=(--batch 4 --pretrain-epochs 1 --learn-epochs 2 --tune-epochs 1 --pi-maps 8 --threads 1)

same_run() {
    cmp "$1/checkpoint.opo" "$2/checkpoint.opo" || fail "$1 and $2 end differently"
    cmp "$1/metrics.csv" "$2/metrics.csv" || fail "$1 and $2 have other metrics"
}

opo data generate "${terrain[@]}" --out maps >/dev/null
expect_json '.steps == 64 and .done and .val_regret >= 0' opo train --data maps "${small[@]}" --out whole
[[ $(wc -l <whole/metrics.csv) == 65 ]] || fail "metrics.csv lacks a row for each step"
jq -e --arg maps "$(realpath maps)" '.settings.data == $maps and .settings.batch == "4" and .data.rows == 6' \
    whole/settings.json >/dev/null || fail "settings.json"

# Stopping, resuming and threads change no bit. Flags that are not given are the run's own.
expect_json '.steps == 21 and (.done | not)' opo train --data maps "${small[@]}" --out parts --steps 21 --resume
stopped=$(opo train --out parts --resume --steps 21 --json | jq .val_regret)
expect_json ".regret == $stopped" opo eval parts --split val
opo train --out parts --resume --steps 40 --threads 3 >/dev/null
(cd / && opo train --out "$OLDPWD/parts" --resume --threads 2 >/dev/null)
same_run whole parts

# Nothing is overwritten, and other settings or data are named.
expect_error 1 'already holds a run' opo train --data maps --out whole
expect_error 1 '--batch 4, not 8' opo train --out whole --resume --batch 8
expect_error 1 '--recipe default, not paper' opo train --out whole --resume --recipe paper
expect_error 1 '--range 9, not 12' opo train --out whole --resume --range 12
opo data generate "${terrain[@]}" --terrain-seed 7 --out others >/dev/null
expect_error 1 'other data' opo train --out whole --resume --data others
same_run whole parts
mkdir mine && echo kept >mine/metrics.csv
expect_error 1 'metrics.csv already exists' opo train --data maps --out mine
expect_error 2 'needs --out' opo train
expect_error 1 'no such run' opo eval nowhere

# The baseline on maps is what the same run gives with a fixed route over the contested tiles.
opo train --data maps "${small[@]}" --out contested --pi-update fixed --pi-start paths \
    --search-trials 0 >/dev/null
expected=$(opo eval contested --json | jq -c '{mean_cost, chosen}')
expect_json ".baselines.contested | {mean_cost, chosen} == $expected" opo eval whole --baselines
expect_output 'fixed route 0.[0-9]+ over the contested tiles: the same' opo eval contested --baselines

# A damaged newest checkpoint gives way to the one before, and rows after that one are dropped.
for damage in flip cut empty; do
    rm -rf hurt && cp -r parts hurt
    case $damage in
    flip) printf 'XXXX' | dd of=hurt/checkpoint.opo bs=1 seek=9000 conv=notrunc status=none ;;
    cut) truncate -s 5000 hurt/checkpoint.opo ;;
    empty) : >hurt/checkpoint.opo ;;
    esac
    printf '65,tu' >>hurt/metrics.csv
    opo train --out hurt --resume 2>said >/dev/null
    grep -q 'damaged; using the previous checkpoint' said || fail "$damage: $(cat said)"
    same_run whole hurt
done
: >hurt/checkpoint.opo && : >hurt/checkpoint-previous.opo
expect_error 1 'checkpoint.opo is damaged, and .*previous.opo is damaged' opo eval hurt

jq '.settings.batch = "5"' whole/settings.json >parts/settings.json
opo eval parts 2>&1 >/dev/null | grep -q 'settings.json is ignored.*--batch 4, not 5' || fail "an edit"
jq '.version = 99' whole/settings.json >parts/settings.json
expect_error 1 'version 99' opo eval parts

# A run that died before its first checkpoint starts again, from settings that are checked.
rm hurt/checkpoint*.opo
expect_error 1 'no checkpoint yet' opo eval hurt
jq '.settings.warp = "9"' whole/settings.json >hurt/settings.json
expect_error 1 "no setting 'warp'" opo train --out hurt --resume
jq 'del(.settings.rate)' whole/settings.json >hurt/settings.json
opo train --out hurt --resume >/dev/null
same_run whole hurt

# A full disk loses nothing that was saved.
opo train --data maps "${small[@]}" --out full --steps 10 >/dev/null
(ulimit -f 16 && expect_error 1 'cannot write full/checkpoint.opo' opo train --out full --resume)
expect_json '.regret >= 0' opo eval full
opo train --out full --resume >/dev/null
same_run whole full

expect_error 1 'diverged at step [0-9]+' opo train --data maps "${small[@]}" --out wild --rate 1e30
expect_json '.regret >= 0 and .mse >= 0' opo eval wild

# The run keeps the files that it was given.
for row in 0 1 2 3 4 5; do echo "0,0,$((row == 1)),0,0,0"; done >closed.csv
opo train --data maps "${small[@]}" --out fenced --no-fly closed.csv --steps 5 >/dev/null
sed -i 's/1/0/' closed.csv
expect_error 1 'no-fly file with other contents' opo train --out fenced --resume --no-fly closed.csv
rm closed.csv && mv fenced moved
expect_json '.steps == 8' opo train --out moved --resume --steps 8

# Reading needs neither the training maps nor leave to write.
expected=$(opo eval whole --json)
jq -e '.mean_cost / .mean_optimal_cost - 1 - .regret | fabs < 1e-9' <<<"$expected" >/dev/null || fail "$expected"
mkdir test-only && mv maps/test_* test-only && rm -r maps
chmod -R a-w whole
exit_hook='chmod -R u+w .'
[[ $(opo eval whole --data test-only --json) == "$expected" ]] || fail "the test split alone scores otherwise"
expect_json '.maps == 16' opo predict whole test-only/test_maps.npy --out one --threads 1
opo predict whole test-only/test_maps.npy --out two --threads 2 >/dev/null
diff -r one two || fail "predictions depend on the threads"
for file in costs paths; do grep -aq '(16, 6, 6)' one/$file.npy || fail "$file.npy"; done
for file in seen pi; do grep -aq '(6, 6)' one/$file.npy || fail "$file.npy"; done
opo predict whole test-only/test_maps.npy --out two >/dev/null
echo mine >>two/pi.npy
expect_error 1 'two/pi.npy is not as opo wrote it' opo predict whole test-only/test_maps.npy --out two
opo data generate --size 4 --maps 8 --held-out 2 --out tiny >/dev/null
expect_error 1 '4×4 tiles .* needs 6×6' opo eval whole --data tiny

# A run is told once where its data have gone.
opo data generate --size 4 --maps 16 --out here >/dev/null
opo train --data here --out left --steps 1 >/dev/null
mv here there
for command in "eval left" "train --resume --out left" "open left --script /dev/null"; do
    # shellcheck disable=SC2086 # several words
    expect_error 1 'here is missing.*--data' opo $command
done
opo open left --data there --script /dev/null
expect_json '.regret >= 0' opo eval left
