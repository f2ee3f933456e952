#!/bin/bash
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

opo data generate --out set --maps 12 --held-out 4 >/dev/null
printf '%s\n' 'Subject To' ' s_0_0 + 2 s_1_1 + 3 s_2_2 <= 4' 'End' >limits.lp

same_on_any_threads() {
    opo "$@" set/train_vertex_weights.npy --json --threads 1 >one.json
    opo "$@" set/train_vertex_weights.npy --json --threads 3 >three.json
    (($(wc -l <one.json) == 12)) || fail "$*: not a line for each grid"
    cmp one.json three.json || fail "$*: the threads change the answers"
}

same_on_any_threads route --range 24 --effort 0.2
same_on_any_threads route --constraints limits.lp
same_on_any_threads path
