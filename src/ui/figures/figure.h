/* A canvas as a PNG picture, in DejaVu Sans Mono. */
#pragma once

#include "../terminal/canvas.h"
#include "opo/session/session.h"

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

/* The export key. Drawing figures takes a while, so a worker does it.
 * worker_delete() finishes the exports that wait. */
struct worker *exporter_new(struct session *session, struct error *err);

/* Exports what the screen shows of training and the inspector, and the run's saved weights. A NULL
 * folder is a new one in the working directory. */
bool exporter_start(struct worker *exporter, struct session *session, const char *folder,
                    double price, struct error *err);
