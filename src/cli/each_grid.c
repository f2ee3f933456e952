#include "each_grid.h"

#include <stdio.h>

#include "opo/base/arena.h"
#include "opo/base/macros.h"
#include "output.h"
#include "train/training_flags.h"

enum { RULER_STEP = 5 };

struct grid_outcome {
    bool started, solved;
    struct error error;
};

struct grid_batch {
    const struct grid_job *job;
    int first;
    double *values; /* (threads, tiles) */
    char *answers;
    struct grid_outcome *outcomes;
};

bool with_grid_stack(const struct invocation *call, stack_user *use, struct error *err)
{
    struct grid_stack stack;
    struct pool *pool = pool_from_flags(call, err);
    bool ok = pool && grid_stack_open(&stack, call->operands[0], err);
    if (ok) {
        ok = use(call, &stack, stack.count > 1 ? pool : NULL, err);
        grid_stack_done(&stack);
    }
    pool_delete(pool);
    return ok;
}

static void *answer_at(const struct grid_batch *batch, int shard)
{
    return batch->answers + shard * roundup(batch->job->answer_bytes, sizeof(max_align_t));
}

static void solve_one(void *context, int shard, int thread)
{
    const struct grid_batch *batch = context;
    const struct grid_job *job = batch->job;
    struct grid_outcome *outcome = &batch->outcomes[shard];
    outcome->started = !cancelled(job->cancel);
    if (!outcome->started)
        return;
    double *values = batch->values + (size_t)thread * grid_size(job->stack->grid);
    grid_stack_get(job->stack, batch->first + shard, values);
    outcome->solved =
        job->solve(job->context, thread, values, answer_at(batch, shard), &outcome->error);
}

static bool print_one(const struct grid_batch *batch, int shard, struct error *err)
{
    const struct grid_job *job = batch->job;
    const void *answer = answer_at(batch, shard);
    if (!batch->outcomes[shard].solved) {
        *err = batch->outcomes[shard].error;
        return job->stack->count > 1 ? FAIL_AT(err, "grid %d", batch->first + shard) : false;
    }
    if (job->json)
        return output_json(job->to_json(job->context, answer), err);
    char label[32] = "";
    if (job->stack->count > 1)
        snprintf(label, sizeof label, "grid %d: ", batch->first + shard);
    grid_stack_get(job->stack, batch->first + shard, batch->values);
    job->print(job->context, label, batch->values, answer);
    return true;
}

bool each_grid(const struct grid_job *job, struct pool *pool, struct error *err)
{
    const int count = job->stack->count, size = MIN(count, job->run_length * pool_threads(pool));
    struct arena arena = {0};
    struct grid_batch batch = {
        .job = job,
        .values = ARENA_ARRAY(&arena, double, pool_threads(pool) * grid_size(job->stack->grid)),
        .answers = arena_take(&arena, size, job->answer_bytes + sizeof(max_align_t)),
        .outcomes = ARENA_ARRAY(&arena, struct grid_outcome, size),
    };
    struct progress progress = {0};
    bool ok = !arena.failed || FAIL_MEMORY(err);
    for (; ok && batch.first < count; batch.first += size) {
        progress_show(&progress, (double)batch.first / count, "grid %d of %d", batch.first, count);
        const int shards = MIN(size, count - batch.first);
        pool_run(pool, shards, solve_one, &batch);
        for (int shard = 0; ok && shard < shards && batch.outcomes[shard].started; shard++)
            ok = print_one(&batch, shard, err);
        fflush(stdout);
        ok = ok && (!cancelled(job->cancel) || FAIL(err, "interrupted"));
    }
    arena_done(&arena);
    return ok;
}

json_t *tile_json(struct grid grid, int tile)
{
    const struct tile place = grid_tile(grid, tile);
    return json_pack("[ii]", place.row, place.col);
}

void print_map(struct grid grid, const char *const *glyphs)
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
