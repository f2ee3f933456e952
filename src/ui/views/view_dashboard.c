/* The first view: one map going through optimise, predict, optimise while training runs. */
#include <math.h>

#include "../panels/curve_panels.h"
#include "../panels/inspector_panel.h"
#include "dashboard_layout.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/session/details.h"

enum { FORMS_SIZE = 640 };

enum charts { CHARTS_ALWAYS, CHARTS_SPARE };
static const char *const charts_names[] = {"always", "spare", NULL};

static struct dashboard_layout lay_out(const struct ui *ui, const int *charts, struct area area)
{
    const struct snapshot *snapshot = inspector_frame(session_inspector(ui->session))->snapshot;
    if (ui->frame->prediction.table)
        return dashboard_layout_for_table(area, snapshot && snapshot->stage >= 0);
    const struct grid grid = ui->picture.sensors.drawing.grid;
    return *charts == CHARTS_SPARE ? dashboard_layout_for_grids(area, grid)
                                   : dashboard_layout(area, grid);
}

static const struct action actions[] = {
    {"+ =", "pi up", "what if: raise or lower π at the cursor", NULL},
    {"-", "pi down", NULL, NULL},
    {"d", "draw", "what if: draw a route with the cursor, or stop", NULL},
    {"r", "flip", "what if: reveal or hide the cursor's tile", NULL},
    {"t", "paint", "what if: repaint the tile as another terrain", NULL},
    {"u", "reset", "undo the drawn route, revealed tiles and paint", NULL},
    {0},
};

static const struct action table_keys[] = {
    {"+ =", "pi up", "what if: raise or lower π at the cursor", NULL},
    {"-", "pi down", NULL, NULL},
    {"r", "flip", "what if: buy or drop the cursor's sensor", "buy/drop"},
    {"u", "reset", "undo that buying and dropping", NULL},
    {0},
};

static const char *const table_stories[] = {
    [PHASE_PRETRAIN] = "A model is learning to predict every cost from any few sensors. Next it "
                       "will learn which to buy.|"
                       "Learning to predict every cost from any few sensors.",
    [PHASE_SEARCH] = "Trying random values of π, to find good first sensors.",
    [PHASE_LEARN] = "Learning what to buy: π rates the sensors, the solver buys the best, and "
                    "their readings guide the path.|"
                    "Learning which sensors make the best path.",
    [PHASE_TUNE] = "The sensors are settled. The model is now being tuned to their "
                   "readings.|Tuning the model to its sensors.",
    [PHASE_DONE] = "Training is done. Try ] for another row, r to buy or drop a sensor yourself, "
                   "or 8 for what sensors are worth.|"
                   "Done. Try ] for another row, or r to buy or drop a sensor.|Done. Try ] or r.",
};

static const char *const phase_stories[] = {
    [PHASE_PRETRAIN] = "A model is learning to guess every tile's cost from a few photos. Next it "
                       "will learn where to look.|"
                       "Learning to guess every tile's cost from a few photos.|Learning costs from "
                       "a few photos.|Learning costs.",
    [PHASE_SEARCH] = "Trying random values of π, to find a good first route.|Trying random routes.",
    [PHASE_LEARN] = "Learning where to look: π rates the tiles, the route takes in the best, and "
                    "its photos guide the path.|"
                    "Learning which tiles to photograph, to make the path cheapest.|Learning "
                    "which tiles to photograph.|Learning where to look.",
    [PHASE_TUNE] =
        "The route is settled. The model is now being tuned to the photos that this route takes.|"
        "Tuning the model to its route.|Tuning the model.",
    [PHASE_DONE] =
        "Training is done. Try ] for another map, d to draw a better route yourself, or p for the "
        "other recipe.|"
        "Done. Try ] for another map, or d to draw a route.|Done. Try ] or d (draw a route).|Done. "
        "Try ] or d.|Done.",
};

static void tell_what_if(const struct frame *frame, char *forms)
{
    const struct what_if *what_if = &frame->what_if;
    if (what_if->drawing)
        text_append(forms, FORMS_SIZE, "Arrows draw, d ends (%d moves). ", what_if->moves);
    else
        text_append(forms, FORMS_SIZE, "What if (u undoes it): ");
    if (!isnan(what_if->regret))
        text_append(forms, FORMS_SIZE,
                    WORDS(&frame->prediction, "Regret %.3f against the learnt route's %.3f"),
                    what_if->regret, what_if->learnt_regret);
}

static void tell_story(const struct frame *frame, char *forms)
{
    const struct train_progress *progress = &frame->progress;
    const struct prediction *shown = &frame->prediction;
    const char *story = (shown->table ? table_stories : phase_stories)[progress->status.phase];
    if (progress->activity == ACTIVITY_DIVERGED) {
        const long long sound = last_sound_step(frame);
        text_append(forms, FORMS_SIZE,
                    "Training diverged; the weights were last sound at step %lld. Type :goto %lld, "
                    "and then "
                    ":set rate lower.|Diverged: :goto %lld, :set rate",
                    sound, sound, sound);
        return;
    }
    if (progress->activity == ACTIVITY_PAUSED && progress->last_stage < 0)
        story =
            shown->table
                ? "A few sensors are bought, so that a good path can be chosen. Press Space to "
                  "train.|Press Space to train."
                : "A few tiles are photographed, so that a traveller can find a cheap path. Press "
                  "Space to train.|Press Space to train.";
    else if ((progress->activity == ACTIVITY_PAUSED || progress->activity == ACTIVITY_SLOW) &&
             progress->last_stage >= 0)
        text_append(forms, FORMS_SIZE, "Stage %s: %s|", stage_table[progress->last_stage].name,
                    WORDS(shown, stage_table[progress->last_stage].explanation));
    text_append(forms, FORMS_SIZE, "%s", WORDS(shown, story));
}

static void headline(struct ui *ui, struct area line, struct area area)
{
    const struct frame *frame = ui->frame;
    const struct prediction *shown = &frame->prediction;
    char forms[FORMS_SIZE] = "";
    if (frame->what_if.active) {
        tell_what_if(frame, forms);
        draw_text(line, 0, 0, INK_WARNING | BOLD, "%s", forms);
        return;
    }
    const bool hidden = area_empty(lay_out(ui, ui->state, area).tile) || ui->panels->zoomed;
    if (hidden && shown->table) {
        line.width = draw_text_right(line, 0, INK_FAINT, " %s: π %s",
                                     ITEM_NAME(&ui->picture.sensors, frame->selected),
                                     NUMBER(shown->pi[frame->selected]));
    } else if (hidden) {
        const int tile = frame->selected;
        line.width = draw_text_right(line, 0, INK_FAINT, " Tile %s: π %s, cost %s (true %s)",
                                     ITEM_NAME(&ui->picture.sensors, tile),
                                     number_label(shown->pi[tile], 2).text,
                                     number_label(shown->row.costs[tile], 2).text,
                                     number_label(shown->row.true_costs[tile], 2).text);
        if (line.width >= 32)
            line.width = draw_text_right(line, 0, INK_FAINT, " Map %d ", shown->index);
    }
    tell_story(frame, forms);
    draw_text(line, 0, 0, INK_PLAIN, "%s", text_fitting(forms, line.width));
}

static const char *taken_by(const struct row_result *row, int cost)
{
    static const char *const words[2][2] = {{"neither", "best"}, {"chosen", "both"}};
    return words[fabsf(row->decision[cost]) > 1e-6F][fabsf(row->best_decision[cost]) > 1e-6F];
}

static void draw_row_numbers(struct area *area, const struct row_result *row)
{
    draw_field(area, "chosen", INK_PLAIN, "%s", NUMBER(row->objective));
    draw_field(area, "best", INK_PLAIN, "%s", NUMBER(row->best_objective));
    draw_field(area, "regret", INK_PLAIN | BOLD, "%.3f", row->regret);
}

/* The numbers of the cursor's sensor, its cost, and the row, as far as they fit. */
static void draw_table_numbers(struct ui *ui, struct area area)
{
    const struct prediction *shown = &ui->frame->prediction;
    const struct row_result *row = &shown->row;
    const struct items *sensors = &ui->picture.sensors, *costs = &ui->picture.costs;
    const int sensor = sensors->cursor, cost = costs->cursor;
    const double price = shown->table->prices[sensor];
    struct panel panel = panel_open(ui->panels, area, "Sensor %s",
                                    item_name(sensors, sensor, MAX(area.width - 11, 8)).text);
    struct area rest = area_inset(panel.inside, 1, 0);
    const bool roomy = rest.height >= 12;
    draw_field(&rest, "π", INK_PLAIN | BOLD, "%s", NUMBER(shown->pi[sensor]));
    draw_field(&rest, "price", INK_PLAIN, "%.6g", price);
    draw_field(&rest,
               price == 0          ? "free"
               : row->seen[sensor] ? "bought"
                                   : "not bought",
               row->seen[sensor] ? INK_GOOD : INK_FAINT, "%s",
               sensor_reading(sensors, sensor).text);
    const bool own = costs->placement->counterparts[cost] == sensor;
    area_cut_top(&rest, roomy && !own);
    if (!own)
        draw_text(area_cut_top(&rest, 1), 0, 0, INK_PLAIN | BOLD, "%s",
                  item_name(costs, cost, rest.width).text);
    draw_field(&rest, "predicted", INK_PLAIN | BOLD, "%s", NUMBER(row->costs[cost]));
    draw_field(&rest, WORDS(shown, "true cost"), INK_PLAIN | BOLD, "%s",
               NUMBER(row->true_costs[cost]));
    if (shown->problem->binary)
        draw_field(&rest, "taken by", INK_PLAIN, "%s", taken_by(row, cost));
    else
        draw_field(&rest, "chosen, best", INK_PLAIN, "%.3g, %.3g", row->decision[cost],
                   row->best_decision[cost]);
    area_cut_top(&rest, rest.height > 4 || rest.height == 3);
    const struct area heading = area_cut_top(&rest, 1);
    const int x = draw_text(heading, 0, 0, INK_PLAIN | BOLD, "Row %d (%s)", shown->index,
                            split_names[shown->split]);
    if (shown->label)
        draw_text_right(area_part(heading, x + 1, 0, heading.width, 1), 0, INK_PLAIN, "%s",
                        shown->label);
    if (rest.height >= 3)
        draw_row_numbers(&rest, row);
    else
        draw_field(&rest, "regret", INK_PLAIN | BOLD, "%.3f", row->regret);
    panel_note(&panel.foot, INK_FAINT, "arrows move%s|arrows move",
               sensors->placement->segments || costs->placement->segments ? ", b bars" : "");
}

static void draw_tile_panel(struct ui *ui, struct area area)
{
    const struct prediction *shown = &ui->frame->prediction;
    const struct row_result *row = &shown->row;
    const int tile = ui->frame->selected;
    struct panel panel =
        panel_open(ui->panels, area, "Tile %s", ITEM_NAME(&ui->picture.sensors, tile));
    struct area rest = area_inset(panel.inside, panel.inside.width > 18, 0);
    draw_field(&rest, "π", INK_PLAIN | BOLD, "%s", number_label(shown->pi[tile], 3).text);
    draw_field(&rest, "photo", row->seen[tile] ? INK_GOOD : INK_PLAIN, "%s",
               row->seen[tile]                        ? "seen"
               : shown->closed && shown->closed[tile] ? "no-fly"
                                                      : "in fog");
    draw_field(&rest, "predicted", INK_PLAIN | BOLD, "%s", number_label(row->costs[tile], 2).text);
    draw_field(&rest, "true cost", INK_PLAIN | BOLD, "%s",
               number_label(shown->row.true_costs[tile], 2).text);
    draw_field(&rest, "paths", INK_PLAIN, "%s", taken_by(row, tile));
    area_cut_top(&rest, rest.height > 4);
    draw_text(area_cut_top(&rest, 1), 0, 0, INK_PLAIN | BOLD, "Map %d (%s)", shown->index,
              split_names[shown->split]);
    draw_row_numbers(&rest, row);
    panel_note(&panel.foot, INK_FAINT, "arrows move");
}

static bool fits(const struct ui *ui, struct area area)
{
    const struct dashboard_layout layout = lay_out(ui, ui->state, area);
    return ui->frame->prediction.table ||
           dashboard_shows_all(&layout, ui->picture.sensors.drawing.grid);
}

static void draw(struct ui *ui, struct area area)
{
    static const enum loop_panel four[] = {LOOP_PI, LOOP_ROUTE_AND_READINGS, LOOP_COSTS,
                                           LOOP_DECISION};
    struct dashboard_layout layout = lay_out(ui, ui->state, area);
    if (ui->headless) {
        struct area line = area_cut_top(&layout.tile, 1);
        line.width += area_cut_top(&layout.training, 1).width;
        headline(ui, area_inset(line, 1, 0), area);
    }
    for (int i = 0; i < layout.map_count; i++)
        loop_panel_draw(ui->panels, layout.maps[i], &ui->picture,
                        layout.map_count == FIGURE_1_PANELS ? (enum loop_panel)i : four[i]);
    (ui->frame->prediction.table ? draw_table_numbers : draw_tile_panel)(ui, layout.tile);
    training_panel_draw(ui, layout.training);
    inspector_panel_draw(ui, layout.inspector);
}

static bool run_charts(const struct verb_call *call, struct error *err)
{
    return verb_read_choice(call->words[0], "the choice", charts_names, view_state(call), err);
}

static const struct verb verbs[] = {
    {"charts", "always|spare", "show the dashboard's charts even if that shrinks the grids, or not",
     1, 1, run_charts, NULL},
    {0},
};

const struct view dashboard_view = {
    .name = "dashboard",
    .summary = "π, the drone's route, predicted costs and the path, as they are learnt.",
    .state_size = sizeof(int),
    .actions = actions,
    .table_actions = table_keys,
    .verbs = verbs,
    .draw = draw,
    .headline = headline,
    .fits = fits,
};
