#!/bin/bash
# The tree keeps its shape: includes point one way, and only the outer layers talk to the user.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"
cd "$OPO_SOURCE"

layers=(base io solve acquire predict decide data train inverse study debug session ui cli)
for index in "${!layers[@]}"; do
    folders=("src/${layers[index]}")
    [[ ! -d include/opo/${layers[index]} ]] || folders+=("include/opo/${layers[index]}")
    for later in "${layers[@]:index+1}"; do
        ! grep -rn "#include \"opo/$later/" "${folders[@]}" || fail "an include points to $later"
    done
    [[ ${layers[index]} == ui || ${layers[index]} == cli ]] ||
        ! grep -rnE '\b(printf|puts|perror|exit|abort)\(|\bstderr\b' "${folders[@]}" \
            --include='*.[ch]' || fail "${layers[index]} prints or exits"
done

! grep -nE '#include "\.\./' src/*/*.[ch] || fail "a private header is used from another layer"
! grep -rnE '#include "\.\./\.\./' src include || fail "a private header is used from another layer"
[[ $(grep -rlE '#include <n?curses\.h>' src include) == src/ui/terminal/terminal.c ]] ||
    fail "curses is used outside src/ui/terminal/terminal.c"
