/* Blackbox differentiation (Vlastelica et al. 2020) with a smoothed counterfactual gradient. At the
 * route itself, equation 10 finds each seen sensor redundant and each other one precious. So g is
 * taken part of the way from the mask token, beside a random part of the route, which makes it a
 * weighted Banzhaf value; and it is averaged over the steps, as in the stochastic conditional
 * gradient (Mokhtari et al. 2020):
 *
 *   ḡ ← ḡ + 2(g − ḡ) / (t + 1),   s' = argmax ⟨π − λḡ, s⟩,   π ← π − α(s − s' + decay) */
#include <math.h>
#include <string.h>

#include "../tasks.h"
#include "../workspace.h"
#include "blackbox.h"
#include "lowered.h"

/* After so many updates ḡ changes slowly, and ever fewer rows are probed. */
enum { SHARDS = 8, EARLY_UPDATES = 256 };

/* Shares of the route that stay seen, and of a map's tiles that are probed. With more probes, g
 * would not show what the route already covers. */
static const double kept_share = 0.7, probed_share = 0.2;

/* A probed tile's s. The loss falls fastest where a token leaves the mask token, so the slope here
 * is near the mean over the whole line. */
static const float probed_fraction = 0.35F;

/* Slopes have heavy tails, and are bounded at this many times their root mean square. */
static const double slope_bound = 3;

static const double decay = 0.2;

struct slope_sum {
    double sum, count;
};

struct probe_job {
    const struct train_context *context;
    const uint8_t *route;
    struct predictor *predictor;
    struct settings settings; /* with the loss whose slopes are taken */
    int rows;
    float *slopes;    /* (rows, sensors): NaN where a sensor was not probed */
    float *fractions; /* (SHARDS, sensors), as are the next two */
    uint8_t *kept, *seen;
    float *unused; /* (threads, model weights) */
};

/* A table's regression takes no fractions, but gives the slope of every sensor that it lacks. */
static void forward_probed(const struct probe_job *job, struct workspace *workspace, int shard,
                           struct rng *rng)
{
    const int sensors = job->context->sensors;
    const uint8_t *kept = job->kept + (size_t)shard * sensors;
    uint8_t *seen = job->seen + (size_t)shard * sensors;
    float *fractions = job->fractions + (size_t)shard * sensors;
    const bool table = job->context->table;
    for (int i = 0; i < sensors; i++) {
        const bool probed = table ? !kept[i] : rng_uniform(rng) < probed_share;
        fractions[i] = probed ? probed_fraction : 1;
        seen[i] = kept[i] || (probed && !table);
    }
    if (table)
        workspace_forward(workspace, seen, true);
    else
        model_forward_fractional(workspace->pass, workspace->inputs, seen, fractions,
                                 workspace->outputs);
}

static bool probe_shard(void *argument, int shard, int thread, struct error *err)
{
    const struct probe_job *job = argument;
    const struct train_context *context = job->context;
    const struct table_schema *table = dataset_table(context->data);
    struct workspace *workspace = &job->predictor->workspaces[thread];
    const size_t sensors = (size_t)context->sensors, own = shard * sensors;
    struct rng rng = rng_fork(plan_rng(context, FOR_SCORING, context->status->step), shard);
    for (size_t i = 0; i < sensors; i++)
        job->kept[own + i] =
            job->route[i] && ((table && table->prices[i] == 0) || rng_uniform(&rng) < kept_share);
    for (int k = shard; k < job->rows && !cancelled(context->cancel); k += SHARDS) {
        const int row = rng_below(&rng, dataset_count(context->data, SPLIT_TRAIN));
        const struct augmentation augmentation = {.symmetry = plan_symmetry(context, &rng)};
        workspace_fetch(workspace, context->data, SPLIT_TRAIN, row, NULL, augmentation,
                        workspace->trial_costs);
        forward_probed(job, workspace, shard, &rng);
        struct loss_case loss;
        if (!workspace_loss(workspace, &job->settings, rng,
                            statistics_decision(&context->statistics, context->data, row), &loss,
                            err))
            return false;
        float *slopes = job->slopes + k * sensors;
        model_backward(workspace->pass, workspace->inputs, job->seen + own, workspace->gradient,
                       job->unused + thread * model_weight_count(job->predictor->model), slopes);
        for (size_t i = 0; i < sensors; i++)
            slopes[i] = job->fractions[own + i] < 1 ? slopes[i] : NAN;
    }
    return true;
}

/* Those of the data's symmetries that keep the path's two ends, in either order, and the base. One
 * that moved the base would mix the tiles near the route with those that it does not reach. */
static struct symmetries shared_symmetries(const struct train_context *context)
{
    const struct symmetries *all = &context->statistics.symmetries;
    const struct drawing *ends = &dataset_problem(context->data)->drawing;
    const int base = grid_index(context->grid, context->settings.acquire.base);
    struct symmetries kept = {.count = 1};
    for (int m = 1; m < all->count; m++) {
        const int start = symmetry_source(all->members[m], context->grid, ends->start),
                  goal = symmetry_source(all->members[m], context->grid, ends->goal);
        if (symmetry_source(all->members[m], context->grid, base) == base &&
            ((start == ends->start && goal == ends->goal) ||
             (start == ends->goal && goal == ends->start)))
            kept.members[kept.count++] = all->members[m];
    }
    return kept;
}

/* In units of the slopes' root mean square, so that one λ suits any costs. False if all are 0. */
static bool add_up_slopes(const struct probe_job *job, struct slope_sum *sums)
{
    const size_t sensors = (size_t)job->context->sensors, count = job->rows * sensors;
    double squares = 0, probes = 0;
    for (size_t at = 0; at < count; at++)
        if (isfinite(job->slopes[at])) {
            squares += (double)job->slopes[at] * job->slopes[at];
            probes++;
        }
    const float bound = (float)(slope_bound * sqrt(squares / MAX(probes, 1)));
    for (size_t at = 0; bound > 0 && at < count; at++)
        if (isfinite(job->slopes[at])) {
            sums[at % sensors].sum += slope_bound * tanhf(job->slopes[at] / bound);
            sums[at % sensors].count++;
        }
    return bound > 0;
}

/* A young network uses some tiles better than others by chance, and the solver would skirt each
 * weak one. So a tile's slopes are pooled with its mirror images', and a little with its
 * neighbours'. */
static struct slope_sum pooled(const struct train_context *context,
                               const struct symmetries *symmetries, const struct slope_sum *sums,
                               int sensor)
{
    static const int moves[][3] = {{0, 0, 6}, {-1, 0, 1}, {1, 0, 1}, {0, -1, 1}, {0, 1, 1}};
    struct slope_sum pool = {0};
    for (int m = 0; m < symmetries->count; m++) {
        const struct tile image = grid_tile(
            context->grid, symmetry_source(symmetries->members[m], context->grid, sensor));
        for (int k = 0; k < (context->table ? 1 : COUNT_OF(moves)); k++) {
            const struct tile tile = {image.row + moves[k][0], image.col + moves[k][1]};
            if (!grid_contains(context->grid, tile))
                continue;
            pool.sum += moves[k][2] * sums[grid_index(context->grid, tile)].sum;
            pool.count += moves[k][2] * sums[grid_index(context->grid, tile)].count;
        }
    }
    return pool;
}

static void update_mean(const struct train_context *context, const struct pi_state *pi,
                        const struct slope_sum *sums)
{
    const struct symmetries symmetries = shared_symmetries(context);
    const double weight = 2.0 / (double)(++*pi->updates + 1);
    for (int i = 0; i < context->sensors; i++) {
        const struct slope_sum pool = pooled(context, &symmetries, sums, i);
        if (pool.count > 0)
            pi->mean[i] += (float)(weight * (pool.sum / pool.count - pi->mean[i]));
    }
}

static void shift_pi(const struct train_context *context, const struct pi_state *pi)
{
    for (int i = 0; i < context->sensors; i++)
        pi->perturbed[i] = lowered_pi(pi->values[i], context->settings.pi_lambda * pi->mean[i]);
}

static bool probe(const struct train_context *context, const struct pi_state *pi,
                  struct predictor *predictor, struct error *err)
{
    const size_t sensors = (size_t)context->sensors;
    const int64_t most = context->settings.pi_maps;
    const int rows = (int)MIN(most, MAX(SHARDS, most * EARLY_UPDATES / (*pi->updates + 1)));
    SCOPED(arena_done) struct arena scratch = {0};
    struct slope_sum *sums = ARENA_ARRAY(&scratch, struct slope_sum, sensors);
    struct probe_job job = {
        context,
        pi->route->seen,
        predictor,
        context->settings,
        rows,
        .slopes = arena_take(&scratch, (size_t)rows, sensors * sizeof(float)),
        .fractions = ARENA_ARRAY(&scratch, float, SHARDS *sensors),
        .kept = ARENA_ARRAY(&scratch, uint8_t, SHARDS * sensors),
        .seen = ARENA_ARRAY(&scratch, uint8_t, SHARDS * sensors),
        .unused = ARENA_ARRAY(&scratch, float,
                              pool_threads(context->pool) * model_weight_count(predictor->model))};
    if (scratch.failed)
        return FAIL_MEMORY(err);
    /* Whatever the weights learn from, sensors are there for the decisions. SPO+ bounds their
     * regret, and is least where the predictions are true. */
    job.settings.loss = LOSS_SPO_PLUS;
    if (!tasks_run(context->pool, SHARDS, probe_shard, &job, err) || cancelled(context->cancel))
        return false;
    if (add_up_slopes(&job, sums))
        update_mean(context, pi, sums);
    memcpy(pi->seen_gradient, pi->mean, sensors * sizeof *pi->mean);
    shift_pi(context, pi);
    return true;
}

static bool compare_routes(const struct train_context *context, const struct pi_state *pi,
                           struct router *router, struct predictor *predictor, struct error *err)
{
    (void)predictor;
    shift_pi(context, pi); /* again, in case π or λ was edited since the last stage */
    return blackbox_gradient(context, pi, router, err);
}

/* Adam's momentum would carry π on after s has reached s'. The difference of the routes alone would
 * leave s barely ahead of quite other ones, so π also decays towards the sensors' worth. */
static double falling_step(const struct train_context *context, const struct pi_state *pi,
                           double rate)
{
    rate *= 1 - plan_phase_fraction(context);
    for (int i = 0; i < context->sensors; i++) {
        const int difference = (pi->gradient[i] > 0) - (pi->gradient[i] < 0);
        const double worth = 0.5 - 2 * pi->mean[i];
        pi->values[i] = lowered_pi(pi->values[i], rate * difference + MIN(rate * decay, 1) *
                                                                          (pi->values[i] - worth));
    }
    return rate;
}

const struct pi_update_row pi_smoothed = {
    .formula = "s' = argmax ⟨π − λg, s⟩ for the smoothed g, and ∂L/∂π = (s − s') / λ",
    .step_formula = "π ← π − α·(s − s' + decay)",
    .explanation = "The counterfactual gradient is averaged over partial views, and then shifts π.",
    .moves = true,
    .default_rate = 0.1,
    .every_step = true,
    .probes = true,
    .counterfactual = probe,
    .perturb = compare_routes,
    .step = falling_step,
};
