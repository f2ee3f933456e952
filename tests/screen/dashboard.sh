#!/bin/bash
# The dashboard as a user meets it.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

four_grids='╭ π.*╭ Route.*╭ Cost.*╭ Path'

# The first screen says what it is and what to press.
screen_start 80 24 opo "${small[@]}" --paused --out 'my run'
screen_wait 'default recipe.*step 0.*paused'
screen_wait "$four_grids"
screen_wait 'Press Space'
screen_wait 'Training.*no drone.*iteration 0'
screen_wait 'Space train.*\[ \] map.*\? help  q quit'

# The grids are pictures: a ramp from its first colour to its last, fog, and terrain.
screen_command 'pi up 3,3'
wait_until screen_has_cell 'ffff5f - . ▄' 15 0 1 20
wait_until screen_has_colours 2 3 1 12 18
wait_until screen_has_cell ' 262626 ' 3 21 12 18
wait_until screen_has_colours 5 3 61 12 18
screen_wait '[━┃].*●'

# Stepping, the inspector, and other maps.
screen_keys '>'
screen_wait 'step 1 '
screen_keys . , '<'
screen_wait 'step 0 '
screen_keys n
screen_wait 'iteration 1'
screen_keys N
screen_wait 'iteration 0'

# One cursor, by key and by mouse.
screen_command 'cursor 4,4'
screen_keys Down l l
screen_wait 'Tile 5,6'
screen_click 5 41
screen_wait 'Tile 2,0'
screen_keys z
screen_wait '^╭ Cost, predicted ─.* z shows all panels ╮$'
screen_wait_gone Training
screen_keys Tab
screen_wait '^╭ Path'
screen_keys Escape
screen_wait "$four_grids"

# Help scrolls; the : line completes, recalls and complains.
screen_keys '?'
screen_wait 'A traveller must cross'
screen_keys End
screen_wait 'Esc closes'
screen_wait_gone 'A traveller must cross'
screen_keys q
screen_wait "$four_grids"
screen_type ':ech'$'\t''地図 {step}!'$'\r'
screen_wait '^ 地図 0!'
screen_keys : Up C-w
screen_wait '^:echo 地図 *$'
screen_type $'again\r'
screen_wait '^ 地図 again'
screen_command nonsense
screen_wait "'nonsense'"

# What if, and the other recipe.
screen_keys d Down Down
screen_wait 'Arrows draw'
screen_keys d u
screen_wait_gone 'Arrows draw|What if'
screen_keys p
screen_wait 'paper recipe'
screen_keys p
screen_wait 'default recipe'

# In a low window the charts can give way to the grids.
screen_resize 80 18
screen_command 'charts spare'
screen_wait_gone Training
screen_wait "$four_grids"
screen_resize 80 24
screen_wait Training

# Larger windows show more.
screen_resize 120 36
screen_wait "$four_grids.*╭ Tile"
screen_keys ']'
screen_wait 'Map 1 '
screen_resize 200 55
screen_wait '╭ π.*╭ Route.*╭ Photos'
screen_wait '╭ Cost.*╭ Path.*╭ True cost'

# It trains, and the run can be reopened as the last line says.
screen_keys Space
screen_wait 'step [1-9][0-9]+ '
screen_quit
screen_wait "opo open 'my run'"
screen_start 80 24 opo open 'my run' --paused --threads 1
screen_wait 'step [1-9][0-9]+ '
screen_quit

# Other acquisition problems, and grids that must scroll.
printf '0,0,0,0,0,0\n0,1,1,0,0,0\n0,0,0,0,0,0\n0,0,0,0,0,0\n' >closed.csv
screen_start 120 36 opo "${small[@]}" --paused --size 4 --cols 6 --no-fly closed.csv --base 3,5 --range 4
screen_wait '× +×'
screen_wait '4/4'
screen_start 80 24 opo "${small[@]}" --paused --sensors 7
screen_wait "$four_grids"
screen_wait 'Route: sensors'
screen_wait ' 7/144 seen'
screen_start 80 24 opo "${small[@]}" --paused --size 30 --sensors 7
screen_command 'cursor 0,0'
screen_wait '▶'
screen_command 'cursor 29,29'
screen_wait_gone '▶'
screen_wait '◀'

# The smallest usual window has room for the progress and the rate.
screen_start 80 24 opo "${small[@]}" --learn-epochs 100000
screen_wait 'step [0-9,]+  [0-9]+%'
screen_wait 'loss [0-9].* [0-9,]+ maps/s'
screen_wait 'Space pause'

# Scripts need no terminal, and reach the screen's commands too.
printf 'step 2 batch\nview 2\nview dashboard\nzoom path\nscreenshot shot.png\nprint step\n' >script
expect_output 2 opo "${small[@]}" --script script
[[ $(head -c 4 shot.png) == $'\x89PNG' ]] || fail "no screenshot"
expect_error 1 'script.*5.*shot.png already exists' opo "${small[@]}" --script script
