# shellcheck shell=bash
# Sourced by every script test. It moves to a scratch folder, which is also the home.
set -euo pipefail
: "${OPO:?names the binary}" "${OPO_SOURCE:?names the source tree}"

scratch=$(mktemp -d)
exit_hook=:
trap 'eval "$exit_hook"; cd /; rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch LC_ALL=C.UTF-8
unset XDG_STATE_HOME XDG_CACHE_HOME NO_COLOR
mkdir .bin
ln -s "$OPO" .bin/opo
PATH=$scratch/.bin:$PATH

fail() {
    echo "FAIL at line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "SKIP: $*"
    exit 77
}

# Skips the test unless OPO_DATA names the folder of outside data sets.
need_data() {
    [[ -d ${OPO_DATA:-} ]] || skip "OPO_DATA is not set"
}

# expect_json FILTER COMMAND...: the command succeeds and FILTER holds for each line it prints.
expect_json() {
    local filter=$1 output
    shift
    output=$("$@" --json) || fail "$* failed"
    jq -es "length > 0 and all($filter)" <<<"$output" >/dev/null || fail "$*: not $filter in $output"
}

# expect_output PATTERN COMMAND...: the command succeeds and prints a match.
expect_output() {
    local pattern=$1 output
    shift
    output=$("$@") || fail "$* failed"
    grep -Eq -- "$pattern" <<<"$output" || fail "$*: no '$pattern' in $output"
}

# expect_error STATUS PATTERN COMMAND...: the command exits so, with one line that matches.
expect_error() {
    local wanted=$1 pattern=$2 status=0 message
    shift 2
    message=$("$@" 2>&1 >/dev/null) || status=$?
    ((status == wanted)) || fail "$*: status $status, not $wanted: $message"
    [[ $message =~ $pattern && $message != *$'\n'* ]] || fail "$*: no '$pattern' in: $message"
}

# interrupt ARGS...: runs opo, sends it SIGTERM as soon as it catches that, and waits for its end.
interrupt() {
    "$OPO" "$@" &
    local process=$!
    # Until it has become opo, the process is a shell, whose handler for SIGTERM does not count.
    until [[ /proc/$process/exe -ef $OPO ]] && grep -Eq '^SigCgt:.*[4-7c-f]...$' "/proc/$process/status"; do
        kill -0 $process || fail "opo $* ended by itself"
        sleep 0.02
    done
    kill -TERM $process
    wait $process
}
