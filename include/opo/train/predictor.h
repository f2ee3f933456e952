/* Photos to costs to paths, with given weights. It needs neither a trainer nor training data.
 *
 * A predicted cost is never below the lowest cost of the training maps, nor zero, in training as
 * in use: that keeps shortest paths well defined. */
#pragma once

#include "opo/base/cancel.h"
#include "opo/base/pool.h"
#include "opo/train/settings.h"

struct predictor;

/* `pool` may be NULL, and is used by predictor_evaluate() alone. */
struct predictor *predictor_new(const struct settings *settings, const struct map_shape *shape,
                                struct pool *pool, struct error *err);
void predictor_delete(struct predictor *predictor);

/* A policy's weights are the model's, followed by statistics of the training maps. */
size_t predictor_weight_count(const struct predictor *predictor);
const struct model *predictor_model(const struct predictor *predictor);

/* The weights must stay in place and unchanged until the next call. */
void predictor_load(struct predictor *predictor, const float *weights);

/* photos as dataset_photos() gives them, of which only the seen are read, to costs (tiles). */
void predictor_costs(struct predictor *predictor, const uint8_t *photos, const uint8_t *seen,
                     float *costs);

struct evaluation {
    double regret, mean_cost, mean_optimal_cost, mse;
};

/* Scores a split. `chosen` and `optimal` are NULL or get each map's true path costs. */
bool predictor_evaluate(struct predictor *predictor, const struct dataset *data, enum split split,
                        const uint8_t *seen, struct evaluation *result, double *chosen,
                        double *optimal, struct error *err);

/* Scores one fixed path likewise, but for the mse: the shortest under mean_costs (tiles), or with
 * NULL under the split's own mean, which makes it the best single path. */
bool blind_evaluate(const struct dataset *data, enum split split, const float *mean_costs,
                    struct evaluation *result, double *chosen, double *optimal, struct error *err);
bool blind_regret(const struct dataset *data, enum split split, const float *mean_costs,
                  double *regret, struct error *err);

/* One map taken forward and back, with all that the stages show. Arrays are (tiles) unless noted,
 * and belong to the predictor until its next call. */
struct probe {
    const float *costs;
    const uint8_t *path, *best_path;
    double cost, best_cost; /* both under the true costs */
    double loss;
    const float *cost_gradient;
    const float *seen_gradient; /* the counterfactual gradient */
    int perturbed_count;
    const uint8_t *perturbed_paths; /* (perturbed_count, tiles): those that the loss solved for */
    const struct model_pass *pass;  /* for activations and attention */
};

/* `settings` gives the loss. The same seed draws the same noise, so losses can be compared. */
bool predictor_probe(struct predictor *predictor, const struct settings *settings,
                     const uint8_t *photos, const uint8_t *seen, const float *true_costs,
                     uint64_t seed, struct probe *probe, struct error *err);
