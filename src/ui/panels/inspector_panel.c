#include "inspector_panel.h"

#include <math.h>

#include "opo/base/macros.h"

enum { NUMBER_WIDTH = 7, MIN_GAUGE = 5 };

/* What the inspector is doing, or what to press, with shorter forms after '|'. */
static const char *inspector_activity(const struct inspector_frame *frame)
{
    if (frame->playing)
        return "▶ playing|▶";
    if (frame->working || !frame->snapshot)
        return "working…|…";
    if (frame->snapshot->finished)
        return "finished";
    return frame->snapshot->stage < 0 ? "press n to step, i to play|press n" : "n on, N back|n on";
}

/* The unknown's range, with the truth and the estimate on it. */
static void draw_gauge(struct area area, const struct unknown_row *row)
{
    const double span = row->high > row->low ? row->high - row->low : 1;
    for (int x = 0; x < area.width; x++)
        draw_glyph(area, x, 0, INK_BORDER, U'─');
    for (int x = 0; row->loose && x < area.width; x++) {
        const double place = row->low + span * x / MAX(area.width - 1, 1),
                     half = span / MAX(area.width - 1, 1) / 2;
        if (!(place + half < row->from || place - half > row->to))
            draw_glyph(area, x, 0, INK_WARNING, U'━');
    }
    const int value = (int)lround((row->value - row->low) / span * (area.width - 1));
    const int truth =
        isnan(row->truth) ? -1 : (int)lround((row->truth - row->low) / span * (area.width - 1));
    draw_glyph(area, truth, 0, INK_GOOD, U'┼');
    draw_glyph(area, value, 0, value == truth ? INK_GOOD : INK_ACCENT, U'●');
}

static struct label short_number(double value)
{
    return number_label(fabs(value) < 1e-9 ? 0 : value, fabs(value) < 0.1 ? 2 : 3);
}

void inspector_unknowns_draw(const struct snapshot *snapshot, struct area area, bool heading)
{
    const struct area whole = area;
    int name_width = 1;
    for (int u = 0; u < snapshot->unknown_count; u++)
        name_width = MAX(name_width, drawn_width(snapshot->unknowns[u].name));
    name_width = MIN(name_width, MIN(area.width - NUMBER_WIDTH, 16));
    const bool truths = snapshot->unknown_count > 0 && !isnan(snapshot->unknowns[0].truth) &&
                        area.width >= MIN(name_width, 8) + 2 * NUMBER_WIDTH;
    if (area.width - name_width - NUMBER_WIDTH * (1 + truths) <= MIN_GAUGE)
        name_width = area.width - NUMBER_WIDTH * (1 + truths);
    const struct area names = area_cut_left(&area, name_width);
    const struct area values = area_cut_left(&area, NUMBER_WIDTH);
    const struct area true_values = area_cut_left(&area, truths ? NUMBER_WIDTH : 0);
    area_cut_left(&area, area.width > 10 ? 2 : 1);
    if (heading) {
        draw_text(whole, 0, 0, INK_FAINT, "θ");
        draw_text_right(values, 0, INK_FAINT, "now");
        draw_text_right(true_values, 0, INK_FAINT, "true");
        if (area.width >= MIN_GAUGE)
            draw_text_centred(area, 0, INK_FAINT, "range");
    }
    const int rows = names.height - heading;
    const int shown = snapshot->unknown_count <= rows ? snapshot->unknown_count : MAX(rows - 1, 0);
    for (int u = 0; u < shown; u++) {
        const struct unknown_row *row = &snapshot->unknowns[u];
        draw_text(names, 0, heading + u, INK_FAINT, "%s", row->name);
        draw_text_right(values, heading + u, (row->loose ? INK_WARNING : INK_PLAIN) | BOLD, "%s%s",
                        row->loose ? "?" : "", short_number(row->value).text);
        draw_text_right(true_values, heading + u, INK_GOOD, "%s", short_number(row->truth).text);
        if (area.width >= MIN_GAUGE)
            draw_gauge(area_row(area, heading + u), row);
    }
    if (shown < snapshot->unknown_count)
        draw_text(whole, 0, heading + shown, INK_FAINT, "and %d more",
                  snapshot->unknown_count - shown);
}

static void draw_numbers(const struct snapshot *snapshot, struct area area)
{
    const int spare = area.height - snapshot->unknown_count - 2;
    const struct label loss = number_label(snapshot->loss, 3);
    draw_field(&area, "loss", INK_PLAIN | BOLD, "%s",
               drawn_width(loss.text) + 5 <= area.width ? loss.text
                                                        : number_label(snapshot->loss, 1).text);
    if (spare > 0 && isfinite(snapshot->true_loss))
        draw_field(&area, area.width >= 16 ? "at truth" : "true", INK_GOOD, "%s",
                   number_label(snapshot->true_loss, 3).text);
    if (spare > 1 && snapshot->clusters > 0)
        draw_field(&area, "moved", INK_PLAIN, "%s", count_label(snapshot->changed).text);
    area_cut_top(&area, spare > 2);
    inspector_unknowns_draw(snapshot, area, spare >= 0);
}

void inspector_panel_draw(struct ui *ui, struct area area)
{
    struct inspector *inspector = session_inspector(ui->session);
    const struct inspector_frame *frame = inspector_frame(inspector);
    const struct snapshot *snapshot = frame->snapshot;
    const int iteration = snapshot ? snapshot->iteration : 0;
    const char *stage = snapshot && snapshot->stage >= 0 ? snapshot->stages[snapshot->stage] : "";
    struct panel panel = panel_open(
        ui->panels, area, "Inspector: iteration %d%s%s|Inspector: iteration %d|iteration %d",
        iteration, *stage ? ", " : "", stage, iteration, iteration);
    panel_note(&panel.head, INK_ACCENT, "%s", inspector_activity(frame));
    if (!snapshot)
        return;
    struct area inside = panel.inside;
    if (inside.height >= 14) {
        struct area words = area_inset(area_cut_bottom(&inside, inside.width >= 80 ? 2 : 3), 1, 0);
        draw_paragraph(&words, INK_FAINT, "%s",
                       snapshot->stage < 0 ? snapshot->story : snapshot->explanation);
    }
    draw_numbers(snapshot, area_inset(area_cut_right(&inside, inside.width >= 56 ? 20 : 13), 1, 0));
    area_cut_right(&inside, 1);
    const struct inspector_display *display = inspector_display(inspector);
    inspector_chart_draw(&snapshot->charts[inspector_chosen_chart(snapshot, display)], display,
                         inside, panel.foot);
}

void inspector_headline_draw(const struct inspector_frame *frame, struct area line)
{
    const struct snapshot *snapshot = frame->snapshot;
    char activity[64];
    snprintf(activity, sizeof activity, "%s", inspector_activity(frame));
    const int end =
        draw_text_right(line, 0, INK_ACCENT, "%s", text_fitting(activity, line.width / 4));
    line = area_cut_left(&line, end - 1);
    if (!snapshot)
        return;
    int x = draw_text(line, 0, 0, INK_PLAIN | BOLD, "%s", snapshot->subject);
    x = draw_text(line, x + 2, 0, INK_PLAIN, "iteration %d", snapshot->iteration);
    draw_text(line, x + 2, 0, INK_FAINT, "%s", snapshot->method);
}

/* The method's stages along the panel's head, with the one that has just run picked out. */
static void draw_stage_trail(const struct snapshot *snapshot, struct area head)
{
    int width = 0;
    for (int i = 0; snapshot->stages[i]; i++)
        width += drawn_width(snapshot->stages[i]) + 3;
    for (int i = 0, x = head.width - width; width <= head.width && snapshot->stages[i]; i++) {
        x = draw_text(head, x, 0, i == snapshot->stage ? INK_ACCENT | REVERSE : INK_FAINT, " %s ",
                      snapshot->stages[i]);
        if (snapshot->stages[i + 1])
            x = draw_text(head, x, 0, INK_BORDER, "›");
    }
}

void inspector_stage_draw(struct panels *panels, const struct snapshot *snapshot, struct area area)
{
    const bool begun = snapshot->stage >= 0;
    struct panel panel = panel_open(panels, area, "%s", begun ? "Stage" : "The problem");
    struct area inside = area_inset(panel.inside, 1, 0);
    draw_stage_trail(snapshot, panel.head);
    const struct area last = area_cut_bottom(&inside, 1);
    draw_paragraph(&inside, INK_PLAIN, "%s", begun ? snapshot->explanation : snapshot->story);
    draw_text(last, 0, 0, INK_ACCENT, "%s", snapshot->formula);
    if (snapshot->outcome)
        panel_note(&panel.foot, INK_PLAIN | BOLD, "%s", snapshot->outcome);
}
