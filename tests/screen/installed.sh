#!/bin/bash
# installed.sh MAN_FOLDER COMPLETION_FOLDER: an installed opo is whole without its source.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

[[ -s $1/man1/opo.1 && -s $1/man5/opo-formats.5 && -s $1/man7/opo-methods.7 && -s $2/opo ]] ||
    fail "the manual or the completion is missing"
expect_json '.loss < 0.2' opo imop example:biobjective
expect_output . opo lesson pareto
screen_start 80 24 opo "${small[@]}"
screen_wait 'step [1-9]'
screen_quit
