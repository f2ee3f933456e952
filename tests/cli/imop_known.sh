#!/usr/bin/env bash
# opo imop on outside data whose truth is known.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"
need_data

for name in biobjective portfolio; do
    truth=$(jq ".$name.loss_at_truth" "$OPO_DATA/inverse/truth.json")
    expect_json ".loss <= 1.01 * $truth" opo imop "$OPO_DATA/inverse/$name".{json,csv} --clusters 21 --restarts 32
done
