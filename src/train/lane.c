#include "lane.h"

#include <math.h>

#include "jitter.h"
#include "opo/base/vector.h"

bool lane_init(struct lane *lane, struct predictor *predictor, enum path_method method,
               struct error *err)
{
    struct arena *arena = &predictor->arena;
    const size_t tiles = (size_t)grid_size(predictor->shape.grid);
    const size_t bytes = tiles * (size_t)map_tile_bytes(&predictor->shape);
    const size_t trial_tiles = (1 + MAX_LOSS_SAMPLES) * tiles;
    *lane = (struct lane){
        .predictor = predictor,
        .wanted = ARENA_ARRAY(arena, uint8_t, tiles),
        .photos = ARENA_ARRAY(arena, uint8_t, bytes),
        .inputs = ARENA_ARRAY(arena, float, bytes),
        .turned_photo = ARENA_ARRAY(arena, uint8_t, bytes / tiles),
        .map_costs = ARENA_ARRAY(arena, float, tiles),
        .truth = ARENA_ARRAY(arena, float, tiles),
        .outputs = ARENA_ARRAY(arena, float, tiles),
        .gradient = ARENA_ARRAY(arena, float, tiles),
        .trial_costs = ARENA_ARRAY(arena, float, trial_tiles),
        .trial_paths = ARENA_ARRAY(arena, uint8_t, trial_tiles),
    };
    if (arena->failed)
        return FAIL_MEMORY(err);
    lane->pass = model_pass_new(predictor->model, err);
    lane->solver = lane->pass ? path_solver_new(predictor->shape.grid, method, err) : NULL;
    return lane->solver != NULL;
}

void lane_done(struct lane *lane)
{
    model_pass_delete(lane->pass);
    path_solver_delete(lane->solver);
}

/* A whole number of both RGB pixels and vectors. */
enum { RUN = 48 };

/* An input is byte × gain + shift, with the channels' values repeated along a run. */
struct colouring {
    float gain[RUN], shift[RUN];
};

ALWAYS_INLINE void recolour_body(const struct colouring *restrict colouring,
                                 const uint8_t *restrict photo, int bytes, float *restrict inputs)
{
    int done = 0;
    for (; done + RUN <= bytes; done += RUN) {
#pragma omp simd
        for (int i = 0; i < RUN; i++)
            inputs[done + i] = (float)photo[done + i] * colouring->gain[i] + colouring->shift[i];
    }
    for (int i = 0; done + i < bytes; i++)
        inputs[done + i] = (float)photo[done + i] * colouring->gain[i] + colouring->shift[i];
}
static VECTOR_FUNCTION(recolour,
                       (const struct colouring *colouring, const uint8_t *photo, int bytes,
                        float *inputs),
                       (colouring, photo, bytes, inputs))

    static void choose_colouring(struct colouring *colouring, const struct calibration *calibration,
                                 const struct jitter *jitter)
{
    for (int i = 0; i < RUN; i++) {
        const int channel = i % 3;
        colouring->gain[i] = jitter->gain[channel] * calibration->pixel_scale;
        colouring->shift[i] =
            jitter->haze[channel] - calibration->pixel_mean[channel] * calibration->pixel_scale;
    }
}

void lane_show(struct lane *lane, const uint8_t *photos, struct showing showing)
{
    const struct predictor *predictor = lane->predictor;
    const int tiles = grid_size(predictor->shape.grid), bytes = map_tile_bytes(&predictor->shape);
    const int *tile_sources = predictor->tile_sources + showing.turn * tiles;
    const int *restrict byte_sources = predictor->byte_sources + showing.turn * bytes;
    uint8_t *restrict turned = lane->turned_photo;
    struct jitter jitter = jitter_draw(showing.jitter, showing.rng);
    struct colouring colouring;
    choose_colouring(&colouring, predictor->calibration, &jitter);
    for (int tile = 0; tile < tiles; tile++) {
        if (!showing.seen[tile] && !showing.all_tiles)
            continue;
        const uint8_t *photo = photos + (size_t)tile_sources[tile] * bytes;
        if (showing.turn || jitter.shading > 0) {
            for (int i = 0; i < bytes; i++)
                turned[i] = photo[byte_sources[i]];
            if (jitter.shading > 0)
                jitter_grain(&jitter, turned, predictor->shape.tile_size);
            photo = turned;
        }
        recolour(&colouring, photo, bytes, lane->inputs + (size_t)tile * bytes);
    }
}

void lane_fetch(struct lane *lane, const struct dataset *data, enum split split, int map,
                struct showing showing, float *true_costs)
{
    const struct predictor *predictor = lane->predictor;
    const int tiles = grid_size(predictor->shape.grid);
    const int *sources = predictor->tile_sources + showing.turn * tiles;
    dataset_costs(data, split, map, lane->map_costs);
    for (int i = 0; i < tiles; i++) {
        lane->wanted[sources[i]] = showing.seen[i] || showing.all_tiles;
        true_costs[i] = lane->map_costs[sources[i]];
        lane->truth[i] = true_costs[i] / predictor->calibration->cost_unit;
    }
    dataset_photos(data, split, map, lane->wanted, lane->photos);
    lane_show(lane, lane->photos, showing);
}

void lane_predict(struct lane *lane, const uint8_t *seen, bool training, float *costs)
{
    const struct calibration *calibration = lane->predictor->calibration;
    model_forward(lane->pass, lane->inputs, seen, training, lane->outputs);
    for (int i = 0; i < grid_size(lane->predictor->shape.grid); i++)
        costs[i] =
            fminf(calibration->cost_unit * cost_floored(calibration, lane->outputs[i]), 1e30F);
}

bool lane_loss(struct lane *lane, const struct settings *settings, struct rng rng,
               struct loss_case *loss, struct error *err)
{
    const struct predictor *predictor = lane->predictor;
    const struct loss_row *row = &loss_table[settings->loss];
    *loss = (struct loss_case){.settings = settings,
                               .shape = &predictor->shape,
                               .calibration = predictor->calibration,
                               .predicted = lane->outputs,
                               .truth = lane->truth,
                               .rng = rng,
                               .solver = lane->solver,
                               .trial_costs = lane->trial_costs,
                               .trial_paths = lane->trial_paths,
                               .gradient = lane->gradient};
    if (!row->evaluate(loss, err))
        return false;
    loss->value *= pow(predictor->calibration->cost_unit, row->degree);
    for (int i = 0; i < grid_size(predictor->shape.grid); i++)
        if (!isfinite(lane->outputs[i])) /* the floor would hide this from a decision loss */
            loss->value = NAN;
    return true;
}

bool lanes_succeeded(struct predictor *predictor, struct error *err)
{
    bool ok = true;
    for (int i = 0; i < pool_threads(predictor->pool); i++) {
        struct lane *lane = &predictor->lanes[i];
        if (lane->failed) {
            *err = lane->error;
            ok = lane->failed = false;
        }
    }
    return ok;
}
