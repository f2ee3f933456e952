#include "canvas.h"

#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { LINE_SIZE = 4096 };

static _Thread_local bool spelt_in_ascii;

void text_use_ascii(bool ascii)
{
    spelt_in_ascii = ascii;
}

/* Gives a text's glyphs as they will be drawn. */
struct glyph_reader {
    const char *text;
    const char *spelling; /* the rest of a character that is being spelt out */
};

static bool is_accent(uint32_t glyph)
{
    return glyph >= 0x300 && glyph < 0x370;
}

/* 0 at the end. */
static uint32_t next_glyph(struct glyph_reader *reader)
{
    if (*reader->spelling)
        return (unsigned char)*reader->spelling++;
    if (!*reader->text)
        return 0;
    const uint32_t glyph = text_next_character(&reader->text);
    if (glyph < ' ' || (glyph >= 0x7f && glyph < 0xa0))
        return '?';
    if (glyph < 0x7f || !spelt_in_ascii)
        return glyph;
    reader->spelling = ascii_spelling(glyph);
    return (unsigned char)*reader->spelling++;
}

int drawn_width(const char *text)
{
    struct glyph_reader reader = {text, ""};
    int width = 0;
    for (uint32_t glyph; (glyph = next_glyph(&reader));)
        width += character_width(glyph);
    return width;
}

/* Draws the glyphs that end at or before `limit`. */
static int put_glyphs(struct area area, int x, int y, uint32_t style, const char *text, int limit)
{
    struct glyph_reader reader = {text, ""};
    for (uint32_t glyph; (glyph = next_glyph(&reader));) {
        const int width = character_width(glyph);
        if (x + width > limit)
            break;
        struct cell *before = area_cell(area, x - 1, y);
        if (is_accent(glyph) && before)
            before->accent = (uint16_t)glyph;
        if (width == 2 && area_cell(area, x, y)) {
            draw_glyph(area, x + 1, y, style, ' ');
            draw_glyph(area, x, y, style, glyph);
            area_cell(area, x + 1, y)->glyph = 0;
        } else if (width == 1) {
            draw_glyph(area, x, y, style, glyph);
        }
        x += width;
    }
    return x;
}

static int put_line(struct area area, int x, int y, uint32_t style, const char *text)
{
    if (x + drawn_width(text) <= area.width)
        return put_glyphs(area, x, y, style, text, area.width);
    x = put_glyphs(area, x, y, style, text, area.width - drawn_width("…"));
    return put_glyphs(area, x, y, style, "…", area.width);
}

int draw_text(struct area area, int x, int y, uint32_t style, const char *format, ...)
{
    char text[LINE_SIZE];
    FORMAT_INTO(text, format);
    return put_line(area, x, y, style, text);
}

int draw_text_right(struct area area, int y, uint32_t style, const char *format, ...)
{
    char text[LINE_SIZE];
    FORMAT_INTO(text, format);
    const int x = MAX(area.width - drawn_width(text), 0);
    put_line(area, x, y, style, text);
    return x;
}

void draw_text_centred(struct area area, int y, uint32_t style, const char *format, ...)
{
    char text[LINE_SIZE];
    FORMAT_INTO(text, format);
    put_line(area, MAX(area.width - drawn_width(text), 0) / 2, y, style, text);
}
