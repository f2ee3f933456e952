/* The beam sees the whole map and annealing mends the details. Candidates differ because each is
 * built for perturbed rewards, which also turn it away from earlier ones; every other one keeps a
 * start of the best walk, and so sees exactly what the rest of it can still earn. */
#include "heuristic.h"

#include <string.h>

#include "opo/base/macros.h"

enum { BEAM_SPAN = 2, BEAM_TABLE_BYTES = 8 << 20, TRANSPOSITIONS = 1 << 14 };

/* Temperatures and changes to rewards, as shares of the prizes' spread. */
struct cooling {
    double hot, cold;
    bool fine;
};
static const struct cooling reshaping = {0.6, 0.2, false}, polishing = {0.3, 0.08, true};
static const double noise_width = 1, noise_per_candidate = 0.1;

/* How much of an earlier candidate is still counted a round later. */
static const double candidate_fading = 0.8;

/* A loss counts once however often the drone passes, so a pass is charged only a part of it. */
static const double loss_per_pass = 0.7;

struct search_effort {
    int rounds;
    int64_t first_trials, trials; /* of annealing, before the rounds and in each */
    int bound_steps;
    int dfs_bound_steps, dfs_moves;
};

void heuristic_init(struct heuristic *heuristic, const struct prizes *prizes, struct arena *arena)
{
    const struct airspace *space = prizes->space;
    heuristic->prizes = prizes;
    insertion_init(&heuristic->insertion, space, arena);
    annealer_init(&heuristic->annealer, space, arena);
    heuristic->has_beam =
        lagrangian_init(&heuristic->lagrangian, space, BEAM_SPAN, BEAM_TABLE_BYTES, arena);
    if (heuristic->has_beam) {
        beam_init(&heuristic->beam, &heuristic->lagrangian.table, arena);
        dfs_init(&heuristic->dfs, &heuristic->lagrangian, TRANSPOSITIONS, arena);
    }
    heuristic->candidate.cells = ARENA_ARRAY(arena, int32_t, space->range + 1);
    heuristic->rewards = ARENA_ARRAY(arena, double, space->cell_count);
    heuristic->multipliers = ARENA_ARRAY(arena, double, space->cell_count);
    heuristic->frequency = ARENA_ARRAY(arena, double, space->cell_count);
    heuristic->visits = ARENA_ARRAY(arena, int16_t, space->cell_count);
}

/* A round's cost grows with the range times the area, so large maps get fewer when warm. */
static struct search_effort warm_budget(const struct heuristic *heuristic)
{
    const struct airspace *space = heuristic->prizes->space;
    const int rounds = MIN(2, 250000 / (space->range * space->open_count));
    return (struct search_effort){.rounds = heuristic->has_beam ? rounds : 0,
                                  .trials = (rounds == 2 ? 70 : 120) * space->range,
                                  .bound_steps = 6,
                                  .dfs_bound_steps = 18,
                                  .dfs_moves = rounds == 2 ? 2500 : 0};
}

static struct search_effort cold_budget(const struct heuristic *heuristic)
{
    const int range = heuristic->prizes->space->range;
    return (struct search_effort){.rounds = heuristic->has_beam ? CLAMP(5 * range / 12, 6, 32) : 3,
                                  .trials = CLAMP(range * range / 10, 50, 1000) * range,
                                  .bound_steps = 10,
                                  .dfs_bound_steps = 70,
                                  .dfs_moves = 25000};
}

static struct search_effort budget_for(const struct heuristic *heuristic,
                                       struct heuristic_plan plan)
{
    struct search_effort budget = plan.warm ? warm_budget(heuristic) : cold_budget(heuristic);
    budget.rounds = (int)lround(budget.rounds * plan.effort);
    budget.first_trials = (int64_t)((double)budget.trials * plan.effort);
    budget.dfs_moves = heuristic->has_beam ? (int)(budget.dfs_moves * plan.effort) : 0;
    return budget;
}

static void anneal(struct heuristic *heuristic, struct cooling cooling, int64_t trials,
                   struct closed_walk *walk)
{
    const struct prizes *prizes = heuristic->prizes;
    const double spread = cooling.fine ? prizes->fine_spread : prizes->spread;
    const struct anneal_plan plan = {.hot = cooling.hot * spread,
                                     .cold = cooling.cold * spread,
                                     .price = prizes->move_price,
                                     .trials = trials,
                                     .cancel = heuristic->cancel};
    annealer_run(&heuristic->annealer, prizes->values, plan, &heuristic->rng, walk);
}

static void perturb_rewards(struct heuristic *heuristic)
{
    const struct prizes *prizes = heuristic->prizes;
    for (int i = 1; i < prizes->space->open_count; i++) {
        const int cell = prizes->space->open[i];
        const double value = prizes->values[cell];
        const double noise = noise_width * (rng_uniform(&heuristic->rng) - 0.5) -
                             noise_per_candidate * heuristic->frequency[cell];
        heuristic->rewards[cell] = MAX(value + noise * prizes->spread, MIN(0, value));
    }
}

/* Finishes the first `kept` moves of the candidate, which is the best walk, for heuristic->rewards.
 */
static void construct_by_beam(struct heuristic *heuristic, int kept, int bound_steps)
{
    const struct prizes *prizes = heuristic->prizes;
    struct closed_walk *candidate = &heuristic->candidate;
    double *rewards = heuristic->rewards;
    for (int i = 0; i <= kept; i++)
        rewards[candidate->cells[i]] = 0;
    for (int cell = 0; cell < prizes->space->cell_count; cell++)
        heuristic->multipliers[cell] =
            rewards[cell] < 0 ? loss_per_pass * rewards[cell] : MIN(rewards[cell], prizes->high);
    walk_tally(candidate, prizes->space, rewards, heuristic->visits);
    const struct bound_plan plan = {
        {kept, candidate->cells[kept], 0}, candidate->reward, 2 * prizes->spread, bound_steps};
    lagrangian_tighten(&heuristic->lagrangian, rewards, heuristic->multipliers, plan);
    beam_finish(&heuristic->beam, rewards, heuristic->multipliers, kept, candidate);
}

/* Flies out to a good cell, and spends the rest of the range greedily. */
static void construct_greedily(struct heuristic *heuristic)
{
    const struct airspace *space = heuristic->prizes->space;
    const double *values = heuristic->prizes->values;
    int target = space->base;
    for (int tries = 0; tries < 4 + space->open_count / 64; tries++) {
        const int cell = space->open[rng_below(&heuristic->rng, space->open_count)];
        target = values[cell] > values[target] ? cell : target;
    }
    struct closed_walk *candidate = &heuristic->candidate;
    candidate->moves = 0;
    candidate->cells[0] = target;
    walk_go_home(candidate, space);
    walk_reverse(candidate, 0, candidate->moves);
    walk_go_home(candidate, space);
    insertion_run(&heuristic->insertion, values, heuristic->cancel, candidate);
}

static void construct(struct heuristic *heuristic, int round, int bound_steps,
                      const struct closed_walk *best)
{
    const struct prizes *prizes = heuristic->prizes;
    struct closed_walk *candidate = &heuristic->candidate;
    if (!heuristic->has_beam) {
        construct_greedily(heuristic);
        return;
    }
    walk_copy(candidate, best);
    memcpy(heuristic->rewards, prizes->values, prizes->space->cell_count * sizeof(double));
    int kept = 0;
    if (round % 2 == 1) {
        if (rng_below(&heuristic->rng, 2))
            walk_reverse(candidate, 0, candidate->moves);
        kept = (int)(best->moves * rng_between(&heuristic->rng, 0.15, 0.55));
    } else if (round > 0) {
        perturb_rewards(heuristic);
    }
    construct_by_beam(heuristic, kept, bound_steps);
    walk_tally(candidate, prizes->space, prizes->values, heuristic->visits);
    for (int cell = 0; cell < prizes->space->cell_count; cell++)
        heuristic->frequency[cell] =
            candidate_fading * heuristic->frequency[cell] + (heuristic->visits[cell] > 0);
}

/* No walk beats the best cells that its moves could cover. */
static double simple_bound(const struct prizes *prizes)
{
    double sum = 0;
    for (int i = 0; i < MIN(prizes->space->range, prizes->space->open_count) - 1; i++)
        sum += fmax(0, prizes->sorted[i]);
    return sum;
}

static void run_round(struct heuristic *heuristic, int round, struct search_effort budget,
                      struct closed_walk *best)
{
    struct closed_walk *candidate = &heuristic->candidate;
    construct(heuristic, round, budget.bound_steps, best);
    anneal(heuristic, reshaping, budget.trials, candidate);
    if (candidate->reward != best->reward &&
        candidate->reward > best->reward - heuristic->prizes->spread)
        anneal(heuristic, polishing, budget.trials, candidate);
    if (walk_beats(candidate, best))
        walk_copy(best, candidate);
}

/* Branch and bound along the best walk, in each direction. Returns a bound. */
static double search_endings(struct heuristic *heuristic, struct search_effort budget,
                             struct closed_walk *best)
{
    struct dfs *dfs = &heuristic->dfs;
    struct partial_walk base = dfs_start(dfs, heuristic->prizes, heuristic->multipliers, best);
    const double bound = dfs_fit(dfs, heuristic->multipliers, &base, budget.dfs_bound_steps);
    bool finished = false;
    for (int way = 0; way < 2; way++) {
        finished = finished || dfs_run(dfs, heuristic->multipliers, &base, budget.dfs_moves);
        walk_reverse(best, 0, best->moves);
    }
    return finished ? best->reward : bound;
}

static bool is_over(const struct heuristic *heuristic, const struct closed_walk *best, double bound)
{
    return bound < prizes_to_beat(best->reward) || cancelled(heuristic->cancel);
}

double heuristic_run(struct heuristic *heuristic, struct heuristic_plan plan,
                     struct closed_walk *best)
{
    const struct prizes *prizes = heuristic->prizes;
    const struct search_effort budget = budget_for(heuristic, plan);
    double bound = simple_bound(prizes);
    heuristic->rng = rng_from(plan.seed);
    heuristic->cancel = plan.cancel;
    memset(heuristic->frequency, 0, prizes->space->cell_count * sizeof(double));

    walk_tally(best, prizes->space, prizes->values, heuristic->visits);
    if (best->reward < 0)
        *best = (struct closed_walk){.cells = best->cells};
    insertion_run(&heuristic->insertion, prizes->values, plan.cancel, best);
    if (!is_over(heuristic, best, bound)) {
        anneal(heuristic, reshaping, budget.first_trials, best);
        anneal(heuristic, polishing, budget.first_trials, best);
    }
    for (int round = 0; round < budget.rounds && !is_over(heuristic, best, bound); round++)
        run_round(heuristic, round, budget, best);
    if (budget.rounds > 0 && budget.dfs_moves > 0 && !is_over(heuristic, best, bound))
        bound = fmin(bound, search_endings(heuristic, budget, best));
    return bound;
}

void heuristic_shorten(struct heuristic *heuristic, struct closed_walk *best)
{
    /* Prizes are whole, so at this price and temperature none is given up. A walk that has them all
     * has not been annealed yet, and may be twice as long as it need be. */
    const int per_move = best->reward == heuristic->prizes->total ? 150 : 10;
    const struct anneal_plan plan = {.hot = 0.05,
                                     .cold = 0.02,
                                     .price = 0.1,
                                     .fixed_price = true,
                                     .trials = per_move * (int64_t)best->moves,
                                     .cancel = heuristic->cancel};
    annealer_run(&heuristic->annealer, heuristic->prizes->values, plan, &heuristic->rng, best);
    insertion_run(&heuristic->insertion, heuristic->prizes->values, heuristic->cancel, best);
}
