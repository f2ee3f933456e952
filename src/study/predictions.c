#include "opo/study/predictions.h"

#include <math.h>

#include "opo/base/macros.h"
#include "opo/io/csv.h"
#include "opo/io/npy.h"

/* Rows are predicted a batch at a time, so memory does not grow with their number. */
enum { ROWS_PER_THREAD = 128 };

const char *const map_prediction_files[] = {"costs.npy", "paths.npy", "seen.npy", "pi.npy", NULL};
const char *const table_prediction_files[] = {"costs.csv", "decisions.csv", NULL};

struct predicting_thread {
    struct predictor *predictor;
    float *readings;
    struct arena results;
    struct error error;
};

/* Of maps, or else of a table. */
struct prediction_job {
    const struct saved_run *saved;
    const struct map_file *maps;
    const struct dataset *table;
    int total;
    struct pool *pool;

    struct predicting_thread *threads;
    int first;
    struct row_result *rows;
    struct file_writer costs, decisions;
    struct arena arena;
};

static void prediction_job_done(struct prediction_job *job)
{
    file_writer_abandon(&job->costs);
    file_writer_abandon(&job->decisions);
    for (int i = 0; job->threads && i < pool_threads(job->pool); i++) {
        predictor_delete(job->threads[i].predictor);
        arena_done(&job->threads[i].results);
    }
    arena_done(&job->arena);
}

static bool prepare(struct prediction_job *job, size_t readings, const char *folder,
                    const char *const *files, struct error *err)
{
    const int threads = pool_threads(job->pool);
    char path[PATH_SIZE];
    job->rows = ARENA_ARRAY(&job->arena, struct row_result, threads * ROWS_PER_THREAD);
    job->threads = ARENA_ARRAY(&job->arena, struct predicting_thread, threads);
    for (int i = 0; i < threads && !job->arena.failed; i++) {
        job->threads[i].readings = ARENA_ARRAY(&job->arena, float, readings);
        if (!(job->threads[i].predictor = saved_run_predictor(job->saved, NULL, err)))
            return false;
    }
    if (job->arena.failed)
        return FAIL_MEMORY(err);
    folder_remove_abandoned(folder);
    return results_check(folder, files, err) && folder_make(folder, err) &&
           file_writer_open(&job->costs, path_join(path, folder, "%s", files[0]), err) &&
           file_writer_open(&job->decisions, path_join(path, folder, "%s", files[1]), err);
}

static void predict_row(void *context, int index, int thread)
{
    const struct prediction_job *job = context;
    struct predicting_thread *own = &job->threads[thread];
    const uint8_t *seen = job->saved->policy.route->seen;
    if (job->maps)
        map_file_readings(job->maps, job->first + index, own->readings);
    else
        dataset_readings(job->table, SPLIT_TEST, job->first + index, seen, own->readings);
    job->rows[index] = (struct row_result){own->readings, seen};
    predictor_run(own->predictor, &job->rows[index], &own->results, &own->error);
}

/* A float has seven digits, but a large whole number keeps all of its own. `exact` may be NULL. */
static void put_row(FILE *stream, const float *values, const double *exact, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] == 0 || values[i] == 1)
            putc_unlocked(values[i] == 1 ? '1' : '0', stream);
        else if (exact)
            fprintf(stream, "%.*g", fabs(exact[i]) < 1e9 ? 10 : 16, exact[i]);
        else
            fprintf(stream, "%.*g", fabsf(values[i]) < 1e6F ? 7 : 9, values[i]);
        putc_unlocked(i + 1 < count ? ',' : '\n', stream);
    }
}

static void write_row(const struct prediction_job *job, const struct row_result *row, int variables)
{
    if (job->table) {
        put_row(job->costs.stream, row->costs, NULL, variables);
        put_row(job->decisions.stream, row->decision, row->exact_decision, variables);
        return;
    }
    fwrite(row->costs, sizeof *row->costs, (size_t)variables, job->costs.stream);
    for (int tile = 0; tile < variables; tile++)
        putc_unlocked(row->decision[tile] > 0.5F, job->decisions.stream);
}

static bool write_rows(struct prediction_job *job, struct error *err)
{
    const int threads = pool_threads(job->pool);
    const int variables = predictor_problem(job->threads->predictor)->variables;
    for (int count; (count = MIN(threads * ROWS_PER_THREAD, job->total - job->first)) > 0;) {
        pool_run(job->pool, count, predict_row, job);
        for (int i = 0; i < threads; i++)
            if (*job->threads[i].error.message)
                return FAIL(err, "%s", job->threads[i].error.message);
        for (int i = 0; i < count; i++)
            write_row(job, &job->rows[i], variables);
        for (int i = 0; i < threads; i++)
            arena_done(&job->threads[i].results);
        job->first += count;
    }
    return file_maps_intact(err) && file_writer_commit(&job->costs, FILE_QUICK, err) &&
           file_writer_commit(&job->decisions, FILE_QUICK, err);
}

bool predict_maps(const struct saved_run *saved, const struct map_file *maps, const char *folder,
                  struct pool *pool, struct error *err)
{
    SCOPED(prediction_job_done)
    struct prediction_job job = {saved, maps, NULL, map_file_count(maps), pool};
    const struct grid grid = saved->shape.grid;
    const size_t shape[] = {(size_t)job.total, (size_t)grid.rows, (size_t)grid.cols};
    const char *const *files = map_prediction_files;
    char path[PATH_SIZE];
    if (!prepare(&job, (size_t)grid_size(grid) * map_tile_bytes(&saved->shape), folder, files, err))
        return false;
    npy_write_header(job.costs.stream, NPY_F32, 3, shape);
    npy_write_header(job.decisions.stream, NPY_U8, 3, shape);
    return write_rows(&job, err) &&
           npy_write(path_join(path, folder, "%s", files[2]), NPY_U8, 2, shape + 1,
                     saved->policy.route->seen, err) &&
           npy_write(path_join(path, folder, "%s", files[3]), NPY_F64, 2, shape + 1,
                     saved->policy.pi, err) &&
           results_record(folder, files, err);
}

static void put_header(FILE *stream, const struct decision_problem *problem)
{
    struct csv_writer csv = {.stream = stream};
    for (int i = 0; i < problem->variables; i++)
        csv_put_text(&csv, problem->names[i]);
    csv_end_row(&csv);
}

bool predict_table(const struct saved_run *saved, const struct dataset *rows, const char *folder,
                   struct pool *pool, struct error *err)
{
    SCOPED(prediction_job_done)
    struct prediction_job job = {saved, NULL, rows, dataset_count(rows, SPLIT_TEST), pool};
    const struct data_counts *counts = dataset_counts(rows);
    if (!prepare(&job, (size_t)counts->sensors * counts->readings, folder, table_prediction_files,
                 err))
        return false;
    put_header(job.costs.stream, dataset_problem(rows));
    put_header(job.decisions.stream, dataset_problem(rows));
    return write_rows(&job, err) && results_record(folder, table_prediction_files, err);
}
