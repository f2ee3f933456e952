/* What the models and their layers share. */
#pragma once

#include "opo/base/arena.h"
#include "opo/predict/model.h"

#include "kernels/kernels.h"

enum { MAX_BLOCKS = 32, MAX_TENSORS = 16 * (MAX_BLOCKS + 1), MAX_PASS_FLOATS = 500000000 };

/* How a tensor of weights starts: centre + uniform(-spread, spread) + deviation · normal. */
struct weight_start {
    double centre, spread, deviation;
};

struct model {
    const struct model_operations *operations;
    struct model_settings sizes; /* with none left automatic */
    struct model_shape shape;
    void *layers;       /* the model's own */
    size_t output_bias; /* where the prior goes */
    const float *zeros; /* (the widest layer) */

    const float *weights;
    uint64_t loads; /* calls of model_load() */
    size_t weight_count, constant_count;
    int place_count;
    struct tensor_place places[MAX_TENSORS];
    struct weight_start starts[MAX_TENSORS];
    struct arena arena;
};

struct model_pass {
    const struct model *model;
    void *values; /* the model's own */
    const uint8_t *mask;
    const float *fractions;    /* (sensors) during model_forward_fractional(); else NULL */
    struct links seen, unseen; /* sensors, each linked to itself */
    int *sensor_order;         /* holds both lists */
    size_t float_count;        /* asked for so far */
    int activation_count;
    struct activation activations[MAX_TENSORS];
    struct arena arena;
};

struct model_operations {
    struct model_row row;
    struct model_settings defaults;
    /* Refuses sizes that cannot work, or sets `layers` and `output_bias`. */
    bool (*build)(struct model *model, struct error *err);
    /* Rearranges model->weights for the passes; may be NULL. */
    void (*load)(struct model *model);
    /* Sets `values`. */
    void (*build_pass)(struct model_pass *pass);
    void (*forward)(struct model_pass *pass, const float *inputs, bool training, float *outputs);
    void (*backward)(struct model_pass *pass, const float *inputs, const float *output_gradient,
                     float *weight_gradient, float *seen_gradient);
    /* As model_attention(); NULL in a model without attention. */
    void (*attention)(const struct model_pass *pass, int block, int head, int tile, float *shares);
    struct token_lengths (*token_lengths)(const struct model_pass *pass, int sensor); /* or NULL */
};

struct token_lengths measure_token(int width, const float *token, const float *mask_token,
                                   const float *gradient);

/* Moves a seen sensor's token towards the mask token, if its s is a fraction. Returns s. */
float blend_token(const struct model_pass *pass, int sensor, int width, const float *mask_token,
                  float *token);

/* The name of a tensor, or of a layer that its tensors' names start with. */
struct name {
    char text[sizeof((struct tensor_place *)0)->name];
};

struct name name_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* Sizes end at the first 0. */
struct shape {
    int sizes[TENSOR_MAX_RANK];
};

/* These make room in the block of weights, and give the offset; the second for a hidden matrix. */
size_t model_add_weights(struct model *model, struct name name, struct shape shape,
                         struct weight_start start);
size_t model_add_matrix(struct model *model, struct name name, struct shape shape,
                        struct weight_start start);

/* An activation, with the gradient of the loss with respect to it. */
struct signal {
    float *values, *gradient;
};

/* Arrays (rows, columns); the debugger can show those with a name. Like all that comes from an
 * arena they are NULL if memory ran out, which the caller of build_pass() finds. */
float *pass_floats(struct model_pass *pass, int rows, int columns);
float *pass_add_values(struct model_pass *pass, struct name name, int rows, int columns);
struct signal pass_add_signal(struct model_pass *pass, struct name name, int rows, int columns);
