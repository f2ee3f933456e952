#!/bin/bash
# What all commands share: exit statuses, and messages that name the cause.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

expect_output '^opo [0-9]+\.[0-9]+' opo --version
expect_output 'data generate' opo data --help
expect_error 2 "unknown command 'fly'" opo fly
expect_error 2 "first word" opo data
expect_error 2 "unknown option '--rnage'" opo train --rnage 3
expect_error 2 "--range needs a value" opo route grid.csv --range
expect_error 2 "--batch must be a whole number from 1 to 4096, not '0'" opo train --out r --batch 0
expect_error 2 "--recipe must be default or paper" opo train --out r --recipe best
expect_error 2 "path needs COSTS" opo path
expect_error 2 "unexpected 'b'" opo path a b
expect_error 1 'a\?\[2Jb' opo path $'a\e[2Jb.csv'
[[ ! -e r ]] || fail "bad usage left a run behind"

echo 1,2 >grid.csv
! opo path grid.csv >/dev/full 2>message || fail "a lost result passed for success"
grep -q 'cannot write' message || fail "$(cat message)"

# A run names its sizes, so that other defaults cannot make it unreadable.
opo train --size 4 --maps 10 --steps 1 --out sized >/dev/null
jq -e '[.. | objects | select(has("blocks"))] | first |
    [.width, .blocks, .mixed, ."learn-epochs"] | map(tonumber) == [32, 4, 47, 76]' \
    sized/settings.json >/dev/null || fail "$(cat sized/settings.json)"
