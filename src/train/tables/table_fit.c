#include "table_fit.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "../sample.h"
#include "../workspace.h"
#include "moments.h"
#include "opo/base/macros.h"
#include "opo/base/mean.h"
#include "opo/data/table.h"

enum { BLOCKS = 20, MAX_RANK = 1024, VARIANCE_SAMPLES = 512, VALIDATION_SAMPLES = 8192 };

double paired_advantage(const double *a, const double *b, int count)
{
    const int blocks = MIN(count, BLOCKS);
    double sum = 0, squares = 0;
    for (int block = 0, i = 0; block < blocks; block++) {
        double gain = 0;
        for (; i < sampled_row(block + 1, blocks, count); i++)
            gain += b[i] - a[i];
        sum += gain;
        squares += gain * gain;
    }
    const double spread = sqrt(MAX(squares - sum * sum / blocks, 1e-12 * squares));
    return spread > 0 ? sum / spread * sqrt((blocks - 1.0) / blocks) : 0;
}

struct acquirer *table_acquirer(const struct acquire_settings *settings, const struct dataset *data,
                                uint8_t *closed, struct error *err)
{
    const struct table_schema *table = dataset_table(data);
    const bool limited = !acquire_has_drone(settings);
    bool readable = limited;
    /* With no limit a cost is never read, which closes a sensor that has no other column. */
    for (int sensor = 0; sensor < table->counts.sensors; sensor++) {
        int others = table->widths[sensor];
        for (int i = 0; table->reads_cost[sensor] && i < table->cost_place_count; i++)
            others -= table->cost_places[i] / table->counts.readings == sensor;
        closed[sensor] = !limited && others == 0;
        readable |= !closed[sensor];
    }
    if (!readable) {
        (void)FAIL_USAGE(err, "every sensor is itself a cost, so say how many may be read: "
                              "--sensors K, --spend AMOUNT or --constraints FILE.lp");
        return NULL;
    }
    return acquirer_open(settings, &(struct candidates){table->sensors, closed, table->prices},
                         err);
}

/* Writes G (rank, costs) and returns the rank. GᵀG is the covariance of the sampled decisions, by a
 * pivoted Cholesky factorisation; with many costs, G is some of those decisions themselves. */
static int factor_decisions(const struct statistics *statistics, int costs, float *directions,
                            struct arena *scratch)
{
    const int samples = statistics->samples,
              kept = costs > MAX_RANK ? MIN(samples, MAX_RANK) : samples;
    float *centred =
        costs > MAX_RANK ? directions : ARENA_ARRAY(scratch, float, (size_t)kept *costs);
    float *covariance = ARENA_ARRAY(scratch, float, (size_t)MIN(costs, MAX_RANK) * costs);
    lapack_int *order = ARENA_ARRAY(scratch, lapack_int, costs), rank = 0;
    double *means = ARENA_ARRAY(scratch, double, costs);
    if (scratch->failed)
        return 1;
    for (size_t i = 0; i < (size_t)samples * costs; i++)
        means[i % costs] += statistics->best_decisions[i];
    for (int k = 0; k < kept; k++) {
        const float *decision =
            statistics->best_decisions + (size_t)sampled_row(k, kept, samples) * costs;
        for (int i = 0; i < costs; i++)
            centred[(size_t)k * costs + i] =
                (float)((decision[i] - means[i] / samples) / sqrt(kept));
    }
    if (costs > MAX_RANK)
        return kept;
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, costs, kept, 1, centred, costs, 0,
                covariance, costs);
    LAPACKE_spstrf(LAPACK_COL_MAJOR, 'L', costs, covariance, costs, order, &rank, -1);
    for (int k = 0; k < rank; k++)
        for (int i = k; i < costs; i++)
            directions[(size_t)k * costs + order[i] - 1] = covariance[(size_t)k * costs + i];
    return MAX(rank, 1);
}

/* tr(H Σ) with no sensors, from some of the rows. */
static double total_variance(const struct table_fit *fit, const struct sensor_selection *selection)
{
    const int costs = fit->regression.shape.costs, rows = selection->rows,
              samples = MIN(rows, VARIANCE_SAMPLES);
    const struct workspace *workspace = fit->predictor->workspaces;
    float *centred = workspace->truth,
          *projected = selection->directions ? workspace->outputs : centred;
    double total = 0;
    for (int k = 0; k < samples; k++) {
        dataset_costs(fit->data, SPLIT_TRAIN, sampled_row(k, samples, rows), centred);
        for (int i = 0; i < costs; i++)
            centred[i] = centred[i] / fit->predictor->calibration->cost_unit - fit->prior[i];
        if (selection->directions)
            cblas_sgemv(CblasRowMajor, CblasNoTrans, selection->rank, costs, 1,
                        selection->directions, costs, centred, 1, 0, projected, 1);
        total += decision_value(projected, projected, selection->rank) / samples;
    }
    return total;
}

static void start_selection(const struct table_fit *fit, const float *directions, int rank,
                            struct sensor_selection *selection, struct arena *arena)
{
    *selection =
        (struct sensor_selection){&fit->regression, dataset_table(fit->data)->prices,
                                  dataset_count(fit->data, SPLIT_TRAIN), directions, .rank = rank};
    selection->total = total_variance(fit, selection);
    selection_allocate(selection, arena);
}

static bool take_samples(struct table_fit *fit, const struct statistics *statistics,
                         struct arena *arena, struct error *err)
{
    const struct decision_problem *problem = dataset_problem(fit->data);
    const int validation =
        MIN(dataset_count(fit->data, SPLIT_VAL), affordable_rows(problem, 2e5, VALIDATION_SAMPLES));
    for (int split = SPLIT_TRAIN; split <= SPLIT_VAL; split++) {
        const int count = split == SPLIT_TRAIN ? statistics->samples : validation;
        fit->samples[split] = (struct row_sample){count, ARENA_ARRAY(arena, int32_t, count),
                                                  ARENA_ARRAY(arena, double, count)};
        fit->values[split] = ARENA_ARRAY(arena, double, MAX(statistics->samples, validation));
        if (arena->failed)
            return FAIL_MEMORY(err);
        for (int k = 0; k < count; k++)
            fit->samples[split].rows[k] = sampled_row(k, count, dataset_count(fit->data, split));
    }
    const struct workspace *workspace = fit->predictor->workspaces;
    for (int split = SPLIT_TRAIN; split <= SPLIT_VAL; split++)
        for (int k = 0; k < fit->samples[split].count; k++) {
            const float *best = statistics->best_decisions + (size_t)k * problem->variables;
            dataset_costs(fit->data, split, fit->samples[split].rows[k], workspace->row_costs);
            if (split == SPLIT_VAL && !decision_solve_batch(workspace->solver, workspace->row_costs,
                                                            1, workspace->trial_decisions, err))
                return table_locate_unsolved(fit->data, split, err);
            fit->samples[split].optimal[k] =
                problem->constant +
                decision_value(workspace->row_costs,
                               split == SPLIT_VAL ? workspace->trial_decisions : best,
                               problem->variables);
        }
    return true;
}

/* A prior worth a few rows: it fades as they grow in number. */
static float usual_ridge(const struct table_fit *fit)
{
    return CLAMP(30.0F / (float)dataset_count(fit->data, SPLIT_TRAIN), 1e-4F, 0.3F);
}

/* Puts the regression of this link on these rows into the predictor's loaded weights. */
static bool measure(struct table_fit *fit, enum link link, bool with_validation, float ridge,
                    struct error *err)
{
    const struct predictor *predictor = fit->predictor;
    const struct moment_request request = {fit->data, with_validation, predictor->reads_costs,
                                           predictor->calibration->cost_unit};
    const struct regression kept =
        regression_at(&fit->regression, fit->measured[link][with_validation]);
    kept.choice->link = (float)link;
    if (kept.choice->ridge == 0 && !moments_measure(&kept, &request, err))
        return false;
    kept.choice->ridge = ridge;
    memcpy(model_regression(predictor->model)->choice, kept.choice,
           kept.float_count * sizeof(float));
    return true;
}

static bool use_link(struct table_fit *fit, enum link link, float ridge, struct error *err)
{
    predictor_load(fit->predictor, fit->weights);
    return measure(fit, link, false, ridge, err);
}

bool table_fit_finish(struct table_fit *fit, struct error *err)
{
    const struct regression_choice *choice = model_regression(fit->predictor->model)->choice;
    return measure(fit, choice->link == LINK_LOG, true, choice->ridge, err);
}

bool table_fit_by_error(struct table_fit *fit, struct acquirer *acquirer, struct route *route,
                        struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    struct sensor_selection selection;
    start_selection(fit, NULL, fit->regression.shape.costs, &selection, &arena);
    if (arena.failed)
        return FAIL_MEMORY(err);
    if (!use_link(fit, LINK_IDENTITY, usual_ridge(fit), err))
        return false;
    selection_prepare(&selection);
    return selection_greedy(&selection, acquirer, false, route, err);
}

struct table_fit *table_fit_new(const struct settings *settings, const struct dataset *data,
                                const struct statistics *statistics, struct predictor *predictor,
                                struct arena *arena, struct error *err)
{
    const int costs = dataset_counts(data)->costs;
    struct table_fit *fit = ARENA_ARRAY(arena, struct table_fit, 1);
    float *directions = ARENA_ARRAY(arena, float, (size_t)MIN(costs, MAX_RANK) * costs);
    float *variances = ARENA_ARRAY(arena, float, costs);
    if (arena->failed)
        return checked(NULL, err);
    const float *constants = statistics->weights + model_weight_count(predictor->model);
    *fit = (struct table_fit){data,
                              predictor,
                              statistics->weights,
                              model_kind_of(settings->model.kind)->links,
                              regression_at(model_regression(predictor->model), constants),
                              .pi = statistics->pi};
    for (int i = 0; i < 2 * LINK_COUNT; i++)
        fit->measured[i / 2][i % 2] = ARENA_ARRAY(arena, float, fit->regression.float_count);
    if (!take_samples(fit, statistics, arena, err))
        return NULL;
    fit->prior = statistics->prior;
    predictor_load(predictor, fit->weights);
    SCOPED(arena_done) struct arena scratch = {0};
    const int rank = factor_decisions(statistics, costs, directions, &scratch);
    for (size_t at = 0; at < (size_t)rank * costs; at++)
        variances[at % costs] += directions[at] * directions[at];
    fit->decision_variances = variances;
    start_selection(fit, directions, rank, &fit->selection, arena);
    return checked(scratch.failed || arena->failed ? NULL : fit, err);
}

static struct scoring scoring_of(const struct table_fit *fit, enum split split, const uint8_t *seen)
{
    const struct row_sample *sample = &fit->samples[split];
    return (struct scoring){fit->data,
                            split,
                            sample->count,
                            sample->rows,
                            .masks = seen,
                            .rows_per_mask = sample->count,
                            .known_optimal = sample->optimal};
}

/* Leaves the usual ridge only for one whose validation error is clearly less, or is halved: a few
 * spikes can carry all the error, and then no difference is clear. */
static bool choose_ridge(struct table_fit *fit, const uint8_t *seen, struct error *err)
{
    static const float factors[] = {1, 0.2F, 0.02F, 5, 25, 125};
    struct scoring scoring = scoring_of(fit, SPLIT_VAL, seen);
    scoring.error_weights = fit->decision_variances;
    scoring.errors_only = true;
    float best = 0;
    for (int i = 0, kept = 0; i < COUNT_OF(factors); i++) {
        struct evaluation result;
        scoring.errors = memset(fit->values[!kept], 0, (size_t)scoring.count * sizeof(double));
        fit->regression.choice->ridge = MAX(factors[i] * usual_ridge(fit), 1e-5F);
        if (!predictor_score(fit->predictor, &scoring, &result, err))
            return false;
        if (i == 0 || paired_advantage(scoring.errors, fit->values[kept], scoring.count) > 2 ||
            2 * mean_of(scoring.errors, scoring.count) <
                mean_of(fit->values[kept], scoring.count)) {
            best = fit->regression.choice->ridge;
            kept = !kept;
        }
    }
    fit->regression.choice->ridge = best;
    return true;
}

/* Validation rows are often few, and links have as many coefficients as each other, so the regret
 * on the training rows counts as well. */
static bool try_link(struct table_fit *fit, const uint8_t *seen, double *regret, struct error *err)
{
    *regret = 0;
    if (!choose_ridge(fit, seen, err))
        return false;
    for (int split = SPLIT_TRAIN; split <= SPLIT_VAL && fit->links == (1U << LINK_COUNT) - 1;
         split++) {
        const struct scoring scoring = scoring_of(fit, split, seen);
        struct evaluation result;
        if (!predictor_score(fit->predictor, &scoring, &result, err))
            return false;
        *regret += result.regret;
    }
    return true;
}

/* With an acquirer, each link is tried on its own greedy choice, and the better one's π is kept. */
static bool choose(struct table_fit *fit, const uint8_t *seen, struct acquirer *acquirer,
                   struct route *route, struct error *err)
{
    enum link best = LINK_COUNT;
    float ridge = 0;
    double least = INFINITY, regret;
    for (enum link link = 0; link < LINK_COUNT; link++) {
        if (!(fit->links & 1U << link))
            continue;
        if (!use_link(fit, link, usual_ridge(fit), err))
            return false;
        if (acquirer)
            selection_prepare(&fit->selection);
        if ((acquirer && !selection_greedy(&fit->selection, acquirer, true, route, err)) ||
            !try_link(fit, seen, &regret, err))
            return false;
        if (best != LINK_COUNT && regret >= least)
            continue;
        least = regret;
        best = link;
        ridge = fit->regression.choice->ridge;
        if (acquirer)
            selection_pi(&fit->selection, seen, fit->pi);
    }
    return use_link(fit, best, ridge, err);
}

bool table_fit_choose(struct table_fit *fit, const uint8_t *seen, struct error *err)
{
    return choose(fit, seen, NULL, NULL, err);
}

bool table_fit_start(struct table_fit *fit, struct acquirer *acquirer, struct route *route,
                     struct error *err)
{
    const int sensors = fit->regression.shape.sensors;
    for (int i = 0; i < sensors; i++)
        fit->pi[i] = 1;
    const bool ok =
        fit->predictor->reads_costs
            ? choose(fit, route->seen, acquirer, route, err)
            : acquirer_solve(acquirer, &(struct acquire_request){.rewards = fit->pi}, route, err) &&
                  table_fit_choose(fit, route->seen, err);
    selection_prepare(&fit->selection);
    if (ok && !fit->predictor->reads_costs)
        selection_pi(&fit->selection, route->seen, fit->pi);
    return ok &&
           acquirer_solve(acquirer, &(struct acquire_request){.rewards = fit->pi}, route, err);
}
