#include "each_grid.h"

#include <math.h>

#include "opo/base/arena.h"
#include "opo/base/macros.h"
#include "train/training_flags.h"

enum { RULER_STEP = 5 };

struct grid_outcome {
    bool started, solved;
    struct grid_answer answer;
    struct error error;
};

struct grid_batch {
    const struct grid_job *job;
    int first, size;
    void *solvers[POOL_MAX_THREADS];
    double *values;                /* (threads, tiles) */
    const char **glyphs;           /* (size, tiles) */
    struct grid_outcome *outcomes; /* (size) */
    struct arena arena;
};

static void batch_done(struct grid_batch *batch)
{
    for (int thread = 0; thread < POOL_MAX_THREADS; thread++)
        batch->job->delete_solver(batch->solvers[thread]);
    for (int shard = 0; batch->outcomes && shard < batch->size; shard++)
        json_decref(batch->outcomes[shard].answer.json);
    arena_done(&batch->arena);
}

static void solve_one(void *context, int shard, int thread)
{
    struct grid_batch *batch = context;
    const struct grid_job *job = batch->job;
    const size_t tiles = grid_size(job->stack->grid);
    struct grid_outcome *outcome = &batch->outcomes[shard];
    double *values = batch->values + thread * tiles;
    outcome->answer.glyphs = batch->glyphs + shard * tiles;
    grid_stack_get(job->stack, batch->first + shard, values);
    for (size_t tile = 0; tile < tiles; tile++)
        outcome->answer.glyphs[tile] = isfinite(values[tile]) ? "· " : "# ";
    outcome->started = !cancelled(job->cancel);
    outcome->solved = outcome->started && job->solve(job->context, &batch->solvers[thread], values,
                                                     &outcome->answer, &outcome->error);
}

static void print_map(struct grid grid, const char *const *glyphs)
{
    printf("%5d", 0);
    for (int col = RULER_STEP; col < grid.cols; col += RULER_STEP)
        printf("%*d", 2 * RULER_STEP, col);
    for (int row = 0; row < grid.rows; row++) {
        printf("\n%3d ", row);
        for (int col = 0; col < grid.cols; col++)
            fputs(*glyphs++, stdout);
    }
    putchar('\n');
}

static bool print_one(const struct invocation *call, const struct grid_batch *batch, int shard,
                      struct error *err)
{
    const struct grid_stack *stack = batch->job->stack;
    struct grid_outcome *outcome = &batch->outcomes[shard];
    if (!outcome->solved) {
        *err = outcome->error;
        return stack->count > 1 ? FAIL_AT(err, "grid %d", batch->first + shard) : false;
    }
    if (call->json)
        return output_json(TAKE(outcome->answer.json), err);
    if (stack->count > 1)
        printf("grid %d: ", batch->first + shard);
    puts(outcome->answer.summary);
    if (invocation_value(call, "draw") ? batch->job->draw : stack->count == 1)
        print_map(stack->grid, outcome->answer.glyphs);
    return true;
}

bool each_grid(const struct invocation *call, const struct grid_job *job, struct error *err)
{
    const int count = job->stack->count, tiles = grid_size(job->stack->grid);
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    if (!pool)
        return false;
    SCOPED(batch_done) struct grid_batch batch = {job};
    batch.size = MIN(count, job->run_length * pool_threads(pool));
    batch.values = ARENA_ARRAY(&batch.arena, double, pool_threads(pool) * tiles);
    batch.glyphs = ARENA_ARRAY(&batch.arena, const char *, batch.size *tiles);
    batch.outcomes = ARENA_ARRAY(&batch.arena, struct grid_outcome, batch.size);
    if (batch.arena.failed)
        return FAIL_MEMORY(err);
    for (struct progress progress = {0}; batch.first < count; batch.first += batch.size) {
        progress_show(&progress, (double)batch.first / count, "grid %d of %d", batch.first, count);
        const int shards = MIN(batch.size, count - batch.first);
        pool_run(pool, shards, solve_one, &batch);
        for (int shard = 0; shard < shards && batch.outcomes[shard].started; shard++)
            if (!print_one(call, &batch, shard, err))
                return false;
        fflush(stdout);
        if (cancelled(job->cancel))
            return FAIL(err, "interrupted");
    }
    return true;
}

json_t *tile_json(struct grid grid, int tile)
{
    return json_pack("[ii]", tile / grid.cols, tile % grid.cols);
}
