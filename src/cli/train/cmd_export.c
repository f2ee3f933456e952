#include "../output.h"
#include "opo/ui/figures.h"
#include "opo/ui/inspector_export.h"
#include "training_flags.h"

struct export_flags {
    char out[OPTION_TEXT_SIZE];
    struct data_settings data;
    int split, map;
};

#define AT(field) offsetof(struct export_flags, field)

static const struct option_row export_options[] = {
    {"out", OPTION_PATH, AT(out), "DIR", .help = "a new or empty folder, or an earlier export"},
    {"data", OPTION_PATH, AT(data.folder), "DIR", .help = "the maps; by default the run's own"},
    {"table", OPTION_PATH, AT(data.table), "FILE", .help = "where the run's table now lies"},
    {"split", OPTION_CHOICE, AT(split), .choices = split_names,
     .help = "where Figure 1's map comes from; test by default"},
    {"map", OPTION_INT, AT(map), "N", "which map, counted from 0", .min = 0, .max = INT32_MAX},
    {"row", OPTION_INT, AT(map), "N", "the same, for a table", .min = 0, .max = INT32_MAX},
    {"inspect", OPTION_LIST, 0, "EXAMPLE|PROBLEM",
     .help = "also run the inspector, and write its plots"},
    {"observations", OPTION_LIST, 0, "FILE", .help = "the observations of that problem"},
    {0},
};

static bool chooses_map(const struct invocation *call)
{
    return invocation_value(call, "data") || invocation_value(call, "split") ||
           invocation_value(call, "map") || invocation_value(call, "table") ||
           invocation_value(call, "row");
}

/* `err` says why there is no map. An earlier Figure 1 would stay, and pass for this run's. */
static bool leave_out_figure_1(const char *out, struct error *err)
{
    char path[PATH_SIZE];
    if (file_exists(path_join(path, out, "figure1.png")))
        return FAIL_AT(err, "%s cannot be replaced without a map", path);
    output_note(
        "Figure 1 is left out, as it needs a row of data (see --data, --table and --split): %s",
        err->message);
    return true;
}

static bool export_run(const struct invocation *call, struct export_flags *flags, struct error *err)
{
    SCOPED(saved_run_done) struct saved_run saved = {0};
    if (!read_run(&saved, call->operands[0], err))
        return false;
    flags->data = saved.settings.data;
    invocation_apply(call, export_options, flags, err);
    if (!check_data_kind(call, &saved, err))
        return false;
    OWNED(dataset_close)
    struct dataset *data = saved_run_open_data(&saved, &flags->data, flags->split, err);
    if (!data && (chooses_map(call) || !leave_out_figure_1(flags->out, err)))
        return false;
    SCOPED(arena_done) struct arena arena = {0};
    struct prediction prediction;
    struct learning_curves curves;
    OWNED(predictor_delete) struct predictor *predictor = saved_run_predictor(&saved, NULL, err);
    return predictor && prediction_from_run(&prediction, &saved, predictor, &arena, err) &&
           (!data || prediction_add_row(&prediction, predictor, data, flags->split, flags->map,
                                        &arena, err)) &&
           curves_from_run(&curves, &saved, &arena, err) && export_begin(flags->out, err) &&
           export_weights(&saved, flags->out, err) &&
           export_numbers(&prediction, &curves, saved.step, flags->out, err) &&
           run_figures_write(&prediction, &curves, flags->out, err);
}

static bool export_inspection(const char *subject, const char *observations, const char *out,
                              struct error *err)
{
    OWNED(inspector_delete) struct inspector *inspector = inspector_new(-1, NULL, err);
    return inspector && inspector_run_subject(inspector, subject, observations, err) &&
           export_begin(out, err) &&
           inspector_export(inspector_frame(inspector)->snapshot, inspector_display(inspector), out,
                            err);
}

static bool run_command(const struct invocation *call, struct error *err)
{
    struct export_flags flags = {.split = SPLIT_TEST};
    if (!invocation_apply(call, export_options, &flags, err))
        return false;
    if (!*flags.out)
        return FAIL_USAGE(err, "export needs --out DIR");
    const char *subject = invocation_value(call, "inspect");
    const char *observations = invocation_value(call, "observations");
    if (!subject && (observations || call->operand_count == 0))
        return FAIL_USAGE(err, observations ? "--observations needs --inspect PROBLEM"
                                            : "export needs RUN or --inspect");
    if (call->operand_count == 0 && chooses_map(call))
        return FAIL_USAGE(err, "--data, --split and --map need RUN");
    if ((call->operand_count > 0 && !export_run(call, &flags, err)) ||
        (subject && !export_inspection(subject, observations, flags.out, err)))
        return false;
    if (call->json)
        return output_json(json_pack("{ss}", "folder", flags.out), err);
    output_line("%s: figures as .png, their numbers as .csv%s", flags.out,
                call->operand_count ? ", and weights.npy" : "");
    return true;
}

const struct command export_command = {
    .name = "export",
    .operands = "[RUN]",
    .summary = "Write figures, their numbers, waypoints and weights",
    .max_operands = 1,
    .tables = {export_options},
    .run = run_command,
};
