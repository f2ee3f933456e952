#!/bin/bash
# A lesson on a terminal.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

printf '%s\n' 'opo-lesson 1' '[settings]' 'maps 32' 'held-out 8' 'batch 4' '[prepare]' ':goto 5' \
    '[step] One' ':highlight Route' 'Map {map} of branch {branch}.' '[try] Now map {map}.' \
    '[step] Two' ':view stage' ':goto 7' 'Member {batch.member} at {step} of branch {branch}.' >good
cat good - >bad <<<$'[step] Three\n:assert 2 < 1\nNever shown.'

screen_start 80 24 opo lesson bad --threads 1
screen_wait 'Map 0 of branch 1'
read -r row column < <(screen_find Route)
highlighted() {
    [[ $(screen_cells "$row" "$column" 1 1 | cut -d' ' -f3-5) != \
        $(screen_cells "$row" $((column + 20)) 1 1 | cut -d' ' -f3-5) ]]
}
wait_until highlighted

# The task follows the viewer, the caption stays, and no step inherits the changes.
screen_keys ']' + Space
screen_wait 'Try: Now map 1'
screen_wait 'R restores'
screen_wait 'Map 0 of branch 1'
screen_keys Enter
screen_wait 'Member 0 at 7 of branch 1'
screen_wait 'Stage: update'
screen_keys BSpace
screen_wait 'Try: Now map 0'
screen_wait 'step 5 .*paused'
screen_keys ']' ']'
screen_wait 'Try: Now map 2'
screen_keys R
screen_wait 'Try: Now map 0'

screen_command 'lesson 3'
screen_wait 'This step failed. bad:17: 2 < 1 is false'
screen_keys NPage
screen_wait 'That was the last step'
screen_resize 30 8
screen_wait 'too small'
screen_keys PPage
screen_resize 120 36
screen_wait 'Member 0 at 7'
screen_quit
[[ ! -e .local ]] || fail "the lesson saved a run"

# Steps turned in the midst of other work.
screen_start 80 24 opo lesson good --threads 2
screen_wait 'Try: Now map 0'
RANDOM=1
keys=(Enter BSpace R Space . ',' n i d p 2 3 4 5 6 7 9 z Down +)
for _ in {1..80}; do
    screen_keys "${keys[RANDOM % ${#keys[@]}]}"
done
screen_keys Enter BSpace q
screen_wait_exit 0

screen_start 80 24 opo lesson good --threads 1 --play --pace 1
screen_wait 'playing; P stops'
screen_keys ']'
screen_wait_gone 'playing'
screen_start 80 24 opo lesson good --threads 1 --play --pace 10000
screen_wait_exit 0
screen_start 80 24 opo lesson bad --threads 1 --play --pace 10000
screen_wait_exit 1
