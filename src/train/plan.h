/* What any stage may read, and what follows from it: the phases' lengths, and what falls due when.
 * The step under way is not yet counted. */
#pragma once

#include "opo/train/trainer.h"
#include "statistics.h"

struct train_context {
    struct settings settings;
    const struct dataset *data;
    struct pool *pool;
    int sensors;
    struct grid grid; /* of the sensors; one row unless they are a map's tiles */
    int range;        /* the drone's, or -1 */
    struct statistics statistics;
    struct table_fit *table;         /* NULL unless the rows are a table's */
    int64_t phase_steps[PHASE_DONE]; /* planned */
    const struct train_status *status;
    const atomic_bool *cancel; /* of the stage under way */
};

/* Every random choice has its own stream, forked from the seed by purpose and then by step. */
enum purpose {
    FOR_WEIGHTS,
    FOR_PI,
    FOR_ORDER,
    FOR_MASKS,
    FOR_SAMPLES,
    FOR_ROUTES,
    FOR_SCORING,
    FOR_STOPPING
};

struct rng plan_rng(const struct train_context *context, enum purpose purpose, int64_t key);

/* One of the data's symmetries, if the settings allow them. */
int plan_symmetry(const struct train_context *context, struct rng *rng);

int64_t plan_steps(const struct train_context *context, double epochs);
double plan_phase_fraction(const struct train_context *context);
double plan_rate(const struct train_context *context, int64_t weight_updates);

/* The π update at work, or NULL while π stands still. */
const struct pi_update_row *plan_pi_update(const struct train_context *context);

/* Whether the weights stand still in this phase. */
bool plan_weights_wait(const struct train_context *context, int64_t phase);

/* Whether the batch gives the counterfactual gradient, and so reads unseen sensors too. */
bool plan_batch_reads_all(const struct train_context *context);

bool plan_pi_due(const struct train_context *context);
bool plan_validation_due(const struct train_context *context);
bool plan_stopping_check_due(const struct train_context *context);

/* `improved` is the step at which the phase's score last did. */
bool plan_phase_ends(const struct train_context *context, int64_t improved);

/* The step that a run would be at, had it not taken any back. */
static inline int64_t plan_training_step(const struct train_context *context)
{
    return context->status->step - context->status->undone_steps;
}

static inline int64_t plan_steps_into_phase(const struct train_context *context)
{
    return context->status->step - context->status->phase_start;
}
