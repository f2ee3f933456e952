#include "lagrangian.h"

#include <string.h>

#include "opo/base/macros.h"
#include "prizes.h"

/* The weight of the newest subgradient in the direction, which damps its zigzag. */
static const double deflection = 0.3;

bool lagrangian_init(struct lagrangian *lagrangian, const struct airspace *space, int span,
                     size_t bytes, struct arena *arena)
{
    if (!relaxation_init(&lagrangian->table, space, span, bytes, arena))
        return false;
    lagrangian->trial = ARENA_ARRAY(arena, double, space->cell_count);
    lagrangian->direction = ARENA_ARRAY(arena, double, space->cell_count);
    lagrangian->counts = ARENA_ARRAY(arena, int16_t, space->cell_count);
    return !arena->failed;
}

double lagrangian_constant(const struct lagrangian *lagrangian, const double *rewards,
                           const double *multipliers)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int cell = 0; cell < lagrangian->table.space->cell_count; cell++)
        sum += MAX(0, rewards[cell] - multipliers[cell]);
    return sum;
}

/* Polyak's step, which would lower the bound by `fall` if the bound were linear. */
static bool step_down(struct lagrangian *lagrangian, const double *rewards, double weight,
                      double fall)
{
    const int cells = lagrangian->table.space->cell_count;
    double *multipliers = lagrangian->trial, *direction = lagrangian->direction;
    double square = 0;
    for (int cell = 0; cell < cells; cell++) {
        direction[cell] += weight * (1 - lagrangian->counts[cell] - direction[cell]);
        const int is_free = ((direction[cell] > 0) & (multipliers[cell] < rewards[cell])) |
                            ((direction[cell] < 0) & (multipliers[cell] > 0));
        square += is_free * direction[cell] * direction[cell];
    }
    if (square == 0)
        return false;
    const double size = fall / square;
#pragma omp simd
    for (int cell = 0; cell < cells; cell++) {
        const double moved = multipliers[cell] + size * direction[cell],
                     least = MIN(0, multipliers[cell]);
        const double capped = MIN(moved, rewards[cell]);
        multipliers[cell] = MAX(capped, least);
    }
    return true;
}

double lagrangian_tighten(struct lagrangian *lagrangian, const double *rewards, double *multipliers,
                          struct bound_plan plan)
{
    struct relaxation *table = &lagrangian->table;
    const size_t bytes = table->space->cell_count * sizeof *multipliers;
    memcpy(lagrangian->trial, multipliers, bytes);
    memset(lagrangian->direction, 0, bytes);
    const double shrink = pow(0.1, 1.0 / plan.steps);
    double least = INFINITY, bound = INFINITY, step_factor = deflection;
    for (int step = 0; step < plan.steps; step++, step_factor *= shrink) {
        relaxation_compute(table, lagrangian->trial, plan.from);
        bound = relaxation_at(table, plan.from) +
                lagrangian_constant(lagrangian, rewards, lagrangian->trial);
        if (bound <= least) { /* on a tie too, or the table would be for other multipliers */
            least = bound;
            memcpy(multipliers, lagrangian->trial, bytes);
        }
        if (step + 1 == plan.steps || (plan.least_gap == 0 && least < prizes_to_beat(plan.known)))
            break;
        relaxation_follow(table, plan.from, lagrangian->counts);
        const double gap = fmax(least - plan.known, plan.least_gap);
        if (!step_down(lagrangian, rewards, step == 0 ? 1 : deflection, step_factor * gap))
            break;
    }
    if (bound > least)
        relaxation_compute(table, multipliers, plan.from);
    return least;
}
