#include "opo/base/macros.h"
#include "widgets.h"

enum { CELL_TEXT_SIZE = 512, LEAST_FREE_WIDTH = 10, TITLE_ROW = -1 };

struct column_fit {
    int count;      /* of the columns that show */
    int free_width; /* of each that has no width of its own */
};

static struct column_fit fit_columns(const struct text_table *table, int width)
{
    int used = -1, free_columns = 0, count = 0;
    for (; count < table->column_count; count++) {
        const int own = table->columns[count].width;
        const int needed = 1 + (own ? own : LEAST_FREE_WIDTH);
        if (count > 0 && used + needed > width)
            break;
        used += needed;
        free_columns += !own;
    }
    return (struct column_fit){count, LEAST_FREE_WIDTH + (width - used) / MAX(free_columns, 1)};
}

static void draw_row(struct area line, const struct text_table *table, struct column_fit fit,
                     int row)
{
    for (int c = 0; c < fit.count; c++) {
        const struct text_column *column = &table->columns[c];
        const struct area place =
            area_cut_left(&line, column->width ? column->width : fit.free_width);
        area_cut_left(&line, 1);
        char buffer[CELL_TEXT_SIZE] = "";
        const char *text = row == TITLE_ROW && column->title ? column->title : buffer;
        uint32_t style = INK_FAINT | BOLD;
        if (row != TITLE_ROW)
            style = table->cell(table->context, row, c, buffer, sizeof buffer);
        if (row != TITLE_ROW && row == table->selected)
            style = INK_PLAIN | BOLD;
        if (column->right)
            draw_text_right(place, 0, style, "%s", text);
        else
            draw_text(place, 0, 0, style, "%s", text);
    }
}

void draw_scroll_bar(struct area area, int first, int shown, int total)
{
    if (shown >= total)
        return;
    const int length = MAX((int)((int64_t)area.height * shown / total), 1);
    const int start = (int)((int64_t)(area.height - length) * first / (total - shown));
    for (int y = 0; y < area.height; y++) {
        const bool thumb = y >= start && y < start + length;
        draw_glyph(area, 0, y, thumb ? INK_ACCENT : INK_BORDER, thumb ? U'█' : U'·');
    }
}

void draw_table(struct area area, const struct text_table *table)
{
    const bool titled = table->column_count > 1 || table->columns[0].title;
    const struct area titles = area_cut_top(&area, titled);
    const int shown = MIN(area.height, table->row_count);
    const int first = CLAMP(table->selected - shown / 2, 0, table->row_count - shown);
    if (shown < table->row_count) {
        draw_scroll_bar(area_cut_right(&area, 1), first, shown, table->row_count);
        area_cut_right(&area, 1);
    }
    const struct column_fit fit = fit_columns(table, area.width);
    draw_row(titles, table, fit, TITLE_ROW);
    for (int row = first; row < first + shown; row++) {
        const struct area line = area_row(area, row - first);
        draw_row(line, table, fit, row);
        area_set_hit(line, HIT_ITEM, table->first_item + row);
        if (row == table->selected)
            area_add_flags(line, CELL_REVERSE);
    }
}
