/* The validation maps, worst first. */
#include <math.h>
#include <stdio.h>

#include "../panels/deck.h"
#include "opo/base/macros.h"
#include "opo/session/session.h"

enum { TABLE_WIDTH = 36, BINS = 30, SMALLEST_PLOT = 7 };

static double regret_at(const struct ranking *ranking, int rank)
{
    const double excess = ranking->chosen[rank] - ranking->optimal[rank];
    return excess > 0 ? excess / ranking->optimal[rank] : 0;
}

static uint32_t ranking_cell(const void *context, int row, int column, char *text, size_t size)
{
    const struct ranking *ranking = context;
    const double regret = regret_at(ranking, row);
    if (column < 2)
        snprintf(text, size, "%d", column ? ranking->maps[row] : row + 1);
    else if (column == 2)
        snprintf(text, size, "%s", percent_label(regret).text);
    else
        snprintf(text, size, "%s", NUMBER((column == 3 ? ranking->chosen : ranking->optimal)[row]));
    return column == 0     ? INK_FAINT
           : column != 2   ? INK_PLAIN
           : regret < 5e-4 ? INK_GOOD
           : regret < 0.05 ? INK_PLAIN
                           : INK_WARNING;
}

static void draw_ranking(struct ui *ui, struct area area, const struct ranking *ranking)
{
    static const struct table_column columns[] = {{"rank", 4, true},
                                                  {"map", 4, true},
                                                  {"regret", 6, true},
                                                  {"chosen", 6, true},
                                                  {"best", 5, true}};
    const struct shown_map *map = &ui->frame->map;
    struct panel panel = panel_open(ui->panels, area, "Validation maps, worst first");
    if (!ranking) {
        draw_text(panel.inside, 1, 0, INK_FAINT, "Flying over every map…");
        return;
    }
    int selected = -1;
    for (int rank = 0; rank < ranking->count && map->split == SPLIT_VAL; rank++)
        selected = ranking->maps[rank] == map->index ? rank : selected;
    draw_table(panel.inside, &(struct text_table){columns, COUNT_OF(columns), ranking->count,
                                                  selected, ranking_cell, ranking, 0});
    panel_note(&panel.foot, INK_FAINT, "regret %s at step %s", NUMBER(ranking->regret),
               count_label(ranking->step).text);
}

static void draw_spread(struct ui *ui, struct area area, const struct ranking *ranking)
{
    struct panel panel = panel_open(ui->panels, area, "Maps by regret, in %%");
    if (!ranking)
        return;
    const double worst = fmax(regret_at(ranking, 0), 0.01);
    double counts[BINS] = {0}, total = 0, of_worst = 0;
    int perfect = 0;
    for (int rank = 0; rank < ranking->count && isfinite(worst); rank++) {
        const double regret = regret_at(ranking, rank);
        const double excess = ranking->chosen[rank] - ranking->optimal[rank];
        counts[MIN((int)(regret / worst * BINS), BINS - 1)]++;
        perfect += regret < 1e-6;
        total += excess;
        of_worst += rank * 10 < ranking->count ? excess : 0;
    }
    draw_histogram(panel.inside, NULL, counts, BINS, 0, 100 * worst, series_ink(0));
    const struct label share = percent_label(total > 0 ? of_worst / total : NAN);
    panel_note(&panel.head, INK_FAINT, "%d have none", perfect);
    panel_note(&panel.foot, INK_FAINT,
               "the worst tenth of maps cause %s of the regret|worst tenth: %s of it", share.text,
               share.text);
}

static void deal(struct deck *deck, int which)
{
    const struct frame *frame = deck->frame;
    char title[PANEL_TITLE_SIZE];
    snprintf(title, sizeof title, "Path on map %d|Path", frame->map.index);
    struct card card;
    if (which == 0) {
        card = card_paths(deck, title, &frame->outcome);
    } else if (which == 1) {
        card = card_costs(deck, "Predicted cost|Predicted", frame->outcome.costs);
        tilemap_paths(&card.tilemap, frame->outcome.on_path, NULL);
    } else if (which == 2) {
        card = card_photos(deck, "Route, and what it saw|Route", frame->outcome.seen);
        tilemap_route(&card.tilemap, frame->outcome.route);
    } else {
        card = card_costs(deck, "True cost", frame->map.costs);
        tilemap_paths(&card.tilemap, NULL, frame->map.on_best_path);
    }
    card_finish(deck, card);
}

static void draw(struct ui *ui, void *state, struct area area)
{
    (void)state;
    const struct ranking *ranking = ui->frame->details->ranking;
    struct deck deck;
    if (!deck_init(&deck, ui))
        return;
    draw_ranking(ui, area_cut_left(&area, MIN(TABLE_WIDTH, area.width / 2)), ranking);
    const int count = CLAMP(area.width / 26, 2, 4);
    const int height = deck_height(&deck, area.width, count, MAX(area.height - SMALLEST_PLOT, 8));
    deck_lay(&deck, area_cut_top(&area, height), count);
    for (int i = 0; i < count; i++)
        deal(&deck, i);
    if (count == 3 && area.height >= height) {
        deck_lay(&deck, area_cut_left(&area, area.width / count), 1);
        deal(&deck, count);
    }
    draw_spread(ui, area, ranking);
    deck_done(&deck);
}

/* The first ranking that shows takes the user to the worst map. */
static void refresh(struct ui *ui, void *state)
{
    bool *introduced = state;
    struct error ignored;
    if (!*introduced && ui->frame->details->ranking)
        *introduced = ui_run(ui, &ignored, "map worst");
}

static void click(struct ui *ui, void *state, int item)
{
    (void)state;
    const struct ranking *ranking = ui->frame->details->ranking;
    if (ranking && item >= 0 && item < ranking->count)
        ui_do(ui, "map val %d", ranking->maps[item]);
}

const struct view maps_view = {
    .name = "maps",
    .summary = "The validation maps sorted by regret, to see where the policy fails.",
    .state_size = sizeof(bool),
    .actions =
        (const struct action[]){
            {"Up k", "map worse", "the map with more regret", "rank"},
            {"Down j", "map better", "the map with less regret", "rank"},
            {"Home w", "map worst", "the map with the most regret", "worst"},
            {0},
        },
    .details = DETAIL_MAPS,
    .refresh = refresh,
    .draw = draw,
    .click = click,
};
