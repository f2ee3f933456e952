#!/usr/bin/env bash
# The value view, and the export key.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

screen_start 80 24 opo "${small[@]}" --size 6 --batch 8 --pi-maps 8 --paused
screen_wait 'step 0'
screen_keys 8
screen_wait 'Press Enter'

# A measurement that would take long gives way to the next.
screen_command 'value 100'
screen_wait 'training [0-9]+%'
screen_command 'value 0.02 6,14'
screen_wait '14 +0\.[0-9]{3} +0\.[0-9]{3}–0\.[0-9]{3}'
screen_wait 'Range 6'
wait_until screen_has_cell ' 008787 ' # the route's tiles
screen_command 'price 1000'
screen_wait 'range 0 is best'

screen_keys e
screen_wait 'exported to opo-export-1'
for file in figure1.png curves.png value.png value.csv waypoints.csv weights.npy inspector-estimate.csv; do
    [[ -s opo-export-1/$file ]] || fail "no $file"
done
screen_command 'value 100'
screen_wait 'training [0-9]+%'
screen_quit
