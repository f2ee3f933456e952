/* train_speed THREADS STEPS [SETTING=VALUE]...
 *
 * Times steps of pretraining without validation, then predictions for the validation split, and
 * prints both rates and a hash of the trainer's state as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "opo/base/blas.h"
#include "opo/base/clock.h"
#include "opo/train/predictor.h"
#include "opo/train/trainer.h"

enum { WARM_UP_STEPS = 3, EVALUATIONS = 3 };

static struct error err;

static void need(bool ok)
{
    if (!ok) {
        fprintf(stderr, "train_speed: %s\n", err.message);
        exit(1);
    }
}

static void read_settings(struct settings *settings, int count, char **words)
{
    const bool paper = count > 0 && strcmp(words[0], "recipe=paper") == 0;
    settings_defaults(settings, paper ? RECIPE_PAPER : RECIPE_DEFAULT);
    settings->pretrain_epochs = 1000;
    settings->validate_every = 1000000000;
    settings->patience = 0;
    for (int i = 0; i < count; i++) {
        const char *name = strsep(&words[i], "=");
        need(option_set_named(settings_table, settings, name, words[i] ? words[i] : "", &err));
    }
}

static double training_rate(struct trainer *trainer, long steps)
{
    const struct train_status *status = trainer_status(trainer);
    const int64_t last = status->step + steps, maps = status->maps_done;
    const double start = clock_seconds();
    while (status->step < last && status->phase != PHASE_DONE)
        need(trainer_advance(trainer, NULL, &err) == ADVANCE_OK);
    return (double)(status->maps_done - maps) / (clock_seconds() - start);
}

/* A quarter of the tiles are seen. The time includes reading photos and finding paths. */
static double inference_rate(const struct trainer *trainer, const struct dataset *data,
                             struct pool *pool)
{
    const struct map_shape *shape = dataset_shape(data);
    struct predictor *predictor = predictor_for_maps(trainer_settings(trainer), shape, pool, &err);
    need(predictor);
    predictor_load(predictor, trainer_current(trainer).weights);
    static uint8_t seen[GRID_MAX_SIDE * GRID_MAX_SIDE];
    for (int tile = 0; tile < grid_size(shape->grid); tile += 4)
        seen[tile] = 1;
    struct evaluation result;
    const double start = clock_seconds();
    for (int i = 0; i < EVALUATIONS; i++)
        need(predictor_evaluate(predictor, data, SPLIT_VAL, seen, &result, NULL, NULL, &err));
    const double seconds = clock_seconds() - start;
    predictor_delete(predictor);
    return EVALUATIONS * dataset_count(data, SPLIT_VAL) / seconds;
}

static uint64_t state_hash(const struct trainer *trainer)
{
    const size_t size = trainer_state_size(trainer);
    void *state = malloc(size);
    need(state || FAIL_MEMORY(&err));
    trainer_save(trainer, state);
    const uint64_t hash = XXH3_64bits(state, size);
    free(state);
    return hash;
}

int main(int argc, char **argv)
{
    need(argc >= 3 || FAIL(&err, "usage: train_speed THREADS STEPS [SETTING=VALUE]..."));
    need(blas_start(&err));
    struct settings settings;
    read_settings(&settings, argc - 3, argv + 3);
    struct pool *pool = pool_new((int)strtol(argv[1], NULL, 10), &err);
    need(pool);
    struct dataset *data = dataset_open(&settings.data, 1 << SPLIT_TRAIN | 1 << SPLIT_VAL, &err);
    need(data);
    struct trainer *trainer = trainer_new(&settings, data, pool, &err);
    need(trainer);

    training_rate(trainer, WARM_UP_STEPS);
    const double training = training_rate(trainer, strtol(argv[2], NULL, 10));
    printf("{\"train_samples_per_second\": %.0f, \"infer_samples_per_second\": %.0f, "
           "\"state\": \"%016" PRIx64 "\"}\n",
           training, inference_rate(trainer, data, pool), state_hash(trainer));
    trainer_delete(trainer);
    dataset_close(data);
    pool_delete(pool);
    return 0;
}
