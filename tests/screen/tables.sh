#!/bin/bash
# The dashboard and the other views on tables.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

# Only the sensor that reads "gauge|..." tells which of two options is worth more.
awk 'BEGIN {
    srand(1); print "first,second,gauge|with a very long name indeed 7,noise,loud"
    for (i = 0; i < 200; i++) { g = rand(); print 1 + g "," 2 - g "," g "," rand() "," 100 * rand() }
}' >table.csv
printf 'Maximize\n v: first + second\nSubject To\n one: first + second = 1\nBinaries\n first second\nEnd\n' >pick.lp
screen_start 80 24 opo --table table.csv --decision pick.lp --sensors 1 --epochs 1 --threads 1
screen_wait 'kept step.*done'
screen_wait '╭ π.*╭ Bought.*1 of 3.*╭ Training'
screen_wait '╭ Value.*╭ Decision.*╭ Sensor gauge'
screen_wait '◆ gaug.*….*7 ▆'
screen_wait '●○ (first|second) +▆'
screen_wait '\[ \] row'

# Arrows follow the ranking; a click picks a bar; a sensor can be bought by hand.
screen_keys Down
screen_wait '╭ Sensor (noise|loud)'
read -r row column < <(screen_find ' loud')
screen_click "$row" $((column + 1))
screen_wait '╭ Sensor loud'
screen_keys r
screen_wait '2 of 3'
screen_keys u
screen_wait '1 of 3'

# No view speaks of maps, at any size.
map_words='\b([Mm]aps?|[Tt]iles?|[Pp]hotos?|[Dd]rone|fog|[Ff]light|[Pp]aths?)\b'
for size in '80 24' '120 36'; do
    read -r width height <<<"$size"
    screen_resize "$width" "$height"
    for view in 'view 1:Bought' 'view rows:worst first' 'view pi:Promised' 'view 6:Make a branch' 'view 8:value of sensors'; do
        screen_command "${view%:*}"
        screen_wait "${view#*:}"
        screen_wait_gone "$map_words"
    done
    for stage in route mask predict path loss backward counterfactual perturb update; do
        screen_command "stage $stage"
        screen_wait "Stage: $stage"
        ! screen_text | grep -v 'route.*mask\|Stage: \|next is' | grep -E "$map_words" || fail "$stage speaks of maps"
    done
done
screen_command 'stage path'
screen_wait 'x = argmax'
screen_keys 8 Enter
screen_wait 'gauge.*─●─'
screen_command 'export figures'
screen_wait 'exported to figures'
for figure in figure1 figure1b-bought figure1d-decision curves value; do
    [[ $(head -c 4 figures/$figure.png) == $'\x89PNG' ]] || fail "no $figure.png"
done
screen_quit

# A graph is drawn as one, with the path in red from S to G; b gives its bars.
screen_start 120 36 opo --table example:roads --epochs 1 --threads 1
screen_wait 'kept step.*done'
screen_wait '╭ Cost.*╭ Path'
three_starts() { (($(screen_text | grep -o '\bS\b' | wc -l) == 3)); }
wait_until three_starts
wait_until screen_has_cell ' d7005f ' 19 37 16 45
screen_keys b
screen_wait '●○ [A-Z][a-z]+_[A-Z][a-z]+ +▆'
screen_quit
screen_start 80 24 LC_ALL=C NO_COLOR=1 opo --table example:roads --epochs 1 --threads 1
screen_wait 'kept step.*done'
screen_wait 'S.*\*\*\*'
! screen_text | LC_ALL=C grep -P '[^\x00-\x7f]' || fail "not ASCII"
