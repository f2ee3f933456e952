/* Making a fit, with the searches that its problem needs. */
#include "../integer/integer_search.h"
#include "fit_state.h"
#include "opo/inverse/projection.h"

static struct loss_model new_model(int p, struct arena *arena)
{
    return (struct loss_model){0, ARENA_ARRAY(arena, double, p), ARENA_ARRAY(arena, double, p *p)};
}

/* Whether some variable has no quadratic term, so that a decision can jump as costs change. */
static bool has_linear_variable(const struct problem *problem)
{
    const int n = problem->variable_count;
    const double *quadratic = problem->objectives->quadratic;
    int curved = problem->term_count;
    for (int i = 0; quadratic && i < n; i++)
        curved += quadratic[i * n + i] != 0;
    for (int s = 0; s < problem->unknown_slot_count + problem->signal_slot_count; s++) {
        const int signal = s - problem->unknown_slot_count;
        const struct slot *slot =
            signal < 0 ? &problem->unknown_slots[s] : &problem->signal_slots[signal];
        curved += slot->kind == SLOT_QUADRATIC && slot->row == slot->column;
    }
    return curved < n;
}

static bool find_stepwise(const struct problem *problem, bool *stepwise)
{
    if (problem->objective_count > 1 || problem->integer || !has_linear_variable(problem))
        return false;
    for (int k = 0; k < problem->unknown_count; k++)
        stepwise[k] =
            problem->unknowns[k].kinds == 1 << SLOT_LINEAR && !problem->unknowns[k].nonlinear;
    return memchr(stepwise, true, (size_t)problem->unknown_count) != NULL;
}

struct fit *fit_new(const struct problem *problem, int capacity, struct pool *pool,
                    struct error *err)
{
    OWNED(fit_delete) struct fit *fit = checked(calloc(1, sizeof *fit), err);
    if (!fit || !integer_check_problem(problem, err))
        return NULL;
    *fit = (struct fit){problem, .ranges = problem->unknowns,
                        .pool = fit_shard_count(capacity) > 1 ? pool : NULL};
    const int n = problem->variable_count, p = problem->unknown_count;
    struct arena *arena = &fit->arena;
    fit->forwards = ARENA_ARRAY(arena, struct forward *, pool_threads(fit->pool) + 1);
    fit->weighted = ARENA_ARRAY(arena, double *, pool_threads(fit->pool));
    fit->projections = ARENA_ARRAY(arena, struct projection *, pool_threads(fit->pool));
    fit->best_weights =
        ARENA_ARRAY(arena, double,
                    problem->objective_count > 1 ? (size_t)capacity * problem->objective_count : 0);
    fit->sides = arena_take(arena, capacity, (size_t)n + problem->constraint_count);
    fit->centre_sides = ARENA_ARRAY(arena, int8_t, n + problem->constraint_count);
    fit->solved = ARENA_ARRAY(arena, bool, capacity);
    for (int s = 0; s < fit_shard_count(capacity); s++)
        fit->shards[s].sums = new_model(p, arena);
    fit->here = new_model(p, arena);
    fit->there = new_model(p, arena);
    qp_init(&fit->step, p, 0, arena);
    qp_solver_init(&fit->stepper, p, 0, arena);
    double **vectors[] = {&fit->units, &fit->trial,    &fit->candidate,
                          &fit->other, &fit->previous, &fit->gradient};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = ARENA_ARRAY(arena, double, p);
    fit->narrowed = ARENA_ARRAY(arena, struct unknown, p);
    fit->stepwise = ARENA_ARRAY(arena, bool, p);
    fit->curving = ARENA_ARRAY(arena, bool, p);
    for (int k = 0; !arena->failed && k < p; k++)
        fit->curving[k] = problem->unknowns[k].kinds & (1 << SLOT_QUADRATIC | 1 << SLOT_EXPONENT);
    if (!arena->failed && find_stepwise(problem, fit->stepwise))
        fit->costs = cost_search_new(problem, capacity, arena);
    fit->integer = problem->integer ? integer_search_new(problem, arena) : NULL;
    fit->mean = ARENA_ARRAY(arena, double, n);
    fit->neighbours = ARENA_ARRAY(arena, double, FIT_NEIGHBOURS *p);
    for (int t = 0; !arena->failed && t < pool_threads(fit->pool); t++) {
        fit->weighted[t] = ARENA_ARRAY(arena, double, n);
        if (problem->objective_count > 1)
            fit->projections[t] = projection_new(problem, arena);
        fit->forwards[t] = forward_new(problem, err);
        if (!fit->forwards[t])
            return NULL;
    }
    return arena->failed ? checked(NULL, err) : TAKE(fit);
}

void fit_delete(struct fit *fit)
{
    if (!fit)
        return;
    for (int t = 0; fit->forwards && fit->forwards[t]; t++)
        forward_delete(fit->forwards[t]);
    arena_done(&fit->exact_arena);
    if (fit->integer)
        arena_done(&fit->integer->sets.arena);
    if (fit->costs)
        cost_search_done(fit->costs);
    arena_done(&fit->arena);
    free(fit);
}
