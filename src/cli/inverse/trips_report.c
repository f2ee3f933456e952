#include "trips_report.h"

#include <math.h>

#include "../output.h"
#include "../sheet.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/json.h"

enum { IDS_SHOWN = 12, NOTE_SIZE = 512, COLUMNS_AT_ONCE = 4 };

/* In the file's own units. A column of zeros could cost anything. */
static struct cost_range range_of(const struct trips_report *report, int group, int class)
{
    const struct cost_range range = report->ranges[group * report->evidence->classes + class];
    const double unit = report->evidence->legend[class].unit;
    return unit > 0 ? (struct cost_range){range.low * unit, range.high * unit, range.walked}
                    : range;
}

static double explained_share(struct trip_score score)
{
    return 1 - (double)score.unexplained / score.trips;
}

/* NULL where the range is narrow. */
static json_t *loose_cost_note(struct cost_range range, const char *class, bool attribute,
                               int group)
{
    const bool any_low = attribute ? isinf(range.low) : range.low == 0;
    char fits[NOTE_SIZE];
    if (any_low && isinf(range.high))
        snprintf(fits, sizeof fits, "any cost");
    else if (isinf(range.high) && attribute)
        snprintf(fits, sizeof fits, "anything from %.3g up", range.low);
    else if (isinf(range.high))
        snprintf(fits, sizeof fits, "they %s, so anything from %.3g up",
                 range.walked ? "cross it only where they must" : "never walk on it", range.low);
    else if (any_low)
        snprintf(fits, sizeof fits, "anything up to %.3g", range.high);
    else if (range.high - range.low > fmin(fabs(range.low), fabs(range.high)))
        snprintf(fits, sizeof fits, "anything from %.3g to %.3g", range.low, range.high);
    else
        return NULL;
    return json_sprintf("What %s costs group %d: %s fits.", class, group, fits);
}

/* A list of sentences on what the trips cannot determine. */
static json_t *undetermined(const struct trips_report *report)
{
    const struct trip_evidence *evidence = report->evidence;
    const int groups = report->state->model.groups, all = evidence->classifier.count;
    json_t *notes = json_pack(
        "[o]", json_sprintf("Each group's scale: costs are stated so that the average %s costs 1.",
                            trips_on_graph(evidence) ? "unit of length travelled" : "tile walked"));
    if (trips_on_graph(evidence) && *evidence->left_out)
        json_array_append_new(
            notes, json_sprintf("What these columns cost, with ids, one text or too many: %s.",
                                evidence->left_out));
    if (trips_on_graph(evidence) && *evidence->filled)
        json_array_append_new(notes, json_sprintf("What empty cells hold (%s): each got its "
                                                  "column's mean. If they are 0, write that.",
                                                  evidence->filled));
    if (trips_on_graph(evidence) && *evidence->collinear)
        json_array_append_new(
            notes,
            json_sprintf(
                "What these cost, as a trip's ends and the other columns determine them: %s.",
                evidence->collinear));
    if (groups > 1 && evidence->anonymous)
        json_array_append_new(
            notes,
            json_string(
                "The groups' sizes: one trip often suits several groups, and counts for one."));
    if (groups > 1)
        json_array_append_new(
            notes,
            json_string("The objectives themselves: other mixtures of them give the same groups."));
    if (evidence->classes < all)
        json_array_append_new(
            notes,
            json_sprintf(
                "The costs of classes on no trip's map (%d of %d): they get the mean of the rest.",
                all - evidence->classes, all));
    for (int group = 0; group < groups; group++) {
        if (report->state->sizes[group] == 0)
            json_array_append_new(notes,
                                  json_sprintf("Anything about group %d: nobody is in it.", group));
        for (int j = 0; report->state->sizes[group] > 0 && j < evidence->classes; j++)
            json_array_append_new(
                notes, loose_cost_note(range_of(report, group, j), evidence->legend[j].name,
                                       j >= evidence->classes - evidence->attributes, group));
    }
    return notes;
}

static json_t *score_json(struct trip_score score)
{
    return json_pack("{si so so so}", "trips", score.trips, "retraced",
                     output_number(score.retraced / score.walked), "explained",
                     output_number(explained_share(score)), "excess", output_number(score.excess));
}

/* The index among the evidence's classes, or -1. */
static int class_numbered(const struct trip_evidence *evidence, int number)
{
    int j = evidence->classes - 1;
    while (j >= 0 && evidence->legend[j].number != number)
        j--;
    return j;
}

static json_t *ranges_json(const struct trips_report *report, int group)
{
    json_t *list = json_array();
    for (int number = 0; number < report->evidence->classifier.count; number++) {
        const int j = class_numbered(report->evidence, number);
        const struct cost_range range =
            j < 0 ? (struct cost_range){.high = INFINITY} : range_of(report, group, j);
        json_array_append_new(list, json_reals((double[]){range.low, range.high}, 2));
    }
    return list;
}

json_t *trips_report_json(const struct trips_report *report)
{
    const struct trip_evidence *evidence = report->evidence;
    const struct trip_state *state = report->state;
    json_t *root = trip_state_to_json(state, evidence);
    json_t *names = json_array(), *fits = json_array();
    for (int group = 0; group < state->model.groups; group++) {
        json_t *entry = json_array_get(json_object_get(root, "groups"), (size_t)group);
        json_object_set_new(entry, "ranges", ranges_json(report, group));
        json_object_update_new(entry, score_json(report->by_group[group]));
    }
    for (int number = 0; number < evidence->classifier.count; number++) {
        const int j = class_numbered(evidence, number);
        json_array_append_new(names, j < 0 ? json_null() : json_string(evidence->legend[j].name));
    }
    for (const struct held_out_fit *fit = report->fits; fit < report->fits + report->fit_count;
         fit++) {
        json_t *entry = json_pack("{si sf sf}", "groups", fit->groups, "loss", fit->loss,
                                  "standard_error", fit->standard_error);
        json_object_update_new(entry, score_json(fit->score));
        json_array_append_new(fits, entry);
    }
    json_object_update_new(root, score_json(report->score));
    json_object_set_new(root, "baseline", score_json(report->baseline));
    const struct trip_forecast *forecast = &state->forecast;
    if (forecast->trips)
        json_object_set_new(root, "forecast",
                            json_pack("{si so so so sb}", "trips", forecast->trips, "by_length",
                                      output_number(forecast->by_length), "by_attributes",
                                      output_number(forecast->by_attributes), "with_corrections",
                                      output_number(forecast->with_corrections), "corrected",
                                      forecast->corrected));
    json_t *suggested =
        report->fit_count ? json_integer(report->fits[report->chosen_fit].groups) : json_null();
    if (json_object_update_new(
            root, json_pack("{si so sf so so so so}", "straightened", evidence->straightened,
                            "classes", names, "loss", state->loss, "losses",
                            json_reals(state->losses, state->iteration + 1), "held_out", fits,
                            "suggested_groups", suggested, "undetermined", undetermined(report))) ==
        0)
        return root;
    json_decref(root);
    return NULL;
}

static bool print_costs(const struct trips_report *report, const struct trip_model *model,
                        int first, struct error *err)
{
    const int end = MIN(first + COLUMNS_AT_ONCE, model->groups);
    struct sheet sheet = {0};
    sheet_row(&sheet);
    sheet_text(&sheet, "cost (range)");
    for (int group = first; group < end; group++)
        sheet_printf(&sheet, "group %d", group);
    for (int j = 0; j < model->classes; j++) {
        sheet_row(&sheet);
        sheet_text(&sheet, report->evidence->legend[j].name);
        for (int group = first; group < end; group++) {
            double costs[TRIP_MAX_CLASSES];
            trip_model_costs(model, group, costs);
            const struct cost_range range = range_of(report, group, j);
            const double cost = costs[j] * report->evidence->legend[j].unit;
            if (isinf(range.high) && isinf(range.low))
                sheet_printf(&sheet, "%#.3g (any)", cost);
            else if (isinf(range.high))
                sheet_printf(&sheet, "%#.3g (%#.3g or more)", cost, range.low);
            else
                sheet_printf(&sheet, "%#.3g (%#.3g to %#.3g)", cost, range.low, range.high);
        }
    }
    output_line("%s", "");
    return sheet_print(&sheet, SHEET_TEXT, stdout, err);
}

static void print_objectives(const struct trips_report *report, const struct trip_model *model)
{
    output_line("%s", "");
    output_line("The groups weigh %d objectives:", model->objectives);
    for (int m = 0; m < model->objectives; m++) {
        char line[8 * NOTE_SIZE] = "";
        for (int j = 0; j < model->classes; j++)
            text_append(line, sizeof line, "%s%s %#.3g", j ? ", " : "",
                        report->evidence->legend[j].name,
                        model->objective_costs[m][j] * report->evidence->legend[j].unit);
        output_line("  objective %d: %s", m, line);
    }
}

static void print_group(const struct trips_report *report, const struct trip_model *model,
                        int group)
{
    const int size = report->state->sizes[group];
    char weights[NOTE_SIZE] = "", ids[4 * NOTE_SIZE] = "";
    for (int m = 0; model->objectives < model->groups && m < model->objectives; m++)
        text_append(weights, sizeof weights, "%s%.2f", m ? " : " : ", weights ",
                    model->weights[group][m]);
    for (int i = 0, shown = 0; shown < MIN(size, IDS_SHOWN); i++)
        if (report->state->group_of[i] == group)
            text_append(ids, sizeof ids, "%s%s", shown++ ? ", " : "", report->evidence->ids[i]);
    if (size > IDS_SHOWN)
        text_append(ids, sizeof ids, " and %d more (--json lists all)", size - IDS_SHOWN);
    if (size == 0) {
        output_line("Group %d: nobody", group);
        return;
    }
    output_line("Group %d: %d traveller%s, %.1f%% of trips explained%s", group, size,
                size == 1 ? "" : "s", 100 * explained_share(report->by_group[group]), weights);
    if (!report->evidence->anonymous || model->groups > 1)
        output_line("  %s", ids);
}

static bool print_held_out(const struct trips_report *report, struct error *err)
{
    struct sheet sheet = {0};
    output_line("%s", "");
    output_line("On %d trips held out from fitting:", report->fits[0].score.trips);
    sheet_row(&sheet);
    SHEET_TITLES(&sheet, "groups", "loss", "explained %", "excess %", "");
    for (int i = 0; i < report->fit_count; i++) {
        const struct held_out_fit *fit = &report->fits[i];
        sheet_row(&sheet);
        sheet_number(&sheet, fit->groups, 0);
        sheet_number(&sheet, fit->loss, 3);
        sheet_number(&sheet, 100 * explained_share(fit->score), 1);
        sheet_number(&sheet, 100 * fit->score.excess, 2);
        sheet_text(&sheet, i == report->chosen_fit ? "the fewest that fit as well as any" : "");
    }
    return sheet_print(&sheet, SHEET_TEXT, stdout, err);
}

static void print_forecast(const struct trips_report *report)
{
    const struct trip_forecast *forecast = &report->state->forecast;
    output_line("%s", "");
    output_line("Forecast paths retrace this share of the length of %d trips %s:", forecast->trips,
                report->online ? "not yet learnt from" : "held out");
    output_line("  %.1f%%  shortest by length", 100 * forecast->by_length);
    output_line("  %.1f%%  by the costs %s", 100 * forecast->by_attributes,
                report->online ? "learnt so far" : "above");
    output_line("  %.1f%%  with a correction for each arc, which the result %s",
                100 * forecast->with_corrections, forecast->corrected ? "has" : "leaves out");
}

bool trips_report_print(const struct trips_report *report, struct error *err)
{
    const struct trip_evidence *evidence = report->evidence;
    struct trip_model model = report->state->model;
    trip_model_normalise(&model, evidence);
    if (trips_on_graph(evidence))
        output_line("%d trips of %d travellers, over %d arcs. Costs are in units of '%s'.",
                    evidence->count, evidence->travellers, evidence->network.arcs,
                    evidence->length_name);
    else
        output_line("%d trips of %d travellers, over %d terrain classes%s.", evidence->count,
                    evidence->travellers, evidence->classes,
                    evidence->classifier.from_photos ? " found in the photos" : "");
    if (evidence->straightened > 0)
        output_line("Loops %swere cut from %d of them.",
                    trips_on_graph(evidence) ? "" : "and needless corners ",
                    evidence->straightened);
    output_line("Loss %.4g; %.1f%% of trips are explained: within %g%% of their shortest path.",
                report->state->loss, 100 * explained_share(report->score), 100 * TRIP_EXPLAINED);
    output_line("By length alone, %.1f%% would be.", 100 * explained_share(report->baseline));
    for (int first = 0; first < model.groups; first += COLUMNS_AT_ONCE)
        if (!print_costs(report, &model, first, err))
            return false;
    if (model.objectives < model.groups)
        print_objectives(report, &model);
    output_line("%s", "");
    for (int group = 0; group < model.groups; group++)
        print_group(report, &model, group);
    if (report->fit_count > 0 && !print_held_out(report, err))
        return false;
    if (report->state->forecast.trips)
        print_forecast(report);
    output_line("%s", "");
    output_line("The trips cannot determine:");
    json_auto_t *notes = undetermined(report);
    for (size_t i = 0; i < json_array_size(notes); i++)
        output_line("  %s", json_string_value(json_array_get(notes, i)));
    return true;
}
