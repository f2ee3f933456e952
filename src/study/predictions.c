#include "opo/study/predictions.h"

#include "opo/base/macros.h"
#include "opo/data/photos.h"
#include "opo/io/npy.h"

enum { COSTS, PATHS, SEEN, PI, FILE_COUNT };

/* Maps are predicted a batch at a time, so memory does not grow with their number. */
enum { MAPS_PER_THREAD = 128 };

static const char *const file_names[] = {"costs.npy", "paths.npy", "seen.npy", "pi.npy", NULL};

struct predicting_thread {
    struct predictor *predictor;
    float *readings;
    struct arena results;
    struct error error;
};

struct map_batch {
    const struct saved_run *saved;
    const struct map_file *maps;
    struct predicting_thread *threads;
    int first;
    struct row_result *rows;
};

static void predict_map(void *context, int index, int thread)
{
    const struct map_batch *batch = context;
    struct predicting_thread *own = &batch->threads[thread];
    map_file_readings(batch->maps, batch->first + index, own->readings);
    batch->rows[index] = (struct row_result){own->readings, batch->saved->policy.route->seen};
    predictor_run(own->predictor, &batch->rows[index], &own->results, &own->error);
}

static bool stream_maps(struct map_batch *batch, struct pool *pool, FILE *costs, FILE *paths,
                        struct error *err)
{
    const struct grid grid = batch->saved->shape.grid;
    const int total = map_file_count(batch->maps), threads = pool_threads(pool);
    const size_t shape[] = {(size_t)total, (size_t)grid.rows, (size_t)grid.cols};
    npy_write_header(costs, NPY_F32, 3, shape);
    npy_write_header(paths, NPY_U8, 3, shape);
    for (int count; (count = MIN(threads * MAPS_PER_THREAD, total - batch->first)) > 0;) {
        pool_run(pool, count, predict_map, batch);
        for (int i = 0; i < threads; i++)
            if (*batch->threads[i].error.message)
                return FAIL(err, "%s", batch->threads[i].error.message);
        for (const struct row_result *row = batch->rows; row < batch->rows + count; row++) {
            fwrite(row->costs, sizeof *row->costs, (size_t)grid_size(grid), costs);
            for (int tile = 0; tile < grid_size(grid); tile++)
                putc_unlocked(row->decision[tile] > 0.5F, paths);
        }
        for (int i = 0; i < threads; i++)
            arena_done(&batch->threads[i].results);
        batch->first += count;
    }
    return file_maps_intact(err);
}

static bool write_files(struct map_batch *batch, struct pool *pool, const char *folder,
                        struct error *err)
{
    const struct policy *policy = &batch->saved->policy;
    const struct grid grid = batch->saved->shape.grid;
    const size_t shape[] = {(size_t)grid.rows, (size_t)grid.cols};
    char paths[FILE_COUNT][PATH_SIZE];
    for (int i = 0; i < FILE_COUNT; i++)
        path_join(paths[i], folder, "%s", file_names[i]);
    SCOPED(file_writer_abandon) struct file_writer costs = {0}, on_path = {0};
    return folder_make(folder, err) && file_writer_open(&costs, paths[COSTS], err) &&
           file_writer_open(&on_path, paths[PATHS], err) &&
           stream_maps(batch, pool, costs.stream, on_path.stream, err) &&
           file_writer_commit(&costs, FILE_QUICK, err) &&
           file_writer_commit(&on_path, FILE_QUICK, err) &&
           npy_write(paths[SEEN], NPY_U8, 2, shape, policy->route->seen, err) &&
           npy_write(paths[PI], NPY_F64, 2, shape, policy->pi, err);
}

static bool prepare(struct map_batch *batch, int threads, struct arena *arena, struct error *err)
{
    const struct map_shape *shape = &batch->saved->shape;
    batch->rows = ARENA_ARRAY(arena, struct row_result, threads * MAPS_PER_THREAD);
    batch->threads = ARENA_ARRAY(arena, struct predicting_thread, threads);
    for (int i = 0; i < threads && !arena->failed; i++) {
        batch->threads[i].readings =
            ARENA_ARRAY(arena, float, (size_t)grid_size(shape->grid) * map_tile_bytes(shape));
        if (!(batch->threads[i].predictor = saved_run_predictor(batch->saved, NULL, err)))
            return false;
    }
    return !arena->failed || FAIL_MEMORY(err);
}

bool predictions_write(const struct saved_run *saved, const char *maps_path, const char *folder,
                       struct pool *pool, int *count, struct error *err)
{
    OWNED(map_file_close)
    struct map_file *maps = map_file_open(maps_path, &saved->shape, saved->policy.route->seen, err);
    if (!maps)
        return false;
    *count = map_file_count(maps);
    SCOPED(arena_done) struct arena arena = {0};
    struct map_batch batch = {.saved = saved, .maps = maps};
    const bool ok = results_check(folder, file_names, err) &&
                    prepare(&batch, pool_threads(pool), &arena, err) &&
                    write_files(&batch, pool, folder, err) &&
                    results_record(folder, file_names, err);
    for (int i = 0; batch.threads && i < pool_threads(pool); i++) {
        predictor_delete(batch.threads[i].predictor);
        arena_done(&batch.threads[i].results);
    }
    return ok;
}
