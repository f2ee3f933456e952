/* Models for tables: a generalised linear model (Nelder and Wedderburn 1972), with a trained
 * correction that starts at 0. With f the seen sensors' features, and 0 for the others:
 *
 *   target = regression(f) + correction(f)       the regression is regression.h's, for this mask
 *   output = target, or exp(target + its variance / 2)
 *
 * The correction is a perceptron with ReLUs that is also told the mask; with no blocks, f W + b.
 * Its inputs are divided by the root of their number, so that one rate suits any number. */
#include <math.h>
#include <string.h>

#include "layers.h"
#include "opo/base/macros.h"
#include "opo/predict/regression.h"

/* y = bias + Σ xᵢ · row i of the matrix, over the inputs that are not 0. */
struct sparse_layer {
    int inputs, outputs;
    size_t matrix, bias;
};

struct tabular {
    struct regression regression;
    struct sparse_layer layers[MAX_BLOCKS + 1];
    bool corrects; /* the last layer is not all 0 */
};

/* What follows from the mask, and is kept while that stays the same. */
struct fitted {
    uint8_t *seen;
    struct regression_choice choice;
    struct conditional conditional;
    struct links rows;   /* from a feature to its row of `coefficients` */
    float *coefficients; /* (features in use, costs) */
    float *offsets;      /* (costs), added to the targets */
    double *work;        /* (features in use, the greater of features and costs) */

    /* For the counterfactual gradient, once it is asked for. */
    bool has_imputation;
    float *imputation; /* (features in use, features): Σ_SS⁻¹ Σ_S·, which guesses every feature */
    float *variances;  /* (features): of each, given the others in use */
    double *precision; /* (features in use)²: Σ_SS⁻¹ */
};

struct tabular_values {
    struct fitted fitted;
    struct signal signals[MAX_BLOCKS + 2]; /* each layer's input, then the last one's output */
    struct links active[MAX_BLOCKS + 1];
    int *lists[MAX_BLOCKS + 1];
    float input_gain;
    float *features, *targets, *slopes; /* slopes are the outputs' by the targets */
    float *pull, *guesses;              /* (features), and twice that */
};

static bool tabular_build(struct model *model, struct error *err)
{
    struct tabular *tabular = model->layers = ARENA_ARRAY(&model->arena, struct tabular, 1);
    if (!tabular)
        return FAIL_MEMORY(err);
    const int blocks = model->sizes.blocks;
    if (!regression_lay_out(&tabular->regression, &model->shape, model->sizes.kind != MODEL_LINEAR,
                            &model->arena, err))
        return false;
    model->constant_count = tabular->regression.float_count;
    int inputs = tabular->regression.feature_count + (blocks ? model->shape.sensors : 0);
    for (int b = 0; b <= blocks; b++) {
        const struct name name = b < blocks ? name_format("block%d", b + 1) : name_format("head");
        const int outputs = b < blocks ? model->sizes.width : model->shape.costs;
        /* He et al. 2015; the first layer's inputs are scaled already. */
        const struct weight_start start = {.deviation =
                                               b == blocks ? 0 : sqrt(2.0 / (b ? inputs : 1))};
        struct sparse_layer *layer = &tabular->layers[b];
        *layer = (struct sparse_layer){.inputs = inputs, .outputs = outputs};
        layer->matrix = (b > 0 && b < blocks ? model_add_matrix : model_add_weights)(
            model, name_format("%s.weight", name.text), (struct shape){{inputs, outputs}}, start);
        layer->bias = model_add_weights(model, name_format("%s.bias", name.text),
                                        (struct shape){{outputs}}, (struct weight_start){0});
        inputs = outputs;
    }
    return true;
}

bool model_is_regression(const struct model *model, const float *weights)
{
    const struct tabular *tabular = model->layers;
    for (size_t i = model->weight_count; i-- > tabular->layers[model->sizes.blocks].matrix;)
        if (weights[i] != 0)
            return false;
    return true;
}

static void tabular_load(struct model *model)
{
    struct tabular *tabular = model->layers;
    tabular->regression = regression_at(&tabular->regression, model->weights + model->weight_count);
    tabular->corrects = !model_is_regression(model, model->weights);
}

const struct regression *model_regression(const struct model *model)
{
    return &((const struct tabular *)model->layers)->regression;
}

static void tabular_build_pass(struct model_pass *pass)
{
    const struct tabular *tabular = pass->model->layers;
    const int blocks = pass->model->sizes.blocks, costs = pass->model->shape.costs;
    const int features = tabular->regression.feature_count;
    struct arena *arena = &pass->arena;
    struct tabular_values *v = pass->values = ARENA_ARRAY(arena, struct tabular_values, 1);
    if (!v)
        return;
    v->fitted =
        (struct fitted){.seen = ARENA_ARRAY(arena, uint8_t, pass->model->shape.sensors),
                        .choice.link = NAN,
                        .coefficients = pass_floats(pass, features, costs),
                        .offsets = pass_floats(pass, 1, costs),
                        .work = ARENA_ARRAY(arena, double, (size_t)features *MAX(features, costs)),
                        .imputation = pass_floats(pass, features, features),
                        .variances = pass_floats(pass, 1, features),
                        .precision = ARENA_ARRAY(arena, double, (size_t)features *features)};
    conditional_init(&v->fitted.conditional, &tabular->regression, arena);
    v->features = pass_floats(pass, 1, features);
    v->pull = pass_floats(pass, 1, features);
    v->guesses = pass_floats(pass, 2, features);
    v->slopes = pass_floats(pass, 1, costs);
    for (int b = 0; b <= blocks; b++) {
        const int inputs = tabular->layers[b].inputs;
        v->signals[b] =
            pass_add_signal(pass, b ? name_format("block%d", b) : name_format("inputs"), 1, inputs);
        v->lists[b] = ARENA_ARRAY(arena, int, inputs);
    }
    v->signals[blocks + 1] = pass_add_signal(pass, name_format("correction"), 1, costs);
    v->targets = pass_add_values(pass, name_format("targets"), 1, costs);
}

static void fit(struct fitted *fitted, const struct regression *regression, const uint8_t *seen)
{
    const size_t sensors = (size_t)regression->shape.sensors,
                 costs = (size_t)regression->shape.costs;
    const struct regression_choice *old = &fitted->choice, *choice = regression->choice;
    if (old->link == choice->link && old->ridge == choice->ridge &&
        old->stamp[0] == choice->stamp[0] && old->stamp[1] == choice->stamp[1] &&
        memcmp(fitted->seen, seen, sensors) == 0)
        return;
    fitted->choice = *choice;
    fitted->has_imputation = false;
    memcpy(fitted->seen, seen, sensors);
    const struct targets *targets = &regression->targets;
    conditional_set(&fitted->conditional, regression, seen);
    const size_t count = (size_t)fitted->conditional.count;
    fitted->rows = (struct links){.count = (int)count, .from = fitted->conditional.features};
    conditional_whiten(&fitted->conditional, targets->covariance, (int)costs, fitted->work);
    for (size_t i = 0; i < costs; i++) {
        double unexplained = 1;
        for (size_t a = 0; a < count; a++)
            unexplained -= fitted->work[a * costs + i] * fitted->work[a * costs + i];
        const double variance = MAX(unexplained, 0) * targets->scale[i] * targets->scale[i];
        fitted->offsets[i] = targets->centre[i] + (targets->sign[i] != 0 ? (float)variance / 2 : 0);
    }
    conditional_finish(&fitted->conditional, (int)costs, fitted->work);
    for (size_t i = 0; i < count * costs; i++)
        fitted->coefficients[i] = (float)fitted->work[i];
}

static void correction_forward(const struct model_pass *pass)
{
    const struct model *model = pass->model;
    const struct tabular *tabular = model->layers;
    struct tabular_values *v = pass->values;
    const struct links features = v->fitted.rows;
    const int blocks = model->sizes.blocks, flags = blocks ? pass->seen.count : 0;
    int count = features.count + flags;
    v->input_gain = 1 / sqrtf((float)MAX(count, 1));
    memset(v->signals->values, 0, (size_t)tabular->layers->inputs * sizeof(float));
    for (int a = 0; a < count; a++) {
        const bool flag = a >= features.count;
        const int input =
            flag ? tabular->regression.feature_count + pass->seen.from[a - features.count]
                 : features.from[a];
        v->lists[0][a] = input;
        v->signals->values[input] = v->input_gain * (flag ? 1 : v->features[input]);
    }
    for (int b = 0; b <= blocks; b++) {
        const struct sparse_layer *layer = &tabular->layers[b];
        float *y = v->signals[b + 1].values;
        v->active[b] = (struct links){count, v->lists[b], v->lists[b]};
        kernels()->outer(v->active[b], v->signals[b].values, 1, model->weights + layer->matrix,
                         layer->outputs, model->weights + layer->bias, y);
        if (b == blocks)
            break;
        relu_forward((size_t)layer->outputs, y, y);
        count = 0;
        for (int i = 0; i < layer->outputs; i++) {
            v->lists[b + 1][count] = i;
            count += y[i] != 0;
        }
    }
}

ALWAYS_INLINE void invert_link_body(const struct targets *targets, const float *offsets, int costs,
                                    bool logarithms, const float *values, float *slopes,
                                    float *outputs)
{
    const float *sign = targets->sign, *shift = targets->shift, *scale = targets->scale,
                *highest = targets->highest;
#pragma omp simd
    for (int i = 0; i < costs; i++) {
        outputs[i] = offsets[i] + scale[i] * values[i];
        slopes[i] = logarithms ? MIN(highest[i], outputs[i]) : scale[i];
    }
    if (!logarithms)
        return;
    kernels()->exponentials((size_t)costs, slopes);
#pragma omp simd
    for (int i = 0; i < costs; i++) {
        const float size = slopes[i], side = sign[i], plain = outputs[i],
                    grown = side * (size - shift[i]);
        slopes[i] = scale[i] * (side != 0 ? side * size : 1);
        outputs[i] = side != 0 ? grown : plain;
    }
}
static VECTOR_FUNCTION(invert_link,
                       (const struct targets *targets, const float *offsets, int costs,
                        bool logarithms, const float *values, float *slopes, float *outputs),
                       (targets, offsets, costs, logarithms, values, slopes, outputs))

static void tabular_forward(struct model_pass *pass, const float *inputs, bool training,
                            float *outputs)
{
    const struct model *model = pass->model;
    const struct tabular *tabular = model->layers;
    const struct regression *regression = &tabular->regression;
    struct tabular_values *v = pass->values;
    const int costs = model->shape.costs;
    fit(&v->fitted, regression, pass->mask);
    for (int i = 0; i < pass->seen.count; i++)
        regression_features(regression, inputs, pass->seen.from[i], v->features);
    const bool corrects = training || tabular->corrects;
    if (corrects)
        correction_forward(pass);
    kernels()->outer(v->fitted.rows, v->features, 1, v->fitted.coefficients, costs,
                     corrects ? v->signals[model->sizes.blocks + 1].values : model->zeros,
                     v->targets);
    invert_link(&regression->targets, v->fitted.offsets, costs,
                regression->choice->link == LINK_LOG, v->targets, v->slopes, outputs);
}

static void prepare_imputation(struct fitted *fitted, const struct regression *regression)
{
    const struct conditional *conditional = &fitted->conditional;
    const size_t features = (size_t)regression->feature_count, count = (size_t)conditional->count;
    conditional_whiten(conditional, regression->covariance, (int)features, fitted->work);
    for (size_t j = 0; j < features; j++) {
        double variance = regression->covariance[j * features + j];
        for (size_t a = 0; a < count; a++)
            variance -= fitted->work[a * features + j] * fitted->work[a * features + j];
        fitted->variances[j] = (float)MAX(variance, 0) + regression->choice->ridge;
    }
    conditional_finish(conditional, (int)features, fitted->work);
    for (size_t i = 0; i < count * features; i++)
        fitted->imputation[i] = (float)fitted->work[i];
    conditional_invert(conditional, fitted->precision);
    fitted->has_imputation = true;
}

/* The slope along the line from the prediction without a feature to the one with it. In the
 * regression that line is (what the other features leave unexplained of this one) × (its partial
 * coefficient); in the correction, the feature times its row of the first layer. */
static void seen_backward(const struct model_pass *pass, const float *inputs, float *seen_gradient)
{
    const struct model *model = pass->model;
    const struct tabular *tabular = model->layers;
    const struct regression *regression = &tabular->regression;
    struct tabular_values *v = pass->values;
    struct fitted *fitted = &v->fitted;
    const int features = regression->feature_count, count = fitted->rows.count,
              *used = fitted->rows.from;
    if (!fitted->has_imputation)
        prepare_imputation(fitted, regression);
    for (int i = 0; i < pass->unseen.count; i++)
        regression_features(regression, inputs, pass->unseen.from[i], v->features);
    float *guessed = v->guesses, *guessed_pull = guessed + features, *direct = v->signals->gradient;
    kernels()->dot_rows(all_rows(features), regression->targets.covariance, model->shape.costs,
                        v->signals[model->sizes.blocks + 1].gradient, v->pull);
    kernels()->outer(fitted->rows, v->features, 1, fitted->imputation, features, model->zeros,
                     guessed);
    kernels()->outer(fitted->rows, v->pull, 1, fitted->imputation, features, model->zeros,
                     guessed_pull);
    kernels()->dot_rows(all_rows(tabular->layers->inputs), model->weights + tabular->layers->matrix,
                        tabular->layers->outputs, v->signals[1].gradient, direct);
    for (int i = 0, a = 0; i < model->shape.sensors; i++) {
        double slope = model->sizes.blocks ? v->input_gain * direct[features + i] : 0;
        for (int j = regression->first[i]; j < regression->first[i + 1]; j++) {
            slope += v->input_gain * direct[j] * v->features[j];
            if (a == count || used[a] != j) {
                slope += (v->features[j] - guessed[j]) * (v->pull[j] - guessed_pull[j]) /
                         fitted->variances[j];
                continue;
            }
            const double *row = fitted->precision + (size_t)a * count;
            double residual = 0, pull = 0;
            for (int b = 0; b < count; b++) {
                residual += row[b] * v->features[used[b]];
                pull += row[b] * v->pull[used[b]];
            }
            slope += residual * pull / row[a++];
        }
        seen_gradient[i] += (float)slope;
    }
}

static void tabular_backward(struct model_pass *pass, const float *inputs,
                             const float *output_gradient, float *gradient, float *seen_gradient)
{
    const struct model *model = pass->model;
    const struct tabular *tabular = model->layers;
    const struct tabular_values *v = pass->values;
    const size_t costs = (size_t)model->shape.costs;
    float *last = memcpy(v->signals[model->sizes.blocks + 1].gradient, output_gradient,
                         costs * sizeof(float));
    multiply_values(costs, v->slopes, last);
    for (int b = model->sizes.blocks; b >= 0; b--) {
        const struct sparse_layer *layer = &tabular->layers[b];
        const struct signal *x = &v->signals[b];
        const float *dy = v->signals[b + 1].gradient;
        add_values((size_t)layer->outputs, dy, gradient + layer->bias);
        kernels()->multiply(v->active[b], x->values, 1, dy, layer->outputs, NULL,
                            gradient + layer->matrix);
        if (b == 0)
            break;
        memset(x->gradient, 0, (size_t)layer->inputs * sizeof(float));
        kernels()->dot_rows(v->active[b], model->weights + layer->matrix, layer->outputs, dy,
                            x->gradient);
    }
    if (seen_gradient)
        seen_backward(pass, inputs, seen_gradient);
}

#define TABULAR                                                                                    \
    .build = tabular_build, .load = tabular_load, .build_pass = tabular_build_pass,                \
    .forward = tabular_forward, .backward = tabular_backward

const struct model_operations model_linear = {
    .row = {"θ' = I W + b", "a linear regression", .links = 1 << LINK_IDENTITY}, TABULAR};

const struct model_operations model_log_linear = {
    .row = {"θ' = exp(I W + b)", "a regression of log costs", .links = 1 << LINK_LOG}, TABULAR};

const struct model_operations model_mlp = {.row = {"θ' = I W + b + perceptron(I)",
                                                   "a regression plus a small network",
                                                   .links = 1 << LINK_IDENTITY},
                                           .defaults = {.width = 64, .blocks = 2},
                                           TABULAR};

const struct model_operations model_auto = {
    .row = {"θ' = link⁻¹(I W + b + perceptron(I))", "the regression or network that validates best",
            .links = 1 << LINK_IDENTITY | 1 << LINK_LOG, .prefers_regression = true},
    .defaults = {.width = 64, .blocks = 2},
    TABULAR};
