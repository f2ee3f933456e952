/* An online update is local: it cannot undo a wrong match of weightings with decisions. So the
 * first rows are kept, and a few times they are fitted together, with restarts. */
#include <math.h>
#include <string.h>

#include "imop_private.h"
#include "opo/base/macros.h"
#include "opo/inverse/imop_online.h"

enum { FIRST_REVIEW = 32, REVIEW_RATIO = 4, ALTERNATIONS = 12, ROWS_TIMES_STARTS = 1024 };

static const double SETTLED = 0.01;

struct review {
    struct imop_online *online;
    struct fit_goal rows;
    double *weights, *masses, *losses, *sorted;
    struct arena arena;
};

/* Of the rows kept so far. */
static struct observations kept_rows(const struct imop_online *online)
{
    struct observations rows = online->first_rows;
    rows.count = (int)MIN(online->state->round, rows.count);
    return rows;
}

/* The caller frees the arena, also on failure. */
static bool review_init(struct review *review, struct imop_online *online, struct error *err)
{
    const struct observations rows = kept_rows(online);
    struct arena *arena = &review->arena;
    *review = (struct review){online, .rows = fit_goal_of(&rows)};
    review->rows.weights = review->weights =
        ARENA_ARRAY(arena, double, rows.count * online->problem->objective_count);
    review->rows.masses = review->masses = ARENA_ARRAY(arena, double, rows.count);
    review->losses = ARENA_ARRAY(arena, double, rows.count);
    review->sorted = ARENA_ARRAY(arena, double, rows.count);
    return !arena->failed || FAIL_MEMORY(err);
}

static bool review_by_clusters(struct imop_online *online, struct error *err)
{
    const struct observations rows = kept_rows(online);
    const struct imop_settings settings = {
        .clusters = online->population.clusters,
        .restarts = IMOP_RESTARTS / 2,
        .robust = online->robust,
        .guess = online->state->values,
        .rng = rng_fork(online->rng, rows.count),
    };
    struct imop *imop = imop_new(online->problem, &rows, &settings, err);
    const bool ok = imop && imop_finish(imop, err);
    if (ok)
        memcpy(online->state->values, imop_state(imop)->unknowns,
               online->problem->unknown_count * sizeof(double));
    imop_delete(imop);
    return ok;
}

/* Gives each row its nearest weighting, and returns the capped loss. */
static double match_rows(struct review *review, const double *unknowns)
{
    struct imop_online *online = review->online;
    const int count = review->rows.count, objectives = online->problem->objective_count;
    for (int i = 0; i < count; i++) {
        const struct fit_goal row = fit_goal_row(online->problem, &review->rows, i);
        review->sorted[i] = review->losses[i] = imop_online_match(online, &row, unknowns);
        memcpy(review->weights + i * objectives,
               online->population.weights + online->cluster * objectives,
               objectives * sizeof(double));
    }
    const double reach = online->robust ? imop_reach(review->sorted, count) : INFINITY;
    double loss = 0;
    for (int i = 0; i < count; i++) {
        review->masses[i] = review->losses[i] <= reach;
        loss += fmin(review->losses[i], reach);
    }
    return loss;
}

static double alternate(struct review *review, double *unknowns)
{
    double loss = match_rows(review, unknowns), before = INFINITY;
    for (int i = 0; i < ALTERNATIONS && loss < before * (1 - SETTLED); i++) {
        fit_descend(review->online->fit, &review->rows, 2, unknowns);
        before = loss;
        loss = match_rows(review, unknowns);
    }
    return loss;
}

/* Rows with signals have no centroids, so each is a target of its own. */
static bool review_row_by_row(struct imop_online *online, struct error *err)
{
    const struct problem *problem = online->problem;
    struct review review;
    const bool ok = review_init(&review, online, err);
    struct rng rng = rng_fork(online->rng, review.rows.count);
    double least = INFINITY;
    for (int start = 0; ok && start < ROWS_TIMES_STARTS / review.rows.count; start++) {
        for (int u = 0; u < problem->unknown_count; u++)
            online->trial[u] =
                start == 0 ? online->state->values[u]
                           : rng_between(&rng, problem->unknowns[u].min, problem->unknowns[u].max);
        const double loss = alternate(&review, online->trial);
        if (loss < least) {
            least = loss;
            memcpy(online->state->values, online->trial, problem->unknown_count * sizeof(double));
        }
    }
    arena_done(&review.arena);
    return ok;
}

bool imop_online_review(struct imop_online *online, const struct fit_goal *row, struct error *err)
{
    const struct problem *problem = online->problem;
    const long round = online->state->round;
    const int memory = online->settings.memory;
    const struct observations rows = online->first_rows;
    online->reviewed = false;
    if (round > rows.count)
        return true;
    memcpy(rows.decisions + (round - 1) * rows.variable_count, row->points,
           rows.variable_count * sizeof(double));
    if (rows.signal_count > 0)
        memcpy(rows.signals + (round - 1) * rows.signal_count, row->signals,
               rows.signal_count * sizeof(double));
    for (long due = FIRST_REVIEW; due <= round; due *= REVIEW_RATIO)
        online->reviewed = due == round && (memory <= 0 || round <= MAX(memory, FIRST_REVIEW));
    if (!online->reviewed)
        return true;
    const int cluster = online->cluster;
    const bool ok = (problem->signal_count ? review_row_by_row : review_by_clusters)(online, err);
    online->cluster = cluster;
    return ok;
}

bool imop_online_assess(struct imop_online *online, struct verdict *verdicts, struct error *err)
{
    const double *unknowns = online->state->values;
    const int rows = (int)MIN(online->state->round - online->outliers, INT32_MAX);
    struct review review;
    bool ok = review_init(&review, online, err);
    if (ok) {
        match_rows(&review, unknowns);
        const double loss = fit_loss(online->fit, &review.rows, unknowns, NULL);
        ok = assess_unknowns(online->fit, &review.rows, unknowns, rows, loss, verdicts, err);
    }
    arena_done(&review.arena);
    return ok;
}
