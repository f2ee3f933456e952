/* Where a dive does not finish, the search goes one move further, fits the bound anew to the cells
 * that are left, and dives again. */
#include "drone_exact.h"

#include <stdlib.h>

#include "drone_dive.h"
#include "opo/base/clock.h"
#include "opo/base/macros.h"

enum { SPAN = 4, TABLE_BYTES = 48 << 20, CLAIM_COUNT = 1 << 20 };
enum { FIRST_BOUND_STEPS = 60, BOUND_STEPS = 15, DIVE_MOVES = 50000 };

struct prover {
    const struct airspace *space;
    double deadline;
    const atomic_bool *cancel;
    struct bounder bounder;
    struct diver diver;
};

struct branch {
    struct situation situation;
    double bound;
};

static int by_falling_bound(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    return (a->bound < b->bound) - (a->bound > b->bound);
}

static double explore(struct prover *prover, double *pay, struct situation now);

/* The split for a further move lies after `pay`, and starts from it. */
static double explore_branch(struct prover *prover, double *pay, const struct branch *branch)
{
    if (cancelled(prover->cancel) || clock_seconds() > prover->deadline)
        return branch->bound;
    double *rewards = prover->diver.rewards, *next_pay = pay + prover->space->cell_count;
    const double reward = diver_enter(&prover->diver, &branch->situation);
    for (int cell = 0; cell < prover->space->cell_count; cell++)
        next_pay[cell] = CLAMP(rewards[cell], 0, pay[cell]);
    const double untried = explore(prover, next_pay, branch->situation);
    rewards[branch->situation.at.cell] = reward;
    return fmin(branch->bound, untried);
}

/* Returns a bound on the walks from here that time left untried, or minus infinity. */
static double explore(struct prover *prover, double *pay, struct situation now)
{
    struct diver *diver = &prover->diver;
    const int steps = now.at.moves == 0 ? FIRST_BOUND_STEPS : BOUND_STEPS;
    const double bound = diver_fit(diver, pay, &now, steps);
    if (bound < diver->to_beat || diver_dive(diver, pay, &now, DIVE_MOVES))
        return -INFINITY;

    struct branch branches[DIRECTIONS];
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        branches[direction].situation = diver_advance(diver, pay, &now, direction);
        branches[direction].bound = diver_bound(diver, &branches[direction].situation);
    }
    qsort(branches, DIRECTIONS, sizeof *branches, by_falling_bound);
    double untried = -INFINITY;
    for (int i = 0; i < DIRECTIONS; i++)
        if (branches[i].bound >= diver->to_beat && diver_claim(diver, &branches[i].situation))
            untried = fmax(untried, explore_branch(prover, pay, &branches[i]));
    return fmin(bound, untried);
}

bool drone_prove(const struct prizes *prizes, double deadline, const atomic_bool *cancel,
                 struct walk *best, double *bound, struct error *err)
{
    const struct airspace *space = prizes->space;
    struct arena arena = {0};
    struct prover prover = {.space = space, .deadline = deadline, .cancel = cancel};
    if (bounder_init(&prover.bounder, space, SPAN, TABLE_BYTES, &arena)) {
        double *pays = arena_take(&arena, space->range + 1, space->cell_count * sizeof *pays);
        diver_init(&prover.diver, &prover.bounder, CLAIM_COUNT, &arena);
        if (!arena.failed) {
            const double untried =
                explore(&prover, pays, diver_start(&prover.diver, prizes, pays, best));
            *bound = fmin(*bound, fmax(best->reward, untried));
        }
    }
    const bool ok = !arena.failed;
    arena_done(&arena);
    return ok || FAIL_MEMORY(err);
}
