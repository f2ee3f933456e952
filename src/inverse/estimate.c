/* Hold-out validation. */
#include "opo/inverse/estimate.h"

#include "naive.h"
#include "opo/base/macros.h"
#include "opo/io/file.h"
#include "opo/solve/dense.h"
#include "profile.h"

static int group_of(const struct observations *data, int row)
{
    return data->groups ? data->groups[row] : 0;
}

/* Counts each group's rows, and draws those to hold out by selection sampling. */
static void hold_out(struct row_split *split, const struct observations *data,
                     const struct estimate_settings *settings, int *unseen, int *wanted)
{
    for (int i = 0; i < data->count; i++)
        unseen[group_of(data, i)]++;
    for (int g = 0; g < split->group_count; g++) {
        wanted[g] = MIN((int)ceil(settings->holdout * unseen[g] - 1e-9), unseen[g] - 1);
        split->largest = MAX(split->largest, unseen[g]);
    }
    struct rng rng = estimate_rng(settings->seed, ESTIMATE_HOLDOUT);
    for (int i = 0; i < data->count; i++) {
        const int g = group_of(data, i);
        split->held_out[i] = rng_below(&rng, unseen[g]--) < wanted[g];
        wanted[g] -= split->held_out[i];
    }
}

struct ranked_row {
    uint64_t rank;
    int part, index; /* the part is twice the group, and one more if held out */
};

static int compare_ranks(const void *a, const void *b)
{
    const struct ranked_row *first = a, *second = b;
    if (first->part != second->part)
        return first->part - second->part;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return first->index - second->index;
}

bool row_split_init(struct row_split *split, const struct observations *data,
                    const struct estimate_settings *settings, bool keep_order, struct error *err)
{
    const size_t n = data->variable_count, s = data->signal_count, count = data->count;
    *split = (struct row_split){.group_count = MAX(data->group_count, 1)};
    struct arena *arena = &split->arena;
    split->groups = ARENA_ARRAY(arena, struct row_group, split->group_count);
    split->places = ARENA_ARRAY(arena, int, count);
    split->held_out = ARENA_ARRAY(arena, bool, count);
    double *points = ARENA_ARRAY(arena, double, count *n);
    double *signals = ARENA_ARRAY(arena, double, count *s);
    int *lines = ARENA_ARRAY(arena, int, count);
    int *tallies = ARENA_ARRAY(arena, int, 2 * split->group_count);
    struct ranked_row *order = ARENA_ARRAY(arena, struct ranked_row, count);
    if (arena->failed)
        return FAIL_MEMORY(err);
    hold_out(split, data, settings, tallies, tallies + split->group_count);
    for (int i = 0; i < data->count; i++) {
        const uint64_t seed = checksum(data->signals + i * s, s * sizeof(double), 0);
        const uint64_t rank = checksum(data->decisions + i * n, n * sizeof(double), seed);
        order[i] = (struct ranked_row){keep_order ? 0 : rank,
                                       2 * group_of(data, i) + split->held_out[i], i};
    }
    qsort(order, count, sizeof *order, compare_ranks);
    for (size_t r = 0; r < count; r++) {
        const int i = order[r].index, g = group_of(data, i);
        struct row_group *group = &split->groups[g];
        struct fit_goal *part = split->held_out[i] ? &group->test : &group->training;
        group->name = data->groups ? data->group_names[g] : NULL;
        if (part->count == 0)
            *part = (struct fit_goal){.points = points + r * n,
                                      .signals = signals + r * s,
                                      .scales = data->scales,
                                      .source = data->source,
                                      .lines = lines + r,
                                      .forecast = settings->forecast,
                                      .no_lapses = settings->no_lapses};
        split->places[i] = part->count++;
        dense_copy(points + r * n, data->decisions + i * n, (int)n);
        dense_copy(signals + r * s, data->signals + i * s, (int)s);
        lines[r] = data->lines ? data->lines[i] : i + 1;
    }
    return true;
}

void row_split_done(struct row_split *split)
{
    arena_done(&split->arena);
}

static int bound_of(const struct unknown *range, double value)
{
    const double near = 1e-9 * MIN(range->max - range->min, 1 + fabs(value));
    return (value >= range->max - near) - (value <= range->min + near);
}

bool estimate_assess(struct estimate *estimate, const struct estimator *estimator,
                     const struct row_group *group, const struct estimate_settings *settings,
                     struct error *err)
{
    estimate->rows = group->training.count;
    estimate->held_out = group->test.count;
    estimate->unsolved = 0;
    if (estimate->held_out > 0) {
        estimate->held_out_loss =
            estimator->loss(estimator->context, &group->test, estimate->unknowns, NULL);
        if (!naive_test(estimate, estimator, group, err))
            return false;
    }
    for (int k = 0; k < estimator->problem->unknown_count; k++)
        estimate->verdicts[k] = (struct verdict){
            false, bound_of(&estimator->problem->unknowns[k], estimate->unknowns[k]), NAN, NAN};
    return profile_unknowns(estimate, estimator, &group->training, settings, err);
}
