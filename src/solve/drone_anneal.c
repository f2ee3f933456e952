/* The walk changes a few cells at a time, and may run a little over or under the range. Each move
 * has a price, which rises while the walk is too long and falls while it is short: that carries
 * range from where it earns least to where it earns most, without pairing up the changes. */
#include "drone_anneal.h"

#include <math.h>

#include "opo/base/macros.h"

enum { OVERRUN = 8, LUCK_COUNT = 1024, BLOCK = 128 };

struct chain {
    const struct airspace *space;
    const double *rewards;
    int16_t *visits;
    struct walk walk;
    double price, stiffness;
};

void annealer_init(struct annealer *annealer, const struct airspace *space, struct arena *arena)
{
    annealer->space = space;
    annealer->visits = ARENA_ARRAY(arena, int16_t, space->cell_count);
    annealer->cells = ARENA_ARRAY(arena, int32_t, space->range + OVERRUN + 1);
    annealer->luck = ARENA_ARRAY(arena, float, LUCK_COUNT);
    for (int i = 0; annealer->luck && i < LUCK_COUNT; i++)
        annealer->luck[i] = (float)-log((i + 0.5) / LUCK_COUNT);
}

static inline double gain_at(const struct chain *chain, int cell)
{
    return chain->rewards[cell] * (chain->visits[cell] == 0);
}

static inline double loss_at(const struct chain *chain, int cell)
{
    return chain->rewards[cell] * (chain->visits[cell] == 1);
}

/* What it costs to go from `moves` to two more. */
static inline double pair_price(const struct chain *chain, int moves)
{
    return 2 * chain->price + chain->stiffness * (moves + 1 - chain->space->range);
}

/* Turns a corner inside out, or points a dead end another way. */
static inline void try_flip(struct chain *chain, int at, int step, double slack)
{
    int32_t *cells = chain->walk.cells + at;
    if (at + 2 > chain->walk.moves)
        return;
    const int old = cells[1];
    const int new = cells[0] == cells[2] ? cells[0] + step : cells[0] + cells[2] - old;
    const double change = gain_at(chain, new) - loss_at(chain, old);
    if (change + slack < 0 || new == old || !airspace_is_open(chain->space, new))
        return;
    chain->visits[old]--;
    chain->visits[new]++;
    chain->walk.reward += change;
    cells[1] = new;
}

/* Pushes one move aside, which adds a bump or, along the move, a dead end. */
static inline void try_grow(struct chain *chain, int at, int step, double slack)
{
    int32_t *cells = chain->walk.cells + at;
    const int first = cells[0] + step, second = cells[1] + step;
    const double change = gain_at(chain, first) + gain_at(chain, second);
    if (change + slack < pair_price(chain, chain->walk.moves) ||
        !airspace_is_open(chain->space, first) || !airspace_is_open(chain->space, second) ||
        chain->walk.moves >= chain->space->range + OVERRUN)
        return;
    chain->visits[first]++;
    chain->visits[second]++;
    chain->walk.reward += change;
    walk_resize_after(&chain->walk, at, 2);
    cells[1] = first;
    cells[2] = second;
}

static inline void try_shrink(struct chain *chain, int at, double slack)
{
    const int32_t *cells = chain->walk.cells + at;
    if (at + 3 > chain->walk.moves || !airspace_adjacent(chain->space, cells[0], cells[3]))
        return;
    const double change = -loss_at(chain, cells[1]) - loss_at(chain, cells[2]);
    if (change + slack < -pair_price(chain, chain->walk.moves - 2))
        return;
    chain->visits[cells[1]]--;
    chain->visits[cells[2]]--;
    chain->walk.reward += change;
    walk_resize_after(&chain->walk, at, -2);
}

/* Where two moves run side by side, joins them the other way and reverses what lies between. The
 * cells stay the same, but other changes become possible. */
static void try_rejoin(struct chain *chain, int at, int step)
{
    int32_t *cells = chain->walk.cells;
    const int first = cells[at] + step, second = cells[at + 1] + step;
    if (!chain->visits[first] || !chain->visits[second])
        return;
    for (int other = at + 2; other < MIN(chain->walk.moves, at + 200); other++) {
        if (cells[other] != first ||
            !airspace_adjacent(chain->space, cells[other + 1], cells[at + 1]))
            continue;
        for (int low = at + 1, high = other; low < high; low++, high--) {
            const int32_t cell = cells[low];
            cells[low] = cells[high];
            cells[high] = cell;
        }
        return;
    }
}

static void run_block(struct chain *chain, const float *luck, double heat, struct rng *rng,
                      struct walk *best)
{
    for (int trial = 0; trial < BLOCK; trial++) {
        const uint64_t bits = rng_next(rng);
        const int at = (int)((bits >> 32) * (uint64_t)chain->walk.moves >> 32);
        const int step = chain->space->step[bits % DIRECTIONS];
        const double slack = heat * luck[(bits >> 2) % LUCK_COUNT];
        if (trial % 16 == 15)
            try_rejoin(chain, at, step);
        else if (trial % 3 == 0)
            try_flip(chain, at, step, slack);
        else if (trial % 3 == 1)
            try_grow(chain, at, step, slack);
        else
            try_shrink(chain, at, slack);
        if (chain->walk.reward > best->reward + 1e-12 && chain->walk.moves <= chain->space->range)
            walk_copy(best, &chain->walk);
    }
}

void annealer_run(struct annealer *annealer, const double *rewards, struct anneal_plan plan,
                  struct rng *rng, const atomic_bool *cancel, struct walk *best)
{
    const struct airspace *space = annealer->space;
    if (best->moves == 0)
        return;
    struct chain chain = {space,      rewards, annealer->visits, {.cells = annealer->cells},
                          plan.price, 0};
    walk_copy(&chain.walk, best);
    walk_tally(&chain.walk, space, rewards, chain.visits);

    const int64_t blocks = plan.trials / BLOCK + 1;
    const double cooling = pow(plan.cold / plan.hot, 1.0 / (double)blocks);
    double heat = plan.hot;
    for (int64_t block = 0; block < blocks && !cancelled(cancel); block++, heat *= cooling) {
        chain.stiffness = 0.3 * heat;
        run_block(&chain, annealer->luck, heat, rng, best);
        const int excess = MAX(-OVERRUN, chain.walk.moves - space->range);
        chain.price = fmax(0, chain.price + 0.02 * heat * excess);
    }
}
