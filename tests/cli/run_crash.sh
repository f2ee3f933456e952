#!/usr/bin/env bash
# A run that is killed, signalled, read and contended for ends as if it had been left alone.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

# It would train for days, so that it is always caught running.
endless=(--size 4 --maps 64 --held-out 8 --batch 2 --pretrain-epochs 1 --learn-epochs 100000
    --pi-maps 4 --validate-every 50 --threads 1)
trainer=
# shellcheck disable=SC2016
exit_hook='[[ -z $trainer ]] || kill -KILL "$trainer" 2>/dev/null || true'

start() {
    opo train "${endless[@]}" --out run --resume >/dev/null 2>said &
    trainer=$!
}

# Resuming writes settings.json anew once it has the lock and handles signals.
start_and_await() {
    rm -f run/settings.json
    start
    until [[ -e run/settings.json ]]; do
        kill -0 "$trainer" || fail "train ended: $(cat said)"
        sleep 0.005
    done
}

crash() {
    kill -KILL "$trainer"
    wait "$trainer" 2>/dev/null || true
}

saved_step() {
    opo train --out run --resume --steps 0 --json 2>/dev/null | jq .steps
}

RANDOM=5
for _ in 1 2 3 4 5 6; do
    start
    sleep "0.0$((RANDOM % 4))$((RANDOM % 10))"
    crash
done
opo train "${endless[@]}" --out run --resume --steps 0 >/dev/null

# Checkpoints come by the clock, so time that is spent stopped counts, and costs no work.
start_and_await
before=$(cksum <run/checkpoint.opo)
kill -STOP "$trainer"
expect_error 1 'in use by another opo' opo train --out run --resume
expect_json '.regret >= 0' opo eval run
sleep 1
kill -CONT "$trainer"
until [[ $(cksum <run/checkpoint.opo 2>/dev/null) != "$before" ]] 2>/dev/null; do sleep 0.005; done
crash
expect_json '.regret >= 0' opo eval run

for signal in INT TERM HUP; do
    start_and_await
    kill -$signal "$trainer"
    status=0
    wait "$trainer" || status=$?
    [[ $status == 1 && $(cat said) =~ interrupted\ at\ step\ ([0-9]+) ]] || fail "$signal: $status $(cat said)"
    [[ $(saved_step) == "${BASH_REMATCH[1]}" ]] || fail "$signal did not save its step"
done
trainer=

last=$(($(saved_step) + 20))
opo train --out run --resume --steps $last --threads 2 >/dev/null
opo train "${endless[@]}" --out calm --steps $last >/dev/null
cmp run/checkpoint.opo calm/checkpoint.opo || fail "the runs end differently"
cmp run/metrics.csv calm/metrics.csv || fail "the runs have other metrics"
