#!/bin/bash
# The one binary runs on a processor from before AVX, and finds the same route and path there.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

if [[ $(uname -m) != x86_64 ]] || ! command -v qemu-x86_64 >/dev/null; then
    skip "it needs qemu-x86_64"
fi
! grep -qE 'lib[at]san' <(ldd "$OPO") || skip "qemu cannot run the sanitizers"
old=(env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu Nehalem "$OPO")

printf '3,1,4,1\n5,9,2,6\n5,3,5,8\n' >grid.csv
expect_json '.cost == 14' "${old[@]}" path grid.csv
expect_json '.reward == 26' "${old[@]}" route grid.csv --range 6 --exact
for recipe in default paper; do
    expect_json '.steps == 2 and .val_regret >= 0' "${old[@]}" train --recipe $recipe --out $recipe \
        --size 4 --maps 8 --held-out 4 --batch 2 --steps 2 --threads 1
done
expect_json '.loss < 0.3' "${old[@]}" imop example:biobjective --clusters 6 --threads 1
