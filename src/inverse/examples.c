#include "opo/inverse/examples.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "opo/base/assets.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/decide/forward_state.h"
#include "opo/inverse/pareto.h"

enum { STREAM_DECISION, STREAM_NOISE };

const struct example *example_find(const char *name, struct error *err)
{
    char names[256] = "";
    for (int i = 0; example_at(i); i++) {
        if (strcmp(example_at(i)->name, name) == 0)
            return example_at(i);
        text_append(names, sizeof names, "%s%s", i ? ", " : "", example_at(i)->name);
    }
    error_set(err, "there is no example '%.80s'; there are %s", name, names);
    return NULL;
}

const char *example_text(const struct example *example)
{
    char name[96];
    snprintf(name, sizeof name, "examples/%s.json", example->name);
    return asset_find(name)->text;
}

struct problem *example_problem(const struct example *example, struct error *err)
{
    const char *text = example_text(example);
    return problem_parse(text, strlen(text), example->name, err);
}

bool example_truth(const struct example *example, const struct problem *problem, double progress,
                   double *unknowns)
{
    const double *there = example->later_truth ? example->later_truth : example->truth;
    const double share = (1 - cos(2 * M_PI * progress)) / 2;
    for (int u = 0; example->truth && u < problem->unknown_count; u++)
        unknowns[u] = example->truth[u] + share * (there[u] - example->truth[u]);
    return example->truth;
}

static void draw_weights(enum example_people people, int objectives, struct rng *rng,
                         double *weights)
{
    if (people == PEOPLE_CAMPS) {
        const double camp = rng_uniform(rng) < 0.6 ? 0.2 : 0.55;
        weights[0] = fmin(fabs(camp + 0.09 * rng_normal(rng)), 1);
        weights[1] = 1 - weights[0];
    } else if (people == PEOPLE_PURE) {
        const int favourite = rng_below(rng, objectives);
        for (int j = 0; j < objectives; j++)
            weights[j] = j == favourite;
    } else {
        pareto_random_weights(objectives, rng, weights);
    }
}

static void draw_on_patch(const struct example *example, int n, struct rng *rng, double *decision)
{
    const double *corners =
        example->patches + rng_below(rng, example->patch_count) * example->patch_corners * n;
    double shares[PROBLEM_MAX_OBJECTIVES];
    pareto_random_weights(example->patch_corners, rng, shares);
    for (int c = 0; c < example->patch_corners; c++)
        for (int j = 0; j < n; j++)
            decision[j] += shares[c] * corners[c * n + j];
}

/* Whole numbers stay whole: their noise is on the costs, and a gross error is all noise. */
static bool draw_decisions(const struct example *example, const struct problem *problem,
                           struct example_draw draw, struct rng stream, struct observations *data,
                           struct error *err)
{
    const int n = problem->variable_count;
    double unknowns[PROBLEM_MAX_UNKNOWNS], weights[PROBLEM_MAX_OBJECTIVES];
    struct forward *forward = forward_new(problem, err);
    bool ok = forward;
    for (size_t i = 0; ok && i < (size_t)data->count; i++) {
        struct rng rng = rng_fork(stream, i);
        if (example->people == PEOPLE_PATCHES) {
            draw_on_patch(example, n, &rng, data->decisions + i * n);
            continue;
        }
        double *signals = problem->signal_count ? data->signals + i * problem->signal_count : NULL;
        for (int s = 0; s < problem->signal_count; s++)
            signals[s] = rng_between(&rng, example->signal_low, example->signal_high);
        example_truth(example, problem, (double)i / data->count, unknowns);
        draw_weights(example->people, problem->objective_count, &rng, weights);
        enum qp_status status = forward_solve(
            forward, &(struct forward_query){.situation = {unknowns, signals, weights}});
        if (problem->integer && status == QP_OPTIMAL)
            status = forward_solve_integer(
                forward, rng_uniform(&rng) < draw.outliers ? 1e6 : draw.noise, &rng);
        ok = status == QP_OPTIMAL || forward_explain(forward, status, err);
        if (ok)
            memcpy(data->decisions + i * n, forward_decision(forward), n * sizeof(double));
    }
    forward_delete(forward);
    return ok;
}

/* A gross error lands anywhere in a box three times as wide as the decisions' range. */
static void add_noise(struct example_draw draw, struct rng stream, struct observations *data)
{
    const size_t n = data->variable_count;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < data->count * n; i++) {
        low = fmin(low, data->decisions[i]);
        high = fmax(high, data->decisions[i]);
    }
    for (size_t i = 0; i < (size_t)data->count; i++) {
        struct rng rng = rng_fork(stream, i);
        const bool gross = rng_uniform(&rng) < draw.outliers;
        for (double *value = data->decisions + i * n; value < data->decisions + (i + 1) * n;
             value++)
            *value = gross ? rng_between(&rng, 2 * low - high, 2 * high - low)
                           : *value + draw.noise * rng_normal(&rng);
    }
}

bool example_observe(const struct example *example, const struct problem *problem,
                     struct example_draw draw, struct observations *data, struct error *err)
{
    const struct rng rng = rng_from(draw.seed);
    const int count = draw.observations > 0 ? draw.observations : example->observations;
    if (draw.noise < 0)
        draw.noise = example->noise;
    if (!observations_init(data, problem, count, err) ||
        !draw_decisions(example, problem, draw, rng_fork(rng, STREAM_DECISION), data, err))
        return false;
    data->source = example->name;
    if (!problem->integer)
        add_noise(draw, rng_fork(rng, STREAM_NOISE), data);
    return true;
}
