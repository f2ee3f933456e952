/* The beam sees the whole map and annealing mends the details. Sketches differ because each is
 * made for slightly wrong rewards, which also turn it away from earlier ones; every other sketch
 * keeps a start of the best walk, and so sees exactly what the rest of it can still earn. */
#include "drone_search.h"

#include <string.h>

#include "opo/base/macros.h"

enum { BEAM_SPAN = 2, BEAM_TABLE_BYTES = 8 << 20, CLAIM_COUNT = 1 << 14 };

/* Temperatures and changes to rewards, as shares of the prizes' spread. */
struct heat {
    double hot, cold;
    bool fine;
};
static const struct heat reshaping = {0.6, 0.2, false}, polishing = {0.3, 0.08, true};
static const double blur_width = 1, blur_per_sketch = 0.1;

/* How much of an earlier sketch is still counted a round later. */
static const double sketch_fading = 0.8;

/* A loss is paid once however often the drone passes, so a pass is charged only a part of it. */
static const double loss_per_pass = 0.7;

struct budget {
    int rounds;
    int64_t first_trials, trials; /* of annealing, before the rounds and in each */
    int bound_steps;
    int dive_bound_steps, dive_moves;
};

void searcher_init(struct searcher *searcher, const struct prizes *prizes, struct arena *arena)
{
    const struct airspace *space = prizes->space;
    searcher->prizes = prizes;
    grower_init(&searcher->grower, space, arena);
    annealer_init(&searcher->annealer, space, arena);
    searcher->has_beam =
        bounder_init(&searcher->bounder, space, BEAM_SPAN, BEAM_TABLE_BYTES, arena);
    if (searcher->has_beam) {
        beam_init(&searcher->beam, &searcher->bounder.outlook, arena);
        diver_init(&searcher->diver, &searcher->bounder, CLAIM_COUNT, arena);
    }
    searcher->sketch.cells = ARENA_ARRAY(arena, int32_t, space->range + 1);
    searcher->rewards = ARENA_ARRAY(arena, double, space->cell_count);
    searcher->pay = ARENA_ARRAY(arena, double, space->cell_count);
    searcher->sketched = ARENA_ARRAY(arena, double, space->cell_count);
    searcher->visits = ARENA_ARRAY(arena, int16_t, space->cell_count);
}

/* A round's cost grows with the range times the area, so large maps get fewer when warm. */
static struct budget warm_budget(const struct searcher *searcher)
{
    const struct airspace *space = searcher->prizes->space;
    const int rounds = MIN(2, 250000 / (space->range * space->open_count));
    return (struct budget){.rounds = searcher->has_beam ? rounds : 0,
                           .trials = (rounds == 2 ? 70 : 120) * space->range,
                           .bound_steps = 6,
                           .dive_bound_steps = 18,
                           .dive_moves = rounds == 2 ? 2500 : 0};
}

static struct budget cold_budget(const struct searcher *searcher)
{
    const int range = searcher->prizes->space->range;
    return (struct budget){.rounds = searcher->has_beam ? CLAMP(5 * range / 12, 6, 32) : 3,
                           .trials = CLAMP(range * range / 10, 50, 1000) * range,
                           .bound_steps = 10,
                           .dive_bound_steps = 70,
                           .dive_moves = 25000};
}

static struct budget budget_for(const struct searcher *searcher, struct search_plan plan)
{
    struct budget budget = plan.warm ? warm_budget(searcher) : cold_budget(searcher);
    budget.rounds = (int)lround(budget.rounds * plan.effort);
    budget.first_trials = (int64_t)((double)budget.trials * plan.effort);
    budget.dive_moves = searcher->has_beam ? (int)(budget.dive_moves * plan.effort) : 0;
    return budget;
}

static void anneal(struct searcher *searcher, struct heat heat, int64_t trials, struct walk *walk)
{
    const struct prizes *prizes = searcher->prizes;
    const double spread = heat.fine ? prizes->fine_spread : prizes->spread;
    const struct anneal_plan plan = {.hot = heat.hot * spread,
                                     .cold = heat.cold * spread,
                                     .price = prizes->move_price,
                                     .trials = trials,
                                     .cancel = searcher->cancel};
    annealer_run(&searcher->annealer, prizes->values, plan, &searcher->rng, walk);
}

static void blur_rewards(struct searcher *searcher)
{
    const struct prizes *prizes = searcher->prizes;
    for (int i = 1; i < prizes->space->open_count; i++) {
        const int cell = prizes->space->open[i];
        const double value = prizes->values[cell];
        const double blur = blur_width * (rng_uniform(&searcher->rng) - 0.5) -
                            blur_per_sketch * searcher->sketched[cell];
        searcher->rewards[cell] = MAX(value + blur * prizes->spread, MIN(0, value));
    }
}

/* Finishes the first `kept` moves of the sketch, which is the best walk, for searcher->rewards. */
static void sketch_by_beam(struct searcher *searcher, int kept, int bound_steps)
{
    const struct prizes *prizes = searcher->prizes;
    struct walk *sketch = &searcher->sketch;
    double *rewards = searcher->rewards;
    for (int i = 0; i <= kept; i++)
        rewards[sketch->cells[i]] = 0;
    for (int cell = 0; cell < prizes->space->cell_count; cell++)
        searcher->pay[cell] =
            rewards[cell] < 0 ? loss_per_pass * rewards[cell] : MIN(rewards[cell], prizes->high);
    walk_tally(sketch, prizes->space, rewards, searcher->visits);
    const struct bound_plan plan = {
        {kept, sketch->cells[kept], 0}, sketch->reward, 2 * prizes->spread, bound_steps};
    bounder_tighten(&searcher->bounder, rewards, searcher->pay, plan);
    beam_finish(&searcher->beam, rewards, searcher->pay, kept, sketch);
}

/* Flies out to a good cell, and spends the rest of the range greedily. */
static void sketch_by_growing(struct searcher *searcher)
{
    const struct airspace *space = searcher->prizes->space;
    const double *values = searcher->prizes->values;
    int target = space->base;
    for (int tries = 0; tries < 4 + space->open_count / 64; tries++) {
        const int cell = space->open[rng_below(&searcher->rng, space->open_count)];
        target = values[cell] > values[target] ? cell : target;
    }
    struct walk *sketch = &searcher->sketch;
    sketch->moves = 0;
    sketch->cells[0] = target;
    walk_go_home(sketch, space);
    walk_reverse(sketch, 0, sketch->moves);
    walk_go_home(sketch, space);
    grower_run(&searcher->grower, values, searcher->cancel, sketch);
}

static void make_sketch(struct searcher *searcher, int round, int bound_steps,
                        const struct walk *best)
{
    const struct prizes *prizes = searcher->prizes;
    struct walk *sketch = &searcher->sketch;
    if (!searcher->has_beam) {
        sketch_by_growing(searcher);
        return;
    }
    walk_copy(sketch, best);
    memcpy(searcher->rewards, prizes->values, prizes->space->cell_count * sizeof(double));
    int kept = 0;
    if (round % 2 == 1) {
        if (rng_below(&searcher->rng, 2))
            walk_reverse(sketch, 0, sketch->moves);
        kept = (int)(best->moves * rng_between(&searcher->rng, 0.15, 0.55));
    } else if (round > 0) {
        blur_rewards(searcher);
    }
    sketch_by_beam(searcher, kept, bound_steps);
    walk_tally(sketch, prizes->space, prizes->values, searcher->visits);
    for (int cell = 0; cell < prizes->space->cell_count; cell++)
        searcher->sketched[cell] =
            sketch_fading * searcher->sketched[cell] + (searcher->visits[cell] > 0);
}

/* No walk beats the best cells that its moves could cover. */
static double simple_bound(const struct prizes *prizes)
{
    double sum = 0;
    for (int i = 0; i < MIN(prizes->space->range, prizes->space->open_count) - 1; i++)
        sum += fmax(0, prizes->sorted[i]);
    return sum;
}

static void run_round(struct searcher *searcher, int round, struct budget budget, struct walk *best)
{
    struct walk *sketch = &searcher->sketch;
    make_sketch(searcher, round, budget.bound_steps, best);
    anneal(searcher, reshaping, budget.trials, sketch);
    if (sketch->reward != best->reward && sketch->reward > best->reward - searcher->prizes->spread)
        anneal(searcher, polishing, budget.trials, sketch);
    if (walk_beats(sketch, best))
        walk_copy(best, sketch);
}

/* Dives along the best walk, in each direction. Returns a bound. */
static double dive(struct searcher *searcher, struct budget budget, struct walk *best)
{
    struct diver *diver = &searcher->diver;
    struct situation base = diver_start(diver, searcher->prizes, searcher->pay, best);
    const double bound = diver_fit(diver, searcher->pay, &base, budget.dive_bound_steps);
    bool finished = false;
    for (int way = 0; way < 2; way++) {
        finished = finished || diver_dive(diver, searcher->pay, &base, budget.dive_moves);
        walk_reverse(best, 0, best->moves);
    }
    return finished ? best->reward : bound;
}

static bool is_over(const struct searcher *searcher, const struct walk *best, double bound)
{
    return bound < prizes_to_beat(best->reward) || cancelled(searcher->cancel);
}

double searcher_run(struct searcher *searcher, struct search_plan plan, struct walk *best)
{
    const struct prizes *prizes = searcher->prizes;
    const struct budget budget = budget_for(searcher, plan);
    double bound = simple_bound(prizes);
    searcher->rng = rng_from(plan.seed);
    searcher->cancel = plan.cancel;
    memset(searcher->sketched, 0, prizes->space->cell_count * sizeof(double));

    walk_tally(best, prizes->space, prizes->values, searcher->visits);
    if (best->reward < 0)
        *best = (struct walk){.cells = best->cells};
    grower_run(&searcher->grower, prizes->values, plan.cancel, best);
    if (!is_over(searcher, best, bound)) {
        anneal(searcher, reshaping, budget.first_trials, best);
        anneal(searcher, polishing, budget.first_trials, best);
    }
    for (int round = 0; round < budget.rounds && !is_over(searcher, best, bound); round++)
        run_round(searcher, round, budget, best);
    if (budget.rounds > 0 && budget.dive_moves > 0 && !is_over(searcher, best, bound))
        bound = fmin(bound, dive(searcher, budget, best));
    return bound;
}

void searcher_shorten(struct searcher *searcher, struct walk *best)
{
    /* Prizes are whole, so at this price and heat none is given up. A walk that has them all has
     * not been annealed yet, and may be twice as long as it need be. */
    const int per_move = best->reward == searcher->prizes->total ? 150 : 10;
    const struct anneal_plan plan = {.hot = 0.05,
                                     .cold = 0.02,
                                     .price = 0.1,
                                     .fixed_price = true,
                                     .trials = per_move * (int64_t)best->moves,
                                     .cancel = searcher->cancel};
    annealer_run(&searcher->annealer, searcher->prizes->values, plan, &searcher->rng, best);
    grower_run(&searcher->grower, searcher->prizes->values, searcher->cancel, best);
}
