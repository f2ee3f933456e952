/* The tuned models against plain references, and their gradients against the references' finite
 * differences. Everything runs once at each vector level. */
#include <sys/wait.h>
#include <unistd.h>

#include "opo/base/macros.h"
#include "opo/predict/adam.h"

#include "nn_reference.h"
#include "unit.h"

enum { AUTO = OPTION_AUTO };

struct design {
    struct model_settings settings; /* kind, width, blocks, heads, hidden, mixed */
    struct grid grid;
    int tile_inputs;
    double seen_share;
};

static const struct design SMALL_CONV = {{MODEL_CONV, 7, 4, AUTO, AUTO, 5}, {5, 7}, 12, 0.4};
static const struct design SMALL_VIT = {{MODEL_VIT, 6, 2, 2, 11, 5}, {5, 7}, 12, 0.4};

/* A model with random weights, one map, and the loss Σ output × output_gradient. */
struct trial {
    struct arena arena;
    struct rng rng;
    struct model *model;
    struct model_pass *pass;
    int tiles;
    size_t count;
    float *weights, *gradient, *inputs, *outputs, *output_gradient, *seen_gradient;
    uint8_t *seen;
    double *exact_weights, *exact_seen;
    struct reference reference;
};

static float *random_floats(struct trial *trial, size_t count, double deviation)
{
    float *values = ARENA_ARRAY(&trial->arena, float, count);
    require(values);
    for (size_t i = 0; i < count && deviation > 0; i++)
        values[i] = (float)(deviation * rng_normal(&trial->rng));
    return values;
}

static double *widened(struct trial *trial, const float *values, size_t count)
{
    double *wide = ARENA_ARRAY(&trial->arena, double, count);
    require(wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = values[i];
    return wide;
}

static void trial_init(struct trial *t, const struct design *design)
{
    struct error err;
    *t = (struct trial){.rng = rng_from(11), .tiles = grid_size(design->grid)};
    t->model = model_new(
        &design->settings,
        &(struct model_shape){t->tiles, design->tile_inputs, t->tiles, design->grid}, &err);
    require_ok(t->model, err);
    t->pass = model_pass_new(t->model, &err);
    require_ok(t->pass, err);
    t->count = model_weight_count(t->model);

    const size_t tiles = (size_t)t->tiles, inputs = tiles * design->tile_inputs;
    t->weights = random_floats(t, t->count, 0);
    t->gradient = random_floats(t, t->count, 0);
    t->inputs = random_floats(t, inputs, 1);
    t->outputs = random_floats(t, tiles, 0);
    t->output_gradient = random_floats(t, tiles, 1);
    t->seen_gradient = random_floats(t, tiles, 0);
    model_initialise(t->model, rng_from(3), random_floats(t, tiles, 1), t->weights);
    for (size_t i = 0; i < t->count; i++)
        t->weights[i] += (float)rng_between(&t->rng, -0.15, 0.15);
    model_load(t->model, t->weights);

    t->seen = ARENA_ARRAY(&t->arena, uint8_t, tiles);
    t->exact_seen = ARENA_ARRAY(&t->arena, double, tiles);
    require(!t->arena.failed);
    for (size_t i = 0; i < tiles; i++)
        t->exact_seen[i] = t->seen[i] = rng_uniform(&t->rng) < design->seen_share;
    t->exact_weights = widened(t, t->weights, t->count);
    t->reference = (struct reference){.model = t->model,
                                      .grid = design->grid,
                                      .tile_inputs = design->tile_inputs,
                                      .weights = t->exact_weights,
                                      .inputs = widened(t, t->inputs, inputs),
                                      .seen = t->exact_seen};
}

static void trial_done(struct trial *t)
{
    model_pass_delete(t->pass);
    model_delete(t->model);
    arena_done(&t->reference.arena);
    arena_done(&t->arena);
}

static void run_both_ways(struct trial *t, float *seen_gradient)
{
    model_forward(t->pass, t->inputs, t->seen, true, t->outputs);
    model_backward(t->pass, t->inputs, t->seen, t->output_gradient, t->gradient, seen_gradient);
}

static void run_afresh(struct trial *t)
{
    memset(t->gradient, 0, t->count * sizeof(float));
    run_both_ways(t, NULL);
}

static double reference_loss(struct trial *t)
{
    const double *outputs = reference_forward(&t->reference);
    double loss = 0;
    for (int i = 0; i < t->tiles; i++)
        loss += outputs[i] * t->output_gradient[i];
    return loss;
}

/* A random direction moves all the values at once, so an error in any one of them shows. */
static void check_slope(struct trial *t, const char *name, double *values, const float *gradient,
                        size_t count)
{
    const double step = 1e-8;
    const float *direction = random_floats(t, count, 1);
    double claimed = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        claimed += (double)gradient[i] * direction[i];
        squares += (double)gradient[i] * gradient[i];
    }
    const double moves[] = {step, -2 * step, step};
    double losses[2];
    for (int m = 0; m < COUNT_OF(moves); m++) {
        for (size_t i = 0; i < count; i++)
            values[i] += moves[m] * direction[i];
        if (m < 2)
            losses[m] = reference_loss(t);
    }
    const double measured = (losses[0] - losses[1]) / (2 * step);
    if (!(fabs(claimed - measured) <= 3e-5 * sqrt(squares) + 1e-5))
        fail_msg("the slope along %s is %.9g, not %.9g", name, claimed, measured);
}

static void check_design(const struct design *design, bool each_tensor)
{
    struct trial t;
    trial_init(&t, design);
    run_both_ways(&t, t.seen_gradient);
    const double *expected = reference_forward(&t.reference);
    double largest = 1;
    for (int i = 0; i < t.tiles; i++)
        largest = fmax(largest, fabs(expected[i]));
    for (int i = 0; i < t.tiles; i++)
        assert_near(t.outputs[i], expected[i], 1e-5 * largest);

    int count;
    const struct tensor_place *places = model_weight_places(t.model, &count);
    for (int p = 0; p < count && each_tensor; p++) {
        const size_t first = places[p].offset, end = p + 1 < count ? places[p + 1].offset : t.count;
        check_slope(&t, places[p].name, t.exact_weights + first, t.gradient + first, end - first);
    }
    check_slope(&t, "all weights", t.exact_weights, t.gradient, t.count);
    check_slope(&t, "seen", t.exact_seen, t.seen_gradient, (size_t)t.tiles);
    trial_done(&t);
}

static void fractional_tokens_match_finite_differences(void **state)
{
    (void)state;
    const struct design designs[] = {SMALL_CONV, SMALL_VIT};
    for (int d = 0; d < COUNT_OF(designs); d++) {
        struct trial t;
        trial_init(&t, &designs[d]);
        float *fractions = random_floats(&t, (size_t)t.tiles, 0);
        for (int i = 0; i < t.tiles; i++) {
            fractions[i] = i % 3 ? (float)rng_uniform(&t.rng) : 1;
            t.exact_seen[i] *= fractions[i];
        }
        model_forward_fractional(t.pass, t.inputs, t.seen, fractions, t.outputs);
        model_backward(t.pass, t.inputs, t.seen, t.output_gradient, t.gradient, t.seen_gradient);
        const double *expected = reference_forward(&t.reference);
        for (int i = 0; i < t.tiles; i++)
            assert_near(t.outputs[i], expected[i], 1e-4);
        check_slope(&t, "s", t.exact_seen, t.seen_gradient, (size_t)t.tiles);
        trial_done(&t);
    }
}

static void small_models_match_finite_differences(void **state)
{
    (void)state;
    const struct design designs[] = {
        SMALL_CONV,
        {{MODEL_CONV, 33, 1, AUTO, AUTO, 17}, {4, 3}, 27, 0.5},
        {{MODEL_CONV, 16, 3, AUTO, AUTO, 3}, {1, 13}, 3, 1},
        {{MODEL_CONV, 3, 0, AUTO, AUTO, 1}, {2, 2}, 3, 0},
        {{MODEL_CONV, 4, 3, AUTO, AUTO, 4}, {14, 11}, 3, 0.2},
        SMALL_VIT,
        {{MODEL_VIT, 38, 1, 2, 33, 17}, {2, 3}, 27, 0.5},
        {{MODEL_VIT, 16, 1, 2, 8, 3}, {1, 31}, 3, 1},
        {{MODEL_VIT, 5, 1, 5, 1, 2}, {1, 1}, 3, 0},
        {{MODEL_VIT, 4, 0, 1, 1, 4}, {3, 2}, 48, 0.5},
    };
    for (int i = 0; i < COUNT_OF(designs); i++)
        check_design(&designs[i], true);
}

static void full_sized_models_match_finite_differences(void **state)
{
    (void)state;
    const struct design designs[] = {
        {{MODEL_CONV, AUTO, AUTO, AUTO, AUTO, AUTO}, {12, 12}, 192, 0.25},
        {{MODEL_VIT, AUTO, AUTO, AUTO, AUTO, AUTO}, {12, 12}, 192, 0.25},
        /* Too large to keep its softmax, so backward computes it again. */
        {{MODEL_VIT, 4, 3, 4, 3, 2}, {17, 17}, 3, 0.25},
    };
    for (int i = 0; i < COUNT_OF(designs); i++)
        check_design(&designs[i], false);
}

static void starts_at_the_prior(void **state)
{
    struct trial t;
    trial_init(&t, *state);
    const float *prior = random_floats(&t, (size_t)t.tiles, 1);
    model_initialise(t.model, rng_from(5), prior, t.weights);
    model_load(t.model, t.weights);
    model_forward(t.pass, t.inputs, t.seen, false, t.outputs);
    assert_memory_equal(t.outputs, prior, t.tiles * sizeof *prior);
    trial_done(&t);
}

/* Neither unseen tiles, nor the mode, nor what the pass did before may change a bit. */
static void depends_on_seen_tiles_alone(void **state)
{
    const struct design *design = *state;
    struct trial first, t;
    trial_init(&first, design);
    run_afresh(&first);

    trial_init(&t, design);
    for (int i = 0; i < t.tiles * design->tile_inputs; i++)
        if (!t.seen[i / design->tile_inputs])
            t.inputs[i] = NAN;
    memset(t.seen, 1, (size_t)t.tiles);
    run_both_ways(&t, t.seen_gradient);
    memcpy(t.seen, first.seen, (size_t)t.tiles);
    run_afresh(&t);
    assert_memory_equal(t.outputs, first.outputs, t.tiles * sizeof(float));
    assert_memory_equal(t.gradient, first.gradient, t.count * sizeof(float));
    model_forward(t.pass, t.inputs, t.seen, false, t.outputs);
    assert_memory_equal(t.outputs, first.outputs, t.tiles * sizeof(float));
    trial_done(&t);
    trial_done(&first);
}

static void gradients_add_up(void **state)
{
    struct trial once, twice;
    trial_init(&once, *state);
    trial_init(&twice, *state);
    run_both_ways(&once, once.seen_gradient);
    run_both_ways(&twice, twice.seen_gradient);
    run_both_ways(&twice, twice.seen_gradient);
    for (size_t i = 0; i < once.count; i++)
        assert_near(twice.gradient[i], 2 * once.gradient[i], 1e-5);
    for (int i = 0; i < once.tiles; i++)
        assert_near(twice.seen_gradient[i], 2 * once.seen_gradient[i], 1e-5);
    trial_done(&once);
    trial_done(&twice);
}

static void a_nan_reaches_the_outputs(void **state)
{
    struct trial t;
    trial_init(&t, *state);
    t.weights[0] = NAN;
    model_load(t.model, t.weights);
    model_forward(t.pass, t.inputs, t.seen, false, t.outputs);
    assert_true(isnan(t.outputs[t.tiles / 2]));
    trial_done(&t);
}

static void sharp_attention_stays_finite(void **state)
{
    (void)state;
    struct trial t;
    trial_init(&t, &SMALL_VIT);
    for (size_t i = 0; i < t.count; i++)
        t.weights[i] *= 40;
    model_load(t.model, t.weights);
    run_afresh(&t);
    for (size_t i = 0; i < t.count; i++)
        assert_true(isfinite(t.gradient[i]));
    trial_done(&t);
}

static void shows_attention_and_activations(void **state)
{
    (void)state;
    struct trial t;
    trial_init(&t, &SMALL_VIT);
    run_afresh(&t);
    reference_forward(&t.reference);
    const int tokens = t.tiles + 1;
    float *shares = random_floats(&t, (size_t)tokens, 0);
    for (int query = 0; query < tokens; query++) {
        assert_true(model_attention(t.pass, 1, 1, query - 1, shares));
        for (int key = 0; key < tokens; key++)
            assert_near(shares[key], t.reference.last_shares[query * tokens + key], 1e-6);
    }
    assert_false(model_attention(t.pass, 2, 0, 0, shares));
    assert_false(model_attention(t.pass, 0, 2, 0, shares));
    assert_false(model_attention(t.pass, 0, 0, t.tiles, shares));

    /* Positions are added to the tokens, so the two have one gradient. */
    int count;
    const struct activation *first = model_activations(t.pass, &count);
    const struct tensor_place *position = &model_weight_places(t.model, &count)[4];
    assert_string_equal(first->name, "tokens");
    assert_string_equal(position->name, "position");
    assert_memory_equal(first->gradient, t.gradient + position->offset,
                        sizeof(float) * first->rows * first->columns);
    trial_done(&t);
}

static void check_refused(struct model_settings settings, struct grid grid, const char *reason)
{
    struct error err;
    struct model *model = model_new(
        &settings, &(struct model_shape){grid_size(grid), 192, grid_size(grid), grid}, &err);
    assert_null(model ? model_pass_new(model, &err) : NULL);
    assert_contains(err.message, reason);
    model_delete(model);
}

static void refuses_impossible_sizes(void **state)
{
    (void)state;
    check_refused((struct model_settings){MODEL_VIT, 30, AUTO, AUTO, AUTO, AUTO},
                  (struct grid){12, 12}, "--heads 4 does not divide --width 30");
    check_refused((struct model_settings){MODEL_VIT, AUTO, AUTO, AUTO, AUTO, AUTO},
                  (struct grid){100, 100}, "--model conv");
    check_refused((struct model_settings){MODEL_VIT, 512, AUTO, AUTO, AUTO, 512},
                  (struct grid){30, 30}, "weights");
    check_refused((struct model_settings){MODEL_CONV, 256, 32, AUTO, AUTO, AUTO},
                  (struct grid){256, 256}, "GB for one row");
}

static void adam_follows_its_formula(void **state)
{
    (void)state;
    enum { COUNT = 37 };
    struct rng rng = rng_from(2);
    float gradient[COUNT], weights[COUNT] = {0}, mean[COUNT] = {0}, square[COUNT] = {0};
    double w[COUNT] = {0}, m[COUNT] = {0}, v[COUNT] = {0};
    for (int number = 1; number <= 50; number++) {
        for (int i = 0; i < COUNT; i++)
            gradient[i] = (float)(i * rng_between(&rng, -1, 2));
        adam_update(&(struct adam_step){0.01, 0.3, number}, COUNT, gradient, weights, mean, square);
        for (int i = 0; i < COUNT; i++) {
            m[i] = 0.9 * m[i] + 0.1 * gradient[i];
            v[i] = 0.999 * v[i] + 0.001 * gradient[i] * gradient[i];
            w[i] -= 0.01 * 0.3 * w[i] + 0.01 * m[i] / (1 - pow(0.9, number)) /
                                            (sqrt(v[i] / (1 - pow(0.999, number))) + 1e-8);
            assert_near(weights[i], w[i], 2e-6);
        }
    }
}

#define FOR_BOTH_MODELS(test)                                                                      \
    cmocka_unit_test_prestate(test, &conv), cmocka_unit_test_prestate(test, &vit)

static int test_level(const char *level)
{
    struct design conv = SMALL_CONV, vit = SMALL_VIT;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fractional_tokens_match_finite_differences),
        cmocka_unit_test(small_models_match_finite_differences),
        cmocka_unit_test(full_sized_models_match_finite_differences),
        FOR_BOTH_MODELS(starts_at_the_prior),
        FOR_BOTH_MODELS(depends_on_seen_tiles_alone),
        FOR_BOTH_MODELS(gradients_add_up),
        FOR_BOTH_MODELS(a_nan_reaches_the_outputs),
        cmocka_unit_test(sharp_attention_stays_finite),
        cmocka_unit_test(shows_attention_and_activations),
        cmocka_unit_test(refuses_impossible_sizes),
        cmocka_unit_test(adam_follows_its_formula),
    };
    setenv("OPO_VECTOR", level, 1);
    return cmocka_run_group_tests_name(level, tests, NULL, NULL);
}

/* A process chooses its level once, so each level gets a process. */
int main(void)
{
    const char *const levels[] = {"baseline", "avx2", "widest"};
    for (int i = 0; i < COUNT_OF(levels); i++) {
        const pid_t child = fork();
        if (child == 0)
            return test_level(levels[i]);
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
            return 1;
    }
    return 0;
}
