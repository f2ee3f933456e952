/* The first view: one map going through optimise, predict, optimise while training runs. */
#include <math.h>

#include "../panels/curve_panels.h"
#include "../panels/inspector_panel.h"
#include "dashboard_layout.h"
#include "opo/base/text.h"

enum { FORMS_SIZE = 640 };

enum charts { CHARTS_ALWAYS, CHARTS_SPARE };
static const char *const charts_names[] = {"always", "spare", NULL};

static struct dashboard_layout lay_out(const struct ui *ui, const int *charts, struct area area)
{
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
        text_append(forms, FORMS_SIZE, "Regret %.3f against the learnt route's %.3f",
                    what_if->regret, what_if->learnt_regret);
}

static void tell_story(const struct frame *frame, char *forms)
{
    const struct train_progress *progress = &frame->progress;
    const char *story = phase_stories[progress->status.phase];
    if (progress->activity == ACTIVITY_DIVERGED)
        story = "Training diverged, and stopped at its last good state. Try a lower rate, with "
                ":set rate.|Diverged: try :set rate.";
    else if (progress->activity == ACTIVITY_PAUSED && progress->last_stage < 0)
        story = "A few tiles are photographed, so that a traveller can find a cheap path. Press "
                "Space to train.|Press Space to train.";
    else if ((progress->activity == ACTIVITY_PAUSED || progress->activity == ACTIVITY_SLOW) &&
             progress->last_stage >= 0)
        text_append(forms, FORMS_SIZE, "Stage %s: %s|", stage_table[progress->last_stage].name,
                    stage_table[progress->last_stage].explanation);
    text_append(forms, FORMS_SIZE, "%s", story);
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
    if (area_empty(lay_out(ui, ui->state, area).tile) || ui->panels->zoomed) {
        const int tile = frame->selected;
        line.width = draw_text_right(line, 0, INK_FAINT, " Tile %s: π %s, cost %s (true %s)",
                                     item_label(&ui->picture.sensors, tile).text,
                                     number_label(shown->pi[tile], 2).text,
                                     number_label(shown->row.costs[tile], 2).text,
                                     number_label(shown->row.true_costs[tile], 2).text);
        if (line.width >= 32)
            line.width = draw_text_right(line, 0, INK_FAINT, " Map %d ", shown->index);
    }
    tell_story(frame, forms);
    draw_text(line, 0, 0, INK_PLAIN, "%s", text_fitting(forms, line.width));
}

static void draw_tile_panel(struct ui *ui, struct area area)
{
    static const char *const paths[2][2] = {{"neither", "best"}, {"chosen", "both"}};
    const struct prediction *shown = &ui->frame->prediction;
    const struct row_result *row = &shown->row;
    const int tile = ui->frame->selected;
    struct panel panel =
        panel_open(ui->panels, area, "Tile %s", item_label(&ui->picture.sensors, tile).text);
    struct area rest = area_inset(panel.inside, panel.inside.width > 18, 0);
    draw_field(&rest, "π", INK_PLAIN | BOLD, "%s", number_label(shown->pi[tile], 3).text);
    draw_field(&rest, "photo", row->seen[tile] ? INK_GOOD : INK_PLAIN, "%s",
               row->seen[tile]                        ? "seen"
               : shown->closed && shown->closed[tile] ? "no-fly"
                                                      : "in fog");
    draw_field(&rest, "predicted", INK_PLAIN | BOLD, "%s", number_label(row->costs[tile], 2).text);
    draw_field(&rest, "true cost", INK_PLAIN | BOLD, "%s",
               number_label(shown->row.true_costs[tile], 2).text);
    draw_field(&rest, "paths", INK_PLAIN, "%s",
               paths[row->decision[tile] != 0][row->best_decision[tile] != 0]);
    area_cut_top(&rest, rest.height > 4);
    draw_text(area_cut_top(&rest, 1), 0, 0, INK_PLAIN | BOLD, "Map %d (%s)", shown->index,
              split_names[shown->split]);
    draw_field(&rest, "chosen", INK_PLAIN, "%s", number_label(row->objective, 3).text);
    draw_field(&rest, "best", INK_PLAIN, "%s", number_label(row->best_objective, 3).text);
    draw_field(&rest, "regret", INK_PLAIN | BOLD, "%.3f", row->regret);
    panel_note(&panel.foot, INK_FAINT, "arrows move");
}

static void draw(struct ui *ui, struct area area)
{
    static const enum loop_panel four[] = {LOOP_PI, LOOP_ROUTE_AND_READINGS, LOOP_COSTS,
                                           LOOP_DECISION};
    const struct dashboard_layout layout = lay_out(ui, ui->state, area);
    for (int i = 0; i < layout.map_count; i++)
        loop_panel_draw(ui->panels, layout.maps[i], &ui->picture,
                        layout.map_count == FIGURE_1_PANELS ? (enum loop_panel)i : four[i]);
    draw_tile_panel(ui, layout.tile);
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
    .verbs = verbs,
    .draw = draw,
    .headline = headline,
};
