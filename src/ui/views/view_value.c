/* What more range is worth. */
#include <math.h>
#include <string.h>

#include "../panels/value_panels.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/session/value_worker.h"
#include "view.h"

enum { TABLE_WIDTH = 48 };

static const double usual_budget = 0.25;

static bool value_verb(const struct verb_call *call, struct error *err)
{
    int *selected = view_state(call);
    const struct valuation *valuation = session_valuation(call->session);
    const char *first = call->count > 0 ? call->words[0] : "";
    if (strcmp(first, "stop") == 0)
        return session_measure_value(call->session, NULL, err);
    if (verb_direction(first)) {
        *selected =
            valuation ? CLAMP(*selected + verb_direction(first), 0, valuation->curve.count - 1) : 0;
        return true;
    }
    struct value_request request = {*session_frame(call->session)->settings,
                                    .budget = usual_budget};
    if (*first &&
        (!text_to_real(first, &request.budget) || request.budget <= 0 || request.budget > 100))
        return FAIL(err, "the budget must be a number above 0 and up to 100, not '%s'", first);
    if (call->count > 1 && !value_parse_ranges(&request, call->words[1], err))
        return false;
    *selected = 1;
    return session_measure_value(call->session, &request, err);
}

static bool price_verb(const struct verb_call *call, struct error *err)
{
    double price = NAN;
    if (call->count > 0 && (!text_to_real(call->words[0], &price) || price < 0))
        return FAIL(err, "the price must be a number, 0 or more, not '%s'", call->words[0]);
    view_ui(call)->price = price;
    return true;
}

static uint32_t point_cell(const void *context, int row, int column, char *text, size_t size)
{
    const struct value_picture *picture = context;
    const struct value_point *point = &picture->curve->points[row];
    const bool measured = row < picture->curve->done;
    if (column == 0)
        snprintf(text, size, "%.6g", point->amount);
    else if (!measured || (column == 4 && row == 0))
        snprintf(text, size, "%s", column == 1 ? "…" : "");
    else if (column == 1)
        snprintf(text, size, "%.3f", point->regret.value);
    else if (column == 2)
        snprintf(text, size, "%.3f–%.3f", point->regret.low, point->regret.high);
    else
        snprintf(
            text, size, "%s",
            number_label(column == 3 ? point->mean_cost : point->saving.value, column == 3 ? 4 : 2)
                .text);
    if (!measured)
        return INK_FAINT;
    const bool best =
        !isnan(picture->price) && row == value_best_point(picture->curve, picture->price);
    return best ? INK_GOOD | BOLD : INK_PLAIN;
}

static void draw_points(struct ui *ui, struct area area, const struct valuation *valuation,
                        const struct value_picture *picture)
{
    const struct value_curve *curve = picture->curve;
    const bool table = curve->sensors, counted = strcmp(curve->unit, "sensor") == 0;
    const struct text_column columns[] = {{!table    ? "range"
                                           : counted ? "count"
                                                     : "spent",
                                           5, true},
                                          {"regret", 6, true},
                                          {"95% interval", 12, true},
                                          {curve->maximise ? "value" : "cost", 6, true},
                                          {table ? "gain each" : "saved/move", 10, true}};
    struct panel panel = panel_open(ui->panels, area, table ? "Amounts" : "Ranges");
    draw_table(panel.inside, &(struct text_table){columns, COUNT_OF(columns), curve->count,
                                                  picture->selected, point_cell, picture, 0});
    if (valuation->running)
        panel_note(&panel.head, INK_ACCENT, "training %.0f%%", 100 * valuation->fraction);
    else if (curve->done < curve->count)
        panel_note(&panel.head, INK_WARNING, "stopped");
    panel_note(&panel.head, INK_FAINT, "%s recipe, budget %g|budget %g",
               recipe_names[valuation->recipe], valuation->budget, valuation->budget);
    if (isnan(picture->price))
        panel_note(&panel.foot, INK_FAINT, "$ sets the price of a %s", curve->unit);
    else if (curve->done > 0)
        panel_note(&panel.foot, INK_GOOD, "at %g a %s, %s%.6g is best%s", picture->price,
                   curve->unit, table ? "" : "range ",
                   curve->points[value_best_point(curve, picture->price)].amount,
                   curve->done < curve->count ? " so far" : "");
}

static void draw_invitation(struct ui *ui, struct area area, const struct valuation *valuation)
{
    const bool table = ui->frame->prediction.table;
    const struct panel panel =
        panel_open(ui->panels, area, "The value of %s", table ? "sensors" : "range");
    struct area text = area_centre(panel.inside, 64, 11);
    if (valuation && valuation->running) {
        draw_text_centred(text, 4, INK_FAINT, "opening the data…");
        return;
    }
    if (valuation && *valuation->failure.message)
        draw_paragraph(&text, INK_BAD, "%s\n", valuation->failure.message);
    draw_paragraph(
        &text, INK_PLAIN,
        table ? "More sensors make better decisions, and cost more. How much is each worth?"
              : "A drone that flies further sees more, and the paths get cheaper. How much is "
                "each extra move worth?");
    area_cut_top(&text, 1);
    draw_paragraph(&text, INK_ACCENT | BOLD, "Press Enter to find out.");
    area_cut_top(&text, 1);
    draw_paragraph(
        &text, INK_FAINT,
        table ? "That buys sensors for several sums in the background, with this run's settings, "
                "and then takes each chosen sensor away in turn. :value 1 2,4,8 chooses the sums."
              : "That trains eight ranges in the background with this run's settings, and takes "
                "less time than the run itself. :value 1 trains four times as long, and "
                ":value 1 12,24,36 chooses the ranges.");
}

/* As many as fit, around the selected one. */
static void draw_routes(struct ui *ui, struct area area, const struct value_picture *picture,
                        int width)
{
    const struct value_curve *curve = picture->curve;
    const int shown = CLAMP(area.width / width, 1, curve->count);
    const int first = CLAMP(picture->selected - (shown - 1) / 2, 0, curve->count - shown);
    for (int i = 0; i < shown; i++)
        value_route_draw(ui->panels, area_column_of(area, i, shown), curve, first + i);
}

static void draw(struct ui *ui, struct area area)
{
    const int *selected = ui->state;
    const struct valuation *valuation = session_valuation(ui->session);
    if (!valuation || valuation->curve.count == 0) {
        draw_invitation(ui, area, valuation);
        return;
    }
    const struct value_curve *curve = &valuation->curve;
    const struct value_picture picture = {curve, ui->price, MIN(*selected, curve->count - 1)};
    const int route_width = MAX(2 * curve->grid.cols + 2, 16);
    const int lower_height = MAX(MAX(curve->count + 3, curve->worth_count + 2),
                                 MIN(curve->grid.rows + 2, area.height / 2));
    struct area lower = area_cut_bottom(&area, MIN(lower_height, area.height * 3 / 5));
    value_regret_draw(ui->panels, area_column_of(area, 0, 2), &picture);
    value_saving_draw(ui->panels, area_column_of(area, 1, 2), &picture);
    draw_points(ui, area_cut_left(&lower, TABLE_WIDTH), valuation, &picture);
    if (curve->sensors)
        value_worth_draw(ui->panels, lower, curve);
    else
        draw_routes(ui, lower, &picture, route_width);
}

static void click(struct ui *ui, int item)
{
    *(int *)ui->state = item;
}

static const struct action actions[] = {
    {"Enter", "value", "measure afresh", "measure"},
    {"Up Left k h", "value previous", "a smaller amount", "amount"},
    {"Down Right j l", "value next", "a larger amount", "amount"},
    {"$", "price ", "set the price of a move, a sensor or a unit spent", "price"},
    {"x", "value stop", "stop measuring", "stop"},
    {0},
};

static const struct verb verbs[] = {
    {"value", "[BUDGET [H,H]]|stop|next|previous",
     "measure what observing more is worth, in the background; or pick an amount", 0, 2, value_verb,
     NULL},
    {"price", "[P]", "set what a unit costs, to find the best amount", 0, 1, price_verb, NULL},
    {0},
};

const struct view value_view = {
    .name = "value",
    .summary = "What each extra move of the drone's range saves.",
    .table_summary = "Regret against what is spent, and what each chosen sensor is worth.",
    .state_size = sizeof(int) /* the selected point */,
    .actions = actions,
    .verbs = verbs,
    .draw = draw,
    .click = click,
};
