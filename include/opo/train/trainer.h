/* The optimise-predict-optimise loop, as a stepper.
 *
 * trainer_advance() runs one stage. It does no I/O and reads no clock, and its result does not
 * depend on the number of threads. */
#pragma once

#include "opo/train/predictor.h"

enum phase {
    PHASE_PRETRAIN, /* weights, under random masks */
    PHASE_SEARCH,   /* a step scores one random π */
    PHASE_LEARN,    /* weights and π */
    PHASE_TUNE,     /* weights, on the final route */
    PHASE_DONE,
};

/* In order. A step runs those that its phase and settings call for, and ends with STAGE_UPDATE. */
enum stage {
    STAGE_ROUTE,
    STAGE_MASK,
    STAGE_PREDICT,
    STAGE_PATH,
    STAGE_LOSS,
    STAGE_BACKWARD,
    STAGE_COUNTERFACTUAL,
    STAGE_PERTURB,
    STAGE_UPDATE,
    STAGE_COUNT,
};

enum advance {
    ADVANCE_OK,
    ADVANCE_CANCELLED, /* the state is as it was */
    ADVANCE_DIVERGED,  /* `err` says where; the state is the last good one */
    ADVANCE_FAILED,
};

struct trainer;

struct stage_row {
    const char *name, *explanation, *formula;
    const char *inputs, *outputs; /* names of tensors, separated by spaces */
    bool (*applies)(const struct train_context *context); /* NULL for always */
    enum advance (*run)(struct trainer *trainer,
                        struct error *err); /* NULL if it only marks a place */
};

extern const struct stage_row stage_table[STAGE_COUNT];

/* Writes and returns the formula with these settings' model, loss, optimiser and π update. */
const char *stage_formula(const struct settings *settings, enum stage stage, char *text,
                          size_t size);

/* As the screen shows them, and as commands and files have them. Each ends with NULL. */
extern const char *const phase_names[], *const phase_words[];

enum { MAX_PERTURBED_ROUTES = 16 };

/* What a step measured. NaN marks what it did not. */
struct step_record {
    double loss;
    double val_regret, val_mse;
    double gradient_norm, pi_gradient_norm;
    double route_changes; /* sensors that entered or left the route */
    double rate, pi_rate;
};

/* The numbers of the state; its arrays are tensors. */
struct train_status {
    int64_t step; /* steps completed */
    int64_t phase, phase_start;
    int64_t stage;          /* the one that runs next */
    int64_t maps_done;      /* rows trained on */
    int64_t undone_steps;   /* whose training of the weights was taken back; see --pi-share */
    double blind_regret;    /* on the validation split */
    double best_val_regret; /* of the kept state */
    int64_t best_step;
    struct step_record record; /* of the step under way; before its first stage, of the last */
};

enum tensor_type { TENSOR_F32, TENSOR_F64, TENSOR_U8, TENSOR_I32, TENSOR_I64 };

/* A named array inside the trainer. */
struct tensor {
    const char *name;
    enum tensor_type type;
    int rank, shape[TENSOR_MAX_RANK];
    void *values;
};

size_t tensor_count(const struct tensor *tensor);
size_t tensor_bytes(const struct tensor *tensor);
double tensor_value(const struct tensor *tensor, size_t index);

/* Reads the files that the settings name, the data apart. `data` and `pool` (may be NULL) must
 * outlive the trainer. */
struct trainer *trainer_new(const struct settings *settings, const struct dataset *data,
                            struct pool *pool, struct error *err);
void trainer_delete(struct trainer *trainer);
OWNABLE(trainer_delete, struct trainer)

/* Does nothing in PHASE_DONE. */
enum advance trainer_advance(struct trainer *trainer, const atomic_bool *cancel, struct error *err);

/* With automatic model sizes and epochs filled in. */
const struct settings *trainer_settings(const struct trainer *trainer);
const struct train_status *trainer_status(const struct trainer *trainer);
bool trainer_between_steps(const struct trainer *trainer);
int trainer_steps_per_epoch(const struct trainer *trainer);

/* Whether the step under way runs this stage. */
bool trainer_has_stage(const struct trainer *trainer, enum stage stage);

/* The drone's range, or -1 if there is no drone; and (sensors), 1 where it may not fly. */
int trainer_range(const struct trainer *trainer);
const uint8_t *trainer_closed(const struct trainer *trainer);

/* At most this many; early stopping shortens it. */
int64_t trainer_planned_steps(const struct trainer *trainer);

/* The whole state is one block, to copy between any two stages. It holds no settings: if live ones
 * have changed since, give the old ones to trainer_use_settings(), which leaves the state alone. */
size_t trainer_state_size(const struct trainer *trainer);
void trainer_save(const struct trainer *trainer, void *state);
void trainer_restore(struct trainer *trainer, const void *state);
bool trainer_use_settings(struct trainer *trainer, const struct settings *settings,
                          struct error *err);

/* The same state as named tensors, the status's numbers among them, for files and for looking
 * inside. After writing to them call trainer_reload(), which refuses values that make no sense. */
const struct tensor *trainer_tensors(const struct trainer *trainer, int *count);
const struct tensor *trainer_tensor(const struct trainer *trainer, const char *name);
bool trainer_reload(struct trainer *trainer, struct error *err);

/* Edits. Only live settings may differ. Each leaves the route the solver's answer for π. One that
 * changes the route, or what is asked of it, also makes the present state the kept one. */
bool trainer_configure(struct trainer *trainer, const struct settings *settings, struct error *err);
bool trainer_set_pi(struct trainer *trainer, const double *pi, struct error *err);

/* Reads pi (sensors): a grid, which for a table is one row; or a table's CSV file with the columns
 * sensor and pi, as in an export, where a sensor that is not listed gets -1. */
bool pi_read(const char *path, const struct dataset *data, double *pi, struct error *err);

/* Takes over another trainer's weights in place of pretraining, and its finished search if that is
 * the search that this one would make. `source` has the same data and model. */
bool trainer_adopt(struct trainer *trainer, const struct trainer *source, struct error *err);

/* All that is needed to predict. It points into its owner. */
struct policy {
    const float *weights;
    const double *pi;
    const struct route *route;
};

struct policy trainer_current(const struct trainer *trainer);
struct policy trainer_best(const struct trainer *trainer);

/* Validates the current policy and gives the better of it and the kept one, without changing the
 * state: the result of a run that stops here. */
bool trainer_result(struct trainer *trainer, struct policy *policy, double *val_regret,
                    struct error *err);

/* The routes that the last STAGE_PERTURB compared; their π and scores are tensors. */
int trainer_perturbed_count(const struct trainer *trainer);
const struct route *trainer_perturbed_route(const struct trainer *trainer, int index);
