/* The walk changes a few cells at a time, and may run a little over or under the range. Each move
 * has a price, which rises while the walk is too long and falls while it is short: that carries
 * range from where it earns least to where it earns most, without pairing up the changes.
 *
 * Most trials fail, so each is one branch: what cannot be done has a gain of minus infinity. */
#include "annealing.h"

#include <math.h>
#include <stdlib.h>

#include "opo/base/macros.h"

enum {
    OVERRUN = 8,
    THRESHOLD_BITS = 10,
    BLOCK = 32,        /* trials of each kind between changes of price */
    REJOIN_REACH = 200 /* moves; a longer reversal costs more than it brings */
};

/* As shares of the temperature, for each move by which the walk is too long. */
static const double stiffness = 0.2, price_rate = 0.01;

struct anneal_cell {
    double gain; /* from one more visit */
    double loss; /* from one fewer */
};

struct chain {
    const struct airspace *space;
    const double *rewards;
    struct anneal_cell *states;
    int16_t *visits;
    struct closed_walk walk;
    struct closed_walk *best;
    double price;
    double stiffness; /* how the price of two moves grows with the walk's length */
};

struct proposal {
    int at;       /* a place in the walk */
    int step;     /* a direction */
    double slack; /* the loss that is accepted this time */
};

void annealer_init(struct annealer *annealer, const struct airspace *space, struct arena *arena)
{
    annealer->space = space;
    annealer->states = ARENA_ARRAY(arena, struct anneal_cell, space->cell_count);
    annealer->visits = ARENA_ARRAY(arena, int16_t, space->cell_count);
    annealer->cells = ARENA_ARRAY(arena, int32_t, space->range + OVERRUN + 1);
    annealer->thresholds = ARENA_ARRAY(arena, double, 1 << THRESHOLD_BITS);
    for (int i = 0; annealer->thresholds && i < 1 << THRESHOLD_BITS; i++)
        annealer->thresholds[i] = -log((i + 0.5) / (1 << THRESHOLD_BITS));
}

/* Nothing if the condition holds, and otherwise minus infinity. */
static inline double provided(bool condition)
{
    static const double terms[] = {-INFINITY, 0};
    return terms[condition];
}

static inline void visit(struct chain *chain, int cell, int change)
{
    static const struct anneal_cell shares[] = {{1, 0}, {0, 1}, {0, 0}};
    const int visits = chain->visits[cell] += change;
    const struct anneal_cell share = shares[MIN(visits, 2)];
    chain->states[cell] =
        (struct anneal_cell){share.gain * chain->rewards[cell], share.loss * chain->rewards[cell]};
}

static inline void accept_change(struct chain *chain, double change)
{
    chain->walk.reward += change;
    if (walk_beats(&chain->walk, chain->best) & (chain->walk.moves <= chain->space->range))
        walk_copy(chain->best, &chain->walk);
}

/* What it costs to go from `moves` to two more. */
static inline double pair_price(const struct chain *chain, int moves)
{
    return 2 * chain->price + chain->stiffness * (moves + 1 - chain->space->range);
}

/* Turns a corner inside out, or points a dead end another way. */
static inline void try_flip(struct chain *chain, struct proposal trial)
{
    int32_t *cells = chain->walk.cells + trial.at;
    const int old = cells[1];
    const int new = cells[0] + (cells[0] == cells[2] ? trial.step : cells[2] - old);
    const double change = chain->states[new].gain - chain->states[old].loss;
    if (change + trial.slack + provided(new != old) < 0)
        return;
    visit(chain, old, -1);
    visit(chain, new, 1);
    cells[1] = new;
    accept_change(chain, change);
}

/* Pushes one move aside, which adds a bump or, along the move, a dead end. */
static inline void try_grow(struct chain *chain, struct proposal trial)
{
    int32_t *cells = chain->walk.cells + trial.at;
    const int first = cells[0] + trial.step, second = cells[1] + trial.step;
    const double change = chain->states[first].gain + chain->states[second].gain;
    if (change + trial.slack < pair_price(chain, chain->walk.moves) ||
        chain->walk.moves >= chain->space->range + OVERRUN)
        return;
    visit(chain, first, 1);
    visit(chain, second, 1);
    walk_resize_after(&chain->walk, trial.at, 2);
    cells[1] = first;
    cells[2] = second;
    accept_change(chain, change);
}

static inline void try_shrink(struct chain *chain, struct proposal trial)
{
    const int32_t *cells = chain->walk.cells + trial.at;
    const double change = -chain->states[cells[1]].loss - chain->states[cells[2]].loss;
    const double possible = provided(airspace_adjacent(chain->space, cells[0], cells[3]));
    if (change + trial.slack + possible < -pair_price(chain, chain->walk.moves - 2))
        return;
    visit(chain, cells[1], -1);
    visit(chain, cells[2], -1);
    walk_resize_after(&chain->walk, trial.at, -2);
    accept_change(chain, change);
}

/* Where two moves run side by side, joins them the other way and reverses what lies between. The
 * cells stay the same, but other changes become possible. */
static inline void try_rejoin(struct chain *chain, struct proposal trial)
{
    const int32_t *cells = chain->walk.cells;
    const int at = trial.at, target = cells[at] + trial.step;
    if (!chain->visits[target] | (target == cells[at + 1]))
        return;
    for (int other = at + 3; other < MIN(chain->walk.moves, at + REJOIN_REACH); other += 2) {
        if (cells[other] == target &&
            airspace_adjacent(chain->space, cells[other + 1], cells[at + 1])) {
            walk_reverse(&chain->walk, at + 1, other);
            return;
        }
    }
}

/* A trial on `span` moves of the walk. */
static inline struct proposal draw(const struct chain *chain, int span, const double *thresholds,
                                   double temperature, uint32_t bits)
{
    return (struct proposal){
        .at = (int)((bits >> 12) * (uint64_t)(chain->walk.moves + 1 - span) >> 20),
        .step = chain->space->step[bits >> THRESHOLD_BITS & 3],
        .slack = temperature * thresholds[bits % (1 << THRESHOLD_BITS)],
    };
}

static void run_block(struct chain *chain, const double *thresholds, double temperature,
                      struct rng *rng)
{
    for (int round = 0; round < BLOCK; round++) {
        const uint64_t bits = rng_next(rng), more = rng_next(rng);
        try_flip(chain, draw(chain, 2, thresholds, temperature, (uint32_t)bits));
        try_grow(chain, draw(chain, 1, thresholds, temperature, bits >> 32));
        if (chain->walk.moves > 2)
            try_shrink(chain, draw(chain, 3, thresholds, temperature, (uint32_t)more));
        if (round % 8 == 0)
            try_rejoin(chain, draw(chain, 1, thresholds, temperature, more >> 32));
    }
}

void annealer_run(struct annealer *annealer, const double *rewards, struct anneal_plan plan,
                  struct rng *rng, struct closed_walk *best)
{
    const struct airspace *space = annealer->space;
    struct chain chain = {space,
                          rewards,
                          annealer->states,
                          annealer->visits,
                          .walk = {.cells = annealer->cells},
                          .best = best,
                          .price = plan.price};
    walk_tally(best, space, rewards, chain.visits);
    if (best->moves == 0)
        return;
    walk_copy(&chain.walk, best);
    for (int cell = 0; cell < space->cell_count; cell++) {
        visit(&chain, cell, 0);
        chain.states[cell].gain += provided(airspace_is_open(space, cell));
    }
    const int64_t blocks = plan.trials / BLOCK + 1;
    const double cooling = pow(plan.cold / plan.hot, 1.0 / (double)blocks);
    double temperature = plan.hot, acceleration = 1;
    for (int64_t block = 0; block < blocks && !cancelled(plan.cancel);
         block++, temperature *= cooling) {
        chain.stiffness = plan.fixed_price ? 0 : stiffness * temperature;
        run_block(&chain, annealer->thresholds, temperature, rng);
        const int excess = MAX(-OVERRUN, chain.walk.moves - space->range);
        /* The first price may be wrong by many times the temperature. */
        acceleration = abs(excess) == OVERRUN && chain.price > 0 ? acceleration * 1.1 : 1;
        if (!plan.fixed_price)
            chain.price = fmax(0, chain.price + price_rate * acceleration * temperature * excess);
    }
    walk_tally(best, space, rewards, chain.visits); /* a running sum of huge rewards drifts */
}
