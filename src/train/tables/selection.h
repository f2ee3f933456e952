/* Choosing sensors by how much of the costs' variance they explain, in the directions that count.
 */
#pragma once

#include "opo/acquire/acquire.h"
#include "opo/predict/regression.h"

struct sensor_selection {
    const struct regression *regression;
    const double *prices; /* (sensors) */
    int rows;             /* that the regression was measured on */

    /* G (rank, costs), with H = GᵀG; NULL counts every cost's squared error alike. */
    const float *directions;
    int rank;
    double total; /* tr(H Σ) with no sensors */

    struct conditional conditional;
    float *projected;  /* (features, rank): covariances with G θ; then (2, costs) of scratch */
    double *whitened;  /* (features in use, features) */
    double *explained; /* (features in use, rank) */
    double *residual;  /* (features, rank) */
    double *precision, *block; /* (features in use)², and the same for one sensor */

    /* (sensors), from selection_measure(): what adding each would gain, or dropping it would lose.
     */
    double *worth;
    double *rewards;
    uint8_t *seen;
    struct route *trial, *best;
};

/* Needs the members before `conditional`; the arena tells of failure. */
void selection_allocate(struct sensor_selection *selection, struct arena *arena);

/* Call it whenever the regression's link has changed. */
void selection_prepare(struct sensor_selection *selection);

/* The weighted variance that these sensors explain. The second also sets `worth`. */
double selection_explained(struct sensor_selection *selection, const uint8_t *seen);
double selection_measure(struct sensor_selection *selection, const uint8_t *seen);

/* After selection_measure(), sets rewards (sensors) for which a solver keeps the seen sensors and
 * then adds those that gain most. */
void selection_rewards(const struct sensor_selection *selection, const uint8_t *seen,
                       double *rewards);

/* A π that ranks the sensors by their worth, and whose one best feasible set is `seen`. */
void selection_pi(struct sensor_selection *selection, const uint8_t *seen, double *pi);

/* Adds one sensor after another within the acquirer's limit; then, if asked, tries swaps and
 * elimination. */
bool selection_greedy(struct sensor_selection *selection, struct acquirer *acquirer, bool swaps,
                      struct route *route, struct error *err);
