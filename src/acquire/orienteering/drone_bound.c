#include "drone_bound.h"

#include <string.h>

#include "drone_prizes.h"
#include "opo/base/macros.h"

/* The weight of the newest subgradient in the direction, which damps its zigzag. */
static const double novelty = 0.3;

bool bounder_init(struct bounder *bounder, const struct airspace *space, int span, size_t bytes,
                  struct arena *arena)
{
    if (!outlook_init(&bounder->outlook, space, span, bytes, arena))
        return false;
    bounder->trial = ARENA_ARRAY(arena, double, space->cell_count);
    bounder->drift = ARENA_ARRAY(arena, double, space->cell_count);
    bounder->paid = ARENA_ARRAY(arena, int16_t, space->cell_count);
    return !arena->failed;
}

double bounder_granted(const struct bounder *bounder, const double *rewards, const double *pay)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int cell = 0; cell < bounder->outlook.space->cell_count; cell++)
        sum += MAX(0, rewards[cell] - pay[cell]);
    return sum;
}

/* Polyak's step, which would lower the bound by `fall` if the bound were linear. */
static bool step_down(struct bounder *bounder, const double *rewards, double weight, double fall)
{
    const int cells = bounder->outlook.space->cell_count;
    double *pay = bounder->trial, *drift = bounder->drift;
    double square = 0;
    for (int cell = 0; cell < cells; cell++) {
        drift[cell] += weight * (1 - bounder->paid[cell] - drift[cell]);
        const int is_free = ((drift[cell] > 0) & (pay[cell] < rewards[cell])) |
                            ((drift[cell] < 0) & (pay[cell] > 0));
        square += is_free * drift[cell] * drift[cell];
    }
    if (square == 0)
        return false;
    const double size = fall / square;
#pragma omp simd
    for (int cell = 0; cell < cells; cell++) {
        const double moved = pay[cell] + size * drift[cell], least = MIN(0, pay[cell]);
        const double capped = MIN(moved, rewards[cell]);
        pay[cell] = MAX(capped, least);
    }
    return true;
}

double bounder_tighten(struct bounder *bounder, const double *rewards, double *pay,
                       struct bound_plan plan)
{
    struct outlook *outlook = &bounder->outlook;
    const size_t bytes = outlook->space->cell_count * sizeof *pay;
    memcpy(bounder->trial, pay, bytes);
    memset(bounder->drift, 0, bytes);
    const double shrink = pow(0.1, 1.0 / plan.steps);
    double least = INFINITY, bound = INFINITY, boldness = novelty;
    for (int step = 0; step < plan.steps; step++, boldness *= shrink) {
        outlook_compute(outlook, bounder->trial, plan.from);
        bound = outlook_at(outlook, plan.from) + bounder_granted(bounder, rewards, bounder->trial);
        if (bound <= least) { /* on a tie too, or the outlook would be for another split */
            least = bound;
            memcpy(pay, bounder->trial, bytes);
        }
        if (step + 1 == plan.steps || (plan.least_gap == 0 && least < prizes_to_beat(plan.known)))
            break;
        outlook_follow(outlook, plan.from, bounder->paid);
        const double gap = fmax(least - plan.known, plan.least_gap);
        if (!step_down(bounder, rewards, step == 0 ? 1 : novelty, boldness * gap))
            break;
    }
    if (bound > least)
        outlook_compute(outlook, pay, plan.from);
    return least;
}
