/* Inside a predictor: each thread's way through the pipeline, a row at a time. */
#pragma once

#include "losses/loss.h"
#include "maps/photos.h"
#include "opo/data/table.h"
#include "opo/train/predictor.h"

/* Arrays are (costs) unless noted. */
struct workspace {
    const struct predictor *predictor;
    struct model_pass *pass;
    struct decision_solver *solver;
    uint8_t *wanted;          /* (sensors) */
    float *readings, *inputs; /* (sensors, readings): as the data give them, and for the model */
    bool *certain;            /* (DECISION_BATCH, costs), as in struct cost_guesses */
    float *row_costs;
    float *truth, *outputs;               /* in the cost unit */
    float *gradient;                      /* by the outputs */
    float *trial_costs, *trial_decisions; /* as in struct loss_case */
    int known_count, *known;              /* the costs that were read, not predicted */
};

struct predictor {
    struct arena arena;
    struct data_counts counts;
    const struct decision_problem *problem;
    struct decision_problem *own_problem; /* or NULL */
    struct photo_encoder *photos;         /* NULL unless the rows are maps */
    const struct table_schema *table;     /* NULL unless they are a table's */
    bool reads_costs;                     /* a seen reading that is a cost makes it known */
    struct pool *pool;
    struct model *model;
    const float *weights;
    const struct calibration *calibration;
    struct workspace *workspaces; /* one a thread */
    const atomic_bool *cancel;    /* or NULL */
    float *unused_gradient;       /* (model weights), for predictor_trace() */
};

/* While the flag is set, scoring and slow solves fail. */
void predictor_set_cancel(struct predictor *predictor, const atomic_bool *cancel);

bool workspace_init(struct workspace *workspace, struct predictor *predictor, struct error *err);
void workspace_done(struct workspace *workspace);

/* Sets `inputs` for the wanted sensors, or for all with NULL. */
void workspace_encode(struct workspace *workspace, const float *readings, const uint8_t *wanted,
                      struct augmentation augmentation);

/* The same for a row of the data. Also sets `truth` and, in their own unit, true_costs. */
void workspace_fetch(struct workspace *workspace, const struct dataset *data, enum split split,
                     int row, const uint8_t *wanted, struct augmentation augmentation,
                     float *true_costs);

/* From `inputs` to `outputs`, and gives their mean square in the costs' own unit. */
double workspace_forward(struct workspace *workspace, const uint8_t *seen, bool training);

/* The outputs in the costs' own unit, fit to be solved at this place in a batch. */
void workspace_costs(const struct workspace *workspace, int place, float *costs);

/* As decision_solve_guesses(), if the first of the costs are from workspace_costs(). */
bool workspace_decide(const struct workspace *workspace, float *costs, int count, int guesses,
                      float *decisions, struct error *err);

/* Holds `outputs` against `truth`, and sets `gradient`. The value is in the costs' own unit.
 * `best_decision` is that for the truth, or NULL. */
bool workspace_loss(struct workspace *workspace, const struct settings *settings, struct rng rng,
                    const float *best_decision, struct loss_case *loss, struct error *err);

/* As predictor_trace(), from `inputs` and `truth`. It adds to gradient (model weights). */
bool workspace_trace(struct workspace *workspace, const struct settings *settings, struct rng rng,
                     float *gradient, struct row_result *result, struct arena *arena,
                     struct error *err);

/* Many rows to predict and decide for, each scored under its true costs. */
struct scoring {
    const struct dataset *data;
    enum split split;
    int count;
    const int32_t *rows;       /* (count), or NULL for 0 .. count-1 */
    const uint8_t *symmetries; /* (count), or NULL for none */
    const uint8_t *masks;      /* row i has mask number i / rows_per_mask */
    int rows_per_mask;
    const double *known_optimal; /* NULL, or (count): the best objective values, to save solving */
    bool errors_only, decisions_only; /* leave out the regret, or the squared error */
    double *chosen, *optimal;         /* NULL, or (count) */
    const float *error_weights;       /* NULL, or (costs) */
    double *errors; /* (count), zero at first: weighted squared errors are added */
};

bool predictor_score(struct predictor *predictor, const struct scoring *scoring,
                     struct evaluation *result, struct error *err);
