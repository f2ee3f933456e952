/* A row of titled tilemaps, of which the debugger's views are made. Arrays are (tiles). */
#pragma once

#include "../views/view.h"
#include "../widgets/plot.h"
#include "../widgets/widgets.h"
#include "opo/session/details.h"

struct deck {
    struct ui *ui;
    const struct frame *frame;
    int tiles;
    double *values; /* for a view to fill, just before card_heat() */
    struct area row;
    int count, dealt;
};

struct card {
    struct panel panel;
    struct tilemap tilemap;
};

/* False if there is no memory. */
bool deck_init(struct deck *deck, struct ui *ui);
void deck_done(struct deck *deck);

/* The height of a row of `count` tilemaps in this width. */
int deck_height(const struct deck *deck, int width, int count, int limit);

/* The next `count` cards share this row. */
void deck_lay(struct deck *deck, struct area row, int count);
struct area deck_next(struct deck *deck);

/* These open the next card and paint it. Add marks to the tilemap, then call card_finish(). Titles
 * are as for panel_open(). A heatmap shows the value at the cursor. */
struct card card_open(struct deck *deck, const char *title); /* left blank */
struct card card_on_scale(struct deck *deck, const char *title, struct scale scale,
                          const double *values);
struct card card_heat(struct deck *deck, const char *title, enum ramp ramp, const double *values);
struct card card_heat_floats(struct deck *deck, const char *title, enum ramp ramp,
                             const float *values);
struct card card_costs(struct deck *deck, const char *title, const float *costs);
struct card card_photos(struct deck *deck, const char *title, const uint8_t *seen);
struct card card_paths(struct deck *deck, const char *title, const struct outcome *outcome);
void card_finish(const struct deck *deck, struct card card);

/* A small tilemap without a frame, under a label. */
struct tilemap thumbnail(const struct frame *frame, struct area area, uint32_t style,
                         const char *label);

/* Whether a panel of this height shows a row of them whole. */
bool thumbnails_fit(const struct frame *frame, int height);

/* A panel with one curve over steps, and a line at the present step. Its axis reaches from 0 to
 * `top` at least. A click gives a step. */
void draw_series(struct ui *ui, struct area area, const char *title, struct series series,
                 double top, const char *if_empty);

/* As a percentage, such as "4.2%". */
struct label percent_label(double share);

static inline struct points series_points(struct series series)
{
    return (struct points){.x = series.steps, .y = series.values, .count = series.count};
}

/* Three digits, as an argument of a format. */
#define NUMBER(value) (number_label(value, 3).text)
