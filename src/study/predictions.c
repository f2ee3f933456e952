#include "opo/study/predictions.h"

#include "opo/base/arena.h"
#include "opo/base/macros.h"
#include "opo/data/photos.h"
#include "opo/decide/path.h"
#include "opo/io/npy.h"

enum { COSTS, PATHS, SEEN, PI, FILE_COUNT };

/* Maps are predicted a round at a time, so memory does not grow with their number. */
enum { SHARDS_PER_THREAD = 8 };

static const char *const file_names[] = {"costs.npy", "paths.npy", "seen.npy", "pi.npy"};

struct hand {
    struct predictor *predictor;
    struct path_solver *solver;
    uint8_t *photos;
    bool failed;
    struct error error;
};

struct round {
    const struct saved_run *saved;
    const struct map_file *maps;
    struct hand *hands; /* one a thread */
    int first, count, room;
    float *costs; /* (room, tiles) */
    uint8_t *paths;
};

static void predict_shard(void *context, int shard, int thread)
{
    const struct round *round = context;
    const struct map_shape *shape = &round->saved->shape;
    struct hand *hand = &round->hands[thread];
    const size_t tiles = (size_t)grid_size(shape->grid);
    const int first = shard * PATH_LANES, count = MIN(PATH_LANES, round->count - first);
    for (int i = first; i < first + count; i++) {
        map_file_photos(round->maps, round->first + i, hand->photos);
        predictor_costs(hand->predictor, hand->photos, round->saved->policy.route->seen,
                        round->costs + i * tiles);
    }
    if (!path_solve_batch(hand->solver, shape->start, shape->goal, round->costs + first * tiles,
                          count, round->paths + first * tiles, &hand->error))
        hand->failed = true;
}

static bool stream_rounds(struct round *round, struct pool *pool, FILE *costs, FILE *paths,
                          struct error *err)
{
    const struct grid grid = round->saved->shape.grid;
    const int total = map_file_count(round->maps);
    const size_t shape[] = {(size_t)total, (size_t)grid.rows, (size_t)grid.cols};
    npy_write_header(costs, NPY_F32, 3, shape);
    npy_write_header(paths, NPY_U8, 3, shape);
    for (round->first = 0; round->first < total; round->first += round->count) {
        round->count = MIN(round->room, total - round->first);
        pool_run(pool, (round->count + PATH_LANES - 1) / PATH_LANES, predict_shard, round);
        for (int i = 0; i < pool_threads(pool); i++)
            if (round->hands[i].failed)
                return FAIL(err, "%s", round->hands[i].error.message);
        const size_t values = (size_t)round->count * (size_t)grid_size(grid);
        fwrite(round->costs, sizeof *round->costs, values, costs);
        fwrite(round->paths, sizeof *round->paths, values, paths);
    }
    return true;
}

static bool write_files(struct round *round, struct pool *pool, const char *folder,
                        struct error *err)
{
    const struct policy *policy = &round->saved->policy;
    const struct grid grid = round->saved->shape.grid;
    const size_t shape[] = {(size_t)grid.rows, (size_t)grid.cols};
    char paths[FILE_COUNT][PATH_SIZE];
    for (int i = 0; i < FILE_COUNT; i++)
        path_join(paths[i], folder, "%s", file_names[i]);
    struct file_writer costs = {0}, on_path = {0};
    const bool ok = folder_make(folder, err) && file_writer_open(&costs, paths[COSTS], err) &&
                    file_writer_open(&on_path, paths[PATHS], err) &&
                    stream_rounds(round, pool, costs.stream, on_path.stream, err) &&
                    file_writer_commit(&costs, FILE_QUICK, err) &&
                    file_writer_commit(&on_path, FILE_QUICK, err) &&
                    npy_write(paths[SEEN], NPY_U8, 2, shape, policy->route->seen, err) &&
                    npy_write(paths[PI], NPY_F64, 2, shape, policy->pi, err);
    file_writer_abandon(&costs);
    file_writer_abandon(&on_path);
    return ok;
}

/* All four files together are an earlier prediction; fewer are somebody else's. */
static bool check_folder(const char *folder, const char *maps_path, struct error *err)
{
    char path[PATH_SIZE];
    int present = 0, last = 0;
    for (int i = 0; i < FILE_COUNT; i++) {
        if (!file_exists(path_join(path, folder, "%s", file_names[i])))
            continue;
        if (file_same(path, maps_path))
            return FAIL(err, "the result would overwrite %s: choose another --out", maps_path);
        present++;
        last = i;
    }
    return present == 0 || present == FILE_COUNT ||
           FAIL(err, "%s is no part of an earlier prediction: choose another --out",
                path_join(path, folder, "%s", file_names[last]));
}

static bool prepare(struct round *round, int threads, struct arena *arena, struct error *err)
{
    const struct saved_run *saved = round->saved;
    const size_t tiles = (size_t)grid_size(saved->shape.grid);
    round->room = threads * SHARDS_PER_THREAD * PATH_LANES;
    round->costs = ARENA_ARRAY(arena, float, round->room *tiles);
    round->paths = ARENA_ARRAY(arena, uint8_t, round->room * tiles);
    round->hands = ARENA_ARRAY(arena, struct hand, threads);
    for (int i = 0; i < threads && !arena->failed; i++) {
        struct hand *hand = &round->hands[i];
        hand->photos = arena_take(arena, tiles, (size_t)map_tile_bytes(&saved->shape));
        hand->predictor = saved_run_predictor(saved, NULL, err);
        if (!hand->predictor)
            return false;
        hand->solver = path_solver_new(saved->shape.grid, saved->settings.path_method, err);
        if (!hand->solver)
            return false;
    }
    return !arena->failed || FAIL_MEMORY(err);
}

bool predictions_write(const struct saved_run *saved, const char *maps_path, const char *folder,
                       struct pool *pool, int *count, struct error *err)
{
    struct map_file *maps = map_file_open(maps_path, &saved->shape, saved->policy.route->seen, err);
    if (!maps)
        return false;
    *count = map_file_count(maps);
    struct arena arena = {0};
    struct round round = {.saved = saved, .maps = maps};
    const bool ok = check_folder(folder, maps_path, err) &&
                    prepare(&round, pool_threads(pool), &arena, err) &&
                    write_files(&round, pool, folder, err);
    for (int i = 0; round.hands && i < pool_threads(pool); i++) {
        predictor_delete(round.hands[i].predictor);
        path_solver_delete(round.hands[i].solver);
    }
    arena_done(&arena);
    map_file_close(maps);
    return ok;
}
