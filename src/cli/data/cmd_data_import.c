#include "data_report.h"

static bool run(const struct invocation *call, struct error *err)
{
    struct import_settings settings;
    struct destination to;
    struct progress progress = {0};
    import_defaults(&settings);
    return invocation_apply(call, import_options, &settings, err) &&
           data_destination(&to, call, &progress, err) &&
           dataset_import(call->operands[0], &settings, &to, err) &&
           data_describe_folder(to.folder, call->json, err);
}

const struct command data_import_command = {
    .name = "data import",
    .operands = "SOURCE --out DIR",
    .summary = "Make a data set from an archive, pictures or a raster",
    .min_operands = 1,
    .max_operands = 1,
    .tables = {data_out_options, import_options},
    .run = run,
};
