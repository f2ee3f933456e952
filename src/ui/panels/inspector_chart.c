#include "inspector_panel.h"

#include <math.h>

#include "../terminal/strokes.h"
#include "../widgets/plot.h"
#include "opo/base/macros.h"

enum { TRUTH_STYLE = INK_GOOD | BOLD, ESTIMATE_STYLE = INK_PLAIN | BOLD };

struct chart_plot {
    const struct chart *chart;
    int axes[2];
    bool glyphs;
    int movers; /* observations that changed cluster */
    struct plot plot;
};

static struct place place_of(const struct chart_plot *drawing, const struct layer *layer, int index)
{
    const double *point = point_at(layer->points, index);
    const int dims = layer->points.dims;
    if (drawing->axes[0] != AXES_PRINCIPAL)
        return (struct place){point[drawing->axes[0]], point[drawing->axes[1]]};
    struct place place = {0, 0};
    for (int j = 0; j < dims; j++) {
        place.x += point[j] * drawing->chart->principal[j];
        place.y += point[j] * drawing->chart->principal[dims + j];
    }
    return place;
}

/* In decision space the estimate may leave the picture, so that the axes hold still. */
static void fit_axes(struct chart_plot *drawing)
{
    const struct chart *chart = drawing->chart;
    struct plot *plot = &drawing->plot;
    const bool principal = drawing->axes[0] == AXES_PRINCIPAL;
    plot->x = (struct axis){principal ? "PC1" : chart->axis_names[drawing->axes[0]],
                            .whole = chart->counts_steps};
    plot->y = (struct axis){principal ? "PC2" : chart->axis_names[drawing->axes[1]],
                            .logarithmic = chart->logarithmic};
    if (chart->counts_steps)
        axis_include(&plot->x, chart->last_step);
    for (const struct layer *layer = chart->layers; layer < chart->layers + chart->layer_count;
         layer++) {
        if (chart->principal && layer->role != LAYER_OBSERVED && layer->role != LAYER_TRUTH &&
            layer->role != LAYER_EXTENT)
            continue;
        for (int i = 0; i < layer->points.count; i++) {
            const struct place place = place_of(drawing, layer, i);
            axis_include(&plot->x, place.x);
            axis_include(&plot->y, place.y);
        }
        if (layer->role == LAYER_BARS) {
            const int last = layer->points.count - 1;
            const double first_x = place_of(drawing, layer, 0).x,
                         last_x = place_of(drawing, layer, last).x;
            const double half = last > 0 ? (last_x - first_x) / last / 2 : 0.5;
            axis_include(&plot->x, first_x - half);
            axis_include(&plot->x, last_x + half);
            axis_include(&plot->y, 0);
        }
    }
}

static int group_of(const struct layer *layer, int index)
{
    return layer->groups ? layer->groups[index] : GROUP_NONE;
}

static bool has_moved(const struct layer *layer, int index)
{
    return layer->former_groups && layer->former_groups[index] >= 0 && layer->groups[index] >= 0 &&
           layer->former_groups[index] != layer->groups[index];
}

/* Lines are bold. A cell has one colour, so dots keep out of their cells. */
static bool is_on_line(const struct plot *plot, struct place place)
{
    const struct cell *cell = area_cell(plot_cell(plot, place.x, place.y), 0, 0);
    return cell && cell->flags & CELL_BOLD;
}

/* A crowd would fill every dot, so a small field shows only some of it. */
static void draw_cloud(const struct chart_plot *drawing, const struct layer *layer)
{
    const struct plot *plot = &drawing->plot;
    const int room = MAX(plot->field.width * plot->field.height * 3 / 2, 1);
    const int stride = drawing->chart->counts_steps ? 1 : 1 + (layer->points.count - 1) / room;
    for (int i = 0; i < layer->points.count; i += stride) {
        const struct place place = place_of(drawing, layer, i);
        const int group = group_of(layer, i);
        if (is_on_line(plot, place))
            continue;
        if (group == GROUP_OUTLIER)
            plot_point(plot, place.x, place.y, INK_BAD, U'!');
        else if (group == GROUP_NONE)
            plot_point(plot, place.x, place.y, layer->role == LAYER_FITTED ? INK_ACCENT : INK_FAINT,
                       0);
        else
            plot_point(plot, place.x, place.y, series_ink(group),
                       drawing->glyphs ? series_glyph(group) : 0);
    }
}

/* Returns how many there are. Beyond one for every twelve cells, only some are marked. */
static int draw_movers(const struct chart_plot *drawing, const struct layer *layer)
{
    const struct plot *plot = &drawing->plot;
    int count = 0;
    for (int i = 0; i < layer->points.count; i++)
        count += has_moved(layer, i);
    const int stride = 1 + count / MAX(plot->field.width * plot->field.height / 12, 1);
    for (int i = 0, seen = 0; i < layer->points.count; i++) {
        if (!has_moved(layer, i) || seen++ % stride != 0)
            continue;
        const struct place place = place_of(drawing, layer, i);
        plot_point(plot, place.x, place.y, series_ink(layer->groups[i]) | BOLD, U'*');
    }
    return count;
}

/* Dashes run on from one segment to the next through *travelled, which is in dots. */
static void draw_dashes(const struct plot *plot, struct place from, struct place to,
                        double *travelled, uint32_t style)
{
    const double length =
        hypot((axis_share(&plot->x, to.x) - axis_share(&plot->x, from.x)) * 2 * plot->field.width,
              (axis_share(&plot->y, to.y) - axis_share(&plot->y, from.y)) * 4 * plot->field.height);
    if (!isfinite(length))
        return;
    const int dots = (int)fmin(ceil(length), 4096);
    for (int d = 0; d < dots; d++) {
        const struct place step = {(to.x - from.x) / dots, (to.y - from.y) / dots};
        if (fmod(*travelled += length / dots, 5) < 2)
            plot_segment(plot, from.x + d * step.x, from.y + d * step.y, from.x + (d + 1) * step.x,
                         from.y + (d + 1) * step.y, style);
    }
}

static uint32_t line_style(const struct layer *layer)
{
    if (layer->role == LAYER_SERIES)
        return series_ink(layer->series) | BOLD;
    return layer->role == LAYER_ESTIMATE ? ESTIMATE_STYLE : TRUTH_STYLE;
}

static void draw_curve(const struct chart_plot *drawing, const struct layer *layer)
{
    struct place before = {NAN, NAN};
    double travelled = 0;
    /* Over time each unknown has its own truth, in its own colour. */
    const uint32_t dashes = drawing->chart->counts_steps ? series_ink(layer->series) : TRUTH_STYLE;
    for (int i = 0; i < layer->points.count; i++) {
        const struct place place = place_of(drawing, layer, i);
        if (!isfinite(before.x + before.y))
            before = place;
        if (layer->role == LAYER_TRUTH)
            draw_dashes(&drawing->plot, before, place, &travelled, dashes);
        else
            plot_segment(&drawing->plot, before.x, before.y, place.x, place.y, line_style(layer));
        before = place;
    }
}

static void draw_marks(const struct chart_plot *drawing, const struct layer *layer)
{
    const struct plot *plot = &drawing->plot;
    /* In a small field, so many rings would hide the line that they stand on. */
    if (layer->role == LAYER_OPTIMUM && layer->points.count > plot->field.height)
        return;
    for (int i = 0; i < layer->points.count; i++) {
        const struct place place = place_of(drawing, layer, i);
        const int group = group_of(layer, i);
        const uint32_t ink = group >= 0 ? series_ink(group) : INK_ACCENT;
        if (layer->role == LAYER_OPTIMUM)
            plot_point(plot, place.x, place.y, ink | BOLD, U'○');
        else
            plot_point(plot, place.x, place.y, ink | BOLD, series_glyph(MAX(group, 0)));
    }
}

/* A bar is a little narrower than its place, and wears its cluster's glyph. */
static void draw_bars(const struct chart_plot *drawing, const struct layer *layer)
{
    const struct plot *plot = &drawing->plot;
    const int count = layer->points.count;
    const double step =
        count > 1 ? place_of(drawing, layer, 1).x - place_of(drawing, layer, 0).x : 1;
    const double half = step * (plot->field.width >= 4 * count ? 0.38 : 0.5);
    for (int i = 0; i < count; i++) {
        const struct place place = place_of(drawing, layer, i);
        const int group = MAX(group_of(layer, i), 0);
        plot_bar(plot, place.x - half, place.x + half, place.y, series_ink(group));
        if (place.y > 0 && plot->field.width >= 2 * count)
            plot_point(plot, place.x, plot->y.low, series_ink(group) | REVERSE,
                       series_glyph(group));
    }
}

static void add_to_legend(struct chart_plot *drawing, const struct layer *layer)
{
    static const struct {
        uint32_t style;
        const char *sample;
    } looks[] = {
        [LAYER_OBSERVED] = {INK_FAINT, "∴"},
        [LAYER_FITTED] = {INK_ACCENT, "∴"},
        [LAYER_TRUTH] = {TRUTH_STYLE, "╌"},
        [LAYER_ESTIMATE] = {ESTIMATE_STYLE, "─"},
        [LAYER_SERIES] = {0, "─"},
        [LAYER_LEVEL] = {TRUTH_STYLE, "╌"},
        [LAYER_CENTROID] = {INK_ACCENT, "●"},
        [LAYER_OPTIMUM] = {INK_ACCENT, "○"},
        [LAYER_BARS] = {INK_SERIES, "█"},
    };
    if (!layer->name ||
        (layer->role == LAYER_OPTIMUM && layer->points.count > drawing->plot.field.height))
        return;
    plot_legend(&drawing->plot,
                layer->role == LAYER_SERIES ? line_style(layer) : looks[layer->role].style,
                looks[layer->role].sample, layer->name);
}

/* The truth goes under the estimate, dots around both, and marks on top. */
static void draw_role(struct chart_plot *drawing, enum layer_role role)
{
    const struct chart *chart = drawing->chart;
    for (const struct layer *layer = chart->layers; layer < chart->layers + chart->layer_count;
         layer++) {
        if (layer->role != role)
            continue;
        if (role == LAYER_OBSERVED || role == LAYER_FITTED)
            draw_cloud(drawing, layer);
        else if (role == LAYER_LEVEL)
            plot_level(&drawing->plot, place_of(drawing, layer, 0).y, TRUTH_STYLE);
        else if (role == LAYER_BARS)
            draw_bars(drawing, layer);
        else if (role == LAYER_CENTROID || role == LAYER_OPTIMUM)
            draw_marks(drawing, layer);
        else
            draw_curve(drawing, layer);
        if (role == LAYER_OBSERVED)
            drawing->movers += draw_movers(drawing, layer);
    }
}

void inspector_chart_draw(const struct chart *chart, const struct inspector_display *display,
                          struct area area, struct area legend)
{
    static const enum layer_role order[] = {
        LAYER_BARS,     LAYER_LEVEL,  LAYER_TRUTH,   LAYER_SERIES,   LAYER_ESTIMATE,
        LAYER_OBSERVED, LAYER_FITTED, LAYER_OPTIMUM, LAYER_CENTROID,
    };
    if (chart->layer_count == 0) {
        draw_text_centred(area, area.height / 2, INK_FAINT, "nothing yet: n steps on");
        return;
    }
    struct chart_plot drawing = {
        chart, {display->axes[0], display->axes[1]}, .glyphs = display->glyphs};
    chart_resolve_axes(chart, drawing.axes);
    fit_axes(&drawing);
    drawing.plot.legend = legend;
    plot_begin(&drawing.plot, area);
    for (int i = 0; i < COUNT_OF(order); i++)
        draw_role(&drawing, order[i]);
    if (area_empty(legend))
        return;
    for (int i = 0; i < chart->layer_count; i++)
        add_to_legend(&drawing, &chart->layers[i]);
    if (drawing.movers > 0)
        plot_legend(&drawing.plot, INK_ACCENT, "*", "moved");
}

struct panel inspector_chart_panel(struct panels *panels, const struct chart *chart,
                                   const struct inspector_display *display, struct area area)
{
    const struct panel panel = panel_open(panels, area, "%s", chart->title);
    inspector_chart_draw(chart, display, panel.inside, panel.foot);
    return panel;
}

int inspector_chosen_chart(const struct snapshot *snapshot, const struct inspector_display *display)
{
    return MAX(snapshot_find_chart(snapshot, display->chart), 0);
}
