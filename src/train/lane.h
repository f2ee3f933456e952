/* One thread's way through the pipeline, a map at a time. */
#pragma once

#include "loss.h"
#include "opo/train/predictor.h"

/* Arrays are (tiles) unless noted. */
struct lane {
    const struct predictor *predictor;
    struct model_pass *pass;
    struct path_solver *solver;
    uint8_t *wanted;
    uint8_t *photos;       /* (tiles, tile bytes) */
    float *inputs;         /* the same, standardised */
    uint8_t *turned_photo; /* (tile bytes) */
    float *map_costs;
    float *truth;    /* in the cost unit */
    float *outputs;  /* the same */
    float *gradient; /* by the outputs */
    float *trial_costs;
    uint8_t *trial_paths;     /* both as in struct loss_case */
    float *optimiser_scratch; /* set by a trainer */
    struct error error;
    bool failed; /* with `error`, for tasks of a pool */
};

struct predictor {
    struct arena arena;
    struct map_shape shape;
    struct pool *pool;
    struct model *model;
    const struct calibration *calibration;
    struct lane *lanes; /* one a thread */
    int *tile_sources;  /* (TURN_COUNT, tiles) */
    int *byte_sources;  /* (TURN_COUNT, tile bytes) */
    struct probe_room *probe_room;
};

/* How to show a map to the network. */
struct showing {
    const uint8_t *seen;
    bool all_tiles; /* for the counterfactual gradient */
    int turn;
    double jitter;
    struct rng rng;
};

bool lane_init(struct lane *lane, struct predictor *predictor, enum path_method method,
               struct error *err);
void lane_done(struct lane *lane);

/* Sets `inputs`. */
void lane_show(struct lane *lane, const uint8_t *photos, struct showing showing);

/* Sets `inputs`, `truth` and, in the data's own unit, true_costs (tiles). */
void lane_fetch(struct lane *lane, const struct dataset *data, enum split split, int map,
                struct showing showing, float *true_costs);

/* From `inputs` to costs (tiles) in the data's unit, raised to the floor. */
void lane_predict(struct lane *lane, const uint8_t *seen, bool training, float *costs);

/* After a training lane_predict(): holds the outputs against `truth`, and sets `gradient`. The
 * loss's value is in the data's unit. */
bool lane_loss(struct lane *lane, const struct settings *settings, struct rng rng,
               struct loss_case *loss, struct error *err);

/* False, with the error, if a task marked any lane as failed. Clears the marks. */
bool lanes_succeeded(struct predictor *predictor, struct error *err);

/* Many predictions, each scored by the true cost of its path. */
struct flights {
    const struct dataset *data;
    enum split split;
    int count;
    const int32_t *maps;  /* (count), or NULL for 0 .. count-1 */
    const uint8_t *turns; /* (count), or NULL for none */
    const uint8_t *masks; /* flight i has mask number i / flights_per_mask */
    int flights_per_mask;
    const atomic_bool *cancel; /* the results mean nothing once it is set */
    double *chosen, *optimal;  /* NULL, or (count) */
    const float *stakes;       /* NULL, or (tiles): weights for `errors` */
    double *errors;            /* (count), zero at first: weighted squared errors are added */
};

bool predictor_fly(struct predictor *predictor, const struct flights *flights,
                   struct evaluation *result, struct error *err);
