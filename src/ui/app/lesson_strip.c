/* A lesson's caption, between the status line and the panels. */
#include "opo/base/macros.h"
#include "state.h"

/* Short captions are padded, so that the panels move little from one step to the next. */
enum { LEAST_ROWS = 6, WIDEST_TEXT = 116 };

static const char task_label[] = "Try: ";

static int text_columns(int width)
{
    return MIN(width - 2, WIDEST_TEXT);
}

int lesson_strip_height(const struct lesson_player *player, int width)
{
    const int rows =
        1 + paragraph_height(player->slide.caption, text_columns(width)) +
        paragraph_height(player->slide.task, text_columns(width) - drawn_width(task_label));
    return MAX(rows, LEAST_ROWS);
}

static void draw_title(const struct lesson_player *player, struct area row)
{
    const struct slide *slide = &player->slide;
    const int count = player->lesson->step_count;
    const char *note = player->playing          ? "playing; P stops"
                       : player->touched        ? "R restores this step"
                       : slide->number == count ? "the end; q quits"
                       : slide->number == 1     ? "Enter goes on"
                                                : "";
    const uint32_t style = INK_ACCENT | BOLD;
    const int end = draw_text_right(row, 0, INK_ACCENT, "%s ", note);
    const struct area left = area_part(row, 0, 0, end - 1, 1);
    int x = draw_text(left, 1, 0, style, "%d/%d  %s", slide->number, count, slide->step->title);
    if (x + 5 + drawn_width(player->lesson->title) <= left.width)
        draw_text(left, x, 0, INK_ACCENT, " · %s", player->lesson->title);
    for (x = 0; x < row.width; x++)
        area_cell(row, x, 0)->ink = INK_ACCENT;
    area_add_flags(row, CELL_REVERSE);
}

void lesson_strip_draw(const struct lesson_player *player, struct area strip)
{
    draw_title(player, area_cut_top(&strip, 1));
    struct area text = area_part(strip, 1, 0, text_columns(strip.width), strip.height);
    if (player->stage != STEP_SHOWN) {
        draw_paragraph(&text, INK_FAINT, "Working…");
    } else if (*player->failure.message) {
        draw_paragraph(&text, INK_BAD | BOLD, "This step failed. %s", player->failure.message);
    } else {
        draw_paragraph(&text, INK_PLAIN, "%s", player->slide.caption);
        const struct area label = area_cut_left(&text, drawn_width(task_label));
        draw_text(label, 0, 0, INK_GOOD | BOLD, "%s", *player->slide.task ? task_label : "");
        draw_paragraph(&text, INK_GOOD, "%s", player->slide.task);
    }
}
