#include "../output.h"
#include "choice.h"
#include "opo/study/predictions.h"
#include "training_flags.h"

static const struct option_row predict_options[] = {
    {"out", OPTION_PATH, 0, "DIR",
     .help =
         "gets costs.csv and decisions.csv, or for maps costs.npy, paths.npy, seen.npy and pi.npy"},
    {0},
};

static bool print_json(const char *key, int count, const char *const *files, struct error *err)
{
    json_t *list = json_array();
    for (; *files; files++)
        json_array_append_new(list, json_string(*files));
    return output_json(json_pack("{si so}", key, count, "files", list), err);
}

static bool for_table(const struct invocation *call, const struct saved_run *saved, const char *out,
                      struct pool *pool, struct error *err)
{
    OWNED(dataset_close)
    struct dataset *rows =
        saved_run_open_rows(saved, call->operands[1], saved->policy.route->seen, false, err);
    if (!rows || !predict_table(saved, rows, out, pool, err))
        return false;
    const int count = dataset_count(rows, SPLIT_TEST);
    print_data_notes(rows);
    if (call->json)
        return print_json("rows", count, table_prediction_files, err);
    output_line("%s: costs.csv and decisions.csv for %d row%s", out, count, count == 1 ? "" : "s");
    return true;
}

static bool for_maps(const struct invocation *call, const struct saved_run *saved, const char *out,
                     struct pool *pool, struct error *err)
{
    OWNED(map_file_close)
    struct map_file *maps =
        map_file_open(call->operands[1], &saved->shape, saved->policy.route->seen, err);
    if (!maps || !predict_maps(saved, maps, out, pool, err))
        return false;
    const int count = map_file_count(maps);
    if (call->json)
        return print_json("maps", count, map_prediction_files, err);
    output_line("%s: costs.npy and paths.npy for %d map%s, seen.npy and pi.npy", out, count,
                count == 1 ? "" : "s");
    return true;
}

static bool run_command(const struct invocation *call, struct error *err)
{
    const char *out = invocation_value(call, "out");
    if (!out || !*out)
        return FAIL_USAGE(err, "predict needs --out DIR");
    SCOPED(saved_run_done) struct saved_run saved = {0};
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    return pool && read_run(&saved, call->operands[0], err) &&
           (*saved.settings.data.table ? for_table : for_maps)(call, &saved, out, pool, err);
}

const struct command predict_command = {
    .name = "predict",
    .operands = "RUN ROWS.csv|MAPS",
    .summary = "Predict costs, and decide, for new rows or maps",
    .min_operands = 2,
    .max_operands = 2,
    .tables = {predict_options, thread_options},
    .run = run_command,
};
