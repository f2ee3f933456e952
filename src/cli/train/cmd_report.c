#include <math.h>
#include <string.h>

#include "../command.h"
#include "../output.h"
#include "../sheet.h"
#include "opo/io/file.h"
#include "opo/study/report.h"
#include "opo/ui/figures.h"

struct report_flags {
    int format, measure;
    char figure[OPTION_TEXT_SIZE];
};

#define AT(field) offsetof(struct report_flags, field)

static const struct option_row report_options[] = {
    {"format", OPTION_CHOICE, AT(format), .choices = sheet_format_names,
     .help = "how to print the tables"},
    {"measure", OPTION_CHOICE, AT(measure), .choices = score_names,
     .help = "regret, the mean objective, or the squared error of the predicted costs"},
    {"over", OPTION_LIST, 0, "NAME", .help = "the varied setting that each row sums up, or none"},
    {"figure", OPTION_PATH, AT(figure), "FILE.png",
     .help = "draw the histograms of a figure2 sweep"},
    {0},
};

static const char *const measure_titles[] = {"regret", "mean objective", "squared error"};
static const int measure_decimals[] = {4, 2, 3};

static bool is_summed(const struct report *report, const char *axis)
{
    return report->over && strcmp(axis, report->over) == 0;
}

/* The cells that tell rows apart: titles for a negative job, or a baseline's name and blanks. */
static void put_axes(struct sheet *sheet, const struct report *report, int job,
                     const char *baseline)
{
    sheet_row(sheet);
    int columns = 0;
    const char *axis;
    const json_t *values;
    json_object_foreach(report->sweep.varied, axis, values)
    {
        if (is_summed(report, axis))
            continue;
        if (baseline)
            sheet_text(sheet, columns ? "" : baseline);
        else
            sheet_text(sheet, job < 0 ? axis : sweep_job_value(&report->sweep, job, axis));
        columns++;
    }
    if (columns == 0)
        sheet_text(sheet, baseline ? baseline : job < 0 ? "method" : "sweep");
}

static void put_row(struct sheet *sheet, const struct report *report, const struct report_row *row,
                    const char *baseline, enum score measure)
{
    const struct summary *summary = &row->summaries[measure];
    const int decimals = measure_decimals[measure];
    put_axes(sheet, report, row->first_job, baseline);
    if (!report->over) {
        sheet_number(sheet, row->first_job < 0 ? NAN : (double)row->first_job + 1, 0);
        sheet_number(sheet,
                     summary->best_job < 0 ? NAN : report->results[row->first_job].val[measure],
                     decimals);
        sheet_number(sheet, summary->mean, decimals);
        return;
    }
    sheet_number(sheet, row->count, 0);
    sheet_number(sheet, summary->mean, decimals);
    sheet_number(sheet, summary->deviation, decimals);
    sheet_number(sheet, summary->minimum, decimals);
    sheet_number(sheet, summary->best, decimals);
    const bool chosen = !baseline && summary->best_job >= 0;
    sheet_text(sheet,
               chosen ? sweep_job_value(&report->sweep, summary->best_job, report->over) : "");
}

static bool print_summaries(const struct report *report, const struct report_flags *flags,
                            struct error *err)
{
    struct sheet sheet = {0};
    put_axes(&sheet, report, -1, NULL);
    if (report->over)
        SHEET_TITLES(&sheet, "n", "mean", "sd", "min", "best", "at");
    else
        SHEET_TITLES(&sheet, "job", "val", "test");
    for (int i = 0; i < report->row_count; i++) {
        if (i == report->grid_rows)
            put_row(&sheet, report, &report->blind, sweep_baseline_name(&report->sweep, -1),
                    flags->measure);
        put_row(&sheet, report, &report->rows[i],
                i < report->grid_rows ? NULL
                                      : sweep_baseline_name(&report->sweep, i - report->grid_rows),
                flags->measure);
    }
    return sheet_print(&sheet, flags->format, stdout, err);
}

static bool has_spreads(const struct report *report)
{
    for (int job = 0; job < sweep_grid_size(&report->sweep); job++)
        if (report->results[job].search)
            return true;
    return false;
}

static void put_histogram(struct sheet *sheet, const struct spread *spread)
{
    static const char bars[][4] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    char text[SPREAD_BINS * sizeof *bars], *end = text;
    double tallest = 0;
    for (int bin = 0; bin < SPREAD_BINS; bin++)
        tallest = fmax(tallest, spread->bins[bin]);
    for (int bin = 0; bin < SPREAD_BINS; bin++)
        end = stpcpy(end, bars[(int)ceil(8 * spread->bins[bin] / tallest)]);
    sheet_text(sheet, text);
}

static bool print_spreads(const struct report *report, const struct report_flags *flags,
                          struct error *err)
{
    struct sheet sheet = {0};
    sheet_row(&sheet);
    SHEET_TITLES(&sheet, "job", "routes", "mean", "sd", "min", "median", "max", "from min to max");
    bool ok = true;
    for (int job = 0; ok && job < sweep_grid_size(&report->sweep); job++) {
        struct spread spread;
        ok = report_spread(&report->results[job], flags->measure, &spread, err);
        if (spread.count == 0 || !ok)
            continue;
        sheet_row(&sheet);
        sheet_number(&sheet, job + 1, 0);
        sheet_number(&sheet, spread.count, 0);
        const double numbers[] = {spread.mean, spread.deviation, spread.minimum, spread.median,
                                  spread.maximum};
        for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
            sheet_number(&sheet, numbers[i], measure_decimals[flags->measure]);
        put_histogram(&sheet, &spread);
    }
    output_line("%s", "");
    output_line("Validation %s of each job's random routes:", measure_titles[flags->measure]);
    output_line("%s", "");
    return sheet_print(&sheet, flags->format, stdout, err) && ok;
}

/* Where each job has a row, no column tells it. */
static void print_best_job(const struct report *report, enum score measure)
{
    const struct summary *summary = &report->all.summaries[measure];
    char label[1024];
    if (report->over || report->all.count < 2)
        return;
    sweep_job_label(&report->sweep, summary->best_job, label, sizeof label);
    output_line("The best by validation is job %d: %s.", summary->best_job + 1, label);
}

static bool print_tables(const struct report *report, const struct report_flags *flags,
                         struct error *err)
{
    if (flags->format == SHEET_CSV)
        return print_summaries(report, flags, err);
    const struct sweep *sweep = &report->sweep;
    const char *measure = measure_titles[flags->measure];
    output_line("%s, at budget %g.", sweep->preset ? sweep->preset->title : "A sweep",
                sweep->budget);
    if (report->over)
        output_line("Test %s over %s; the best is chosen by validation.", measure, report->over);
    else
        output_line("Each job's %s on the validation and test splits.", measure);
    print_best_job(report, flags->measure);
    if (json_object_get(sweep->varied, "sensors") || json_object_get(sweep->varied, "spend"))
        output_line("The baselines have the first job's limit on sensors.");
    if (report->missing)
        output_line("%d of %d jobs have no result yet.", report->missing, sweep_job_count(sweep));
    output_line("%s", "");
    return print_summaries(report, flags, err) &&
           (!has_spreads(report) || print_spreads(report, flags, err));
}

static json_t *row_to_json(const struct report *report, const struct report_row *row,
                           const char *baseline)
{
    json_t *settings = json_object();
    const char *axis;
    const json_t *values;
    json_object_foreach(report->sweep.varied, axis, values)
    {
        if (!baseline && !is_summed(report, axis))
            json_object_set_new(settings, axis,
                                json_string(sweep_job_value(&report->sweep, row->first_job, axis)));
    }
    json_t *object =
        json_pack("{ss* so si}", "name", baseline, "settings", settings, "count", row->count);
    for (int m = 0; m < SCORE_COUNT; m++) {
        const struct summary *summary = &row->summaries[m];
        json_object_set_new(
            object, score_names[m],
            json_pack("{so so so so so}", "mean", output_number(summary->mean), "deviation",
                      output_number(summary->deviation), "minimum", output_number(summary->minimum),
                      "best", output_number(summary->best), "best_job",
                      summary->best_job < 0 ? json_null() : json_integer(summary->best_job + 1)));
    }
    if (!baseline && !report->over && report->results[row->first_job].search)
        json_object_set(object, "search", report->results[row->first_job].search);
    return object;
}

static json_t *report_to_json(const struct report *report)
{
    json_t *rows = json_array(), *missing = json_array(), *diverged = json_array();
    json_t *baselines = json_pack(
        "[o]", row_to_json(report, &report->blind, sweep_baseline_name(&report->sweep, -1)));
    for (int i = 0; i < report->row_count; i++) {
        const char *baseline = i < report->grid_rows
                                   ? NULL
                                   : sweep_baseline_name(&report->sweep, i - report->grid_rows);
        json_array_append_new(baseline ? baselines : rows,
                              row_to_json(report, &report->rows[i], baseline));
    }
    for (int job = 0; job < sweep_job_count(&report->sweep); job++)
        if (!report->results[job].present || report->results[job].diverged)
            json_array_append_new(report->results[job].present ? diverged : missing,
                                  json_integer(job + 1));
    const struct sweep_preset *preset = report->sweep.preset;
    return json_pack("{ss? sf ss? so so so so}", "preset", preset ? preset->name : NULL, "budget",
                     report->sweep.budget, "over", report->over, "rows", rows, "baselines",
                     baselines, "missing", missing, "diverged", diverged);
}

static void name_gaps(const struct report *report)
{
    fflush(stdout);
    for (int job = 0; job < sweep_job_count(&report->sweep); job++) {
        const struct job_result *result = &report->results[job];
        char label[1024];
        sweep_job_label(&report->sweep, job, label, sizeof label);
        if (!result->present)
            output_note("job %d is missing: %s", job + 1, label);
        else if (result->diverged)
            output_note("job %d diverged, and counts with its last good state: %s", job + 1, label);
    }
}

static bool run_command(const struct invocation *call, struct error *err)
{
    struct report_flags flags = {0};
    SCOPED(report_done) struct report report = {0};
    const bool ok = invocation_apply(call, report_options, &flags, err) &&
                    report_read(&report, call->operands, call->operand_count,
                                invocation_value(call, "over"), err) &&
                    (!*flags.figure ||
                     spread_figure_write(&report, flags.measure, FOLLOWED(flags.figure), err)) &&
                    (call->json ? output_json(report_to_json(&report), err)
                                : print_tables(&report, &flags, err));
    if (ok)
        name_gaps(&report);
    return ok;
}

const struct command report_command = {
    .name = "report",
    .operands = "SWEEP...",
    .summary = "Print a sweep's tables beside the baselines",
    .min_operands = 1,
    .max_operands = COMMAND_ANY_OPERANDS,
    .tables = {report_options},
    .run = run_command,
};
