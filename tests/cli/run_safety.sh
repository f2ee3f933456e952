#!/usr/bin/env bash
# No run is lost, and no file of the user's is harmed.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

small=(--data maps --batch 4 --pi-maps 8 --threads 2)
opo data generate --size 4 --maps 32 --held-out 8 --out maps >/dev/null
printf '%s\n' 'goto 6' 'goto 3' 'set rate 0.001' 'goto 5' >lines
opo train "${small[@]}" --out theirs --script lines >/dev/null

# Whichever file or folder of a run is a link, what it leads to stays as it was.
printf '%s\n' 'goto 9' 'branch 1' 'goto 9' >lines
for name in .lock settings.json metrics.csv checkpoint.new branches.json branches/2/metrics.csv \
    milestones branches branches/2; do
    for kind in -s -P; do
        rm -rf run mine before && cp -r theirs run && mkdir -p run/milestones
        [[ -d run/$name && $kind == -P ]] && continue
        if [[ -e run/$name ]]; then mv "run/$name" mine; else echo precious >mine; fi
        cp -r mine before
        ln $kind "$PWD/mine" "run/$name"
        if [[ $kind == -s ]]; then
            expect_error 1 "run/$name is a link" opo open run --script lines
        else
            opo open run --script lines >/dev/null
        fi
        diff -r mine before || fail "$name was written through"
    done
done
rm -rf mine && mkdir mine
opo export theirs --out figures >/dev/null
echo precious >precious && ln -sf ../precious figures/pi.csv && ln -f precious figures/seen.csv
opo export theirs --out figures >/dev/null
[[ $(cat precious) == precious ]] || fail "export wrote through a link"
rm -r figures/weights && ln -s ../mine figures/weights
expect_error 1 'weights is a link' opo export theirs --out figures
mkdir grid && ln -s ../mine grid/job-001
expect_error 1 'job-001 is a link' opo sweep "${small[@]}" --budget 0.01 --vary seed=1,2 --out grid
rmdir mine || fail "a file was written through a linked folder"

# Runs are listed, and removed only on request, by path or by name.
opo "${small[@]}" --script <(echo 'goto 2') &>/dev/null
name=$(opo runs --json | jq -r '.runs[0].folder | split("/")[-1]')
expect_output "^$name .* 2 .* maps" opo runs
expect_json '.step <= 2' opo eval "$name"
expect_json '.runs | any(.folder == "./theirs" and .branches == 2 and .step == 6)' opo runs .
expect_error 1 'nowhere: no such run' opo runs remove "$name" nowhere
echo kept >theirs/input-notes.txt
opo runs remove "$name" theirs >/dev/null
[[ $(ls -A theirs) == input-notes.txt ]] || fail "removing left $(ls -A theirs)"
expect_json '.runs == []' opo runs
mkdir editor && echo '{}' >editor/settings.json
expect_error 1 'editor/settings.json' opo runs remove editor

# Eval tells a test split that has changed.
opo train "${small[@]}" --out scored --steps 3 >/dev/null
opo data generate --size 4 --maps 32 --held-out 8 --terrain-seed 5 --out others >/dev/null
expect_json '.data_changed == false' opo eval scored
expect_json '.data_changed == false' opo eval scored --data others
cp others/test_* maps
opo train --out scored --resume --steps 4 >/dev/null
expect_error 0 'test split has changed' opo eval scored
expect_json '.data_changed == false' opo eval scored --split val

# start_training RUN [COMMAND]: trains in the background, and returns once it is under way.
start_training() {
    ${2-} opo train "${small[@]}" --learn-epochs 9000 --out "$1" >/dev/null 2>said </dev/null &
    exit_hook="kill $! 2>/dev/null || :"
    until [[ -e $1/checkpoint.opo ]]; do sleep 0.02; done
}

start_training logout nohup
expect_error 1 'in use' opo runs remove logout
kill -HUP $!
sleep 0.2
kill -TERM $! || fail "nohup did not hold"
wait $! || grep -q interrupted said || fail "$(cat said)"

# A data file that is saved again stops training with a message, whether it shrinks or not.
cp maps/train_maps.npy original.npy
for change in 'truncate -s 0 maps/train_maps.npy' 'dd if=others/train_maps.npy of=maps/train_maps.npy conv=notrunc status=none'; do
    rm -rf resaved
    start_training resaved
    $change
    wait $! && fail "training went on"
    grep -q '^opo: maps/train_maps.npy changed while' said || fail "$(cat said)"
    cp original.npy maps/train_maps.npy
    expect_json '.regret >= 0' opo eval resaved
done

# A limit on memory changes no result. Sanitizers cannot start under one.
if (ulimit -v 450000 && opo --version) &>/dev/null; then
    unset OPENBLAS_NUM_THREADS
    opo train --size 6 --maps 64 --steps 30 --out free >/dev/null
    (ulimit -v 450000 && timeout -s KILL 100 opo train --size 6 --maps 64 --steps 30 --threads 64 --out limited >/dev/null)
    cmp free/checkpoint.opo limited/checkpoint.opo
    (ulimit -v 220000 && expect_error 1 'out of memory' timeout -s KILL 100 opo train --out starved)
fi
