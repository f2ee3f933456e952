/* opo problem new: a starting problem file for a spreadsheet of decisions. */
#include "../command.h"
#include "../output.h"
#include "opo/decide/problem.h"
#include "opo/inverse/template.h"
#include "opo/io/file.h"

struct new_options {
    int template;
    char variables[OPTION_TEXT_SIZE], prices[OPTION_TEXT_SIZE], budget[OPTION_TEXT_SIZE];
    char returns[OPTION_TEXT_SIZE], out[OPTION_TEXT_SIZE];
    char chosen[OPTION_TEXT_SIZE], alternative[OPTION_TEXT_SIZE], cases[OPTION_TEXT_SIZE];
};

static const char *const template_names[] = {"budget", "cobb-douglas", "ces", "portfolio",
                                             "linear", "choice",       NULL};

#define AT(field) offsetof(struct new_options, field)
static const struct option_row new_options[] = {
    {"template", OPTION_CHOICE, AT(template), .help = "the kind of problem (budget)",
     .choices = template_names},
    {"variables", OPTION_TEXT, AT(variables), "A,B", .help = "the columns of decisions"},
    {"prices", OPTION_TEXT, AT(prices), "A,B",
     .help = "a consumer's: their price columns, in order"},
    {"budget", OPTION_TEXT, AT(budget), "COLUMN|NUMBER", .help = "a consumer's: what may be spent"},
    {"returns", OPTION_PATH, AT(returns), "FILE.csv",
     .help = "portfolio: past returns, a column for each asset"},
    {"chosen", OPTION_TEXT, AT(chosen), "COLUMN",
     .help = "choice: what names or marks the one chosen"},
    {"alternative", OPTION_TEXT, AT(alternative), "COLUMN",
     .help = "choice: in a long table, what each row is about"},
    {"case", OPTION_TEXT, AT(cases), "A,B",
     .help = "choice: and what the rows of one choice share"},
    {"out", OPTION_PATH, AT(out), "FILE.json", .help = "a new file, in place of standard output"},
    {0},
};

static bool check_options(const struct new_options *options, struct error *err)
{
    if ((*options->prices || *options->budget) && !template_is_priced(options->template))
        return FAIL_USAGE(
            err, "--prices and --budget belong to the budget, cobb-douglas and ces templates");
    if (*options->returns && options->template != TEMPLATE_PORTFOLIO)
        return FAIL_USAGE(err, "--returns belongs to the portfolio template");
    if ((*options->chosen || *options->alternative || *options->cases) &&
        (options->template != TEMPLATE_CHOICE || *options->variables))
        return FAIL_USAGE(err, "--chosen, --alternative and --case belong to the choice template, "
                               "in place of --variables");
    if (*options->prices && !*options->variables)
        return FAIL_USAGE(err, "--prices needs --variables, in the same order");
    return !*options->out || !file_exists(options->out) ||
           FAIL(err, "%s exists; remove it or name another file", options->out);
}

static bool run(const struct invocation *call, struct error *err)
{
    struct new_options options = {0};
    if (!invocation_apply(call, new_options, &options, err) || !check_options(&options, err))
        return false;
    const struct template_request request = {
        options.template, call->operands[0], options.variables,   options.prices, options.budget,
        options.returns,  options.chosen,    options.alternative, options.cases};
    json_auto_t *problem = template_make(&request, err);
    bool ok =
        problem && (!*options.out || problem_save_document(problem, FOLLOWED(options.out), err));
    if (ok && call->json) {
        ok = output_json(json_incref(problem), err);
    } else if (ok && *options.out) {
        output_line("Wrote %s, with %zu variables and %zu unknowns. Read it, then run opo %s.",
                    options.out, json_array_size(json_object_get(problem, "variables")),
                    json_object_size(json_object_get(problem, "unknowns")),
                    options.template == TEMPLATE_PORTFOLIO ? "imop" : "iop");
        output_line("%s", json_string_value(json_object_get(problem, "description")));
    } else if (ok) {
        problem_put_document(problem, output_stream());
    }
    return ok;
}

const struct command problem_new_command = {
    .name = "problem new",
    .operands = "OBSERVATIONS",
    .summary = "Write a starting problem file for a CSV file of decisions",
    .min_operands = 1,
    .max_operands = 1,
    .tables = {new_options},
    .run = run,
};
