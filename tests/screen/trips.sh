#!/usr/bin/env bash
# The trips view.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

screen_start 80 24 opo "${small[@]}" --paused
screen_wait 'step 0'
screen_keys 9
screen_wait 'Trips on map.*Group 0.*Group 1.*Group 2'
screen_keys t
screen_wait 'there are no groups yet'
screen_keys n
screen_wait 'iteration 1'
wait_until screen_has_colours 3 3 21 6 58
screen_keys N
screen_wait 'iteration 0'
screen_keys f
screen_wait 'finished'
screen_wait 'right group +(100|9[5-9])%'
screen_keys u
screen_wait 'yellow: cheaper'

# A training that would take long gives way to the next.
screen_command 'trips train 1 100'
screen_wait 'Costs 0.*Flight 1.*Costs 2'
screen_command 'trips train 1 0.002'
screen_resize 200 55
screen_wait 'regret [0-9.]+, without a drone'
screen_keys +
screen_wait 'Group 3'
screen_wait 'finished'
screen_keys t
screen_wait 'training [0-9]+%'
screen_quit
