#!/bin/bash
# The tree keeps its shape: includes and calls point one way, only the outer layers talk to the user,
# a struct tag has one meaning, and every public function has a caller.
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

! grep -rhoP '^struct \K\w+(?= \{)' src include | sort | uniq -d | grep . ||
    fail "a struct tag has two meanings"

# Lines of OBJECT: SYMBOL TYPE. Automake puts the target's name before an object's.
mapfile -t objects < <(find src -name '*.c' -printf "${OPO%/*}/%h/*-%f\n${OPO%/*}/%p\n" |
    while read -r pattern; do compgen -G "${pattern%.c}.o" || true; done)
((${#objects[@]})) || skip "there are no objects beside $OPO"
nm -APg "${objects[@]}" >"$scratch/symbols"
awk 'NR == FNR { if ($3 == "T") home[$2] = $1; next }
     $3 == "U" && $2 in home { print $1, home[$2] }' "$scratch/symbols" "$scratch/symbols" |
    tsort >/dev/null || fail "files call each other in a circle"
while read -r name; do
    grep -rqw "$name" tests --include='*.[ch]' || fail "no other file calls $name"
done < <(awk '$3 == "T" { made[$2] } $3 == "U" { used[$2] }
    END { for (name in made) if (!(name in used)) print name }' "$scratch/symbols")
