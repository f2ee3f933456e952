#include "curve_panels.h"

#include <math.h>

#include "../widgets/plot.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum {
    LEAST_HEIGHT_TO_STACK = 13,
    LEAST_WIDTH_FOR_TWO = 64,
    LEAST_WIDTH_FOR_RATE = 22,
    SPARKLINE_WIDTH = 12,
};

static void begin_curve(struct plot *plot, struct area area, const struct frame *frame,
                        const struct series *series)
{
    plot->x = (struct axis){.name = "step", .whole = true};
    axis_include(&plot->x, 0);
    axis_include(&plot->x, (double)MAX(frame->branch->last_step, 10));
    axis_include_all(&plot->y, series->values, series->count);
    axis_stretch(&plot->y, *series);
    plot_begin(plot, area);
    if (frame->progress.status.step < frame->branch->last_step)
        plot_moment(plot, (double)frame->progress.status.step, INK_PLAIN);
}

static void draw_regret(struct area area, struct area legend, const struct frame *frame)
{
    const struct series *series = &frame->branch->series[SERIES_REGRET];
    const double blind = frame->progress.status.blind_regret;
    struct plot plot = {.legend = legend};
    if (series->count < 2)
        axis_include(&plot.y, 0);
    axis_include(&plot.y, blind > 0 ? 1.05 * blind : 0.1);
    axis_include(&plot.y, blind > 0 ? 0.95 * blind : 0.1);
    if (frame->compared)
        axis_include(&plot.y, frame->compared->best_regret);
    begin_curve(&plot, area, frame, series);
    if (blind > 0)
        plot_level(&plot, blind, INK_WARNING);
    if (frame->compared)
        plot_line(&plot, frame->compared->series[SERIES_REGRET], INK_FAINT);
    plot_line(&plot, *series, INK_GOOD | BOLD);
    const struct train_status *status = &frame->progress.status;
    if (status->best_step < status->step && status->phase == PHASE_DONE)
        plot_point(&plot, (double)status->best_step, status->best_val_regret, INK_PLAIN | BOLD,
                   U'◆');

    char name[LABEL_SIZE];
    plot_legend(&plot, INK_GOOD | BOLD, "─", "regret");
    snprintf(name, sizeof name, "%s",
             frame->prediction.table     ? "no sensors"
             : frame->progress.range < 0 ? "blind"
                                         : "no drone");
    if (plot.legend.width >= 18 && blind > 0)
        text_append(name, sizeof name, " %.3f", blind);
    plot_legend(&plot, INK_WARNING, "╌",
                drawn_width(name) + 4 <= plot.legend.width ? name : "none");
    if (frame->compared)
        plot_legend(&plot, INK_FAINT, "─", frame->compared->label);
}

static void draw_loss(struct area area, const struct frame *frame)
{
    struct series_means means;
    const struct series series =
        series_smooth(frame->branch->series[SERIES_LOSS], area.width, &means);
    struct plot plot = {0};
    begin_curve(&plot, area, frame, &series);
    plot_line(&plot, series, series_ink(0));
    draw_text_right(plot.field, 0, series_ink(0), " loss %s",
                    number_label(frame->progress.loss, 3).text);
}

/* Where there is no room for a second plot, nor on the status line for the rate. */
static void draw_loss_on_border(struct area border, const struct frame *frame)
{
    const struct series *series = &frame->branch->series[SERIES_LOSS];
    const double rate = frame->progress.maps_per_second;
    area_cut_left(&border, draw_text(border, 0, 0, series_ink(0), " loss %s ",
                                     number_label(frame->progress.loss, 3).text));
    if (rate > 0 && border.width >= LEAST_WIDTH_FOR_RATE)
        panel_note(&border, INK_FAINT, WORDS(&frame->prediction, "%s maps/s"),
                   count_label(llround(rate)).text);
    draw_sparkline(area_cut_left(&border, MIN(border.width - 1, SPARKLINE_WIDTH)), series->values,
                   series->count, series_ink(0));
}

static void draw_progress(struct area border, const struct train_progress *progress)
{
    const int64_t step = progress->status.step;
    const int64_t planned = progress->status.phase == PHASE_DONE ? step : progress->planned_steps;
    if (planned <= 0)
        return;
    panel_note(&border, INK_FAINT, "%s of %s steps", count_label(step).text,
               count_label(planned).text);
    draw_meter(area_cut_right(&border, MIN(border.width - 1, 24)), (double)step / (double)planned,
               INK_ACCENT);
}

void training_panel_draw(struct ui *ui, struct area area)
{
    const struct frame *frame = ui->frame;
    struct panel panel = panel_open(ui->panels, area, "Training");
    struct area inside = panel.inside, loss = {0};
    if (inside.height >= LEAST_HEIGHT_TO_STACK)
        loss = area_cut_bottom(&inside, inside.height * 2 / 5);
    else if (inside.width >= LEAST_WIDTH_FOR_TWO)
        loss = area_inset(area_cut_right(&inside, inside.width * 2 / 5), 1, 0);
    draw_regret(inside, panel.head, frame);
    if (area_empty(loss)) {
        draw_loss_on_border(panel.foot, frame);
    } else {
        draw_loss(loss, frame);
        draw_progress(panel.foot, &frame->progress);
    }
}

void draw_series(struct ui *ui, struct area area, const char *title, struct series series,
                 double top, const char *if_empty)
{
    if (area_empty(area))
        return;
    struct panel panel = panel_open(ui->panels, area, "%s", UI_WORDS(ui, title));
    if (series.count == 0) {
        panel.inside = area_inset(panel.inside, 1, 0);
        draw_paragraph(&panel.inside, INK_FAINT, "%s", if_empty);
        return;
    }
    const double now = (double)ui->frame->progress.status.step;
    struct plot plot = {.x = {.whole = true}};
    axis_include_all(&plot.x, series.steps, series.count);
    axis_include_all(&plot.y, series.values, series.count);
    if (isnan(top)) {
        axis_stretch(&plot.y, series);
    } else {
        axis_include(&plot.y, 0);
        axis_include(&plot.y, top);
    }
    plot_begin(&plot, panel.inside);
    if (now < series.steps[series.count - 1] && now >= series.steps[0])
        plot_moment(&plot, now, INK_FAINT);
    plot_line(&plot, series, series_ink(0));
    if (series.count == 1)
        plot_point(&plot, *series.steps, *series.values, series_ink(0), U'●');
    plot_set_hits(&plot);
    panel_note(&panel.foot, INK_FAINT, "by step; click to go there|by step");
}
