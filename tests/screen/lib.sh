# shellcheck shell=bash
# Sourced by tests that drive the real program in a private tmux. They wait for what the screen
# shows, never for a time. Every check must wait, since a frame arrives in pieces and after its key.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

command -v tmux >/dev/null || skip "tmux is not installed"
unset TMUX COLORFGBG COLORTERM ESCDELAY LINES COLUMNS
patience=${OPO_TEST_PATIENCE:-120}
capture_tool=${OPO%/*}/tests/screen/capture
exit_hook=screen_stop
screen_number=0

screen_tmux() {
    tmux -u -f /dev/null -S "$scratch/.tmux$screen_number" "$@"
}

# screen_start WIDTH HEIGHT COMMAND...: runs the command on a new 256-colour terminal, in place of
# the last one. Put `env NAME=VALUE` first to change its environment.
screen_start() {
    local width=$1 height=$2
    shift 2
    screen_stop
    screen_number=$((screen_number + 1))
    screen_tmux start-server \; set -g status off \; set -g remain-on-exit on \; \
        set -g remain-on-exit-format '' \; set -g escape-time 0 \; \
        set -g default-terminal tmux-256color \; new-session -d -x "$width" -y "$height" env "$@"
}

gone() {
    [[ ! -e /proc/$1 || $(cut -d' ' -f3 "/proc/$1/stat") == Z ]]
} 2>/dev/null

# Closes the terminal, and waits for its program to end.
screen_stop() {
    local process
    process=$(screen_info pane_pid 2>/dev/null) || return 0
    screen_tmux kill-server
    wait_until gone "$process"
}

screen_info() {
    screen_tmux display-message -p "#{$1}"
}

# Keys by tmux's names: Space, Enter, Escape, Tab, BTab, Up, C-l.
screen_keys() {
    screen_tmux send-keys "$@"
}

screen_type() {
    screen_tmux send-keys -l -- "$1"
}

screen_command() {
    screen_type ":$1"$'\r'
}

# screen_click ROW COLUMN, from 0, in the form that the program has asked for.
screen_click() {
    local x=$(($2 + 1)) y=$(($1 + 1)) button
    if [[ $(screen_info mouse_sgr_flag) == 1 ]]; then
        screen_type $'\e'"[<0;$x;${y}M"$'\e'"[<0;$x;${y}m"
    else
        for button in 20 23; do
            screen_keys -H 1b 5b 4d $button "$(printf %x $((x + 32)))" "$(printf %x $((y + 32)))"
        done
    fi
}

screen_resize() {
    screen_tmux resize-window -x "$1" -y "$2"
}

screen_text() {
    screen_tmux capture-pane -p
}

screen_has() {
    grep -Eq -- "$1" <<<"$(screen_text)"
}

screen_lacks() {
    ! screen_has "$1"
}

# Waits until a command succeeds.
wait_until() {
    local deadline=$((SECONDS + patience))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never: $*"$'\n'"$(screen_text)"
        sleep 0.05
    done
}

screen_wait() {
    wait_until screen_has "$1"
}

screen_wait_gone() {
    wait_until screen_lacks "$1"
}

screen_ended() {
    # tmux can miss the signal that its child has ended.
    [[ $(screen_info pane_dead) == 0 ]] || kill -CHLD "$(screen_info pid)"
    [[ $(screen_info pane_dead_status)$(screen_info pane_dead_signal) ]]
}

# Waits for the command to end with this status.
screen_wait_exit() {
    wait_until screen_ended
    [[ $(screen_info pane_dead_status) == "$1" ]] || fail "the status is not $1: $(screen_text)"
}

screen_quit() {
    screen_keys q
    screen_wait_exit 0
}

screen_capture() {
    screen_tmux capture-pane -e -N -p |
        "$capture_tool" "$(screen_info pane_width)" "$(screen_info pane_height)" "$@"
}

# screen_shot FILE.png [light]
screen_shot() {
    screen_capture "$@"
}

# screen_cells [TOP LEFT HEIGHT WIDTH]: a line for each cell, as ROW COLUMN INK PAPER FLAGS GLYPH.
# A colour is six hex digits, or - for the terminal's own.
screen_cells() {
    screen_capture | awk -v top="${1:-0}" -v left="${2:-0}" -v rows="${3:-9999}" -v cols="${4:-9999}" \
        '$1 >= top && $1 < top + rows && $2 >= left && $2 < left + cols'
}

# screen_has_cell PATTERN [TOP LEFT HEIGHT WIDTH]
screen_has_cell() {
    grep -Eq -- "$1" <<<"$(screen_cells "${@:2}")"
}

# The distinct background colours of such a rectangle.
screen_papers() {
    screen_cells "$@" | awk '$4 != "-" { print $4 }' | sort -u
}

# screen_has_colours COUNT [TOP LEFT HEIGHT WIDTH]: at least so many, as a picture has.
screen_has_colours() {
    (($(screen_papers "${@:2}" | wc -l) >= $1))
}

# screen_find TEXT: prints the ROW and COLUMN where it first stands.
screen_find() {
    local row=0 line before text deadline=$((SECONDS + patience))
    until text=$(screen_text) && [[ $text == *"$1"* ]]; do
        ((SECONDS < deadline)) || fail "no '$1' in: $text"
        sleep 0.05
    done
    while IFS= read -r line; do
        before=${line%%"$1"*}
        [[ $before == "$line" ]] || { echo "$row ${#before}" && return; }
        row=$((row + 1))
    done <<<"$text"
}

# Settings that start at once and cost little.
# shellcheck disable=SC2034
small=(--maps 64 --held-out 16 --threads 1)
