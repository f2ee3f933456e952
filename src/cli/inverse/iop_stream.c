/* The online estimate in constant memory. A file is read twice, the second time for the loss at
 * the final unknowns; a pipe is read once. */
#include "../output.h"
#include "iop.h"
#include "opo/base/macros.h"
#include "opo/solve/dense.h"

struct row_stream {
    struct iop_run *run;
    const char *path;
    struct fit *fit;
    struct online_state *state;
    struct observation_reader reader;
    double *fitted;
    struct file_writer file;
    struct csv_writer out; /* without a stream while nothing is to be written */
    int line;
};

static void row_stream_done(struct row_stream *stream)
{
    file_writer_abandon(&stream->file);
    observation_reader_done(&stream->reader);
    free(stream->state);
    fit_delete(stream->fit);
}

static struct fit_goal current_row(struct row_stream *stream)
{
    stream->line = (int)MIN(csv_line(stream->reader.csv), INT32_MAX);
    return (struct fit_goal){1,
                             stream->reader.decision,
                             .signals = stream->reader.signals,
                             .source = stream->path,
                             .lines = &stream->line,
                             .forecast = stream->run->settings.shared.forecast,
                             .no_lapses = stream->run->settings.shared.no_lapses};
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

/* For the progress bar. */
static long count_lines(const char *path)
{
    FILE *file = fopen(path, "re");
    long lines = 0;
    for (int byte; file && (byte = getc_unlocked(file)) != EOF;)
        lines += byte == '\n';
    if (file)
        fclose(file);
    return lines;
}

/* A stream may never end, so an interrupt ends it with the estimate so far. */
static bool learn(struct row_stream *stream, struct error *err)
{
    struct iop_run *run = stream->run;
    const struct online_settings settings = run->settings.rounds;
    const long lines = run->stream ? 0 : count_lines(stream->path);
    enum csv_status status = CSV_END;
    while (!cancelled(settings.cancel) &&
           (status = observation_reader_next(&stream->reader, err)) == CSV_ROW) {
        const struct fit_goal row = current_row(stream);
        if (!online_round(stream->state, stream->fit, &settings, &row, err))
            return false;
        if (lines > 0)
            progress_report(&run->settings.shared.callbacks, (double)stream->line / (double)lines,
                            "learn");
        if (run->settings.watcher)
            run->settings.watcher(run->settings.context, stream->state);
        put_row(stream, stream->state->values + run->problem->unknown_count, stream->state->loss);
    }
    if (status == CSV_FAILED && !cancelled(settings.cancel))
        return false;
    return stream->state->round > 0 || FAIL(err, "%s: no rows below the header", stream->path);
}

static bool measure(struct row_stream *stream, struct iop_result *result, struct error *err)
{
    if (!observation_reader_reopen(&stream->reader, stream->run->problem, stream->path, err) ||
        !open_out(stream, err))
        return false;
    double sum = 0, nearest = 0;
    long rows = 0;
    enum csv_status status;
    for (; (status = observation_reader_next(&stream->reader, err)) == CSV_ROW; rows++) {
        if (cancelled(stream->run->settings.rounds.cancel))
            return false;
        struct fit_goal row = current_row(stream);
        const double loss = fit_loss(stream->fit, &row, result->estimate.unknowns, stream->fitted);
        put_row(stream, stream->fitted, loss);
        sum += loss;
        row.forecast = false;
        nearest += fit_tied_share(stream->fit) > 0
                       ? fit_loss(stream->fit, &row, result->estimate.unknowns, NULL)
                       : loss;
        if (rows % 64 == 0)
            progress_report(&stream->run->settings.shared.callbacks,
                            (double)rows / (double)stream->state->round, "measure");
    }
    result->estimate.loss = sum / (double)rows;
    result->nearest_loss = nearest / (double)rows;
    return status == CSV_END;
}

bool iop_fit_stream(struct iop_run *run, const char *path, struct error *err)
{
    const struct problem *problem = run->problem;
    struct iop_result *result = run->results;
    SCOPED(row_stream_done) struct row_stream stream = {run, path, .line = 0};
    if (!(stream.fitted =
              checked(ARENA_ARRAY(&run->arena, double, problem->variable_count), err)) ||
        !observation_reader_init(&stream.reader, run->problem, path, true, err) ||
        !(stream.fit = fit_new(problem, ONLINE_WINDOW, NULL, err)) ||
        !(stream.state = online_state_new(problem, err)) ||
        (run->stream && !open_out(&stream, err)) || !learn(&stream, err))
        return false;
    struct iop_settings settings = run->settings;
    if (run->stream) /* an interrupt is its ordinary end */
        settings.shared.callbacks.cancel = NULL;
    if (!iop_conclude(stream.fit, stream.state, &settings, result, err))
        return false;
    if (run->stream)
        result->estimate.loss = result->suffered;
    else if (!measure(&stream, result, err))
        return cancelled(settings.rounds.cancel);
    return !stream.out.stream || file_writer_commit(&stream.file, FILE_DURABLE, err);
}
