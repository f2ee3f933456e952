/* A canvas as a PNG picture, in DejaVu Sans Mono. */
#pragma once

#include "../terminal/canvas.h"

enum figure_style {
    FIGURE_PAPER,  /* dark on white, with a margin */
    FIGURE_SCREEN, /* as a dark terminal shows it */
};

/* As canvas_reset(), for a canvas on which plots and tilemaps are drawn exactly, not in dots. */
bool figure_canvas(struct canvas *canvas, int width, int height, struct error *err);

/* A cell is `cell_width` pixels wide and twice as high; 10 suits a page. The file is written
 * atomically, and replaces one of that name. */
bool figure_write(const struct canvas *canvas, enum figure_style style, int cell_width,
                  const char *path, struct error *err);

/* Writes a figure_canvas() on paper, and frees it. */
bool figure_finish(struct canvas *canvas, int cell_width, const char *path, struct error *err);
