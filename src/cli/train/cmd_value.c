#include <math.h>
#include <string.h>

#include "../each_grid.h"
#include "../output.h"
#include "choice.h"
#include "opo/study/predictions.h"
#include "opo/ui/figures.h"
#include "training_flags.h"

struct value_flags {
    char out[OPTION_TEXT_SIZE];
    double price, budget;
    int format;
};

#define AT(field) offsetof(struct value_flags, field)

static const struct option_row value_options[] = {
    {"ranges", OPTION_LIST, 0, "H,H", .help = "the ranges to compare; eight by default"},
    {"sums", OPTION_LIST, 0, "A,B", .help = "for a table, the sums to spend; seven by default"},
    {"price", OPTION_REAL, AT(price), "P",
     "what a move, or a unit spent, costs for each row, in units of the objective", .min = 0,
     .max = 1e30},
    {"budget", OPTION_REAL, AT(budget), "B", "scales all training; 1 by default", .min = 1e-6,
     .max = 100},
    {"out", OPTION_PATH, AT(out), "DIR",
     .help = "keep the runs, value.csv and value.png; a folder that has runs is continued"},
    {"format", OPTION_CHOICE, AT(format), .choices = sheet_format_names,
     .help = "how to print the table"},
    {0},
};

static json_t *point_to_json(const struct value_point *point, const struct dataset *data)
{
    json_t *object = json_pack(
        "{so so so so so so}", "regret", output_number(point->regret.value), "regret_interval",
        interval_json(point->regret), "mean_cost", output_number(point->mean_cost), "val_mean_cost",
        output_number(point->val_mean_cost), "saving", output_number(point->saving.value),
        "saving_interval", interval_json(point->saving));
    if (dataset_table(data)) {
        json_object_update_new(
            object, json_pack("{sf so}", "spent", point->amount, "chosen",
                              chosen_json(data, point->route ? point->route->seen : NULL)));
        return object;
    }
    json_t *walk = json_array();
    for (int i = 0; point->route && i < point->route->length; i++)
        json_array_append_new(walk, tile_json(dataset_shape(data)->grid, point->route->walk[i]));
    json_object_update_new(object, json_pack("{si so}", "range", point->range, "walk", walk));
    return object;
}

static json_t *curve_to_json(const struct value_curve *curve, const struct dataset *data,
                             double price)
{
    json_t *points = json_array();
    for (int i = 0; i < curve->done; i++)
        json_array_append_new(points, point_to_json(&curve->points[i], data));
    const struct value_point *best = &curve->points[value_best_point(curve, price)];
    if (!curve->sensors)
        return json_pack("{so so si so so}", "ranges", points, "mean_optimal_cost",
                         output_number(curve->mean_optimal_cost), "maps", curve->rows, "price",
                         output_number(price), "best_range",
                         isnan(price) ? json_null() : json_integer(best->range));
    json_t *sensors = json_array();
    for (int i = 0; i < curve->worth_count; i++) {
        const struct sensor_worth *w = &curve->worth[i];
        json_array_append_new(
            sensors, json_pack("{so sf so so so so}", "sensor", output_text(w->name), "price",
                               w->price, "worth", output_number(w->lost.value), "worth_interval",
                               interval_json(w->lost), "alone", output_number(w->alone.value),
                               "alone_interval", interval_json(w->alone)));
    }
    return json_pack("{so so sf so si so so}", "points", points, "sensors", sensors, "spent",
                     curve->points[curve->valued].amount, "mean_optimal_cost",
                     output_number(curve->mean_optimal_cost), "rows", curve->rows, "price",
                     output_number(price), "best_spent",
                     output_number(isnan(price) ? NAN : best->amount));
}

static void put_estimate(struct sheet *sheet, struct interval estimate)
{
    sheet_number(sheet, estimate.value, 4);
    sheet_number(sheet, estimate.low, 4);
    sheet_number(sheet, estimate.high, 4);
}

static bool print_ranges(const struct value_curve *curve, const struct value_flags *flags,
                         struct error *err)
{
    struct sheet sheet = {0};
    sheet_row(&sheet);
    SHEET_TITLES(&sheet, "range", "regret", "low", "high", "path cost", "saved/move", "low",
                 "high");
    if (!isnan(flags->price))
        sheet_text(&sheet, "with price");
    for (const struct value_point *p = curve->points; p < curve->points + curve->done; p++) {
        sheet_row(&sheet);
        sheet_number(&sheet, p->range, 0);
        put_estimate(&sheet, p->regret);
        sheet_number(&sheet, p->mean_cost, 3);
        put_estimate(&sheet, p->saving);
        if (!isnan(flags->price))
            sheet_number(&sheet, p->mean_cost + flags->price * p->range, 3);
    }
    return sheet_print(&sheet, flags->format, stdout, err);
}

static bool print_sums(const struct value_curve *curve, const struct table_schema *table,
                       const struct value_flags *flags, struct error *err)
{
    double largest = 0;
    for (int i = 1; i < curve->done; i++)
        largest = fmax(largest, fabs(curve->points[i].saving.value));
    const int decimals = decimals_for(largest),
              mean_decimals = decimals_for(curve->mean_optimal_cost / 100);
    struct sheet sheet = {0};
    sheet_row(&sheet);
    SHEET_TITLES(&sheet, "spent", "sensors", "regret", "", "objective",
                 curve->maximise ? "gain/unit" : "saving/unit", "");
    for (int i = 0; i < curve->done; i++) {
        const struct value_point *p = &curve->points[i];
        char spent[32];
        snprintf(spent, sizeof spent, "%.10g", p->amount);
        sheet_row(&sheet);
        sheet_figure(&sheet, spent, p->amount);
        sheet_number(&sheet, p->route ? purchase_of(table, p->route->seen).sensors : 0, 0);
        sheet_interval(&sheet, interval_times(p->regret, 100), 2, "%");
        sheet_number(&sheet, p->mean_cost, mean_decimals);
        sheet_interval(&sheet, p->saving, decimals, "");
    }
    return sheet_print(&sheet, flags->format, stdout, err);
}

static bool print_worth(const struct value_curve *curve, const struct value_flags *flags,
                        struct error *err)
{
    double largest = 0;
    for (int i = 0; i < curve->worth_count; i++)
        largest = fmax(largest,
                       fmax(fabs(curve->worth[i].lost.value), fabs(curve->worth[i].alone.value)));
    output_line("%s", "");
    output_line("Each sensor's worth to a regression for one row, beside the rest of the choice "
                "for %.10g and alone:",
                curve->points[curve->valued].amount);
    output_line("%s", "");
    struct sheet sheet = {0};
    sheet_row(&sheet);
    SHEET_TITLES(&sheet, "sensor", "price", "worth", "", "alone", "");
    for (int i = 0; i < curve->worth_count; i++) {
        const struct sensor_worth *w = &curve->worth[i];
        char price[32];
        snprintf(price, sizeof price, "%.10g", w->price);
        sheet_row(&sheet);
        sheet_text(&sheet, w->name);
        sheet_figure(&sheet, price, w->price);
        sheet_interval(&sheet, w->lost, decimals_for(largest), "");
        sheet_interval(&sheet, w->alone, decimals_for(largest), "");
    }
    return sheet_print(&sheet, flags->format, stdout, err);
}

static bool print_for_table(const struct value_curve *curve, const struct table_schema *table,
                            const struct value_flags *flags, struct error *err)
{
    if (!print_sums(curve, table, flags, err) ||
        (curve->worth_count > 0 && !print_worth(curve, flags, err)))
        return false;
    output_line("%s", "");
    output_line("In brackets are 95%% intervals over %d test rows, which allow for time order.",
                curve->rows);
    if (isnan(flags->price))
        return true;
    const struct value_point *best = &curve->points[value_best_point(curve, flags->price)];
    output_line("At %g a unit the best sum is %.10g, as chosen on the validation split.",
                flags->price, best->amount);
    if (best->route)
        print_choice(table, best->route->seen);
    return true;
}

static bool print_result(const struct value_curve *curve, const struct dataset *data,
                         const struct value_flags *flags, struct error *err)
{
    if (flags->format == SHEET_CSV) {
        value_print_csv(curve, stdout);
        return true;
    }
    if (flags->format == SHEET_TEXT && !value_figure_print(curve, flags->price, stdout, err))
        return false;
    if (dataset_table(data))
        return print_for_table(curve, dataset_table(data), flags, err);
    if (!print_ranges(curve, flags, err))
        return false;
    output_line("%s", "");
    output_line("Low and high bound 95%% intervals over %d test maps. Range 0 is no drone.",
                curve->rows);
    if (!isnan(flags->price))
        output_line("At %g a move the best range is %d, as chosen on the validation split.",
                    flags->price, curve->points[value_best_point(curve, flags->price)].range);
    return true;
}

#define WORTH_FILE "sensors.csv"

static const char *const map_files[] = {VALUE_TABLE_FILE, VALUE_FIGURE_FILE, NULL};
static const char *const table_files[] = {VALUE_TABLE_FILE, VALUE_FIGURE_FILE, WORTH_FILE, NULL};

/* The first release kept no record of its files: there they are opo's own beside its runs. */
static bool claim_folder(const char *out, const char *const *files, struct error *err)
{
    char path[PATH_SIZE];
    return ((files == map_files && run_exists(path_join(path, out, VALUE_PRETRAINING))) ||
            results_check(out, files, err)) &&
           folder_make(out, err);
}

static bool request_from_flags(const struct invocation *call, struct saved_run *saved,
                               struct value_request *request, struct error *err)
{
    if (invocation_value(call, "range"))
        return FAIL_USAGE(err, "value compares ranges: give --ranges H,H in place of --range");
    if (call->operand_count > 0) {
        struct option_row row;
        for (int i = 0; i < call->option_count; i++)
            if (option_find(settings_table, call->options[i].name, &row) &&
                strcmp(row.name, "data") != 0 && strcmp(row.name, "table") != 0)
                return FAIL_USAGE(err, "RUN has its own settings, so --%s cannot be given",
                                  row.name);
        if (!read_run(saved, call->operands[0], err) || !check_data_kind(call, saved, err) ||
            !settings_from_run(call, saved->folder, &request->settings, err))
            return false;
        request->run = saved;
    } else if (!settings_from_flags(call, &request->settings, err)) {
        return false;
    }
    const bool table = *request->settings.data.table;
    const char *name = table ? "sums" : "ranges", *list = invocation_value(call, name);
    if (invocation_value(call, table ? "ranges" : "sums"))
        return FAIL_USAGE(err, "--ranges is for maps, and --sums for tables");
    return (!list || value_parse_ranges(request, list, err) || FAIL_AT(err, "--%s", name)) &&
           value_check(request, err);
}

static bool run_command(const struct invocation *call, struct error *err)
{
    struct value_flags flags = {.price = NAN, .budget = 1};
    struct value_request request = {0};
    SCOPED(saved_run_done) struct saved_run saved = {0};
    if (!invocation_apply(call, value_options, &flags, err) ||
        !request_from_flags(call, &saved, &request, err))
        return false;
    request.budget = flags.budget;
    request.price = flags.price;
    const char *const *files = *request.settings.data.table ? table_files : map_files;

    struct progress progress = {0};
    const struct progress_callbacks callbacks = terminal_progress(&progress);
    const char *out = *flags.out ? flags.out : NULL;
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    SCOPED(job_runner_done) struct job_runner runner = {pool, &callbacks, .folder = out};
    SCOPED(arena_done) struct arena arena = {0};
    struct value_curve curve;
    if (!pool || !job_runner_open_data(&runner, &request.settings.data, err) ||
        (request.run && !saved_run_check_table(&saved, runner.data, err)))
        return false;
    if ((out && !claim_folder(out, files, err)) ||
        !value_measure(&request, &runner, &curve, &arena, err))
        return false;
    progress_clear();
    print_data_notes(runner.data);
    if (request.run && saved_run_split_changed(&saved, runner.data, SPLIT_TEST))
        output_note("the test split has changed since the run began");
    char path[PATH_SIZE];
    return (call->json ? output_json(curve_to_json(&curve, runner.data, flags.price), err)
                       : print_result(&curve, runner.data, &flags, err)) &&
           (!out ||
            (value_export(&curve, flags.price, out, err) &&
             (!curve.sensors || value_write_worth(&curve, path_join(path, out, WORTH_FILE), err)) &&
             results_record(out, files, err)));
}

const struct command value_command = {
    .name = "value",
    .operands = "[RUN]",
    .summary = "Measure what more sensors, or more range, are worth",
    .max_operands = 1,
    .tables = {value_options, thread_options, settings_table},
    .run = run_command,
};
