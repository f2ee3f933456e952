/* The online estimate in constant memory. A file is read twice, the second time for the loss at
 * the final unknowns; a pipe is read once. */
#include "../output.h"
#include "iop.h"
#include "opo/base/macros.h"
#include "opo/solve/dense.h"

/* The rows that are kept, at random, to judge which unknowns the data pin down. */
enum { KEPT_ROWS = 256 };

struct row_stream {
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

static void row_stream_done(struct row_stream *stream)
{
    file_writer_abandon(&stream->file);
    observation_reader_done(&stream->reader);
    observations_done(&stream->kept);
    free(stream->state);
    fit_delete(stream->fit);
}

static struct fit_goal current_row(struct row_stream *stream)
{
    stream->line = (int)MIN(csv_line(stream->reader.csv), INT32_MAX);
    return (struct fit_goal){1, stream->reader.decision, .signals = stream->reader.signals,
                             .source = stream->path, .lines = &stream->line};
}

static bool open_out(struct row_stream *stream, struct error *err)
{
    const char *path = stream->run->options->shared.out;
    if (!*path)
        return true;
    if (!file_writer_open(&stream->file, FOLLOWED(path), err))
        return false;
    stream->out = csv_writer_like(stream->file.stream, stream->reader.csv);
    csv_put_header(&stream->out, stream->reader.csv);
    estimate_put_header(&stream->out, stream->run->problem);
    csv_end_row(&stream->out);
    return true;
}

static void put_row(struct row_stream *stream, const double *fitted, double loss)
{
    const struct problem *problem = stream->run->problem;
    if (!stream->out.stream)
        return;
    for (int i = 0; i < problem->variable_count; i++)
        stream->fitted[i] = isinf(loss) ? NAN : fitted[i];
    csv_put_row(&stream->out, stream->reader.csv);
    estimate_put_fit(&stream->out, problem, stream->reader.decision, stream->fitted, NULL);
    csv_end_row(&stream->out);
    if (stream->run->stream)
        fflush(stream->out.stream);
}

/* Reservoir sampling. */
static void keep_row(struct row_stream *stream)
{
    const size_t n = stream->kept.variable_count, s = stream->kept.signal_count;
    const uint64_t seen = (uint64_t)stream->state->round;
    const size_t place = seen <= KEPT_ROWS ? seen - 1 : rng_next(&stream->rng) % seen;
    if (place >= KEPT_ROWS)
        return;
    dense_copy(stream->kept.decisions + place * n, stream->reader.decision, (int)n);
    dense_copy(stream->kept.signals + place * s, stream->reader.signals, (int)s);
    stream->kept.count = (int)MIN(seen, KEPT_ROWS);
}

/* A stream may never end, so an interrupt ends it with the estimate so far. */
static bool learn(struct row_stream *stream, struct error *err)
{
    struct iop_run *run = stream->run;
    struct online_settings settings = run->settings.rounds;
    settings.cancel = run->stream ? catch_interrupts() : NULL;
    enum csv_status status = CSV_END;
    while (!cancelled(settings.cancel) &&
           (status = observation_reader_next(&stream->reader, err)) == CSV_ROW) {
        const struct fit_goal row = current_row(stream);
        if (!online_round(stream->state, stream->fit, &settings, &row, err))
            return false;
        keep_row(stream);
        if (run->settings.watcher)
            run->settings.watcher(run->settings.context, stream->state);
        put_row(stream, stream->state->values + run->problem->unknown_count, stream->state->loss);
    }
    if (status == CSV_FAILED && !cancelled(settings.cancel))
        return false;
    return stream->state->round > 0 || FAIL(err, "%s: no rows below the header", stream->path);
}

static bool measure(struct row_stream *stream, struct estimate *result, struct error *err)
{
    observation_reader_done(&stream->reader);
    if (!observation_reader_init(&stream->reader, stream->run->problem, stream->path, true, err) ||
        !open_out(stream, err))
        return false;
    double sum = 0;
    long rows = 0;
    enum csv_status status;
    for (; (status = observation_reader_next(&stream->reader, err)) == CSV_ROW; rows++) {
        const struct fit_goal row = current_row(stream);
        const double loss = fit_loss(stream->fit, &row, result->unknowns, stream->fitted);
        put_row(stream, stream->fitted, loss);
        sum += loss;
    }
    result->loss = sum / (double)rows;
    return status == CSV_END;
}

bool iop_fit_stream(struct iop_run *run, const char *path, struct error *err)
{
    const struct problem *problem = run->problem;
    struct iop_result *result = run->results;
    SCOPED(row_stream_done)
    struct row_stream stream = {run, path, .rng = rng_from(run->settings.shared.seed)};
    if (!(stream.fitted =
              checked(ARENA_ARRAY(&run->arena, double, problem->variable_count), err)) ||
        !(stream.fit = fit_new(problem, KEPT_ROWS, NULL, err)) ||
        !(stream.state = online_state_new(problem, err)) ||
        !observations_init(&stream.kept, problem, KEPT_ROWS, err) ||
        !observation_reader_init(&stream.reader, problem, path, true, err) ||
        (run->stream && !open_out(&stream, err)) || !learn(&stream, err))
        return false;
    const struct fit_goal kept = fit_goal_of(&stream.kept);
    if (!iop_conclude(stream.fit, stream.state, &kept, &run->settings, result, err))
        return false;
    result->estimate.loss = result->suffered;
    return (run->stream || measure(&stream, &result->estimate, err)) &&
           (!stream.out.stream || file_writer_commit(&stream.file, FILE_DURABLE, err));
}
