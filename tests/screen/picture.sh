#!/bin/bash
# Remakes assets/dashboard.png and table.png from the real program: make picture
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

printf '%s\n' 'inspector step 3' 'map 1' 'cursor 7,4' 'goto 1500' resume >script
screen_start 120 36 opo --theme dark --script script
screen_wait 'step 1,5[1-9].*maps/s.*running'
screen_shot "$OPO_SOURCE/assets/dashboard.png"

printf '%s\n' continue 'analyse maps' 'map worst' 'cursor Hill_Mill' >script
screen_start 120 36 opo --theme dark --table example:roads --script script
screen_wait 'kept step.*done'
screen_wait 'Sensor Hill_Mill'
screen_shot "$OPO_SOURCE/assets/table.png"
