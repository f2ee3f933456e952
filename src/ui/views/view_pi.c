/* Why π is unstable: how the route jumps, how often its gradient is zero, and how far the
 * counterfactual gradient can be trusted. */
#include <math.h>
#include <stdlib.h>

#include "../panels/curve_panels.h"
#include "../panels/panel_row.h"
#include "../widgets/plot.h"
#include "opo/base/macros.h"
#include "opo/base/mean.h"
#include "opo/session/details.h"

enum { SMALLEST_PLOT = 7, SMOOTHING = 8 };

static const char not_yet[] = "π has not moved yet. It does in the phase “learn π”, unless "
                              "pi-update is fixed.";

static void draw_zero_share(struct ui *ui, struct area area, struct series series)
{
    char title[PANEL_TITLE_SIZE];
    const struct label mean = percent_label(mean_of(series.values, series.count));
    double *shares = calloc((unsigned)series.count + 1, sizeof *shares);
    for (int i = 0; shares && i < series.count; i++) {
        const int first = MAX(i - SMOOTHING + 1, 0);
        shares[i] = mean_of(series.values + first, i - first + 1);
    }
    snprintf(title, sizeof title, "Updates with a zero π gradient: %s|Zero π gradient: %s",
             mean.text, mean.text);
    if (shares)
        draw_series(ui, area, title, (struct series){series.count, series.steps, shares}, 1,
                    not_yet);
    free(shares);
}

static void draw_charts(struct ui *ui, struct area area, const struct agreement *agreement)
{
    const struct series *series = ui->frame->branch->series;
    const struct series changes = series[SERIES_ROUTE_CHANGES];
    const int count = area.width >= 115 ? 3 : 2;
    char title[PANEL_TITLE_SIZE];
    const struct label mean = number_label(mean_of(changes.values, changes.count), 2);
    snprintf(title, sizeof title,
             "Route tiles changed per update: mean %s|Route tiles changed: mean %s", mean.text,
             mean.text);
    draw_series(ui, area_column_of(area, 0, count), title, changes, 0, not_yet);
    draw_zero_share(ui, area_column_of(area, 1, count), series[SERIES_ZERO_GRADIENT]);
    if (count > 2)
        draw_series(ui, area_column_of(area, 2, count),
                    "Agreement r, while this view shows|Agreement r",
                    agreement ? agreement->trend : (struct series){0}, 1, "Measuring…");
}

/* Takes its lines off the top of *area. */
static void draw_verdict(const struct ui *ui, struct area *area, const struct agreement *agreement)
{
    const enum pi_verdict verdict = pi_verdict_of(ui->frame);
    const uint32_t ink = verdict == PI_IDLE                              ? INK_FAINT
                         : verdict == PI_MOVING || verdict == PI_SETTLED ? INK_GOOD
                                                                         : INK_BAD;
    struct area text = area_inset(area_cut_top(area, area->width < 150 ? 3 : 2), 1, 0);
    const struct area last = area_cut_bottom(&text, 1);
    area_cut_left(
        &text, 1 + draw_text(text, 0, 0, ink | BOLD | REVERSE, " %s ", pi_verdicts[verdict].name));
    draw_paragraph(&text, ink | BOLD, "%s", UI_WORDS(ui, pi_verdicts[verdict].sentence));
    if (!agreement || isnan(agreement->proposal.real))
        return;
    const double promised = agreement->proposal.promised, real = agreement->proposal.real;
    draw_text(
        last, 0, 0, promised < 0 && real > 0 ? INK_WARNING : INK_PLAIN,
        UI_WORDS(ui,
                 "The proposed route flips %d tiles. Change of loss: promised %+.2g, real %+.2g."),
        agreement->proposal.changed, promised, real);
}

static void draw_agreement(struct ui *ui, struct area area, const struct agreement *agreement)
{
    struct panel panel =
        panel_open(ui->panels, area,
                   UI_WORDS(ui, "Flip one tile: the real change of the loss against the promised|"
                                "Loss change: real, promised"));
    if (!agreement) {
        draw_text(panel.inside, 1, 0, INK_FAINT, UI_WORDS(ui, "Flipping each tile in turn…"));
        return;
    }
    const int count = ui->picture.sensors.drawing.count;
    const uint8_t *seen = details_values(ui->frame->details, "route.seen");
    struct plot plot = {.x = {.name = "promised"}, .y = {.name = "real"}, .legend = panel.foot};
    struct area verdict = area_cut_top(&panel.inside, panel.inside.width > 70 ? 1 : 2);
    verdict = area_inset(verdict, 1, 0);
    if (isnan(agreement->correlation))
        draw_paragraph(&verdict, INK_FAINT,
                       UI_WORDS(ui, "The network does not use its photos yet."));
    else
        draw_paragraph(
            &verdict, agreement->correlation < 0.7 ? INK_WARNING : INK_PLAIN,
            UI_WORDS(ui, "Agreement r = %.2f; the sign is right on %s of tiles (%d maps)."),
            agreement->correlation, percent_label(agreement->same_sign).text, agreement->maps);
    axis_include_all(&plot.x, agreement->promised, count);
    axis_include_all(&plot.y, agreement->real, count);
    plot_begin(&plot, panel.inside);
    const double low = fmax(plot.x.low, plot.y.low), high = fmin(plot.x.high, plot.y.high);
    if (low < high)
        plot_segment(&plot, low, low, high, high, INK_FAINT);
    for (int i = 0; seen && i < count; i++)
        plot_point(&plot, agreement->promised[i], agreement->real[i], series_ink(seen[i]),
                   seen[i] ? U'●' : U'○');
    plot_legend(&plot, series_ink(0), "○", "if seen");
    plot_legend(&plot, series_ink(1), "●", "if hidden");
    plot_legend(&plot, INK_FAINT, "╱", "equal");
}

/* On one scale, so that sizes can be compared as well as signs. */
static void show_changes(struct panel_row *row, const struct agreement *agreement)
{
    const int count = agreement ? row->ui->picture.sensors.drawing.count : 0;
    const double *promised = agreement ? agreement->promised : NULL,
                 *real = agreement ? agreement->real : NULL;
    const struct scale a = scale_fit(RAMP_DIVERGING, promised, count),
                       b = scale_fit(RAMP_DIVERGING, real, count);
    const struct scale wider = a.high > b.high ? a : b;
    row_sensors(row, "Promised by ∂L/∂s|Promised",
                (struct diagram){.values = promised, .scale = wider});
    row_sensors(row, "Real change|Real", (struct diagram){.values = real, .scale = wider});
}

static void draw(struct ui *ui, struct area area)
{
    const struct agreement *agreement = ui->frame->details->agreement;
    draw_verdict(ui, &area, agreement);
    const int height = row_height(ui, area.width, 4, MAX(area.height - SMALLEST_PLOT, 8));
    struct area lower = area_cut_bottom(&area, MAX(height, area.height / 2));
    draw_charts(ui, area, agreement);
    struct panel_row row = {ui, area_cut_right(&lower, lower.width / 2), .count = 2};
    draw_agreement(ui, lower, agreement);
    show_changes(&row, agreement);
}

static void click(struct ui *ui, int item)
{
    ui_do(ui, "goto %d", item);
}

const struct view pi_view = {
    .name = "pi",
    .summary = "How steady π is, and how far the paper's gradient ∂L/∂s can be trusted.",
    .details = DETAIL_AGREEMENT,
    .draw = draw,
    .click = click,
};
