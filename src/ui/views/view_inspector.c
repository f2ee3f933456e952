/* The inspector, filling the screen: one large chart, the others beside it, and what the stage did.
 */
#include <math.h>
#include <string.h>

#include "../panels/inspector_panel.h"
#include "opo/base/macros.h"

enum { SMALL_CHART_WIDTH = 36, SMALL_CHART_HEIGHT = 11, LARGE_CHART_WIDTH = 50 };

/* A click gives a chart's index, or an example's from here. */
enum { FIRST_EXAMPLE_ITEM = SNAPSHOT_MAX_CHARTS };

static const struct action actions[] = {
    {"n", "inspector step", "one iteration on", "iteration"},
    {"N", "inspector back", "one iteration back", "iteration"},
    {"Right l", "inspector step stage", "one stage on", "stage"},
    {"Left h", "inspector back stage", "one stage back", "stage"},
    {"i", "inspector play", "play or pause", "play"},
    {"Down j", "inspector chart next", "the next chart", "chart"},
    {"Up k", "inspector chart previous", "the chart before", NULL},
    {"x", "inspector example next", "the next example", "example"},
    {"X", "inspector example previous", "the example before", NULL},
    {"+ =", "inspector set clusters up", "more clusters", "K"},
    {"-", "inspector set clusters down", "fewer clusters", "K"},
    {"w", "inspector set noise up", "more noise", "noise"},
    {"W", "inspector set noise down", "less noise", NULL},
    {"s", "inspector set start up", "start from K-means, the manifold or the guess", "start"},
    {"m", "inspector set method up", "batch or online", NULL},
    {"a", "inspector axes next", "other axes of decision space", NULL},
    {"g", "inspector glyphs", "mark observations by glyph or by dot", NULL},
    {"Home r", "inspector rewind", "back to iteration 0", NULL},
    {"End f", "inspector finish", "run to the end", NULL},
    {"o", "inspector open ", "open a problem and its observations", NULL},
    {0},
};

static void draw_headline(struct ui *ui, struct area line, struct area area)
{
    (void)area;
    inspector_headline_draw(inspector_frame(session_inspector(ui->session)), line);
}

static void draw_tabs(const struct snapshot *snapshot, int chosen, struct area row)
{
    int x = draw_text(row, 1, 0, INK_ACCENT, "↓");
    for (int i = 0; i < snapshot->chart_count; i++) {
        const int end = draw_text(row, x, 0, i == chosen ? INK_ACCENT | REVERSE : INK_FAINT, " %s ",
                                  snapshot->charts[i].name);
        area_set_hit(area_part(row, x, 0, end - x, 1), HIT_ITEM, i);
        x = end;
    }
}

static void draw_fit(struct ui *ui, const struct snapshot *snapshot, struct area area)
{
    struct panel panel = panel_open(ui->panels, area, "Fit and settings|Fit");
    panel_note(&panel.foot, INK_FAINT, "x example  ? more keys");
    struct area inside = area_inset(panel.inside, 1, 0);
    draw_field(&inside, "loss", INK_PLAIN | BOLD, "%s", number_label(snapshot->loss, 4).text);
    if (isfinite(snapshot->true_loss))
        draw_field(&inside, "loss at truth", INK_GOOD, "%s",
                   number_label(snapshot->true_loss, 4).text);
    for (int i = 0; i < snapshot->fact_count; i++)
        draw_field(&inside, snapshot->facts[i].name, INK_PLAIN, "%s", snapshot->facts[i].text);
}

static void draw_about(struct ui *ui, const struct snapshot *snapshot, const struct chart *chart,
                       struct area area)
{
    const struct panel panel = panel_open(ui->panels, area, "How to read it");
    struct area inside = area_inset(panel.inside, 1, 0);
    draw_paragraph(&inside, INK_PLAIN, "%s", chart->caption);
    area_cut_top(&inside, 1);
    if (snapshot->stage >= 0 && paragraph_height(snapshot->story, inside.width) <= inside.height)
        draw_paragraph(&inside, INK_FAINT, "%s", snapshot->story);
}

static void draw_examples(struct ui *ui, const struct snapshot *snapshot, int rows,
                          struct area area)
{
    struct panel panel = panel_open(ui->panels, area, "Examples");
    panel_note(&panel.foot, INK_FAINT, "x next, o your own files|x next");
    for (int i = 0; inspector_example(i, NULL); i++) {
        const bool open = strcmp(inspector_example(i, NULL), snapshot->subject) == 0;
        struct area columns = area_row(panel.inside, i % rows);
        const struct area left = area_cut_left(&columns, columns.width / 2 + 1),
                          cell = i < rows ? left : columns;
        draw_text(cell, 0, 0, open ? INK_ACCENT | BOLD : INK_PLAIN, "%s %s", open ? "›" : " ",
                  inspector_example(i, NULL));
        area_set_hit(cell, HIT_ITEM, FIRST_EXAMPLE_ITEM + i);
    }
}

static void draw_side(struct ui *ui, const struct snapshot *snapshot, const struct chart *chart,
                      struct area area)
{
    const int fit_height =
        MIN(snapshot->fact_count + 3 + isfinite(snapshot->true_loss), area.height / 2 + 1);
    const int about_height = paragraph_height(chart->caption, area.width - 4) + 2;
    int unknowns_height = area.height - fit_height;
    if (unknowns_height >= snapshot->unknown_count + 3 + about_height)
        unknowns_height = snapshot->unknown_count + 3;
    const struct panel panel =
        panel_open(ui->panels, area_cut_top(&area, unknowns_height), "Unknowns");
    inspector_unknowns_draw(snapshot, area_inset(panel.inside, 1, 0), true);
    draw_fit(ui, snapshot, area_cut_top(&area, fit_height));
    int examples = 0;
    while (inspector_example(examples, NULL))
        examples++;
    const int rows = MAX((examples + 1) / 2, 1);
    if (area.height >= about_height + paragraph_height(snapshot->story, area.width - 4) + rows + 3)
        draw_examples(ui, snapshot, rows, area_cut_bottom(&area, rows + 2));
    draw_about(ui, snapshot, chart, area);
}

/* As many of the other charts as fit, in one or two columns taken off the right of *area. */
static struct area cut_small_charts(struct area *area, int others, int *columns, int *rows)
{
    *rows = CLAMP(area->height / SMALL_CHART_HEIGHT, 1, MAX(others, 1));
    *columns =
        MIN((area->width - LARGE_CHART_WIDTH) / SMALL_CHART_WIDTH, (others + *rows - 1) / *rows);
    *columns = CLAMP(*columns, 0, 2);
    if (*columns > 0)
        *rows = MIN(*rows, (others + *columns - 1) / *columns);
    return area_cut_right(area, *columns * area->width * 2 / (3 + 2 * *columns + (*columns > 1)));
}

static void draw_charts(struct ui *ui, const struct snapshot *snapshot, int chosen,
                        const struct inspector_display *display, struct area area)
{
    const int count = snapshot->chart_count;
    int columns, rows;
    const struct area small = cut_small_charts(&area, count - 1, &columns, &rows);
    inspector_chart_panel(ui->panels, &snapshot->charts[chosen], display, area);
    const int shown = MIN(columns * rows, count - 1);
    for (int i = 0; i < shown; i++) {
        const int index = (chosen + 1 + i) % count, column = i / rows;
        const struct area place = area_row_of(area_column_of(small, column, columns), i % rows,
                                              MIN(rows, shown - column * rows));
        const struct panel panel =
            inspector_chart_panel(ui->panels, &snapshot->charts[index], display, place);
        area_set_hit(panel.inside, HIT_ITEM, index);
    }
}

static void draw(struct ui *ui, struct area area)
{
    struct inspector *inspector = session_inspector(ui->session);
    const struct snapshot *snapshot = inspector_frame(inspector)->snapshot;
    const struct inspector_display *display = inspector_display(inspector);
    if (!snapshot) {
        const struct panel panel = panel_open(ui->panels, area, "Inspector");
        draw_text_centred(panel.inside, panel.inside.height / 2, INK_FAINT, "opening…");
        return;
    }
    const int chosen = inspector_chosen_chart(snapshot, display);
    const struct area stage = area_cut_bottom(&area, area.height < 18   ? 0
                                                     : area.width < 160 ? 5
                                                                        : 4);
    const struct area side = area_cut_right(&area, CLAMP(area.width / 4, 28, 42));
    const struct area tabs = area_cut_top(&area, 1);
    if (!ui->panels->zoomed)
        draw_tabs(snapshot, chosen, tabs);
    draw_charts(ui, snapshot, chosen, display, area);
    draw_side(ui, snapshot, &snapshot->charts[chosen], side);
    inspector_stage_draw(ui->panels, snapshot, stage);
}

static void click(struct ui *ui, int item)
{
    const struct snapshot *snapshot = inspector_frame(session_inspector(ui->session))->snapshot;
    if (item >= FIRST_EXAMPLE_ITEM)
        ui_do(ui, "inspector example %s", inspector_example(item - FIRST_EXAMPLE_ITEM, NULL));
    else if (snapshot && item < snapshot->chart_count)
        ui_do(ui, "inspector chart %s", snapshot->charts[item].name);
}

const struct view inspector_view = {
    .name = "inspector",
    .summary = "Inverse optimisation, stage by stage: what objectives explain these decisions?",
    .actions = actions,
    .draw = draw,
    .headline = draw_headline,
    .click = click,
};
