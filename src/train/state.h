/* Inside the trainer. */
#pragma once

#include "lane.h"
#include "opo/train/trainer.h"

enum { MAX_TENSORS = 64, GRADIENT_SHARDS = 8 };

/* Every random choice has its own stream, forked from the seed by purpose and then by step. */
enum purpose {
    FOR_WEIGHTS,
    FOR_PI,
    FOR_ORDER,
    FOR_MASKS,
    FOR_SAMPLES,
    FOR_ROUTES,
    FOR_SCORING,
    FOR_STOPPING,
};

/* The state's numbers that only the trainer cares about. */
struct counters {
    int64_t weight_updates, pi_updates; /* since Adam's moments were cleared */
    int64_t perturbed_count;
    int64_t stopping_step; /* when the phase's score last improved */
    double stopping_score;
};

/* Pointers into one block. Arrays are (tiles) unless noted. */
struct state {
    void *block;
    size_t size;
    struct train_status *status;
    struct counters *counters;
    float *weights, *best_weights; /* (policy weights) */
    float *stopping_weights;       /* the same: pretraining's best, if it may stop early */
    float *gradient, *adam_mean, *adam_square; /* (model weights) */
    double *pi, *best_pi;
    struct route *route, *best_route;
    float *seen_gradient, *pi_gradient, *pi_mean, *pi_square;
    double *perturbed_pi;     /* (MAX_PERTURBED_ROUTES, tiles) */
    double *perturbed_scores; /* (MAX_PERTURBED_ROUTES) */
    struct route *perturbed_routes[MAX_PERTURBED_ROUTES];
    int32_t *batch_maps;   /* (batch) */
    uint8_t *batch_seen;   /* (batch, tiles) */
    double *search_scores; /* (search trials) */
    struct tensor tensors[MAX_TENSORS];
    int tensor_count;
};

/* A thread's means of turning π into a route. */
struct router {
    struct acquirer *acquirer;
    double *rewards;
};

struct trainer {
    struct settings settings;
    const struct dataset *data;
    struct pool *pool;
    struct grid grid;
    int tiles;
    size_t model_weights, policy_weights;
    int64_t phase_steps[PHASE_DONE]; /* planned */
    struct survey survey;
    double *given_pi; /* from --pi-file, or NULL */
    uint8_t *closed;
    struct state state;

    struct arena arena;
    struct predictor *predictor;
    struct router *routers; /* one a thread */
    struct route *spare_routes[2];
    void *undo;                /* a copy of the state, for stages that may have to be taken back */
    float *shard_gradients;    /* (GRADIENT_SHARDS, model weights + tiles) */
    const atomic_bool *cancel; /* of the stage under way */
};

struct rng trainer_rng(const struct trainer *trainer, enum purpose purpose, int64_t key);

/* Replaces automatic sizes and epochs with this trainer's. A run stores the result, so that it
 * still opens when a later release has other defaults. */
void trainer_resolve(const struct trainer *trainer, struct settings *settings);

/* state.c */
bool state_allocate(struct trainer *trainer, struct error *err);

/* plan.c: the phases' lengths, and what falls due when */
void plan_phases(struct trainer *trainer);
double plan_rate(const struct trainer *trainer);
double plan_phase_fraction(const struct trainer *trainer);
bool plan_validation_due(const struct trainer *trainer);
bool plan_stopping_check_due(const struct trainer *trainer);
bool plan_phase_ends(const struct trainer *trainer);

/* routing.c */
enum search_kind { SEARCH_WARM, SEARCH_THOROUGH };
bool routing_open(struct trainer *trainer, const struct acquire_settings *settings,
                  struct error *err);
void routing_close(struct trainer *trainer);
bool routing_solve(struct trainer *trainer, int thread, const double *pi, const struct route *warm,
                   struct rng rng, struct route *route, struct error *err);
/* Makes the state's route the answer for its π. */
bool routing_follow_pi(struct trainer *trainer, enum search_kind kind, struct error *err);

/* masks.c */
void mask_random(const struct trainer *trainer, struct rng *rng, uint8_t *seen);
void masks_choose_batch(struct trainer *trainer);
int choose_turn(const struct trainer *trainer, struct rng *rng);

/* descent.c */
bool descent_allocate(struct trainer *trainer, struct error *err);
/* Also false, with no error and no change, if it is cancelled. */
bool descent_gradient(struct trainer *trainer, struct error *err);
void descent_update(struct trainer *trainer);
void descent_restart(struct trainer *trainer);

/* validate.c */
bool validate_and_keep(struct trainer *trainer, struct error *err);
bool validate_afresh(struct trainer *trainer, struct error *err);
bool validate_for_stopping(struct trainer *trainer, struct error *err);
bool keep_untrained(struct trainer *trainer, struct error *err);

/* phases.c */
bool phases_start(struct trainer *trainer, struct error *err);
bool phases_enter(struct trainer *trainer, enum phase phase, struct error *err);
bool phases_leave(struct trainer *trainer, struct error *err);
bool search_draw(struct trainer *trainer, int64_t trial, struct error *err);

/* advance.c */
/* Moves to the first stage that applies, from this one or from the start of a step. */
void advance_settle(struct trainer *trainer, bool new_step);
void advance_clear_record(struct trainer *trainer);
