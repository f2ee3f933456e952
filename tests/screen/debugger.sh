#!/bin/bash
# The debugger's views, for both recipes.
# shellcheck source=tests/screen/lib.sh
. "$OPO_SOURCE/tests/screen/lib.sh"

tiny=(--maps 32 --held-out 8 --batch 4 --blocks 1 --width 8 --effort 0.1 --pretrain-epochs 1
    --pi-maps 4 --paused)

# Each stage shows its formula with live numbers.
screen_start 80 24 opo "${tiny[@]}"
screen_wait 'step 0'
screen_keys 2 '}' .
screen_wait '⟨π, s⟩ = [0-9]'
for expected in 'tiles keep their token' "θ' = [0-9.]+ against" 'is truly [0-9]' \
    'On this map L = [0-9]' '‖∇W‖ = [0-9]' 'they score c = [0-9]' 'α = [0-9]'; do
    screen_keys .
    screen_wait "$expected"
done
screen_wait 'Muon\(∇W\)'
screen_keys ,
screen_wait 'Stage: perturb'
screen_wait "best s'.*worst s'.*difference.*∂L/∂π"
wait_until screen_has_colours 4 10 1 12 18 # the perturbed π

# Tensors, down to one value.
screen_command 'pi 1.25 1,2'
screen_keys 3
screen_wait 'name +shape +min +max +norm +‖grad‖ +NaN'
screen_keys Enter Down Right Right
screen_wait '\[1,2\] = 1.25'
screen_keys a
screen_wait 'has no attention'

screen_keys 4
screen_wait '^│ +1 +[0-9]+ +[0-9.]+%'
screen_keys 5
screen_wait 'Route tiles changed'
screen_wait '^  (idle|dead|churning|misleading|moving|settled)  '
screen_wait 'Agreement r = '
screen_keys 6
screen_wait '◆ 1 default recipe'
screen_wait '▶ 2 Route.*◆ 1 Route.*▶ 2 Path.*◆ 1 Path'
screen_keys Up
screen_wait '▶ 1 Route.*◆ 2 Route'

# A breakpoint stops training that runs freely.
screen_command 'break step 30'
screen_keys Space
screen_wait 'step 30 .*paused'
screen_quit

screen_start 120 36 opo "${tiny[@]}" --recipe paper --search-trials 2
screen_wait 'step 0'
screen_command 'until stage counterfactual'
screen_keys 2
factors_multiply_out() {
    screen_text | sed -nE 's/.*∂L.∂s = ([^ ]+) × ([^ ]+) × cosine ([^ ]+) = ([^ ]+)\. .*/\1 \2 \3 \4/p' |
        awk '{ gap = $1 * $2 * $3 - $4; ok = gap * gap < (0.02 * $1 * $2)^2 } END { exit !ok }'
}
wait_until factors_multiply_out
screen_wait 't\(z\)ᵢ − Λ \(equation 10\)'
screen_keys .
screen_wait 'With λ = 10'
screen_keys 3 a A
screen_wait 'Block 0, head 1'
wait_until screen_has_colours 4 6 33 12 24
screen_quit

# An explosion can be traced to a member of the batch, and to its raw prediction.
screen_start 80 24 opo "${small[@]}" --rate 3
screen_wait diverged
screen_wait 'at rate 3: the worst in the batch'
screen_wait 'Diverged: :goto [0-9],'
screen_command 'stage predict'
screen_keys w
screen_wait 'member [0-9]+: map [0-9]+.* loss [0-9.]+e[0-9]+, rank 1;'
# Which way it explodes turns on the last bits, and only a fall below the floor needs two panels.
screen_wait "out: raw.*out: θ', floored|θ' = [0-9]{3}"
screen_command 'stage loss'
screen_wait '╭ The batch'
screen_keys PageDown
screen_wait 'rank 2;'
