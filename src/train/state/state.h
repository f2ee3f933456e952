/* A trainer's state: pointers into one block, grouped by the stages that work on them. */
#pragma once

#include "../plan.h"

enum { MAX_STATE_TENSORS = 64 };

struct weight_state {
    float *values;                   /* (policy weights) */
    float *gradient, *mean, *square; /* (model weights); the last two are Adam's moments */
    int64_t *updates;                /* since those were cleared */
};

/* Arrays are (sensors) unless noted. */
struct pi_state {
    double *values;
    float *gradient, *mean, *square;
    int64_t *updates;
    struct route *route;
    float *seen_gradient;
    int64_t *perturbed_count;
    double *perturbed; /* (MAX_PERTURBED_ROUTES, sensors) */
    double *scores;    /* (MAX_PERTURBED_ROUTES) */
    struct route *perturbed_routes[MAX_PERTURBED_ROUTES];
};

struct batch {
    int32_t *rows; /* (batch) */
    uint8_t *seen; /* (batch, sensors) */
};

struct early_stopping {
    int64_t *step; /* when the phase's score last improved */
    double *score;
    float *weights; /* (policy weights): pretraining's best, if it may stop early */
};

struct state {
    void *block;
    size_t size, policy_bytes;
    struct train_status *status;
    struct weight_state weights;
    struct pi_state pi;
    struct batch batch;
    struct early_stopping stopping;
    float *best_weights;
    double *best_pi;
    struct route *best_route;
    struct weight_state
        first_weights; /* these three as learning started, if --pi-share is below 1 */
    double *first_pi;
    struct route *first_route;
    double *best_objectives; /* for a table: the kept state's on the validation rows */
    double *search_scores;   /* (search trials) */
    struct tensor tensors[MAX_STATE_TENSORS];
    int tensor_count;
};

/* Sets `size`, and the pointers too once there is a block. */
void state_lay_out(struct state *state, const struct train_context *context,
                   const struct predictor *predictor);

/* With Adam's moments, but not the gradient. */
void weights_copy(const struct weight_state *to, const struct weight_state *from,
                  const struct predictor *predictor);

/* Refuses values that make no sense. */
bool state_check(const struct state *state, const struct train_context *context, struct error *err);
