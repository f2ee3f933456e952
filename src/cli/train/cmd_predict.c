#include "../output.h"
#include "opo/study/predictions.h"
#include "training_flags.h"

static const struct option_row predict_options[] = {
    {"out", OPTION_PATH, 0, "DIR", .help = "gets costs.npy, paths.npy, seen.npy and pi.npy"},
    {0},
};

static bool run_command(const struct invocation *call, struct error *err)
{
    const char *out = invocation_value(call, "out");
    if (!out || !*out)
        return FAIL_USAGE(err, "predict needs --out DIR");
    SCOPED(saved_run_done) struct saved_run saved = {0};
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    int count;
    if (!pool || !read_run(&saved, call->operands[0], err) ||
        !predictions_write(&saved, call->operands[1], out, pool, &count, err))
        return false;
    if (call->json)
        return output_json(json_pack("{si s[ssss]}", "maps", count, "files", "costs.npy",
                                     "paths.npy", "seen.npy", "pi.npy"),
                           err);
    output_line("%s: costs.npy and paths.npy for %d map%s, seen.npy and pi.npy", out, count,
                count == 1 ? "" : "s");
    return true;
}

const struct command predict_command = {
    .name = "predict",
    .operands = "RUN MAPS",
    .summary = "Predict costs and paths from new photos",
    .min_operands = 2,
    .max_operands = 2,
    .tables = {predict_options, thread_options},
    .run = run_command,
};
