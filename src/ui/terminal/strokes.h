/* What a figure can show and a terminal cannot: lines and marks that keep to no cell.
 *
 * Positions are in cells from an area's top left corner, and nothing is clipped. */
#pragma once

#include <stddef.h>

#include "canvas.h"

enum stroke_kind {
    STROKE_BOX,
    STROKE_LINE,   /* with round ends, so one without length is a dot */
    STROKE_MARK,   /* a glyph centred on `from` */
    STROKE_LETTER, /* a glyph in a cell whose corner is `from` */
};

struct place {
    double x, y;
};

struct stroke {
    enum stroke_kind kind;
    struct place from, to;
    uint32_t style, glyph;
    double thickness; /* in cell widths */
    bool outlined;    /* in black, to stand out from a picture */
};

struct strokes {
    struct stroke *all;
    size_t count, room;
    bool failed;
};

static inline bool area_takes_strokes(struct area area)
{
    return area.canvas && area.canvas->strokes && !area_empty(area);
}

void stroke_add(struct area area, struct stroke stroke);
void stroke_line(struct area area, struct place from, struct place to, uint32_t style,
                 double thickness);
void stroke_box(struct area area, struct place from, struct place to, uint32_t colour);
void stroke_text(struct area area, struct place corner, uint32_t style, const char *text);
