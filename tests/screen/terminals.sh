#!/bin/bash
# The ways in which terminal programs break.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

paused=(opo "${small[@]}" --paused)

start_ready() {
    screen_start "$@"
    screen_wait 'paused'
    screen_wait 'iteration 0'
}

screen_is() {
    [[ $(screen_tmux capture-pane -e -p) == "$1" ]]
}

wakings() { cat "/proc/$(screen_info pane_pid)"/task/*/status | grep ctxt_switches; }
asleep() {
    local before
    before=$(wakings) || fail "opo has no threads to watch"
    sleep 0.4
    [[ $(wakings) == "$before" ]]
}

# Waits until opo has taken all earlier keys, and shown what they did.
settle() {
    screen_command 'echo settled'
    screen_wait '^ settled'
    screen_keys Escape
    screen_wait 'q quit'
    wait_until asleep
}

modes_are() {
    [[ $(screen_info alternate_on)$(screen_info cursor_flag)$(screen_info mouse_any_flag) == "$1" ]]
}

# Small, wide, and a burst of sizes.
start_ready 80 24 "${paused[@]}"
settle
first=$(screen_tmux capture-pane -e -p)
screen_resize 38 24
screen_wait 'too small'
screen_resize 10 3
screen_wait '^small'
screen_resize 1 1
screen_resize 330 60
screen_wait '^╭ π.{300,}╮$'
for size in 61 200 17 133 90 45 300; do screen_resize $size $((size / 4)); done
screen_resize 80 24
wait_until screen_is "$first"

# Ctrl-L mends what another program wrote.
printf '\e[5;5Hscribble' >"$(screen_info pane_tty)"
screen_wait scribble
screen_keys C-l
wait_until screen_is "$first"

# A client attaches at another size, and detaches.
screen_tmux set -w window-size latest \; new-session -d -s viewer -x 100 -y 30 \
    env -u TMUX tmux -u -S "$(screen_info socket_path)" attach -t 0
viewer_shows() { screen_tmux capture-pane -p -t viewer: | grep 'Tile' >/dev/null; }
wait_until viewer_shows
screen_tmux kill-session -t viewer
screen_resize 80 24
wait_until screen_is "$first"

# Nothing runs while it is paused, and only changed cells are sent.
wait_until asleep
screen_tmux pipe-pane "cat >$scratch/sent"
screen_keys Right
screen_wait 'Tile 6,7'
wait_until test -s sent
(($(wc -c <sent) < 1500)) || fail "one move of the cursor sent $(wc -c <sent) bytes"

# Text keeps the terminal's own background, and pictures keep off the theme's 16 colours.
[[ -z $(screen_papers 0 0 3 80; screen_papers 16 0 8 80) ]] || fail "text has a background"

# Training goes on in a window that is too small.
screen_resize 20 5
screen_wait 'too small'
screen_command 'step 3 batch'
wait_until asleep
screen_resize 80 24
screen_wait 'step 3 '

# Locales.
start_ready 80 24 LC_ALL=C "${paused[@]}"
screen_wait '^\+ pi.*Route.*Cost.*Path'
! screen_text | LC_ALL=C grep '[^ -~]' || fail "not ASCII"
wait_until screen_has_colours 5
start_ready 80 24 LC_ALL=C.utf8 "${paused[@]}"
screen_wait '╭ π'
printf 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n' >comma.in
localedef -c -i ./comma.in ./comma 2>/dev/null || true
comma=(env -u LC_ALL LOCPATH="$scratch" LC_NUMERIC=comma)
if [[ $("${comma[@]}" printf %.1f 1) == 1,0 ]]; then
    echo 'set rate' >script
    expect_output '0\.0125' "${comma[@]}" "${paused[@]}" --rate 0.0125 --script script
fi

# Fewer colours, and more.
start_ready 80 24 TERM=screen "${paused[@]}"
screen_wait '[░▒▓]'
! screen_cells | awk '{ print $3; print $4 }' | grep -Ev '^(-|(00|cd){3})$' || fail "not 8 colours"
start_ready 80 24 NO_COLOR=1 "${paused[@]}"
screen_wait '[░▒▓]'
! screen_cells | grep -v '^[0-9]* [0-9]* - - ' || fail "NO_COLOR was ignored"
start_ready 80 24 COLORFGBG='0;15' "${paused[@]}"
wait_until screen_has_cell '^0 1 005faf ' # the light theme
many_pairs() { (($(screen_cells | awk '{ print $3, $4 }' | sort -u | wc -l) > 600)); }
if infocmp tmux-direct >/dev/null 2>&1; then
    start_ready 120 54 TERM=tmux-direct "${paused[@]}"
    screen_command 'zoom path'
    wait_until many_pairs
fi

# Esc acts at once, unless ESCDELAY says to wait; the mouse can be left alone.
start_ready 80 24 ESCDELAY=100000 "${paused[@]}" --no-mouse
wait_until modes_are 100
screen_keys Escape
wait_until asleep
screen_type OC
screen_wait 'Tile 6,7'
start_ready 80 24 "${paused[@]}"
screen_keys Escape
wait_until asleep
screen_type OC
settle
screen_wait 'Tile 6,6'

# Terminals that cannot be used, and none at all.
expect_error 1 'input is not a terminal.*opo train' "${paused[@]}" </dev/null
screen_start 80 24 bash -c 'opo | cat; TERM=nonesuch opo; TERM=dumb opo; env -u TERM opo; opo --range -4; opo --data none'
screen_wait_exit 1
for message in 'output is not a terminal' "'nonesuch'" 'cannot move the cursor' 'TERM is not set' range none; do
    screen_wait "^opo: .*$message"
done

# Ctrl-Z and fg; then every way of ending leaves the terminal as it was.
screen_start 80 24 PS1='ready ' bash --norc
screen_tmux pipe-pane "cat >$scratch/sent"
screen_type $'ulimit -c 0; stty -g >before\r'
for ending in q C-c "C-\\"; do
    screen_type "clear; ${paused[*]}"$'\r'
    screen_wait 'q quit'
    screen_keys C-z
    screen_wait Stopped
    wait_until modes_are 010
    screen_type $'fg\r'
    wait_until modes_are 101
    screen_keys Right
    screen_wait 'Tile 6,7'
    screen_keys "$ending"
    wait_until modes_are 010
    screen_wait 'ready *$'
    screen_type $'clear; stty -g | cmp - before && echo same modes\r'
    screen_wait '^same modes'
done
! grep -q $'\e]4;' sent || fail "the palette was changed"

# SIGTERM and a closed terminal save first.
echo 'print step' >script
for ending in signal hangup; do
    start_ready 80 24 "${paused[@]}" --out $ending
    screen_command 'step 7 batch'
    screen_wait 'step 7 '
    process=$(screen_info pane_pid)
    if [[ $ending == signal ]]; then kill "$process"; else screen_stop; fi
    wait_until gone "$process"
    expect_output '\b7$' opo open $ending --script script
done

# A fault on a worker's thread gives the terminal back too, and says so.
screen_start 80 24 bash -c "ulimit -c 0; (echo \$BASHPID >pid; exec ${paused[*]}); read -r"
screen_wait 'q quit'
threads=("/proc/$(<pid)"/task/*)
kill -ABRT "${threads[-1]##*/}"
screen_wait '^opo: ended abruptly'
wait_until modes_are 010

# Under nohup, SIGHUP stays ignored.
screen_start 80 24 bash -c "trap '' HUP; exec ${paused[*]}"
screen_wait 'q quit'
kill -HUP "$(screen_info pane_pid)"
screen_keys v V Right
screen_wait 'Tile 6,7'
screen_quit
