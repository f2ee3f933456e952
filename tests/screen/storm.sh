#!/bin/bash
# Random keys, clicks and sizes. OPO_STORM_SEED and OPO_STORM_ROUNDS make another storm.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

RANDOM=${OPO_STORM_SEED:-1}
# All but those that end the program or train for long.
keys=(Space Tab Tab BTab Escape Enter BSpace Up Down Left Right PPage NPage Home End DC C-l C-w
    {1..9} {1..9} {a..p} {r..z} z {A..Z} . . ',' '<' '>' '[' ']' + - '?' : π 地)

screen_start 100 30 bash -c 'exec opo "$@" 2>errors' - "${small[@]}" --size 6 --paused
screen_wait paused
for ((round = 0; round < ${OPO_STORM_ROUNDS:-40}; round++)); do
    width=$((RANDOM % 8 ? 60 + RANDOM % 140 : 1 + RANDOM % 60))
    height=$((RANDOM % 8 ? 15 + RANDOM % 45 : 1 + RANDOM % 15))
    screen_resize $width $height
    burst=()
    for _ in {1..12}; do burst+=("${keys[RANDOM % ${#keys[@]}]}"); done
    screen_keys -- "${burst[@]}"
    screen_click $((RANDOM % height)) $((RANDOM % width % 90))
    screen_keys Escape Escape
    screen_command pause
    screen_command "echo round $round."
    screen_ended && fail "round $round ended it: $(cat errors)"
    ((width < 60 || height < 15)) || { screen_command "echo round $round."; sleep 0.03; }
done
screen_resize 80 24
screen_keys Escape Escape
screen_command quit
wait_until screen_ended
[[ $(screen_info pane_dead_status) == 0 ]] || fail "$(cat errors)"
