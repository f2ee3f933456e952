/* The batch of the step under way, member by member. Training keeps none of this: a debugger has it
 * worked out again, from the same random numbers, while training is stopped. */
#pragma once

#include "opo/train/predictor.h"
#include "opo/train/trainer.h"

struct batch_member {
    int row;             /* of the training split */
    const uint8_t *seen; /* (sensors) */
    int symmetry;        /* its turn: see symmetry_names */
    bool jittered;       /* its colours are changed */
    double loss, regret;
    double share; /* its gradient's norm, of the sum of all members' */
    struct rng loss_rng, jitter_rng;
};

extern const char *const symmetry_names[];

struct batch_report {
    int64_t step;
    int size;
    const struct batch_member *members;
    const int32_t *by_loss; /* (size): the members, worst first; NaN is the worst of all */
    double loss;            /* their mean */
    const float *weights;   /* the policy's, before this step's update */
    bool counterfactual;    /* then the step reads the sensors that are not seen too */
};

/* Whether the step under way, or between steps the next one, has a batch. */
bool trainer_has_batch(const struct trainer *trainer);

/* Takes as long as a step, and changes no state. The arrays lie in the arena. */
bool trainer_report_batch(struct trainer *trainer, struct batch_report *report, struct arena *arena,
                          const atomic_bool *cancel, struct error *err);

/* As predictor_trace(), which must have the report's weights loaded. It fills all of the result;
 * the readings are those that the model saw. */
bool predictor_trace_member(struct predictor *predictor, const struct settings *settings,
                            const struct dataset *data, const struct batch_report *report,
                            int member, struct row_result *result, struct arena *arena,
                            struct error *err);
