/* What `opo iop` prints. */
#include <math.h>

#include "../output.h"
#include "iop.h"

/* Ties in more than this share of the rows are worth a remark. */
static const double MANY_TIES = 0.5;

static void add_integer(json_t *object, const struct iop_result *result)
{
    const struct integer_summary *summary = &result->integer;
    json_object_del(object, "tied_share");
    json_object_del(object, "nearest_loss");
    json_object_update_new(object, json_pack("{sf sf sI}", "exact_share", summary->fitted.forecast,
                                             "naive_exact_share", summary->fitted.naive,
                                             "infeasible_rows", (json_int_t)summary->infeasible));
    if (result->estimate.held_out > 0)
        json_object_update_new(
            object, json_pack("{sf sf}", "held_out_exact_share", summary->held_out.forecast,
                              "held_out_naive_exact_share", summary->held_out.naive));
    if (result->estimate.unknowns)
        json_object_update_new(
            object, json_pack("{so sf sb}", "noise", output_number(summary->noise), "lapse_share",
                              summary->lapses, "free_scale", summary->free_scale));
}

static void print_integer(const struct iop_result *result, bool window)
{
    const struct integer_summary *summary = &result->integer;
    output_line("Forecast exactly: %.1f%% of the %s rows; the naive rule has %.1f%%",
                100 * summary->fitted.forecast, window ? "latest" : "fitted",
                100 * summary->fitted.naive);
    if (result->estimate.held_out > 0)
        output_line("Forecast exactly: %.1f%% of the held-out rows; the naive rule has %.1f%%",
                    100 * summary->held_out.forecast, 100 * summary->held_out.naive);
    if (summary->noise > 0)
        output_line("Noise %.5g (divide the unknowns by it for a logit's coefficients)",
                    summary->noise);
    if (summary->lapses > 0)
        output_line(
            "About %.0f%% of the decisions look random, and count for little (see --no-lapses).",
            100 * summary->lapses);
    if (summary->infeasible > 0)
        output_line("Rows that break a constraint, and so count only as missed: %ld",
                    summary->infeasible);
    if (summary->free_scale)
        output_line(
            "Decisions show only the unknowns' ratios. Make one a number, to set the scale.");
}

static json_t *result_json(const struct iop_run *run, const struct iop_result *result)
{
    const struct estimate *estimate = &result->estimate;
    json_t *object = result->name ? json_pack("{ss}", "name", result->name) : json_object();
    if (estimate->unknowns)
        json_object_update_new(object,
                               estimate_json(run->problem, estimate->unknowns, estimate->verdicts));
    json_object_update_new(object, json_pack("{so sI ss sf}", "loss", output_number(estimate->loss),
                                             "observations", (json_int_t)estimate->rows, "search",
                                             result->global ? "global" : "local", "tied_share",
                                             result->tied_share));
    json_object_set_new(object, "nearest_loss", output_number(result->nearest_loss));
    if (run->options->online)
        json_object_update_new(object, json_pack("{so so sI}", "suffered_loss",
                                                 output_number(result->suffered), "rate",
                                                 output_number(result->rate), "unsolved_rounds",
                                                 (json_int_t)result->unsolved));
    if (run->options->regret)
        json_object_set_new(object, "regret", output_number(result->regret));
    estimate_add_held_out(object, estimate);
    if (run->problem->integer)
        add_integer(object, result);
    return object;
}

static void print_result(const struct iop_run *run, const struct iop_result *result)
{
    const struct estimate *estimate = &result->estimate;
    const bool online = run->options->online;
    output_line("%s%s%s estimate from %ld observation%s, by %s", result->name ? result->name : "",
                result->name ? ": " : "", online ? "Online" : "Batch", estimate->rows,
                estimate->rows == 1 ? "" : "s",
                run->problem->integer ? "maximum likelihood"
                : result->global      ? "global search"
                                      : "local search");
    if (estimate->unknowns)
        estimate_print(run->problem, estimate->unknowns, estimate->verdicts);
    if (!run->stream)
        output_line("Loss %.6g (the mean squared distance from %s)", estimate->loss,
                    run->settings.shared.forecast ? "the forecast" : "the nearest optimum");
    if (online && isnan(result->rate))
        output_line("Loss suffered on the way %.6g", result->suffered);
    else if (online)
        output_line("Loss suffered on the way %.6g, at the rate %.4g/√t", result->suffered,
                    result->rate);
    if (result->unsolved > 0)
        output_line("Rounds left out, as the estimate gave no decision: %ld", result->unsolved);
    if (run->options->regret)
        output_line("Regret %.6g against the batch estimate", result->regret);
    estimate_print_held_out(estimate);
    if (run->problem->integer)
        print_integer(result, online && !iop_needs_all_rows(run->options) &&
                                  estimate->rows > ONLINE_WINDOW);
    if (result->tied_share > MANY_TIES)
        output_line("%.0f%% of the rows have tied optima; the loss to the nearest is %.6g.",
                    100 * result->tied_share, result->nearest_loss);
}

static void note_limits(const struct iop_run *run, const struct iop_result *total)
{
    if (cancelled(run->settings.shared.callbacks.cancel) && !run->stream)
        output_note("interrupted: this is the best so far, and it may not have been assessed");
    if (isinf(total->estimate.loss) || isinf(total->estimate.held_out_loss))
        output_note("at these unknowns the problem has no optimum for some rows");
    if (!run->options->exact || total->global)
        return;
    if (run->problem->term_count > 0)
        output_note("the search was local: the objective has logarithms or powers");
    else if (!problem_is_affine(run->problem))
        output_note("the search was local: unknowns stand in quadratic terms or coefficients, "
                    "or their formulas are not affine");
    else
        output_note("not proved global: the exact search met its limit of size or nodes, or a tie "
                    "fits better than any forecast");
}

static void print_wins(const struct iop_run *run)
{
    int wins = 0, tested = 0;
    for (const struct iop_result *group = run->results; group < run->results + run->result_count;
         group++) {
        wins += group->estimate.held_out > 0 &&
                group->estimate.held_out_loss < group->estimate.naive_loss;
        tested += group->estimate.held_out > 0;
    }
    output_line("The fit beats the naive rule in %d of %d groups.", wins, tested);
}

bool iop_report(const struct iop_run *run, bool json, struct error *err)
{
    const bool grouped = *run->options->by;
    struct iop_result total = grouped ? iop_total(run->results, run->result_count) : *run->results;
    note_limits(run, &total);
    if (json) {
        json_t *object = result_json(run, &total), *groups = grouped ? json_array() : NULL;
        for (int g = 0; grouped && g < run->result_count; g++)
            json_array_append_new(groups, result_json(run, &run->results[g]));
        if (cancelled(run->settings.shared.callbacks.cancel))
            json_object_set_new(object, "interrupted", json_true());
        if (grouped)
            json_object_set_new(object, "groups", groups);
        return output_json(object, err);
    }
    for (int g = 0; grouped && g < run->result_count; g++) {
        print_result(run, &run->results[g]);
        output_line("%s", "");
    }
    total.name = grouped ? "All groups" : NULL;
    print_result(run, &total);
    if (grouped && total.estimate.held_out > 0)
        print_wins(run);
    return true;
}
