#include "branch_and_bound.h"

#include <stdlib.h>

#include "depth_first.h"
#include "opo/base/clock.h"
#include "opo/base/macros.h"

enum { SPAN = 4, TABLE_BYTES = 48 << 20, TRANSPOSITIONS = 1 << 20 };
enum { FIRST_BOUND_STEPS = 60, BOUND_STEPS = 15, DFS_MOVES = 50000 };

struct prover {
    const struct airspace *space;
    double deadline;
    const atomic_bool *cancel;
    struct lagrangian lagrangian;
    struct dfs dfs;
};

struct child_node {
    struct partial_walk node;
    double bound;
};

static int by_falling_bound(const void *left, const void *right)
{
    const struct child_node *a = left, *b = right;
    return (a->bound < b->bound) - (a->bound > b->bound);
}

static double explore(struct prover *prover, double *multipliers, struct partial_walk now);

/* The multipliers for a further move lie after these, and start from them. */
static double explore_branch(struct prover *prover, double *multipliers,
                             const struct child_node *branch)
{
    if (cancelled(prover->cancel) || clock_seconds() > prover->deadline)
        return branch->bound;
    double *rewards = prover->dfs.rewards,
           *next_multipliers = multipliers + prover->space->cell_count;
    const double reward = dfs_enter(&prover->dfs, &branch->node);
    for (int cell = 0; cell < prover->space->cell_count; cell++)
        next_multipliers[cell] = CLAMP(rewards[cell], 0, multipliers[cell]);
    const double untried = explore(prover, next_multipliers, branch->node);
    rewards[branch->node.at.cell] = reward;
    return fmin(branch->bound, untried);
}

/* Returns a bound on the walks from here that time left untried, or minus infinity. */
static double explore(struct prover *prover, double *multipliers, struct partial_walk now)
{
    struct dfs *dfs = &prover->dfs;
    const int steps = now.at.moves == 0 ? FIRST_BOUND_STEPS : BOUND_STEPS;
    const double bound = dfs_fit(dfs, multipliers, &now, steps);
    if (bound < dfs->to_beat || dfs_run(dfs, multipliers, &now, DFS_MOVES))
        return -INFINITY;

    struct child_node branches[DIRECTIONS];
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        branches[direction].node = dfs_advance(dfs, multipliers, &now, direction);
        branches[direction].bound = dfs_bound(dfs, &branches[direction].node);
    }
    qsort(branches, DIRECTIONS, sizeof *branches, by_falling_bound);
    double untried = -INFINITY;
    for (int i = 0; i < DIRECTIONS; i++)
        if (branches[i].bound >= dfs->to_beat && dfs_record(dfs, &branches[i].node))
            untried = fmax(untried, explore_branch(prover, multipliers, &branches[i]));
    return fmin(bound, untried);
}

bool drone_prove(const struct prizes *prizes, double deadline, const atomic_bool *cancel,
                 struct closed_walk *best, double *bound, struct error *err)
{
    const struct airspace *space = prizes->space;
    SCOPED(arena_done) struct arena arena = {0};
    struct prover prover = {.space = space, .deadline = deadline, .cancel = cancel};
    if (lagrangian_init(&prover.lagrangian, space, SPAN, TABLE_BYTES, &arena)) {
        double *multipliers =
            arena_take(&arena, space->range + 1, space->cell_count * sizeof *multipliers);
        dfs_init(&prover.dfs, &prover.lagrangian, TRANSPOSITIONS, &arena);
        if (!arena.failed) {
            const double untried =
                explore(&prover, multipliers, dfs_start(&prover.dfs, prizes, multipliers, best));
            *bound = fmin(*bound, fmax(best->reward, untried));
        }
    }
    return !arena.failed || FAIL_MEMORY(err);
}
