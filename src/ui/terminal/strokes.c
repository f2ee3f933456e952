#include "strokes.h"

#include <stdlib.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"

void stroke_add(struct area area, struct stroke stroke)
{
    struct strokes *strokes = area.canvas->strokes;
    if (strokes->count == strokes->room) {
        const size_t room = MAX(2 * strokes->room, 1024);
        struct stroke *all = reallocarray(strokes->all, room, sizeof *all);
        strokes->failed |= !all;
        if (!all)
            return;
        strokes->all = all;
        strokes->room = room;
    }
    stroke.from = (struct place){area.x + stroke.from.x, area.y + stroke.from.y};
    stroke.to = (struct place){area.x + stroke.to.x, area.y + stroke.to.y};
    strokes->all[strokes->count++] = stroke;
}

void stroke_line(struct area area, struct place from, struct place to, uint32_t style,
                 double thickness)
{
    stroke_add(area, (struct stroke){STROKE_LINE, from, to, style, .thickness = thickness});
}

void stroke_box(struct area area, struct place from, struct place to, uint32_t colour)
{
    stroke_add(area, (struct stroke){STROKE_BOX, from, to, .style = colour});
}

void stroke_text(struct area area, struct place corner, uint32_t style, const char *text)
{
    for (; *text; corner.x++)
        stroke_add(area, (struct stroke){STROKE_LETTER, corner, .style = style,
                                         .glyph = text_next_character(&text)});
}
