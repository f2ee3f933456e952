#include <math.h>

#include "../each_grid.h"
#include "../output.h"
#include "../sheet.h"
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
    {"price", OPTION_REAL, AT(price), "P", "what a move costs, in units of path cost", .min = 0,
     .max = 1e30},
    {"budget", OPTION_REAL, AT(budget), "B", "scales all training; 1 by default", .min = 1e-6,
     .max = 100},
    {"out", OPTION_PATH, AT(out), "DIR",
     .help = "keep the runs, value.csv and value.png; a folder that has runs is continued"},
    {"format", OPTION_CHOICE, AT(format), .choices = sheet_format_names,
     .help = "how to print the table"},
    {0},
};

static json_t *estimate_interval(struct interval estimate)
{
    return json_pack("[oo]", output_number(estimate.low), output_number(estimate.high));
}

static json_t *point_to_json(const struct value_point *point, struct grid grid)
{
    json_t *walk = json_array();
    for (int i = 0; point->route && i < point->route->length; i++)
        json_array_append_new(walk, tile_json(grid, point->route->walk[i]));
    return json_pack("{si so so so so so so so}", "range", point->range, "regret",
                     output_number(point->regret.value), "regret_interval",
                     estimate_interval(point->regret), "mean_cost", output_number(point->mean_cost),
                     "val_mean_cost", output_number(point->val_mean_cost), "saving",
                     output_number(point->saving.value), "saving_interval",
                     estimate_interval(point->saving), "walk", walk);
}

static json_t *curve_to_json(const struct value_curve *curve, double price)
{
    json_t *points = json_array();
    for (int i = 0; i < curve->done; i++)
        json_array_append_new(points, point_to_json(&curve->points[i], curve->grid));
    json_t *best = isnan(price) ? json_null()
                                : json_integer(curve->points[value_best_point(curve, price)].range);
    return json_pack("{so so si so so}", "ranges", points, "mean_optimal_cost",
                     output_number(curve->mean_optimal_cost), "maps", curve->rows, "price",
                     output_number(price), "best_range", best);
}

static void put_estimate(struct sheet *sheet, struct interval estimate)
{
    sheet_number(sheet, estimate.value, 4);
    sheet_number(sheet, estimate.low, 4);
    sheet_number(sheet, estimate.high, 4);
}

static bool print_table(const struct value_curve *curve, const struct value_flags *flags,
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

static bool print_result(const struct value_curve *curve, const struct value_flags *flags,
                         struct error *err)
{
    if (flags->format == SHEET_CSV) {
        value_print_csv(curve, stdout);
        return true;
    }
    if ((flags->format == SHEET_TEXT && !value_figure_print(curve, flags->price, stdout, err)) ||
        !print_table(curve, flags, err))
        return false;
    output_line("%s", "");
    output_line("Low and high bound 95%% intervals over %d test maps. Range 0 is no drone.",
                curve->rows);
    if (!isnan(flags->price))
        output_line("At %g a move the best range is %d, as chosen on the validation split.",
                    flags->price, curve->points[value_best_point(curve, flags->price)].range);
    return true;
}

static const char *const result_files[] = {VALUE_TABLE_FILE, VALUE_FIGURE_FILE, NULL};

/* Files of these names are opo's own only beside its runs. */
static bool claim_folder(const char *out, struct error *err)
{
    char path[PATH_SIZE];
    return (run_exists(path_join(path, out, VALUE_PRETRAINING)) ||
            results_check(out, result_files, err)) &&
           folder_make(out, err);
}

static bool run_command(const struct invocation *call, struct error *err)
{
    struct value_flags flags = {.price = NAN, .budget = 1};
    struct value_request request = {0};
    const char *ranges = invocation_value(call, "ranges");
    if (invocation_value(call, "range"))
        return FAIL_USAGE(err, "value compares ranges: give --ranges H,H in place of --range");
    if (!invocation_apply(call, value_options, &flags, err) ||
        !settings_from_flags(call, &request.settings, err))
        return false;
    if (ranges && !value_parse_ranges(&request, ranges, err))
        return FAIL_AT(err, "--ranges");
    request.budget = flags.budget;
    if (!value_check(&request, err))
        return false;

    struct progress progress = {0};
    const struct progress_callbacks callbacks = terminal_progress(&progress);
    const char *out = *flags.out ? flags.out : NULL;
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    SCOPED(job_runner_done) struct job_runner runner = {pool, &callbacks, .folder = out};
    SCOPED(arena_done) struct arena arena = {0};
    struct value_curve curve;
    if (!pool || !job_runner_open_data(&runner, &request.settings.data, err) ||
        (out && !claim_folder(out, err)) || !value_measure(&request, &runner, &curve, &arena, err))
        return false;
    progress_clear();
    return (call->json ? output_json(curve_to_json(&curve, flags.price), err)
                       : print_result(&curve, &flags, err)) &&
           (!out || value_export(&curve, flags.price, out, err));
}

const struct command value_command = {
    .name = "value",
    .operands = "",
    .summary = "Measure what more range is worth",
    .tables = {value_options, thread_options, settings_table},
    .run = run_command,
};
