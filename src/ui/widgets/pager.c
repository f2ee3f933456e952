#include "pager.h"

#include <string.h>

#include "../terminal/keys.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "panel.h"
#include "widgets.h"

enum { WIDEST = 104, TERM_WIDTH = 22, LINE_SIZE = 2048, LEAST_PAGE = 10 };

void pager_open(struct pager *pager, const char *title)
{
    pager->title = title;
    pager->text[0] = '\0';
    pager->scroll = 0;
    pager->page = LEAST_PAGE; /* for keys that come before it is drawn */
}

void pager_add(struct pager *pager, const char *format, ...)
{
    char line[PAGER_SIZE];
    FORMAT_INTO(line, format);
    text_append(pager->text, sizeof pager->text, "%s\n", line);
}

bool pager_scroll(struct pager *pager, int key)
{
    const struct {
        const char *keys;
        int rows;
    } moves[] = {
        {"Up k", -1},
        {"Down j", 1},
        {"PgUp b", -pager->page},
        {"PgDn Space", pager->page},
        {"Home g", -PAGER_SIZE},
        {"End G", PAGER_SIZE},
    };
    for (int i = 0; i < COUNT_OF(moves); i++) {
        if (keys_contain(moves[i].keys, key)) {
            pager->scroll = CLAMP(pager->scroll + moves[i].rows, 0, PAGER_SIZE);
            return true;
        }
    }
    return false;
}

/* Returns the y after the line, whose rows may lie outside the area. */
static int draw_line(struct area area, int y, char *line)
{
    const bool heading = *line == *PAGER_HEADING;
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
        y += drawn_width(line) >= TERM_WIDTH - 1;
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

void pager_draw(struct pager *pager, struct area area)
{
    const int width = MIN(area.width, WIDEST), text_columns = width - 5;
    const int rows = draw_lines(pager->text, (struct area){.width = text_columns}, 0);
    struct panel panel = panel_open(NULL, area_centre(area, width, rows + 2), "%s", pager->title);
    struct area inside = panel.inside;
    pager->page = inside.height - 1;
    pager->scroll = CLAMP(pager->scroll, 0, rows - inside.height);
    draw_scroll_bar(area_cut_right(&inside, 1), pager->scroll, inside.height, rows);
    draw_lines(pager->text, area_part(inside, 1, 0, text_columns, inside.height), -pager->scroll);
    panel_note(&panel.foot, INK_ACCENT, "%sEsc closes",
               rows > inside.height ? "↑ ↓ Space scroll, " : "");
}
