/* Framed, titled parts of a view, which can take the focus and fill the screen. */
#pragma once

#include "tilemap.h"

enum { MAX_PANELS = 24, PANEL_TITLE_SIZE = 160 };

/* The panels of the screen that is being drawn, in the order opened. */
struct panels {
    struct area body; /* what a zoomed panel fills */
    int focus;
    bool zoomed;
    char highlight[PANEL_TITLE_SIZE]; /* the start of the title of a panel to point out */
    int count;
    struct {
        struct area frame;
        char title[PANEL_TITLE_SIZE];
    } opened[MAX_PANELS];
};

struct panel {
    struct area inside;
    struct area head; /* the top border, right of the title: for a note or a legend */
    struct area foot; /* the bottom border: for a scale, a note or a legend */
    bool focused;
};

/* Draw by the areas that come back, not by `area`: a zoomed panel gets the whole screen, and the
 * others then get empty areas. `panels` is NULL in a figure.
 *
 * A title may hold shorter forms after '|', as in "Predicted cost|Cost"; the first that fits is
 * used. */
struct panel panel_open(struct panels *panels, struct area area, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Text at the right of a `head` or `foot`, with shorter forms as in titles. It takes its room off
 * *border, and is left out if nothing fits. */
void panel_note(struct area *border, uint32_t style, const char *format, ...) PRINTF_LIKE(3, 4);

/* A tilemap inside the panel, with arrows on the border where it scrolls. */
struct tilemap panel_tilemap(const struct panel *panel, struct grid grid, struct tile cursor);

/* The height of a panel of this width that a tilemap fills, at most `limit`. */
int panel_tilemap_height(struct grid grid, int width, int limit);

/* The first panel with a form of its title that starts so, in either case; -1 if there is none. */
int panels_find(const struct panels *panels, const char *start);
