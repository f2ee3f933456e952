#include <inttypes.h>
#include <string.h>

#include "../output.h"
#include "training_flags.h"

struct eval_flags {
    struct data_settings data;
    int split;
};

#define AT(field) offsetof(struct eval_flags, field)

static const struct option_row eval_options[] = {
    {"data", OPTION_PATH, AT(data.folder), "DIR", .help = "the maps; by default the run's own"},
    {"split", OPTION_CHOICE, AT(split), .choices = split_names,
     .help = "which of them; test by default"},
    {0},
};

static bool run_command(const struct invocation *call, struct error *err)
{
    SCOPED(saved_run_done) struct saved_run saved = {0};
    if (!read_run(&saved, call->operands[0], err))
        return false;
    /* A run that learnt from inferred costs is judged by the true ones. */
    struct eval_flags flags = {saved.settings.data, SPLIT_TEST};
    flags.data.costs[0] = '\0';
    flags.data.group = OPTION_AUTO;
    if (!invocation_apply(call, eval_options, &flags, err) || !run_data_exist(&flags.data, err))
        return false;
    const enum split split = flags.split;
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    OWNED(dataset_close)
    struct dataset *data = pool ? saved_run_open_data(&saved, &flags.data, split, err) : NULL;
    OWNED(predictor_delete)
    struct predictor *predictor = data ? saved_run_predictor(&saved, pool, err) : NULL;
    struct evaluation result;
    double blind;
    if (!predictor ||
        !predictor_evaluate(predictor, data, split, saved.policy.route->seen, &result, NULL, NULL,
                            err) ||
        !blind_regret(data, split, NULL, &blind, err))
        return false;
    const int maps = dataset_count(data, split);
    const char *own = saved.settings.data.folder, *given = flags.data.folder;
    const bool changed = (strcmp(own, given) == 0 || file_same(own, given)) &&
                         saved_run_split_changed(&saved, data, split);
    if (changed)
        output_note("the %s has changed since the run began",
                    split == SPLIT_TEST ? "test split" : "training or validation split");
    if (call->json)
        return output_json(
            json_pack("{so so so so so ss si sI sb}", "regret", output_number(result.regret),
                      "blind_regret", output_number(blind), "mean_cost",
                      output_number(result.mean_cost), "mean_optimal_cost",
                      output_number(result.mean_optimal_cost), "mse", output_number(result.mse),
                      "split", split_names[split], "maps", maps, "step",
                      (json_int_t)saved.result_step, "data_changed", changed),
            err);
    output_line("%d %s map%s, with the result from step %" PRId64 " of %" PRId64, maps,
                split_names[split], maps == 1 ? "" : "s", saved.result_step, saved.step);
    output_line("regret             %.4f", result.regret);
    output_line("with no drone      %.4f", blind);
    output_line("mean path cost     %.5g", result.mean_cost);
    output_line("mean optimal cost  %.5g", result.mean_optimal_cost);
    output_line("squared error      %.5g", result.mse);
    return true;
}

const struct command eval_command = {
    .name = "eval",
    .operands = "RUN",
    .summary = "Measure a run's regret on a split",
    .min_operands = 1,
    .max_operands = 1,
    .tables = {eval_options, thread_options},
    .run = run_command,
};
