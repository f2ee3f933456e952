#!/usr/bin/env bash
# The inspector, on the dashboard and in its own view.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

# dot_colours -ge|-le COUNT: of the braille dots in the plot.
dot_colours() {
    test "$(screen_cells 4 0 13 52 | grep -P ' [\x{2801}-\x{28ff}]$' | cut -d' ' -f3 | sort -u | wc -l)" "$@"
}

opo example biobjective --observations 80 --out own >/dev/null
screen_start 80 24 opo "${small[@]}" --paused
screen_wait 'iteration 0.*press n'
screen_wait 'a1 +3\.50'
screen_keys n n n N
screen_wait 'Inspector: iteration 2, assign'
screen_wait '▲'

screen_keys 7
screen_wait '[0-9]+ of 600 observations changed cluster'
screen_wait '\*'
wait_until dot_colours -ge 7
screen_keys Left
screen_wait 'loss 0\.[0-9]+ → 0\.[0-9]+'
screen_keys r
screen_wait 'The problem'
wait_until dot_colours -le 3 # no clusters before the first stage
screen_keys + s n
screen_wait 'iteration 1 +Algorithm 3'
screen_wait 'clusters K +11'
for title in 'Objective space' 'Who weighs how' 'Loss' 'Isomap embedding' 'Decision space'; do
    screen_keys Down
    screen_wait " $title "
done

screen_command 'inspector open own/biobjective.json nothing.csv'
screen_wait 'nothing.csv'
screen_command 'inspector open own/biobjective.json own/biobjective.csv'
screen_wait 'observations +80'
screen_command 'break cluster'
screen_keys i
screen_wait 'the inspector stopped in iteration'

screen_resize 200 55
screen_command 'inspector example utility'
screen_command 'inspector go 50'
screen_wait 'round t +50'
screen_wait 'Estimation error.*Loss suffered|Unknowns over time'
screen_command 'inspector axes x3 x7'
screen_wait ' x3.? ?│'
read -r row column < <(screen_find triangle-single)
screen_click "$row" "$column"
screen_keys f
screen_wait 'c1 +-1\.00'
screen_quit
