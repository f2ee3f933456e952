#include "sheet.h"

#include <string.h>

#include "../terminal/format.h"
#include "../terminal/keys.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "panel.h"
#include "widgets.h"

enum { WIDEST = 104, TERM_WIDTH = 22, LINE_SIZE = 2048, LEAST_PAGE = 10 };

void sheet_open(struct sheet *sheet, const char *title)
{
    sheet->title = title;
    sheet->text[0] = '\0';
    sheet->scroll = 0;
    sheet->page = LEAST_PAGE; /* for keys that come before it is drawn */
}

void sheet_add(struct sheet *sheet, const char *format, ...)
{
    char line[SHEET_SIZE];
    FORMAT_INTO(line, format);
    text_append(sheet->text, sizeof sheet->text, "%s\n", line);
}

bool sheet_scroll(struct sheet *sheet, int key)
{
    const struct {
        const char *keys;
        int rows;
    } moves[] = {
        {"Up k", -1},
        {"Down j", 1},
        {"PgUp b", -sheet->page},
        {"PgDn Space", sheet->page},
        {"Home g", -SHEET_SIZE},
        {"End G", SHEET_SIZE},
    };
    for (int i = 0; i < COUNT_OF(moves); i++) {
        if (keys_contain(moves[i].keys, key)) {
            sheet->scroll = CLAMP(sheet->scroll + moves[i].rows, 0, SHEET_SIZE);
            return true;
        }
    }
    return false;
}

/* Returns the y after the line, whose rows may lie outside the area. */
static int draw_line(struct area area, int y, char *line)
{
    const bool heading = *line == *SHEET_HEADING;
    const char *rest = line + heading;
    char *tab = strchr(line, '\t');
    const int x = tab ? TERM_WIDTH : 0;
    if (tab) {
        *tab = '\0';
        for (const char *term = line; *term; y += *term != '\0') {
            char row[WRAPPED_LINE_SIZE];
            term = text_wrap(term, area.width, row);
            draw_text(area, 0, y, INK_ACCENT, "%s", row);
        }
        y += text_width(line) >= TERM_WIDTH - 1;
        rest = tab + 1;
    }
    do {
        char row[WRAPPED_LINE_SIZE];
        rest = text_wrap(rest, area.width - x, row);
        draw_text(area, x, y++, heading ? INK_PLAIN | BOLD : INK_PLAIN, "%s", row);
    } while (*rest);
    return y;
}

static int draw_lines(const char *text, struct area area, int y)
{
    while (*text) {
        char line[LINE_SIZE];
        const size_t length = strcspn(text, "\n");
        snprintf(line, sizeof line, "%.*s", (int)length, text);
        y = draw_line(area, y, line);
        text += length + (text[length] != '\0');
    }
    return y;
}

void sheet_draw(struct sheet *sheet, struct area area)
{
    const int width = MIN(area.width, WIDEST), text_columns = width - 5;
    const int rows = draw_lines(sheet->text, (struct area){.width = text_columns}, 0);
    struct panel panel = panel_open(NULL, area_centre(area, width, rows + 2), "%s", sheet->title);
    struct area inside = panel.inside;
    sheet->page = inside.height - 1;
    sheet->scroll = CLAMP(sheet->scroll, 0, rows - inside.height);
    draw_scroll_bar(area_cut_right(&inside, 1), sheet->scroll, inside.height, rows);
    draw_lines(sheet->text, area_part(inside, 1, 0, text_columns, inside.height), -sheet->scroll);
    panel_note(&panel.foot, INK_ACCENT, "%sEsc closes",
               rows > inside.height ? "↑ ↓ Space scroll, " : "");
}
