#include "imop_report.h"

#include <math.h>
#include <string.h>

#include "../output.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/decide/forward.h"
#include "opo/io/json.h"

enum { BAR_WIDTH = 20, BINS = 21, SHOWN_VARIABLES = 4 };

static double population_size(const struct population *population)
{
    double total = 0;
    for (int k = 0; k < population->clusters; k++)
        total += population->sizes[k];
    return fmax(total, 1);
}

static json_t *clusters_json(const struct imop_report *report)
{
    const struct population *population = &report->state->population;
    const int n = report->problem->variable_count, objectives = report->problem->objective_count;
    const double total = population_size(population);
    json_t *clusters = json_array();
    for (int k = 0; k < population->clusters; k++)
        json_array_append_new(
            clusters,
            json_pack("{so so si sf}", "weights",
                      json_reals(population->weights + k * objectives, objectives), "point",
                      report->online && population->sizes[k] == 0
                          ? json_null()
                          : json_reals(population->points + k * n, n),
                      "count", population->sizes[k], "share", population->sizes[k] / total));
    return clusters;
}

static const char *const proof_names[] = {"local", "clusters", "global"};

static bool print_json(const struct imop_report *report, struct error *err)
{
    const struct imop_state *state = report->state;
    json_t *result =
        estimate_json(report->problem, state->unknowns, report->result->estimate.verdicts);
    json_object_set_new(result, "loss", output_number(state->loss));
    json_object_set_new(result, "nearest_loss", output_number(report->result->nearest_loss));
    json_object_set_new(result, "tied_share", json_real(report->result->tied_share));
    estimate_add_held_out(result, &report->result->estimate);
    if (report->interrupted)
        json_object_set_new(result, "interrupted", json_true());
    json_object_set_new(result, "losses",
                        report->online ? json_reals(&state->loss, 1)
                                       : json_reals(state->losses, state->iteration));
    json_object_set_new(result, "clusters", clusters_json(report));
    if (report->settings->robust)
        json_object_set_new(result, "outliers", json_integer(state->outliers));
    if (report->online) {
        json_object_set_new(result, "rounds", json_integer(report->online->round));
        json_object_set_new(result, "rate", output_number(report->online->rate));
    } else {
        json_object_set_new(result, "search", json_string(proof_names[state->proof]));
    }
    return output_json(result, err);
}

static void print_population(const struct problem *problem, const struct population *population)
{
    const int n = problem->variable_count, objectives = problem->objective_count;
    const int shown = n <= SHOWN_VARIABLES ? n : 0;
    const double total = population_size(population);
    const double step = population->clusters > 1
                            ? sqrt(squared_distance(population->weights,
                                                    population->weights + objectives, objectives))
                            : 1;
    const int decimals = (int)CLAMP(2 - log10(step + 1e-9), 3, 7);
    int largest = 1;
    char line[2048] = "";
    for (int o = 0; o < objectives; o++)
        text_append(line, sizeof line, " %9.9s", problem->objectives[o].name);
    for (int j = 0; j < shown; j++)
        text_append(line, sizeof line, " %10.10s", problem->variables[j]);
    output_line("%s %9s  share", line, "count");
    for (int k = 0; k < population->clusters; k++)
        largest = population->sizes[k] > largest ? population->sizes[k] : largest;
    for (int k = 0; k < population->clusters; k++) {
        if (population->sizes[k] == 0)
            continue;
        *line = '\0';
        for (int o = 0; o < objectives; o++)
            text_append(line, sizeof line, " %9.*f", decimals,
                        population->weights[k * objectives + o]);
        for (int j = 0; j < shown; j++)
            text_append(line, sizeof line, " %10.4g", population->points[k * n + j] + 0.0);
        output_line(
            "%s %9d %5.1f%% %.*s", line, population->sizes[k], 100 * population->sizes[k] / total,
            (int)ceil((double)BAR_WIDTH * population->sizes[k] / largest), "####################");
    }
}

static void print_text(const struct imop_report *report)
{
    static const char *const proofs[] = {
        "the best of a local search",
        "proved best for these clusters",
        "proved best",
    };
    const struct imop_state *state = report->state;
    estimate_print(report->problem, state->unknowns, report->result->estimate.verdicts);
    if (report->online)
        output_line("%s %.6g after %ld rounds at the rate %.4g/√t",
                    report->split ? "loss" : "mean loss suffered", state->loss,
                    report->online->round, report->online->rate);
    else
        output_line("loss %.6g after %d iterations, with %d%s weightings: %s", state->loss,
                    state->iteration, state->population.clusters,
                    report->settings->refine && !report->interrupted ? " refined" : "",
                    proofs[state->proof]);
    if (report->settings->robust && report->online)
        output_line("%d outliers brought no update", state->outliers);
    else if (report->settings->robust)
        output_line("%d outliers lie farther off than %.4g; capped there, the loss is %.6g",
                    state->outliers, sqrt(state->cap), state->capped_loss);
    estimate_print_held_out(&report->result->estimate);
    if (report->result->tied_share > 0)
        output_line(
            "%.0f%% of the rows have weights with tied optima; the loss to the nearest is %.6g",
            100 * report->result->tied_share, report->result->nearest_loss);
    output_line("%s", "");
    output_line("The population, by the weights that it gives the objectives:");
    SCOPED(arena_done) struct arena arena = {0};
    const bool binned = report->settings->refine && !report->online;
    const struct population shown =
        binned ? pareto_histogram(report->problem, &state->population,
                                  MAX(BINS, report->problem->objective_count), NULL, &arena)
               : state->population;
    print_population(report->problem, &shown);
}

struct row_writer {
    const struct imop_report *report;
    struct forward *forward;
};

static bool row_result_of(void *context, int index, double *fitted, double *extras,
                          struct error *err)
{
    const struct row_writer *writer = context;
    const struct imop_state *state = writer->report->state;
    const struct observations *data = writer->report->data;
    const struct imop_report *report = writer->report;
    const int objectives = report->problem->objective_count;
    const size_t place = report->split->places[index];
    const bool held_out = report->split->held_out[index];
    const double *own = held_out ? report->test_weights : report->row_weights;
    const int cluster =
        own ? pareto_nearest_cluster(&state->population, objectives, own + place * objectives)
            : state->labels[place];
    const struct forward_query query = {
        .situation = {state->unknowns,
                      data->signal_count ? data->signals + (size_t)index * data->signal_count
                                         : NULL,
                      own ? own + place * objectives
                          : state->population.weights + cluster * objectives},
        .target = data->decisions + (size_t)index * data->variable_count,
        .scales = data->scales,
        .forecast = report->settings->forecast,
    };
    const enum qp_status status = forward_solve(writer->forward, &query);
    if (status != QP_OPTIMAL)
        return forward_explain(writer->forward, status, err);
    memcpy(fitted, forward_decision(writer->forward), data->variable_count * sizeof *fitted);
    extras[0] = cluster;
    memcpy(extras + 1, query.situation.weights, objectives * sizeof *extras);
    extras += 1 + objectives;
    if (isfinite(state->cap))
        *extras++ =
            scaled_distance(query.target, fitted, data->scales, data->variable_count) > state->cap;
    if (report->options->holdout > 0)
        *extras = held_out;
    return true;
}

static bool write_rows(const struct imop_report *report, struct error *err)
{
    const struct problem *problem = report->problem;
    const char *names[PROBLEM_MAX_OBJECTIVES + 3] = {"cluster"};
    char weight_names[PROBLEM_MAX_OBJECTIVES][128];
    int count = 1;
    for (int o = 0; o < problem->objective_count; o++) {
        snprintf(weight_names[o], sizeof weight_names[o], "weight_%s", problem->objectives[o].name);
        names[count++] = weight_names[o];
    }
    if (isfinite(report->state->cap))
        names[count++] = "outlier";
    if (report->options->holdout > 0)
        names[count++] = "held_out";
    struct row_writer writer = {report, forward_new(problem, err)};
    const struct row_results results = {names, count, row_result_of, &writer};
    const bool ok = writer.forward &&
                    estimate_write_rows(problem, report->data, &results, report->options->out, err);
    forward_delete(writer.forward);
    return ok;
}

bool imop_report(const struct imop_report *report, struct error *err)
{
    const struct estimate_options *options = report->options;
    if ((*options->out && !write_rows(report, err)) ||
        (*options->save && !problem_save_fitted(report->problem, report->state->unknowns,
                                                FOLLOWED(options->save), err)))
        return false;
    if (report->interrupted)
        output_note("interrupted: this is the best so far, and it may not have been assessed");
    else if (report->unproved)
        output_note("the exact search reached its limit without a proof; try fewer --clusters");
    if (report->json)
        return print_json(report, err);
    print_text(report);
    return true;
}
