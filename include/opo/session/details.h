/* The details of a frame: what the debugger's views look at. A part whose detail was not asked for,
 * or is not ready, is NULL or empty. */
#pragma once

#include "opo/session/frame.h"

struct listed_tensor {
    struct tensor tensor;
    const float *gradient;       /* NULL, or of the same shape */
    const struct drawing *items; /* a table's sensors or costs, if the last axis runs over them */
};

/* The validation rows, worst first. */
struct ranking {
    int64_t step;
    int count;
    const int *maps;
    const double *chosen, *optimal; /* true objective values, in that order */
    double regret, error;           /* of the split; the second is the costs' root mean square */
};

/* What revealing or hiding single sensors really does to the loss, and what the counterfactual
 * gradient says it would. */
struct agreement {
    int64_t step;
    int maps;
    const double *promised, *real; /* (sensors); NaN for those that were not tried */
    double correlation, same_sign;
    /* The same for the whole of the last route that the gradient proposed; NaN if there is none. */
    struct {
        int changed; /* sensors */
        double promised, real;
    } proposal;
    struct series trend; /* of the correlation, over the steps at which it was looked at */
};

enum pi_verdict { PI_IDLE, PI_DEAD, PI_CHURNING, PI_MISLEADING, PI_MOVING, PI_SETTLED };

extern const struct pi_verdict_row {
    const char *name, *sentence;
} pi_verdicts[];

/* The last step whose batch met sound weights: where to go back to from a divergence. */
int64_t last_sound_step(const struct frame *frame);

/* PI_MISLEADING needs DETAIL_AGREEMENT. */
enum pi_verdict pi_verdict_of(const struct frame *frame);

struct frame_details {
    /* The routes that the last perturb stage compared. */
    int perturbed_count;
    const struct route *const *perturbed;

    const struct model_settings *sizes; /* DETAIL_PROBE or DETAIL_TENSORS */

    /* DETAIL_PROBE: the share of perturbed decisions that take each variable. They are the loss's
     * own, or if it has none, those that the Fenchel-Young loss would solve for. */
    const double *path_shares;
    int path_count;

    /* The state's; with DETAIL_TENSORS also each layer's weights and the shown row's activations.
     */
    const struct listed_tensor *tensors;
    int tensor_count;

    const struct ranking *ranking;     /* DETAIL_MAPS */
    const struct agreement *agreement; /* DETAIL_AGREEMENT */
    const struct prediction *other; /* DETAIL_BRANCHES: the compared branch's, of the shown row */
};

const struct listed_tensor *details_tensor(const struct frame_details *details, const char *name);

/* The values of a tensor of the state that is known to exist. */
const void *details_values(const struct frame_details *details, const char *name);

enum { HISTOGRAM_BINS = 48, SHAPE_TEXT_SIZE = 64 };

/* Of the finite values. */
struct tensor_summary {
    double low, high, mean, norm, gradient_norm;
    size_t not_finite;
    double histogram[HISTOGRAM_BINS];
};

struct tensor_summary tensor_summarise(const struct listed_tensor *listed);

/* As "12×12". Returns `text`. */
char *tensor_shape_text(const struct tensor *tensor, char text[SHAPE_TEXT_SIZE]);
