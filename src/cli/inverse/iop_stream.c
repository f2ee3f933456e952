/* The online estimate in constant memory. A file is read twice, the second time for the loss at
 * the final unknowns; a pipe is read once. */
#include <stdlib.h>

#include "../output.h"
#include "iop.h"
#include "opo/base/macros.h"
#include "opo/solve/dense.h"

/* The rows that are kept, at random, to judge which unknowns the data pin down. */
enum { KEPT_ROWS = 256 };

struct pass {
    struct iop_run *run;
    const char *path;
    struct fit *fit;
    struct online_state *state;
    struct observation_reader reader;
    struct observations kept;
    struct rng rng;
    double *fitted;
    struct file_writer file;
    struct csv_writer out; /* without a stream while nothing is to be written */
    int line;
};

static struct fit_goal current_row(struct pass *pass)
{
    pass->line = (int)MIN(csv_line(pass->reader.csv), INT32_MAX);
    return (struct fit_goal){1, pass->reader.decision, .signals = pass->reader.signals,
                             .source = pass->path, .lines = &pass->line};
}

static bool open_out(struct pass *pass, struct error *err)
{
    const char *path = pass->run->options->shared.out;
    if (!*path)
        return true;
    if (!file_writer_open(&pass->file, path, err))
        return false;
    pass->out = csv_writer_like(pass->file.stream, pass->reader.csv);
    csv_put_header(&pass->out, pass->reader.csv);
    estimate_put_header(&pass->out, pass->run->problem);
    csv_end_row(&pass->out);
    return true;
}

static void put_row(struct pass *pass, const double *fitted, double loss)
{
    const struct problem *problem = pass->run->problem;
    if (!pass->out.stream)
        return;
    for (int i = 0; i < problem->variable_count; i++)
        pass->fitted[i] = isinf(loss) ? NAN : fitted[i];
    csv_put_row(&pass->out, pass->reader.csv);
    estimate_put_fit(&pass->out, problem, pass->reader.decision, pass->fitted, NULL);
    csv_end_row(&pass->out);
    if (pass->run->stream)
        fflush(pass->out.stream);
}

/* Reservoir sampling. */
static void keep_row(struct pass *pass)
{
    const size_t n = pass->kept.variable_count, s = pass->kept.signal_count;
    const uint64_t seen = (uint64_t)pass->state->round;
    const size_t place = seen <= KEPT_ROWS ? seen - 1 : rng_next(&pass->rng) % seen;
    if (place >= KEPT_ROWS)
        return;
    dense_copy(pass->kept.decisions + place * n, pass->reader.decision, (int)n);
    dense_copy(pass->kept.signals + place * s, pass->reader.signals, (int)s);
    pass->kept.count = (int)MIN(seen, KEPT_ROWS);
}

/* A stream may never end, so an interrupt ends it with the estimate so far. */
static bool learn(struct pass *pass, struct error *err)
{
    struct iop_run *run = pass->run;
    struct online_settings settings = iop_online_settings(run);
    settings.cancel = run->stream ? catch_interrupts() : NULL;
    enum csv_status status = CSV_END;
    while (!cancelled(settings.cancel) &&
           (status = observation_reader_next(&pass->reader, err)) == CSV_ROW) {
        const struct fit_goal row = current_row(pass);
        if (!online_round(pass->state, pass->fit, &settings, &row, err))
            return false;
        keep_row(pass);
        iop_record_round(run, pass->state);
        put_row(pass, pass->state->values + run->problem->unknown_count, pass->state->loss);
    }
    if (status == CSV_FAILED && !cancelled(settings.cancel))
        return false;
    return pass->state->round > 0 || FAIL(err, "%s: no rows below the header", pass->path);
}

static bool measure(struct pass *pass, struct iop_result *result, struct error *err)
{
    observation_reader_done(&pass->reader);
    if (!observation_reader_init(&pass->reader, pass->run->problem, pass->path, true, err) ||
        !open_out(pass, err))
        return false;
    double sum = 0;
    long rows = 0;
    enum csv_status status;
    for (; (status = observation_reader_next(&pass->reader, err)) == CSV_ROW; rows++) {
        const struct fit_goal row = current_row(pass);
        const double loss = fit_loss(pass->fit, &row, result->unknowns, pass->fitted);
        put_row(pass, pass->fitted, loss);
        sum += loss;
    }
    result->loss = sum / (double)rows;
    return status == CSV_END;
}

static bool estimate(struct pass *pass, struct error *err)
{
    struct iop_run *run = pass->run;
    struct iop_result *result = run->results;
    if ((run->stream && !open_out(pass, err)) || !learn(pass, err))
        return false;
    iop_take_online(run, pass->state, result);
    result->loss = result->suffered;
    if (!run->stream && !measure(pass, result, err))
        return false;
    const struct fit_goal kept = fit_goal_of(&pass->kept);
    return iop_assess(pass->fit, &kept, result, err) &&
           (!pass->out.stream || file_writer_commit(&pass->file, FILE_DURABLE, err));
}

bool iop_fit_stream(struct iop_run *run, const char *path, struct error *err)
{
    const struct problem *problem = run->problem;
    struct pass pass = {run, path, .rng = rng_from((uint64_t)run->options->shared.seed)};
    pass.fitted = ARENA_ARRAY(&run->arena, double, problem->variable_count);
    pass.fit = fit_new(problem, KEPT_ROWS, NULL, err);
    pass.state = online_state_new(problem, err);
    const bool ok = pass.fit && pass.state && iop_add_results(run, 1, err) &&
                    observations_init(&pass.kept, problem, KEPT_ROWS, err) &&
                    observation_reader_init(&pass.reader, problem, path, true, err) &&
                    estimate(&pass, err);
    file_writer_abandon(&pass.file);
    observation_reader_done(&pass.reader);
    observations_done(&pass.kept);
    free(pass.state);
    fit_delete(pass.fit);
    return ok;
}
