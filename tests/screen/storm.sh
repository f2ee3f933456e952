#!/bin/bash
# Random keys, clicks and sizes. OPO_STORM_SEED and OPO_STORM_ROUNDS make another storm.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

RANDOM=${OPO_STORM_SEED:-1}
# All but those that end the program or train for long.
keys=(Space Tab Tab BTab Escape Enter BSpace Up Down Left Right PPage NPage Home End DC C-l C-w
    {1..9} {1..9} {a..p} {r..z} z {A..Z} . . ',' '<' '>' '[' ']' + - '?' : π 地)
count=${#keys[@]}

answered() {
    ! screen_ended || fail "it ended in round $round: $(cat errors)"
    [[ -e $1 ]]
}

screen_start 100 30 bash -c 'exec opo "$@" 2>errors' - "${small[@]}" --size 6 --paused
screen_wait paused
for ((round = 0; round < ${OPO_STORM_ROUNDS:-40}; round++)); do
    width=$((RANDOM % 8 ? 60 + RANDOM % 140 : 1 + RANDOM % 60))
    height=$((RANDOM % 8 ? 15 + RANDOM % 45 : 1 + RANDOM % 15))
    screen_resize $width $height
    for _ in {1..4}; do
        screen_keys -- "${keys[RANDOM % count]}" "${keys[RANDOM % count]}" "${keys[RANDOM % count]}"
    done
    screen_click $((RANDOM % height)) $((RANDOM % width % 90))
    screen_keys Escape Escape
    screen_command pause
    screen_command "save pi $round.csv"
    wait_until answered "$round.csv"
done
screen_resize 80 24
screen_keys Escape Escape
screen_command quit
wait_until screen_ended
[[ $(screen_info pane_dead_status) == 0 ]] || fail "$(cat errors)"
