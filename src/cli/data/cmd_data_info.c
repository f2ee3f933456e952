#include <string.h>

#include "../train/training_flags.h"
#include "data_report.h"
#include "opo/data/summary.h"
#include "opo/io/file.h"

static const struct option_row info_options[] = {
    {"sheet", OPTION_PATH, 0, "FILE.png", .help = "write a picture of the first maps"},
    {0},
};

static bool save_sheet(const struct dataset *data, const char *path, struct error *err)
{
    enum split split = SPLIT_TRAIN;
    while (!dataset_count(data, split))
        split++;
    return split_save_picture(data, split, FOLLOWED(path), err);
}

static bool run(const struct invocation *call, struct error *err)
{
    struct data_settings settings;
    const char *sheet = invocation_value(call, "sheet");
    data_defaults(&settings);
    if (!invocation_apply(call, data_options, &settings, err))
        return false;
    if (call->operand_count && (*settings.folder || *settings.table || !*call->operands[0]))
        return FAIL_USAGE(err, "name one data set");
    if (call->operand_count) {
        const char *name = call->operands[0];
        const bool is_table = *settings.decision || path_has_extension(name, ".csv") ||
                              !strncmp(name, "example:", strlen("example:"));
        snprintf(is_table ? settings.table : settings.folder, OPTION_TEXT_SIZE, "%s", name);
    }
    if (!check_data_flags(call, &settings, err))
        return false;
    if (sheet && *settings.table)
        return FAIL_USAGE(err, "--sheet is for maps, and does not go with a table");
    if (sheet && !path_has_extension(sheet, ".png"))
        return FAIL_USAGE(err, "--sheet must name a .png file, not '%s'", sheet);
    OWNED(dataset_close) struct dataset *data = dataset_open(&settings, DATASET_FOR_TRIPS, err);
    if (!data || (sheet && !save_sheet(data, sheet, err)))
        return false;
    if (*settings.table)
        return table_describe(data, settings.table, call->json, err);
    dataset_note_strays(settings.folder, &terminal_notes);
    return data_describe(data, *settings.folder ? settings.folder : "generated terrain", call->json,
                         err);
}

const struct command data_info_command = {
    .name = "data info",
    .operands = "[DIR | TABLE.csv]",
    .summary = "Check a data set or a table, and describe it",
    .max_operands = 1,
    .tables = {data_options, info_options},
    .run = run,
};
