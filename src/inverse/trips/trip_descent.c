#include "trip_descent.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "trip_groups.h"
#include "trip_ranges.h"
#include "trip_search.h"

enum { BATCH = 64, ONLINE_BATCH = 4, FIRST_REFIT = 16, EPOCHS = 8 };

static const double ridge = 0.02 / BATCH, correction_rate = 0.4, online_rate = 0.15;

struct descent_state {
    float *corrections;
    double *logs, *squares; /* (arcs) */
    atomic_int *usage;
};

static bool descent_init(struct descent_state *descent, struct trip_cuts *cuts, float *corrections,
                         struct arena *arena, struct error *err)
{
    const int arcs = cuts->evidence->network.arcs;
    *descent = (struct descent_state){corrections, ARENA_ARRAY(arena, double, arcs),
                                      ARENA_ARRAY(arena, double, arcs),
                                      ARENA_ARRAY(arena, atomic_int, arcs)};
    for (int arc = 0; arc < arcs; arc++)
        corrections[arc] = 1;
    cuts->corrections = arcs ? corrections : NULL;
    return !arena->failed || FAIL_MEMORY(err);
}

/* One step on the corrections, for some trips of a group with these costs. */
static void step(struct trip_cuts *cuts, const struct descent_state *descent,
                 struct trip_subset batch, const double *costs, double rate)
{
    const struct trip_evidence *evidence = cuts->evidence;
    const double mean = trip_walked_mean(evidence, costs);
    cuts_count_usage(cuts, batch, costs, evidence->network.arcs ? descent->usage : NULL);
    for (int arc = 0; arc < evidence->network.arcs; arc++) {
        const int usage = atomic_exchange_explicit(&descent->usage[arc], 0, memory_order_relaxed);
        if (usage == 0 && descent->logs[arc] == 0)
            continue;
        const double slope =
            usage * trip_arc_cost(evidence, cuts->corrections, 0, arc, costs) / mean -
            ridge * batch.count * descent->logs[arc];
        descent->squares[arc] += slope * slope;
        descent->logs[arc] += rate * slope / sqrt(descent->squares[arc] + 10);
        descent->corrections[arc] = expf((float)descent->logs[arc]);
    }
}

static bool learn_corrections(struct trip_cuts *cuts, const struct trip_model *model, int seed,
                              float *corrections, struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    struct descent_state descent;
    int *order = ARENA_ARRAY(&arena, int, cuts->count), trips[BATCH];
    if (!descent_init(&descent, cuts, corrections, &arena, err))
        return false;
    struct rng rng = rng_from((uint64_t)seed);
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        for (int group = 0; group < model->groups; group++) {
            const struct trip_subset all = cuts->groups[group];
            double costs[TRIP_MAX_CLASSES];
            trip_model_costs(model, group, costs);
            rng_permutation(&rng, order, all.count);
            for (int first = 0; first < all.count && !cancelled(cuts->cancel); first += BATCH) {
                const int count = MIN(BATCH, all.count - first);
                for (int i = 0; i < count; i++)
                    trips[i] = all.trips[order[first + i]];
                step(cuts, &descent, (struct trip_subset){count, trips}, costs,
                     correction_rate * (1 - (epoch + (double)first / all.count) / EPOCHS));
            }
        }
    }
    return cuts_check_cancel(cuts, err);
}

static double retraced_share(struct trip_score score)
{
    return score.retraced / score.walked;
}

bool trip_correct(struct trip_cuts *all, const struct trip_settings *settings,
                  struct trip_state *state, float *corrections, struct error *err)
{
    const struct trip_evidence *evidence = all->evidence;
    SCOPED(cuts_done) struct trip_cuts held = {0};
    if (!cuts_init(&held, evidence, settings, TRIPS_UNSAMPLED + TRIPS_HELD_OUT, err))
        return false;
    double *gains = ARENA_ARRAY(&held.arena, double, held.count);
    if (held.count < 2 || held.arena.failed)
        return !held.arena.failed || FAIL_MEMORY(err);

    /* Nothing of the held-out trips may reach their forecast. A new traveller gets the largest
     * group's. */
    SCOPED(trip_search_done) struct trip_search kept = {0};
    struct trip_model model;
    if (!trip_search_init(&kept, evidence, settings, TRIPS_UNSAMPLED + TRIPS_KEPT, err) ||
        !trip_search_groups(&kept, settings->groups, 1, &model, err) ||
        !learn_corrections(&kept.cuts, &model, settings->seed, corrections, err))
        return false;
    if (evidence->anonymous)
        memset(kept.group_of, 0, all->travellers * sizeof *kept.group_of);
    cuts_partition(&held, kept.group_of, model.groups);
    struct trip_forecast *forecast = &state->forecast;
    *forecast = (struct trip_forecast){held.count, retraced_share(cuts_baseline(&held))};
    forecast->by_attributes = retraced_share(cuts_model_score(&held, &model, NULL));
    memcpy(gains, held.retraced, held.count * sizeof *gains);
    held.corrections = corrections;
    forecast->with_corrections = retraced_share(cuts_model_score(&held, &model, NULL));

    double sum = 0, squares = 0;
    for (int trip = 0; trip < held.count; trip++) {
        const double gain = held.retraced[trip] - gains[trip];
        sum += gain;
        squares += gain * gain;
    }
    forecast->corrected = sum > sqrt(squares); /* by a standard error */
    cuts_partition(all, state->group_of, model.groups);
    return !forecast->corrected ||
           learn_corrections(all, &state->model, settings->seed, corrections, err);
}

/* Fits the costs to the first trips. That is without corrections, which would take their place. */
static bool follow_the_leader(struct trip_cuts *all, struct trip_model *model, int count,
                              struct error *err)
{
    all->corrections = NULL;
    const bool last = count == all->count;
    all->groups[0] = (struct trip_subset){count, all->everyone.trips};
    return trip_update(all, model, TRIP_OBJECTIVES, last ? EFFORT_FULL : EFFORT_ROUGH, err) &&
           (!last || trip_centre(all, model, err));
}

bool trip_learn_online(struct trip_cuts *all, struct trip_state *state, float *corrections,
                       struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    const struct trip_score baseline = cuts_baseline(all);
    struct descent_state descent;
    if (!descent_init(&descent, all, corrections, &arena, err))
        return false;
    const double *costs = state->model.objective_costs[0];
    double retraced = 0, uncorrected = 0;
    for (int first = 0, due = FIRST_REFIT; first < all->count; first += ONLINE_BATCH) {
        if (!cuts_check_cancel(all, err))
            return false;
        const struct trip_subset batch = {MIN(ONLINE_BATCH, all->count - first),
                                          all->everyone.trips + first};
        all->corrections = NULL;
        uncorrected += cuts_score(all, batch, costs).retraced;
        all->corrections = trips_on_graph(all->evidence) ? corrections : NULL;
        retraced += cuts_score(all, batch, costs).retraced;
        step(all, &descent, batch, costs, online_rate);
        const int seen = first + batch.count;
        if (seen < due && seen < all->count)
            continue;
        due *= 2;
        if (!follow_the_leader(all, &state->model, seen, err))
            return false;
    }
    state->forecast =
        (struct trip_forecast){all->count, retraced_share(baseline), uncorrected / baseline.walked,
                               retraced / baseline.walked, retraced > uncorrected};
    cuts_partition(all, state->group_of, 1);
    return true;
}
