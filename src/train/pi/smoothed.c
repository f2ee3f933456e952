/* The counterfactual gradient through a perturbed solver (Berthet et al. 2020). With s⁺ and s⁻ the
 * routes for π ± noise, and d = s⁺ − s⁻, the solver's Jacobian is estimated by d dᵀ / ‖d‖², so that
 * ∂L/∂π = d ⟨d, g⟩ / ‖d‖². Here g is ∂L/∂s integrated from s⁻ to s⁺ (Sundararajan et al. 2017):
 * at either end alone, every seen sensor looks redundant and every other one precious. */
#include <math.h>
#include <string.h>

#include "../routing.h"
#include "../tasks.h"
#include "../workspace.h"
#include "noise.h"

/* Of the step, this much is each sensor's own slope, which the Jacobian would average away. */
static const double own_share = 0.2;

/* π forgets a little, or the first lucky steps would lock a route in. */
static const double decay = 0.3;

struct slope_job {
    const struct train_context *context;
    const struct pi_state *pi;
    struct predictor *predictor;
    struct settings settings; /* with the loss whose slopes are taken */
    struct rng rng;
    float *slopes, *fractions; /* (routes, sensors) */
    uint8_t *seen;             /* (routes, sensors) */
    float *unused;             /* (threads, model weights) */
};

/* Over the half of the line that starts at this route. The slope is steepest where a token leaves
 * the mask token, so the points crowd there. A table's regression takes no fractions, and gets the
 * trapezoid rule. */
static bool integrate_half(void *argument, int route, int thread, struct error *err)
{
    const struct slope_job *job = argument;
    const struct train_context *context = job->context;
    const struct settings *settings = &job->settings;
    struct workspace *workspace = &job->predictor->workspaces[thread];
    const int sensors = context->sensors;
    const int rows = (settings->pi_maps - 1) / settings->pi_every + 1;
    const uint8_t *own = job->pi->perturbed_routes[route]->seen;
    const uint8_t *other = job->pi->perturbed_routes[route ^ 1]->seen;
    if (memcmp(own, other, (size_t)sensors) == 0)
        return true;
    float *fractions = job->fractions + (size_t)route * sensors;
    uint8_t *seen = job->seen + (size_t)route * sensors;
    for (int i = 0; i < sensors; i++)
        seen[i] = own[i] || (other[i] && !context->table);
    struct rng rng = rng_fork(job->rng, (uint64_t)route / 2); /* both halves get the same rows */
    for (int k = 0; k < rows && !cancelled(context->cancel); k++) {
        const int row = rng_below(&rng, dataset_count(context->data, SPLIT_TRAIN));
        const struct augmentation augmentation = {.symmetry = plan_symmetry(context, &rng)};
        workspace_fetch(workspace, context->data, SPLIT_TRAIN, row, NULL, augmentation,
                        workspace->trial_costs);
        float length = 0.5F / (float)rows; /* of the line, that this row stands for */
        if (context->table) {
            workspace_forward(workspace, seen, true);
        } else {
            const float u = (float)((k + rng_uniform(&rng)) / rows), t = u * u / 2;
            length *= 2 * u;
            for (int i = 0; i < sensors; i++)
                fractions[i] = (float)own[i] + t * (float)(other[i] - own[i]);
            model_forward_fractional(workspace->pass, workspace->inputs, seen, fractions,
                                     workspace->outputs);
        }
        struct loss_case loss;
        if (!workspace_loss(workspace, settings, rng_fork(rng, 0),
                            statistics_decision(&context->statistics, context->data, row), &loss,
                            err))
            return false;
        for (int i = 0; i < job->predictor->counts.costs; i++)
            workspace->gradient[i] *= length;
        model_backward(workspace->pass, workspace->inputs, seen, workspace->gradient,
                       job->unused + thread * model_weight_count(job->predictor->model),
                       job->slopes + (size_t)route * sensors);
    }
    return true;
}

/* `halves` is (2, sensors). Each route's score is its loss as the slopes tell it, from the pair's
 * mean; only the screen reads that. */
static void add_pair(const struct pi_state *pi, int first, int sensors, const float *halves)
{
    const uint8_t *plus = pi->perturbed_routes[first]->seen;
    const uint8_t *minus = pi->perturbed_routes[first + 1]->seen;
    double sum = 0, along = 0, differing = 0;
    for (int i = 0; i < sensors; i++) {
        const double d = plus[i] - minus[i], g = halves[i] + halves[sensors + i];
        sum += d * d * g;
        along += d * g;
        differing += d * d;
    }
    for (int i = 0; i < sensors; i++) {
        const double d = plus[i] - minus[i], g = halves[i] + halves[sensors + i];
        if (d != 0)
            pi->gradient[i] += (float)((1 - own_share) * d * along / differing +
                                       own_share * (g - sum / differing));
    }
    pi->scores[first] = along / 2;
    pi->scores[first + 1] = -along / 2;
}

static bool integrate_slopes(const struct train_context *context, const struct pi_state *pi,
                             struct router *router, struct predictor *predictor, struct error *err)
{
    const int routes = context->settings.pi_routes / 2 * 2;
    const size_t sensors = (size_t)context->sensors, all = routes * sensors;
    SCOPED(arena_done) struct arena scratch = {0};
    struct slope_job job = {
        context,
        pi,
        predictor,
        context->settings,
        plan_rng(context, FOR_SCORING, context->status->step),
        .slopes = ARENA_ARRAY(&scratch, float, all),
        .fractions = ARENA_ARRAY(&scratch, float, all),
        .seen = ARENA_ARRAY(&scratch, uint8_t, all),
        .unused = ARENA_ARRAY(&scratch, float,
                              pool_threads(context->pool) * model_weight_count(predictor->model))};
    if (scratch.failed)
        return FAIL_MEMORY(err);
    /* Whatever the weights learn from, sensors are there for the decisions. SPO+ bounds their
     * regret, and is least where the predictions are true. */
    job.settings.loss = LOSS_SPO_PLUS;
    /* Falling noise refines the route, and lets the weights learn on what it will be. */
    const double noise = context->settings.pi_noise * (1 - 0.8 * plan_phase_fraction(context));
    noise_perturb(context, pi, noise, &job.rng);
    if (!router_solve_perturbed(router, context, pi, routes, err) ||
        !tasks_run(context->pool, routes, integrate_half, &job, err))
        return false;
    memset(pi->gradient, 0, sensors * sizeof *pi->gradient);
    for (int first = 0; first < routes; first += 2)
        add_pair(pi, first, context->sensors, job.slopes + first * sensors);
    return true;
}

/* Slopes have no natural size and heavy tails. The rate falls to zero, which settles the route. */
static double bounded_step(const struct train_context *context, const struct pi_state *pi,
                           double rate)
{
    double squares = 0, moved = 0, mean = 0;
    for (int i = 0; i < context->sensors; i++) {
        squares += (double)pi->gradient[i] * pi->gradient[i];
        moved += pi->gradient[i] != 0;
        mean += pi->values[i] / context->sensors;
    }
    rate *= 1 - plan_phase_fraction(context);
    for (int i = 0; squares > 0 && i < context->sensors; i++) {
        const double slope = tanh(pi->gradient[i] / sqrt(squares / moved));
        pi->values[i] = lowered_pi(pi->values[i], rate * (slope + decay * (pi->values[i] - mean)));
    }
    return rate;
}

const struct pi_update_row pi_smoothed = {
    .formula = "d = s(π + ε) − s(π − ε), and ∂L/∂π ≈ d·⟨d, ∂L/∂s along d⟩ / ‖d‖²",
    .step_formula = "π ← π − α·tanh(∂L/∂π / its size)",
    .explanation = "The counterfactual gradient is averaged on the way between two noisy choices.",
    .moves = true,
    .default_rate = 0.025,
    .every_step = true,
    .perturb = integrate_slopes,
    .step = bounded_step,
    .trains_on_perturbed = true,
};
