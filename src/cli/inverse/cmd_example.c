/* opo example: lists the built-in inverse problems, and writes one out. */
#include <string.h>

#include "../output.h"
#include "estimate.h"
#include "opo/base/text.h"
#include "opo/inverse/examples.h"
#include "opo/io/file.h"

struct example_options {
    struct example_draw draw;
    char out[OPTION_TEXT_SIZE];
};

#define AT(member) offsetof(struct example_options, member)

static const struct option_row example_options[] = {
    {"out", OPTION_PATH, AT(out), "DIR", .help = "where NAME.json and NAME.csv go (default: here)"},
    {"observations", OPTION_INT, AT(draw.observations), "N", "how many rows to generate", 1,
     .max = OBSERVATIONS_MAX_ROWS},
    {"noise", OPTION_REAL, AT(draw.noise), "S", "the noise's standard deviation", 0, .max = 1e6},
    {"outliers", OPTION_REAL, AT(draw.outliers), "P", "the share of gross errors", 0, .max = 1},
    {"seed", OPTION_INT, AT(draw.seed), "N", "of the observations (default 1)", 0,
     .max = INT32_MAX},
    {0},
};

static const char *command_for(const struct example *example)
{
    return example->clusters ? "imop" : "iop";
}

static bool list_examples(bool json, struct error *err)
{
    for (int i = 0; example_at(i); i++) {
        const struct example *example = example_at(i);
        if (!json)
            output_line("%-17s %-5s %s", example->name, command_for(example), example->summary);
        else if (!output_json(json_pack("{ss ss ss}", "name", example->name, "command",
                                        command_for(example), "summary", example->summary),
                              err))
            return false;
    }
    return true;
}

static bool write_observations(const struct problem *problem, const struct observations *data,
                               const char *path, struct error *err)
{
    struct file_writer file;
    if (!file_writer_open(&file, path, err))
        return false;
    struct csv_writer csv = {.stream = file.stream};
    const int n = problem->variable_count, s = problem->signal_count;
    estimate_put_names(&csv, "", problem->signals, s);
    estimate_put_names(&csv, "", problem->variables, n);
    csv_end_row(&csv);
    for (size_t i = 0; i < (size_t)data->count; i++) {
        estimate_put_reals(&csv, data->signals + i * s, s);
        estimate_put_reals(&csv, data->decisions + i * n, n);
        csv_end_row(&csv);
    }
    return file_writer_commit(&file, FILE_QUICK, err);
}

static bool report(const struct example *example, const struct problem *problem,
                   char paths[2][PATH_SIZE], bool json, struct error *err)
{
    const int known = example->truth ? problem->unknown_count : 0;
    if (json) {
        json_t *truth = example->truth ? json_object() : json_null();
        for (int u = 0; u < known; u++)
            json_object_set_new(truth, problem->unknowns[u].name, json_real(example->truth[u]));
        return output_json(
            json_pack("{ss ss so}", "problem", paths[0], "observations", paths[1], "truth", truth),
            err);
    }
    output_line("%s", example->story);
    char options[64] = "";
    if (example->clusters && (example->nearest || example->only_clusters))
        text_append(options, sizeof options, " --clusters %d", example->clusters);
    output_line("wrote %s and %s, for opo %s%s%s", paths[0], paths[1], command_for(example),
                options, example->nearest ? " --loss nearest" : "");
    for (int u = 0; u < known; u++)
        output_line("  true %s = %g", problem->unknowns[u].name, example->truth[u]);
    return true;
}

static bool write_example(const struct example *example, const struct example_options *options,
                          bool json, struct error *err)
{
    char paths[2][PATH_SIZE];
    path_join(paths[0], options->out, "%s.json", example->name);
    path_join(paths[1], options->out, "%s.csv", example->name);
    for (int i = 0; i < 2; i++)
        if (file_exists(paths[i]))
            return FAIL(err, "%s: exists already; remove it, or choose another --out", paths[i]);
    const char *text = example_text(example);
    SCOPED(observations_done) struct observations data = {0};
    OWNED(problem_delete) struct problem *problem = example_problem(example, err);
    return problem && example_observe(example, problem, options->draw, &data, err) &&
           folder_make(options->out, err) && write_observations(problem, &data, paths[1], err) &&
           file_write(paths[0], text, strlen(text), FILE_QUICK, err) &&
           report(example, problem, paths, json, err);
}

static bool run(const struct invocation *call, struct error *err)
{
    struct example_options options = {EXAMPLE_AS_GIVEN, "."};
    if (!invocation_apply(call, example_options, &options, err))
        return false;
    for (const struct option_row *row = example_options; row->name; row++)
        if (call->operand_count == 0 && invocation_value(call, row->name))
            return FAIL_USAGE(err, "--%s needs the name of an example", row->name);
    if (call->operand_count == 0)
        return list_examples(call->json, err);
    const struct example *example = example_find(call->operands[0], err);
    return example && write_example(example, &options, call->json, err);
}

const struct command example_command = {
    .name = "example",
    .operands = "[NAME]",
    .summary = "List the built-in inverse problems, or write one out",
    .max_operands = 1,
    .tables = {example_options},
    .run = run,
};
