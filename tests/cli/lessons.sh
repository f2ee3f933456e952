#!/bin/bash
# Replays every built-in lesson. OPO_LESSON_TRAINING=1 gives them their full training.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

options=(--training "${OPO_LESSON_TRAINING:-0.02}" --threads 1)
opo lesson --json >list
[[ $(jq -r .name list | xargs) == 'look step losses pi utility pareto trips sensors faults' ]] || fail "$(cat list)"
expect_json '.trained == (.folder != null)' opo lesson --prepare "${options[@]}"

while read -r number name steps; do
    opo lesson "$number" --json "${options[@]}" >slides 2>notes || fail "$(cat notes)"
    [[ ! -s notes ]] || fail "$(cat notes)"
    jq -es --argjson steps "$steps" 'length == $steps and (map(.seconds) | add) < 300 and
        all(.try != "" and (.caption + .try | test("\\b(nan|inf)\\b|[{}]") | not))' slides >/dev/null ||
        fail "lesson $name: $(cat slides)"
    opo lesson "$name" --source | cmp - "$OPO_SOURCE/assets/lessons/$number-$name.lesson"
    (($(opo lesson "$name" --source | grep -c '^:highlight .') == steps)) ||
        fail "a step of $name points out no panel"
done < <(jq -r '"\(.number) \(.name) \(.steps)"' list)

# What the lesson on sensors says holds, with its own training.
expect_output 'Most of what is hard to predict never mattered' opo lesson sensors --step 5 --threads 1
