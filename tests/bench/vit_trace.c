/* vit_trace FILE
 *
 * Takes one random map through the ViT, with random weights, and back. Writes every array that went
 * in or came out as JSON, for peers/torch_agreement.py to repeat. */
#include <stdio.h>

#include <jansson.h>

#include "opo/base/arena.h"
#include "opo/predict/model.h"

enum { SIDE = 12, TILES = SIDE * SIDE, TILE_INPUTS = 192 };

static json_t *list(const float *values, size_t count)
{
    json_t *result = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(result, json_real(values[i]));
    return result;
}

static json_t *named_lists(const struct model *model, const float *values)
{
    int count;
    const struct tensor_place *places = model_weight_places(model, &count);
    json_t *result = json_object();
    for (int p = 0; p < count; p++) {
        const size_t end = p + 1 < count ? places[p + 1].offset : model_weight_count(model);
        json_object_set_new(result, places[p].name,
                            list(values + places[p].offset, end - places[p].offset));
    }
    return result;
}

static void add_noise(struct rng *rng, double deviation, float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] += (float)(deviation * rng_normal(rng));
}

static json_t *trace(struct model *model, struct model_pass *pass, float *weights, float *gradient)
{
    static float inputs[TILES * TILE_INPUTS], outputs[TILES], output_gradient[TILES];
    static float seen_values[TILES], seen_gradient[TILES];
    uint8_t seen[TILES];
    struct rng rng = rng_from(1);
    model_initialise(model, rng_fork(rng, 0), outputs, weights);
    add_noise(&rng, 0.1, weights, model_weight_count(model));
    add_noise(&rng, 1, inputs, (size_t)TILES * TILE_INPUTS);
    add_noise(&rng, 1, output_gradient, TILES);
    for (int tile = 0; tile < TILES; tile++)
        seen_values[tile] = seen[tile] = rng_uniform(&rng) < 0.25;

    model_load(model, weights);
    model_forward(pass, inputs, seen, true, outputs);
    model_backward(pass, inputs, seen, output_gradient, gradient, seen_gradient);

    json_t *result = json_object();
    json_object_set_new(result, "weights", named_lists(model, weights));
    json_object_set_new(result, "inputs", list(inputs, (size_t)TILES * TILE_INPUTS));
    json_object_set_new(result, "seen", list(seen_values, TILES));
    json_object_set_new(result, "outputs", list(outputs, TILES));
    json_object_set_new(result, "output_gradient", list(output_gradient, TILES));
    json_object_set_new(result, "gradients", named_lists(model, gradient));
    json_object_set_new(result, "seen_gradient", list(seen_gradient, TILES));
    return result;
}

int main(int argc, char **argv)
{
    struct error err = {.message = "usage: vit_trace FILE"};
    struct model_settings settings;
    model_defaults(&settings, MODEL_VIT);
    struct model *model =
        argc == 2
            ? model_new(&settings,
                        &(struct model_shape){SIDE * SIDE, TILE_INPUTS, SIDE * SIDE, {SIDE, SIDE}},
                        &err)
            : NULL;
    struct model_pass *pass = model ? model_pass_new(model, &err) : NULL;
    struct arena arena = {0};
    const size_t count = pass ? model_weight_count(model) : 0;
    float *weights = ARENA_ARRAY(&arena, float, count),
          *gradient = ARENA_ARRAY(&arena, float, count);
    bool ok = pass && (!arena.failed || FAIL_MEMORY(&err));
    if (ok) {
        json_t *result = trace(model, pass, weights, gradient);
        ok = json_dump_file(result, argv[1], JSON_COMPACT) == 0 ||
             FAIL(&err, "cannot write %s", argv[1]);
        json_decref(result);
    }
    if (!ok)
        fprintf(stderr, "vit_trace: %s\n", err.message);
    arena_done(&arena);
    model_pass_delete(pass);
    model_delete(model);
    return !ok;
}
