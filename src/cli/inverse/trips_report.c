#include "trips_report.h"

#include <math.h>

#include "../output.h"
#include "../sheet.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/json.h"

enum { IDS_SHOWN = 12, NOTE_SIZE = 512, COLUMNS_AT_ONCE = 4 };

static const struct cost_range *range_of(const struct trips_report *report, int group, int class)
{
    return &report->ranges[group * report->evidence->classes + class];
}

static double explained_share(struct trip_score score)
{
    return 1 - (double)score.unexplained / score.trips;
}

typedef void note_taker(void *context, const char *note);

static void note_loose_costs(const struct trips_report *report, int group, note_taker *take,
                             void *context)
{
    for (int j = 0; j < report->evidence->classes; j++) {
        const struct cost_range *range = range_of(report, group, j);
        char note[NOTE_SIZE] = "";
        text_append(note, sizeof note, "What %s costs group %d: ", report->evidence->legend[j].name,
                    group);
        if (range->low == 0 && isinf(range->high))
            text_append(note, sizeof note, "any cost fits.");
        else if (isinf(range->high))
            text_append(note, sizeof note, "they %s, so anything from %.3g up fits.",
                        range->walked ? "cross it only where they must" : "never walk on it",
                        range->low);
        else if (range->low == 0)
            text_append(note, sizeof note, "anything up to %.3g fits.", range->high);
        else if (range->high > 2 * range->low)
            text_append(note, sizeof note, "anything from %.3g to %.3g fits.", range->low,
                        range->high);
        else
            continue;
        take(context, note);
    }
}

static void note_undetermined(const struct trips_report *report, note_taker *take, void *context)
{
    const struct trip_evidence *evidence = report->evidence;
    const struct trip_model *model = &report->state->model;
    char note[NOTE_SIZE];
    take(context, "Each group's scale: costs are stated so that the average tile walked costs 1.");
    if (model->groups > 1)
        take(context, "The objectives themselves: other mixtures of them give the same groups.");
    if (evidence->classes < evidence->classifier.count) {
        snprintf(note, sizeof note,
                 "The costs of classes on no trip's map (%d of %d): they get the mean of the rest.",
                 evidence->classifier.count - evidence->classes, evidence->classifier.count);
        take(context, note);
    }
    for (int group = 0; group < model->groups; group++) {
        snprintf(note, sizeof note, "Anything about group %d: nobody is in it.", group);
        if (report->state->sizes[group] == 0)
            take(context, note);
        else
            note_loose_costs(report, group, take, context);
    }
}

static void add_note(void *list, const char *note)
{
    json_array_append_new(list, json_string(note));
}

static json_t *score_json(struct trip_score score)
{
    return json_pack("{si so so}", "trips", score.trips, "explained",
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
            j < 0 ? (struct cost_range){.high = INFINITY} : *range_of(report, group, j);
        json_array_append_new(list, json_reals((double[]){range.low, range.high}, 2));
    }
    return list;
}

json_t *trips_report_json(const struct trips_report *report)
{
    const struct trip_evidence *evidence = report->evidence;
    const struct trip_state *state = report->state;
    json_t *root = trip_state_to_json(state, evidence);
    json_t *names = json_array(), *fits = json_array(), *notes = json_array();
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
    note_undetermined(report, add_note, notes);
    json_object_update_new(root, score_json(report->score));
    json_t *suggested =
        report->fit_count ? json_integer(report->fits[report->chosen_fit].groups) : json_null();
    if (json_object_update_new(
            root, json_pack("{si so sf so so so so}", "straightened", evidence->straightened,
                            "classes", names, "loss", state->loss, "losses",
                            json_reals(state->losses, state->iteration + 1), "held_out", fits,
                            "suggested_groups", suggested, "undetermined", notes)) == 0)
        return root;
    json_decref(root);
    return NULL;
}

static void cell(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2, 3);

static void cell(struct sheet *sheet, const char *format, ...)
{
    char text[NOTE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sheet_text(sheet, text);
}

static void range_cell(struct sheet *sheet, double cost, const struct cost_range *range)
{
    if (isinf(range->high))
        cell(sheet, "%.2f (%.2f or more)", cost, range->low);
    else
        cell(sheet, "%.2f (%.2f-%.2f)", cost, range->low, range->high);
}

static bool print_costs(const struct trips_report *report, const struct trip_model *model,
                        int first, struct error *err)
{
    const int end = MIN(first + COLUMNS_AT_ONCE, model->groups);
    struct sheet sheet = {0};
    sheet_row(&sheet);
    sheet_text(&sheet, "cost (range)");
    for (int group = first; group < end; group++)
        cell(&sheet, "group %d", group);
    for (int j = 0; j < model->classes; j++) {
        sheet_row(&sheet);
        sheet_text(&sheet, report->evidence->legend[j].name);
        for (int group = first; group < end; group++) {
            double costs[TRIP_MAX_CLASSES];
            trip_model_costs(model, group, costs);
            range_cell(&sheet, costs[j], range_of(report, group, j));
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
            text_append(line, sizeof line, "%s%s %.2f", j ? ", " : "",
                        report->evidence->legend[j].name, model->objective_costs[m][j]);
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
    output_line("  %s", ids);
}

static bool print_held_out(const struct trips_report *report, struct error *err)
{
    static const char *const titles[] = {"groups", "loss", "explained %", "excess %", ""};
    struct sheet sheet = {0};
    output_line("%s", "");
    output_line("On %d trips held out from fitting:", report->fits[0].score.trips);
    sheet_row(&sheet);
    for (int i = 0; i < COUNT_OF(titles); i++)
        sheet_text(&sheet, titles[i]);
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

static void print_note(void *unused, const char *note)
{
    (void)unused;
    output_line("  %s", note);
}

bool trips_report_print(const struct trips_report *report, struct error *err)
{
    const struct trip_evidence *evidence = report->evidence;
    struct trip_model model = report->state->model;
    trip_model_normalise(&model, evidence);
    output_line("%d trips of %d travellers, over %d terrain classes%s.", evidence->count,
                evidence->travellers, evidence->classes,
                evidence->classifier.from_photos ? " found in the photos" : "");
    if (evidence->straightened > 0)
        output_line("Loops and needless corners were cut from %d of them.", evidence->straightened);
    output_line("Loss %.4g; %.1f%% of trips are explained: within %g%% of their shortest path.",
                report->state->loss, 100 * explained_share(report->score), 100 * TRIP_EXPLAINED);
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
    output_line("%s", "");
    output_line("The trips cannot determine:");
    note_undetermined(report, print_note, NULL);
    return true;
}
