/* Models that predict every cost from the readings of some sensors. */
#pragma once

#include <stdint.h>

#include "opo/base/grid.h"
#include "opo/base/option.h"
#include "opo/base/random.h"
#include "opo/base/rows.h"
#include "opo/base/scoped.h"

/* A new model is one file that defines a struct model_operations, and one row here. */
#define MODELS(ROW)                                                                                \
    ROW(MODEL_CONV, "conv", model_conv)                                                            \
    ROW(MODEL_VIT, "vit", model_vit)                                                               \
    ROW(MODEL_LINEAR, "linear", model_linear)                                                      \
    ROW(MODEL_LOG_LINEAR, "log-linear", model_log_linear)                                          \
    ROW(MODEL_MLP, "mlp", model_mlp)                                                               \
    ROW(MODEL_AUTO, "auto", model_auto)

enum model_kind { MODELS(ROW_CONSTANT) };

struct model_row {
    const char *formula, *explanation;
    bool has_attention;
    unsigned links; /* a model for tables has the bit 1 << link for each that it may take; else 0 */
    bool prefers_regression; /* training replaces the regression only where it is clearly better */
};

const struct model_row *model_kind_of(enum model_kind kind);

/* A size of OPTION_AUTO is the model's own default. */
struct model_settings {
    int kind;
    int width, blocks, heads, hidden, mixed;
};

extern const struct option_row model_options[];
void model_defaults(struct model_settings *settings, enum model_kind kind);

enum { TENSOR_MAX_RANK = 4 };

/* A named part of a block of floats. */
struct tensor_place {
    char name[40];
    size_t offset;
    int rank, shape[TENSOR_MAX_RANK];
    bool hidden_matrix; /* a hidden layer's: the last axis is its outputs. Muon suits these. */
};

struct model_shape {
    int sensors, readings, costs; /* `readings` are of each sensor */
    struct grid grid;             /* if sensors and costs are its tiles; else zero */
    const int *widths; /* (sensors) of a table: how many readings are each one's own; else NULL */
};

/* The sizes, the layers and the weights in use. Threads share it. */
struct model;

/* One thread's activations for one row. */
struct model_pass;

struct model *model_new(const struct model_settings *settings, const struct model_shape *shape,
                        struct error *err);
void model_delete(struct model *model);
OWNABLE(model_delete, struct model)

/* The settings with every size filled in; 0 for those that this kind of model lacks. */
const struct model_settings *model_sizes(const struct model *model);

/* Fills in the automatic sizes that this kind of model has. */
void model_resolve(struct model_settings *settings);

/* Weights are one block of floats that the caller owns, and so are their gradients. */
size_t model_weight_count(const struct model *model);

/* Floats that follow the weights and are not trained: see regression.h. */
size_t model_constant_count(const struct model *model);

const struct tensor_place *model_weight_places(const struct model *model, int *count);

/* With these weights a model for maps predicts `prior` (costs), whatever it sees, and one for
 * tables is its regression. */
void model_initialise(const struct model *model, struct rng rng, const float *prior,
                      float *weights);

/* Passes use these weights from now on. They must stay in place and unchanged until the next call,
 * and no pass may be running. */
void model_load(struct model *model, const float *weights);

struct model_pass *model_pass_new(const struct model *model, struct error *err);
void model_pass_delete(struct model_pass *pass);
OWNABLE(model_pass_delete, struct model_pass)

/* inputs (sensors, readings) and seen (sensors) give outputs (costs). Inputs of sensors that are
 * not seen are never read. With `training`, the pass keeps what model_backward() needs; the outputs
 * are the same either way. */
void model_forward(struct model_pass *pass, const float *inputs, const uint8_t *seen, bool training,
                   float *outputs);

/* A training pass for a model with tokens, in which seen sensor i has the fractional sᵢ =
 * fractions[i] in the paper's equation 3. Of the backward pass after it, only seen_gradient holds.
 */
void model_forward_fractional(struct model_pass *pass, const float *inputs, const uint8_t *seen,
                              const float *fractions, float *outputs);

/* Adds the last forward pass's gradient to weight_gradient. If seen_gradient (sensors) is not NULL,
 * adds the counterfactual gradient to it, and that reads the inputs of all sensors. */
void model_backward(struct model_pass *pass, const float *inputs, const uint8_t *seen,
                    const float *output_gradient, float *weight_gradient, float *seen_gradient);

/* Looking inside. All of this describes the last forward pass with `training`, and the backward
 * pass after it. */

/* A matrix inside a pass, usually with a row for each tile. In the ViT a matrix with tiles + 1 rows
 * has the class token's first. */
struct activation {
    char name[40];
    int rows, columns;
    const float *values;
    const float *gradient; /* of the loss; NULL if the pass does not keep it */
};

/* In the order they are computed. They belong to the pass. */
const struct activation *model_activations(const struct model_pass *pass, int *count);

/* How much a tile (-1: the class token) attends to the class token, in shares[0], and to each tile,
 * in shares[1 + tile]. They add up to 1. Blocks and heads count from 0. False if there is no such
 * block, head or tile, or the model has no attention. */
bool model_attention(const struct model_pass *pass, int block, int head, int tile, float *shares);

/* The two factors of a sensor's counterfactual gradient ⟨∂L/∂Iᵢ, t(z)ᵢ − Λ⟩, by their lengths. */
struct token_lengths {
    float slope;    /* ‖t(z)ᵢ − Λ‖, the paper's equation 10 */
    float gradient; /* ‖∂L/∂Iᵢ‖ */
    float product;  /* of the two vectors */
};

/* After a backward pass that gave `seen_gradient`. NaN if the model has no tokens. */
struct token_lengths model_token_lengths(const struct model_pass *pass, int sensor);
