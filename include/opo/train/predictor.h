/* Readings to costs to decisions, with given weights. It needs no trainer.
 *
 * Where the decision problem needs a cost of one sign, a predicted cost is no nearer zero than any
 * of the training rows', in training as in use. A cost that a seen sensor reads is not predicted.
 */
#pragma once

#include "opo/base/cancel.h"
#include "opo/base/pool.h"
#include "opo/decide/decision.h"
#include "opo/train/settings.h"

/* `pool` may be NULL, and is used by predictor_evaluate() alone. `data` must outlast the result. */
struct predictor *predictor_for_data(const struct settings *settings, const struct dataset *data,
                                     struct pool *pool, struct error *err);
struct predictor *predictor_for_maps(const struct settings *settings, const struct map_shape *maps,
                                     struct pool *pool, struct error *err);
void predictor_delete(struct predictor *predictor);
OWNABLE(predictor_delete, struct predictor)

/* A policy's weights are the model's, followed by statistics of the training rows. */
size_t predictor_weight_count(const struct predictor *predictor);
const struct model *predictor_model(const struct predictor *predictor);
const struct decision_problem *predictor_problem(const struct predictor *predictor);

/* The weights must stay in place and unchanged until the next call. */
void predictor_load(struct predictor *predictor, const float *weights);

/* Whether training has added nothing to a table's regression. */
bool predictor_is_regression(const struct predictor *predictor);

/* What the loaded weights are, such as "a regression of log costs". */
const char *predictor_description(const struct predictor *predictor);

/* One row taken through the loop. Arrays are (costs) unless noted. */
struct row_result {
    /* The caller's. */
    const float *readings;   /* as dataset_readings() gives them */
    const uint8_t *seen;     /* (sensors) */
    const float *true_costs; /* NULL if unknown; then so is all that follows from them */

    const float *raw_costs, *costs; /* predicted: before and after the floor */
    const float *decision, *best_decision;
    const double *exact_decision; /* without true costs, and if the solver has it; else NULL */
    double objective, best_objective, regret; /* under the true costs */

    /* From predictor_trace() alone. */
    double loss;
    const float *cost_gradient;
    const float *seen_gradient; /* (sensors): the counterfactual gradient */
    int perturbed_count;
    const float *perturbed_decisions; /* (perturbed_count, costs): those that the loss solved for */
    const struct model_pass *pass;    /* its activations, until the predictor's next call */
};

/* Completes a result, with arrays from the arena. Only the seen sensors are read. */
bool predictor_run(struct predictor *predictor, struct row_result *result, struct arena *arena,
                   struct error *err);

/* The same, and back again through the settings' loss. That needs the true costs and all readings.
 * The same seed draws the same noise, so losses can be compared. */
bool predictor_trace(struct predictor *predictor, const struct settings *settings, uint64_t seed,
                     struct row_result *result, struct arena *arena, struct error *err);

/* |objective − best| ÷ |best|. */
double regret_of(const struct decision_problem *problem, double objective, double best);

/* Regret is Σ|chosen − optimal| ÷ Σ|optimal|, by true objective values. */
struct evaluation {
    double regret, mean_cost, mean_optimal_cost, mse;
    double output_size; /* the root mean square of the model's outputs, in the costs' unit */
};

/* Scores a split. `chosen` and `optimal` are NULL or get each row's true objective values. */
bool predictor_evaluate(struct predictor *predictor, const struct dataset *data, enum split split,
                        const uint8_t *seen, struct evaluation *result, double *chosen,
                        double *optimal, struct error *err);

/* Scores one fixed decision likewise, but for the mse: the best under mean_costs (costs), or with
 * NULL under the split's own mean, which makes it the best single decision. */
bool blind_evaluate(const struct dataset *data, enum split split, const float *mean_costs,
                    struct evaluation *result, double *chosen, double *optimal, struct error *err);
bool blind_regret(const struct dataset *data, enum split split, const float *mean_costs,
                  double *regret, struct error *err);
