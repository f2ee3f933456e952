#!/usr/bin/env bash
# sweep and report, on one machine and on several.
# shellcheck source=tests/cli/lib.sh
. "$OPO_SOURCE/tests/cli/lib.sh"

terrain=(--size 5 --maps 16 --held-out 8 --batch 8)
grid=("${terrain[@]}" --pi-maps 4 --budget 0.01 --vary 'range=6,10' --vary 'seed=1,2')

expect_json '.jobs == 7 and .trained == 7' opo sweep "${grid[@]}" --out one --threads 1
expect_json '.trained == 0 and .done_before == 7' opo sweep --out one
expect_error 1 'another sweep: it differs in batch' opo sweep --out one --batch 4
expect_error 1 'another sweep: its --budget is 0.01' opo sweep "${grid[@]}" --out one --budget 1
expect_error 2 "no setting 'speed'" opo sweep --vary speed=1,2 --out bad
expect_error 2 'seed has the value 1.0 twice' opo sweep --vary seed=1,1.0 --out bad
expect_error 2 "no preset 'table9'" opo sweep table9 --out bad
expect_error 2 'shard must be I/N' opo sweep table1 --shard 0/2 --out bad
expect_error 1 'job 2: the base 9,9 is outside' opo sweep "${terrain[@]}" --vary base=0,0,9,9 --out bad
expect_error 1 'job 2: .*26 is more than' opo sweep "${terrain[@]}" --vary sensors=2,26 --out bad
[[ ! -e bad ]] || fail "a refused sweep left a folder"

# The table holds what eval says of the jobs' runs.
expected=$(opo report one --json)
scores() { for job in 3 4; do opo eval one/job-00$job --split "$1" --json; done | jq -s 'map(.regret)'; }
jq -e --argjson test "$(scores test)" --argjson val "$(scores val)" '
    def near(a; b): (a - b | fabs) < 1e-9;
    .over == "seed" and .missing == [] and (.rows[1] | .settings == {range: "10"} and (.regret |
        near(.mean; ($test | add) / 2) and near(.minimum; $test | min) and
        near(.deviation; ($test[0] - $test[1] | fabs) / (2 | sqrt)) and
        near(.best; if $val[1] < $val[0] then $test[1] else $test[0] end))) and
    (.baselines | map(.name)) == ["no drone", "random route", "widest coverage", "full sight"]' \
    <<<"$expected" >/dev/null || fail "report: $expected"
expect_output '^range,n,mean,sd,min,best,at' opo report one --format csv
expect_output '^\| full sight \| 1 \|' opo report one --format markdown
expect_output '^10 +2 +4 +[0-9.]+ +[0-9.]+$' opo report one --over none --measure cost
best=$(for job in 1 2 3 4; do jq .val.regret one/job-00$job/result.json; done | jq -s 'index(min) + 1')
expect_output "best by validation is job $best: range=" opo report one --over none

# Shards in folders of their own merge into the same table.
opo sweep "${grid[@]}" --out first --shard 1/2 --threads 2 >/dev/null
expect_json '.missing == [4, 5, 6, 7]' opo report first 2>said
grep -q 'job 4 is missing: range=10 seed=2' said || fail "$(cat said)"
opo sweep "${grid[@]}" --out second --shard 2/2 --threads 1 >/dev/null
[[ $(opo report first second --json) == "$expected" ]] || fail "shards differ from one sweep"

# The paper's presets, which share a pretraining for each loss.
[[ $(opo sweep table1 --out t --list | wc -l) == 43 ]] || fail "Table 1 has 40 jobs and 3 baselines"
[[ $(opo sweep table2 --out t --list | wc -l) == 19 ]] || fail "Table 2 has 16 jobs and 3 baselines"
paper=("${terrain[@]}" --blocks 1 --budget 0.01 --effort 0.05 --threads 1)
opo sweep table1 "${paper[@]}" --vary search-rank=1,median --vary weights-start=joint --out table >/dev/null
[[ $(echo table/pretraining-*) == 'table/pretraining-001 table/pretraining-005' ]] || fail "$(ls table)"
expect_json '(.rows | length) == 4 and all(.rows[]; .count == 2)' opo report table
expect_error 1 'another sweep' opo report one table
opo sweep figure2 "${paper[@]}" --out figure >/dev/null
expect_json 'all(.rows[]; (.search.regret | length) == 10)' opo report figure --figure figure2.png
[[ $(head -c 4 figure2.png | tail -c 3) == PNG ]] || fail "figure2.png"

# One changed pixel, in any map, makes other data; for a sweep also in a test map.
opo data generate --size 3 --maps 130 --held-out 4 --out maps >/dev/null
own=(--data maps --budget 0.0001 --vary 'seed=1' --job 1 --threads 1 --out own)
opo sweep "${own[@]}" >/dev/null
opo train --data maps --steps 0 --out run >/dev/null
spoil() { printf 'ab' | dd of="maps/$1_maps.npy" bs=1 seek=2000 conv=notrunc status=none; }
spoil test
expect_error 1 'its data, .* had other contents' opo sweep "${own[@]}"
opo train --steps 0 --out run --resume >/dev/null
spoil train
expect_error 1 'have changed since it started' opo train --steps 0 --out run --resume

command -v parallel >/dev/null || skip "GNU parallel is not installed"
odd="it's \$(a) \`b\` & {}"
opo sweep "${grid[@]}" --out "$odd" --list >commands
(cd / && parallel --will-cite -j 3) <commands >/dev/null
[[ $(opo report "$odd" --json) == "$expected" ]] || fail "parallel jobs differ from one sweep"
