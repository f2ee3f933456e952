/* What a terminal can show, and how a cell is degraded to suit it. */
#pragma once

#include "canvas.h"
#include "opo/ui/appearance.h"

/* As settled for one terminal: `colours` is not COLOURS_AUTO. THEME_AUTO takes middle tones, which
 * can be read on any background. */
struct display {
    enum colours colours;
    enum theme theme;
    bool ascii;
};

enum { DISPLAY_DEFAULT = -1 };

/* Colours are the terminal's numbers (0xRRGGBB in direct colour), or DISPLAY_DEFAULT. */
struct shown_cell {
    uint32_t glyph, accent;
    int ink, paper;
    unsigned flags;
};

struct shown_cell display_cell(const struct display *display, const struct cell *cell);

/* The value of one of the 256 terminal colours. */
uint32_t display_palette(int index);
