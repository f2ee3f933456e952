#include "estimate.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "../output.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/decide/forward.h"

enum { MAX_REPLICATES = 100000, WIDEST_NAME = 32 };

static const char *const loss_names[] = {"forecast", "nearest", NULL};

#define AT(field) offsetof(struct estimate_options, field)
const struct option_row estimate_option_table[] = {
    {"loss", OPTION_CHOICE, AT(loss),
     .help = "the distance to the forecast (default), or to the nearest optimum",
     .choices = loss_names},
    {"holdout", OPTION_REAL, AT(holdout), "SHARE",
     "keep this share of the rows to test the fit against a naive rule", .max = 0.9},
    {"bootstrap", OPTION_INT, AT(bootstrap), "B",
     "give 95% intervals, checked on B resamples of the rows", .max = MAX_REPLICATES},
    {"scale", OPTION_FLAG, AT(scale),
     .help = "measure distance in each column's standard deviations"},
    {"out", OPTION_PATH, AT(out), "FILE.csv", .help = "write the rows with their results beside"},
    {"save", OPTION_PATH, AT(save), "FILE.json",
     .help = "write the problem with the fitted values, for opo solve"},
    {"seed", OPTION_INT, AT(seed), "N", "seed of every random choice (0)", .max = INT_MAX},
    {"threads", OPTION_INT, AT(threads), "N", "threads to use (0: all)", .max = POOL_MAX_THREADS},
    {0},
};

bool estimate_check_output(const char *option, const char *path, const struct invocation *call,
                           struct error *err)
{
    if (!*path)
        return true;
    for (int i = 0; i < call->operand_count; i++) {
        const char *input = strcmp(call->operands[i], "-") == 0 ? "/dev/stdin" : call->operands[i];
        if (file_same(path, input) && estimate_can_reread(path))
            return FAIL(err, "--%s would replace the input %s; name another file", option, path);
    }
    static const char *const file_options[] = {"out", "save", "history", "signals", "returns"};
    for (int i = 0; i < COUNT_OF(file_options); i++) {
        const char *other = invocation_value(call, file_options[i]);
        if (other && strcmp(file_options[i], option) != 0 &&
            (file_exists(path) ? file_same(path, other) && estimate_can_reread(path)
                               : strcmp(path, other) == 0))
            return FAIL(err, "--%s and --%s name one file, %s", option, file_options[i], path);
    }
    if (file_exists(path) && !estimate_can_reread(path) && !file_is_folder(path))
        return true;
    SCOPED(file_writer_abandon) struct file_writer trial = {0};
    return file_writer_open(&trial, FOLLOWED(path), err);
}

bool estimate_check_outputs(const struct estimate_options *options, const struct invocation *call,
                            struct error *err)
{
    return estimate_check_output("out", options->out, call, err) &&
           estimate_check_output("save", options->save, call, err);
}

bool estimate_can_reread(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

json_t *estimate_named_json(const char *const *names, const double *values, int count)
{
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, names[i], output_number(values[i] + 0.0));
    return object;
}

int estimate_name_width(const char *const *names, int count)
{
    int width = 0;
    for (int i = 0; i < count; i++)
        width = MAX(width, printed_width(names[i]));
    return MIN(width, WIDEST_NAME);
}

int estimate_padding(const char *name, int width)
{
    return MAX(0, width - printed_width(name));
}

/* The ends of an interval that the data give, and not merely the range. */
static json_t *bounds_json(const struct unknown *range, struct verdict verdict)
{
    return json_pack("{so* so*}", "at_least",
                     verdict.low > range->min ? json_real(verdict.low) : NULL, "at_most",
                     verdict.high < range->max ? json_real(verdict.high) : NULL);
}

static void describe_interval(const struct unknown *range, struct verdict verdict, char *text,
                              size_t size)
{
    const bool below = verdict.low <= range->min, above = verdict.high >= range->max;
    if (below == above && (!below || range->min == range->max))
        text_append(text, size, "  95%%: %.5g to %.5g", verdict.low + 0.0, verdict.high + 0.0);
    else if (below == above)
        text_append(text, size, "  95%%: anywhere in its range");
    else
        text_append(text, size, "  95%%: at %s %.5g", below ? "most" : "least",
                    (below ? verdict.high : verdict.low) + 0.0);
}

json_t *estimate_json(const struct problem *problem, const double *unknowns,
                      const struct verdict *verdicts)
{
    json_t *values = json_object(), *loose = json_array(), *bound = json_array();
    json_t *intervals = json_object(), *bounds = json_object();
    for (int k = 0; k < problem->unknown_count; k++) {
        const char *name = problem->unknowns[k].name;
        const struct verdict verdict = verdicts[k];
        json_object_set_new(values, name, output_number(unknowns[k] + 0.0));
        if (verdict.loose)
            json_array_append_new(loose, json_string(name));
        if (verdict.bound)
            json_array_append_new(bound, json_string(name));
        if (isnan(verdict.low))
            continue;
        json_object_set_new(intervals, name, json_pack("[ff]", verdict.low, verdict.high));
        json_t *ends = bounds_json(&problem->unknowns[k], verdict);
        if (json_object_size(ends) == 1)
            json_object_set(bounds, name, ends);
        json_decref(ends);
    }
    json_t *object = json_pack("{so so so so sO}", "unknowns", values, "not_pinned_down", loose,
                               "on_bound", bound, "one_sided", bounds, "intervals", intervals);
    if (json_object_size(intervals) == 0)
        json_object_del(object, "intervals");
    json_decref(intervals);
    return object;
}

void estimate_print(const struct problem *problem, const double *unknowns,
                    const struct verdict *verdicts)
{
    int width = 0;
    for (int k = 0; k < problem->unknown_count; k++)
        width = MAX(width, estimate_name_width(&problem->unknowns[k].name, 1));
    for (int k = 0; k < problem->unknown_count; k++) {
        const char *name = problem->unknowns[k].name;
        const struct verdict verdict = verdicts[k];
        char remarks[256] = "";
        if (!isnan(verdict.low))
            describe_interval(&problem->unknowns[k], verdict, remarks, sizeof remarks);
        if (verdict.bound)
            text_append(remarks, sizeof remarks, "  (on its %s)",
                        verdict.bound < 0 ? "min" : "max");
        if (verdict.loose)
            text_append(remarks, sizeof remarks, "  (not pinned down by the data)");
        output_line("  %s%*s %12.6g%s", name, estimate_padding(name, width), "", unknowns[k] + 0.0,
                    remarks);
    }
}

void estimate_add_held_out(json_t *object, const struct estimate *estimate)
{
    if (estimate->held_out > 0)
        json_object_update_new(object, json_pack("{sI so so ss}", "held_out",
                                                 (json_int_t)estimate->held_out, "held_out_loss",
                                                 output_number(estimate->held_out_loss),
                                                 "naive_loss", output_number(estimate->naive_loss),
                                                 "naive_rule", estimate->naive_rule));
    if (estimate->unsolved > 0)
        json_object_set_new(object, "held_out_unsolved", json_integer(estimate->unsolved));
}

void estimate_print_held_out(const struct estimate *estimate)
{
    if (estimate->held_out > 0)
        output_line("Loss on %ld held-out rows %.6g; the naive rule (%s) has %.6g",
                    estimate->held_out, estimate->held_out_loss, estimate->naive_rule,
                    estimate->naive_loss);
    if (estimate->unsolved > 0)
        output_line("The fit has no forecast for %ld of them, so the naive rule's counts.",
                    estimate->unsolved);
}

void estimate_put_names(struct csv_writer *writer, const char *prefix, const char *const *names,
                        int count)
{
    for (int i = 0; i < count; i++) {
        char name[OPTION_TEXT_SIZE];
        snprintf(name, sizeof name, "%s%s", prefix, names[i]);
        csv_put_text(writer, name);
    }
}

void estimate_put_header(struct csv_writer *writer, const struct problem *problem)
{
    estimate_put_names(writer, "fitted_", problem->variables, problem->variable_count);
    estimate_put_names(writer, "residual_", problem->variables, problem->variable_count);
    csv_put_text(writer, "loss");
}

void estimate_put_reals(struct csv_writer *writer, const double *values, int count)
{
    for (int i = 0; i < count; i++)
        csv_put_real(writer, values[i] + 0.0);
}

void estimate_put_fit(struct csv_writer *writer, const struct problem *problem,
                      const double *observed, const double *fitted, const double *scales)
{
    const int n = problem->variable_count;
    estimate_put_reals(writer, fitted, n);
    for (int i = 0; i < n; i++)
        csv_put_real(writer, observed[i] - fitted[i]);
    csv_put_real(writer, scaled_distance(observed, fitted, scales, n));
}

bool estimate_write_rows(const struct problem *problem, const struct observations *data,
                         const struct row_results *results, const char *path, struct error *err)
{
    const int n = problem->variable_count, s = problem->signal_count;
    SCOPED(observation_reader_done) struct observation_reader reader = {0};
    SCOPED(file_writer_abandon) struct file_writer file = {0};
    OWNED(free) double *fitted = checked(calloc(n + results->extra_count, sizeof *fitted), err);
    const bool reread = data->lines && estimate_can_reread(data->source);
    if (!fitted || (reread && !observation_reader_reopen(&reader, problem, data->source, err)) ||
        !file_writer_open(&file, FOLLOWED(path), err))
        return false;
    struct csv_reader *source = reader.csv; /* NULL for rows in memory */
    struct csv_writer writer =
        source ? csv_writer_like(file.stream, source) : (struct csv_writer){.stream = file.stream};
    if (source) {
        csv_put_header(&writer, source);
    } else {
        estimate_put_names(&writer, "", problem->signals, s);
        estimate_put_names(&writer, "", problem->variables, n);
    }
    estimate_put_header(&writer, problem);
    estimate_put_names(&writer, "", results->extra_names, results->extra_count);
    csv_end_row(&writer);
    for (int i = 0; i < data->count; i++) {
        const double *observed = data->decisions + (size_t)i * n;
        if (source && data->lines &&
            (csv_next(source, err) != CSV_ROW || csv_line(source) != data->lines[i]))
            return FAIL(err, "%s changed while it was being used", data->source);
        if (source) {
            csv_put_row(&writer, source);
        } else {
            estimate_put_reals(&writer, data->signals + (size_t)i * s, s);
            estimate_put_reals(&writer, observed, n);
        }
        if (!results->result(results->context, i, fitted, fitted + n, err))
            return false;
        estimate_put_fit(&writer, problem, observed, fitted, data->scales);
        estimate_put_reals(&writer, fitted + n, results->extra_count);
        csv_end_row(&writer);
    }
    return file_writer_commit(&file, FILE_DURABLE, err);
}
