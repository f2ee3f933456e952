/* Local search by swaps, with successive halving (Jamieson and Talwalkar 2016). A step drops one
 * sensor, and solves for π that force each of the most promising others in. A table's regression
 * needs no training for a new set s', so that is scored at once, by
 *
 *   c(s') = regret(s') + regret(s) · (v(s') / v(s) − 1),   where v = tr(H Σ) as in selection.c.
 *
 * True regret alone would fit the rows' noise, and v alone knows too little of the problem. */
#include <math.h>
#include <string.h>

#include "../sample.h"
#include "../tables/table_fit.h"
#include "../workspace.h"
#include "opo/base/macros.h"
#include "routing.h"

enum { ROUTES = MAX_PERTURBED_ROUTES };

/* Each round scores so many routes, the present one among them, up to this share of the rows. */
static const struct {
    int routes;
    double share;
} rounds[] = {{ROUTES, 0.25}, {7, 0.5}, {4, 1}};

/* On fewer rows than this, v counts for more. */
static const double enough_rows = 500;

static const double microseconds_per_route = 2e4;

/* Takes the bought sensors in turn, and after them none, which tries to use what is left over. */
static int sensor_to_drop(const struct train_context *context, const uint8_t *seen,
                          const double *prices, int *pass)
{
    int bought = 0;
    for (int i = 0; i < context->sensors; i++)
        bought += seen[i] && prices[i] > 0;
    const int turns = MAX(bought + (context->settings.acquire.sensors <= 0), 1);
    const int64_t step = plan_steps_into_phase(context);
    /* With more sensors than steps, the turns are spread over all of them. */
    const int64_t steps = MIN(turns, context->phase_steps[PHASE_LEARN]);
    int turn = (int)(step % steps * turns / steps);
    *pass = (int)(step / steps);
    for (int i = 0; i < context->sensors; i++)
        if (seen[i] && prices[i] > 0 && turn-- == 0)
            return i;
    return -1;
}

/* Sets the perturbed π, of which the first is π itself, and returns their number. After the first
 * pass the ranking is blurred, so that new sensors are tried. */
static int propose(const struct train_context *context, const struct pi_state *pi,
                   struct sensor_selection *selection)
{
    struct rng rng = plan_rng(context, FOR_SCORING, context->status->step);
    const size_t sensors = (unsigned)context->sensors;
    int pass, count = 1;
    const int dropped = sensor_to_drop(context, pi->route->seen, selection->prices, &pass);
    uint8_t *taken = memcpy(selection->seen, pi->route->seen, sensors);
    if (dropped >= 0)
        taken[dropped] = 0;
    selection_measure(selection, taken);
    selection_rewards(selection, taken, selection->rewards);
    if (dropped >= 0) {
        selection->rewards[dropped] = -1;
        taken[dropped] = 1;
    }
    for (size_t i = 0; pass > 0 && i < sensors; i++)
        selection->worth[i] *= exp(0.5 * rng_normal(&rng));
    memcpy(pi->perturbed, pi->values, sensors * sizeof(double));
    for (; count < ROUTES; count++) {
        const bool per_price = count % 2 == 0 && context->settings.acquire.sensors <= 0;
        int added = -1;
        double most = -INFINITY;
        for (size_t i = 0; i < sensors; i++) {
            const double merit = selection->worth[i] / (per_price ? selection->prices[i] : 1);
            if (!taken[i] && merit > most) {
                most = merit;
                added = (int)i;
            }
        }
        if (added < 0)
            break;
        taken[added] = 1;
        double *perturbed =
            memcpy(pi->perturbed + count * sensors, selection->rewards, sensors * sizeof(double));
        perturbed[added] = 5;
    }
    return count;
}

struct successive_halving {
    struct row_sample samples[SPLIT_VAL + 1]; /* the rows to score on, in random order */
    int done[SPLIT_VAL + 1];
    double gaps[ROUTES], optimal_size; /* sums over the rows that are done */
    double variances[ROUTES];          /* v */
    int order[ROUTES], running;        /* the present route, then the best first */
};

/* Every step takes the same rows, so that the search cannot go round in circles. */
static bool draw_rows(struct successive_halving *halving, const struct train_context *context,
                      struct arena *scratch, struct error *err)
{
    const struct row_sample *samples = context->table->samples;
    const int all = samples[SPLIT_TRAIN].count + samples[SPLIT_VAL].count;
    const int affordable =
        affordable_rows(dataset_problem(context->data),
                        microseconds_per_route * context->settings.acquire.effort, all);
    struct rng rng = plan_rng(context, FOR_SCORING, -1);
    int *order = ARENA_ARRAY(scratch, int, all);

    for (int split = SPLIT_TRAIN; split <= SPLIT_VAL; split++) {
        const int count = (int)((int64_t)samples[split].count * affordable / all);
        struct row_sample *sample = &halving->samples[split];
        *sample = (struct row_sample){count, ARENA_ARRAY(scratch, int32_t, count),
                                      ARENA_ARRAY(scratch, double, count)};
        if (scratch->failed)
            return FAIL_MEMORY(err);
        rng_permutation(&rng, order, samples[split].count);
        for (int k = 0; k < count; k++) {
            sample->rows[k] = samples[split].rows[order[k]];
            sample->optimal[k] = samples[split].optimal[order[k]];
        }
    }
    return true;
}

static bool score_more(struct successive_halving *halving, const struct train_context *context,
                       const struct pi_state *pi, struct predictor *predictor, enum split split,
                       double share, struct error *err)
{
    const struct row_sample *sample = &halving->samples[split];
    const int first = halving->done[split], count = (int)(share * sample->count) - first;
    for (int place = 0; count > 0 && place < halving->running; place++) {
        const int route = halving->order[place];
        const struct scoring scoring = {context->data,
                                        split,
                                        count,
                                        sample->rows + first,
                                        .masks = pi->perturbed_routes[route]->seen,
                                        .rows_per_mask = count,
                                        .known_optimal = sample->optimal + first,
                                        .decisions_only = true};
        struct evaluation result;
        if (!predictor_score(predictor, &scoring, &result, err))
            return false;
        halving->gaps[route] += count * fabs(result.mean_cost - result.mean_optimal_cost);
    }
    for (int k = first; k < first + count; k++)
        halving->optimal_size += fabs(sample->optimal[k]);
    halving->done[split] += count;
    return true;
}

/* Sets the running routes' scores to c, less the present route's for all others, and sorts them. */
static void rank(struct successive_halving *halving, double *scores)
{
    const double weight = MAX(
        1, enough_rows / (halving->samples[SPLIT_TRAIN].count + halving->samples[SPLIT_VAL].count));
    const double size = halving->optimal_size > 0 ? halving->optimal_size : 1;
    scores[0] = halving->gaps[0] / size;
    for (int place = 1; place < halving->running; place++) {
        const int route = halving->order[place];
        scores[route] =
            (halving->gaps[route] - halving->gaps[0]) / size +
            weight * scores[0] * (halving->variances[route] / halving->variances[0] - 1);
        int at = place;
        for (; at > 1 && scores[halving->order[at - 1]] > scores[route]; at--)
            halving->order[at] = halving->order[at - 1];
        halving->order[at] = route;
    }
}

static bool run_halving(struct successive_halving *halving, const struct train_context *context,
                        const struct pi_state *pi, struct predictor *predictor, struct error *err)
{
    struct sensor_selection *selection = &context->table->selection;
    int first_equal[ROUTES] = {0};
    for (int route = 0; route < *pi->perturbed_count; route++) {
        const uint8_t *seen = pi->perturbed_routes[route]->seen;
        while (memcmp(pi->perturbed_routes[first_equal[route]]->seen, seen,
                      (size_t)context->sensors) != 0)
            first_equal[route]++;
        if (first_equal[route] != route)
            continue;
        halving->order[halving->running++] = route;
        /* The total is an estimate, so what is left of it needs a floor. */
        halving->variances[route] = MAX(selection->total - selection_explained(selection, seen),
                                        0.01 * selection->total + 1e-300);
    }
    for (int round = 0; round < COUNT_OF(rounds); round++) {
        halving->running = MIN(halving->running, rounds[round].routes);
        for (int split = SPLIT_TRAIN; split <= SPLIT_VAL; split++)
            if (!score_more(halving, context, pi, predictor, split, rounds[round].share, err))
                return false;
        rank(halving, pi->scores);
    }
    for (int route = 1; route < *pi->perturbed_count; route++)
        pi->scores[route] =
            pi->scores[first_equal[route]] + (first_equal[route] == route ? pi->scores[0] : 0);
    return true;
}

static bool compare_swaps(const struct train_context *context, const struct pi_state *pi,
                          struct router *router, struct predictor *predictor, struct error *err)
{
    struct sensor_selection *selection = &context->table->selection;
    SCOPED(arena_done) struct arena scratch = {0};
    struct successive_halving halving = {0};
    if (!router_solve_perturbed(router, context, pi, propose(context, pi, selection), err) ||
        !draw_rows(&halving, context, &scratch, err) ||
        !run_halving(&halving, context, pi, predictor, err))
        return false;
    const int best = halving.order[halving.running > 1];
    const bool wins = pi->scores[best] < (1 - 1e-6) * pi->scores[0];
    if (wins)
        selection_pi(selection, pi->perturbed_routes[best]->seen, selection->rewards);
    for (int i = 0; i < context->sensors; i++)
        pi->gradient[i] = wins ? (float)(pi->values[i] - selection->rewards[i]) : 0;
    return true;
}

static double plain_step(const struct train_context *context, const struct pi_state *pi,
                         double rate)
{
    for (int i = 0; i < context->sensors; i++)
        pi->values[i] -= rate * pi->gradient[i];
    return rate;
}

const struct pi_update_row pi_swaps = {
    .formula = "s'ₖ = s with one sensor swapped, and ∂L/∂π = π − π(the best s'ₖ)",
    .step_formula = "π ← π − α·∂L/∂π",
    .explanation = "One sensor is swapped for another, if the decisions then cost less.",
    .moves = true,
    .default_rate = 1,
    .every_step = true,
    .searches = true,
    .perturb = compare_swaps,
    .step = plain_step,
};
