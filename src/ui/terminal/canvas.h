/* The cells that views draw into, and the arithmetic that shares them out.
 *
 * Views draw in full colour and Unicode, and display.c degrades that for the terminal. Whatever
 * falls outside an area is clipped, and an empty area is valid everywhere. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "colour.h"
#include "opo/base/error.h"

enum cell_flag {
    CELL_BOLD = 1,
    CELL_REVERSE = 2,
    CELL_UNDERLINE = 4,
    CELL_PICTURE = 8, /* two pixels: the glyph's half has `ink`, the other `paper` */
};

/* What a click on a cell means. */
enum hit_kind {
    HIT_NOTHING,
    HIT_SENSOR, /* its index; a tile's on a map */
    HIT_COST,   /* of a table */
    HIT_KEY,    /* a key to press */
    HIT_VIEW,   /* an index into all_views */
    HIT_ITEM,   /* a number for the view's `click` */
};

struct cell {
    uint32_t glyph; /* 0 in the second cell of a wide character */
    uint32_t ink, paper;
    uint16_t accent; /* 0, or a combining mark; in a picture, a glyph to show in place of a shade */
    uint8_t flags;
    uint8_t hit_kind;
    int32_t hit;
};

/* Starts as {0}. */
struct canvas {
    int width, height;
    struct cell *cells;
    struct strokes *strokes; /* only from figure_canvas() */
};

/* A rectangle of a canvas. Drawing counts x and y from its top left corner. */
struct area {
    struct canvas *canvas;
    int x, y, width, height;
};

/* Gives the canvas this size, and blanks it. */
bool canvas_reset(struct canvas *canvas, int width, int height, struct error *err);
void canvas_done(struct canvas *canvas);
struct area canvas_area(struct canvas *canvas);

static inline bool area_empty(struct area area)
{
    return area.width <= 0 || area.height <= 0;
}

/* Parts never reach outside the whole. */
struct area area_part(struct area area, int x, int y, int width, int height);
struct area area_inset(struct area area, int columns, int rows);
struct area area_centre(struct area area, int width, int height);
struct area area_row(struct area area, int y);

/* These take a strip off *area and return it. */
struct area area_cut_top(struct area *area, int rows);
struct area area_cut_bottom(struct area *area, int rows);
struct area area_cut_left(struct area *area, int columns);
struct area area_cut_right(struct area *area, int columns);

/* Part `index` of `count` equal ones, side by side or stacked. */
struct area area_column_of(struct area area, int index, int count);
struct area area_row_of(struct area area, int index, int count);

/* A style is a colour, with any of these added: INK_ACCENT | BOLD. */
enum {
    STYLE_FLAG_SHIFT = 28,
    BOLD = CELL_BOLD << STYLE_FLAG_SHIFT,
    REVERSE = CELL_REVERSE << STYLE_FLAG_SHIFT,
    UNDERLINE = CELL_UNDERLINE << STYLE_FLAG_SHIFT,
};

/* NULL outside the area. */
struct cell *area_cell(struct area area, int x, int y);

void area_clear(struct area area);
void area_add_flags(struct area area, unsigned flags);
void area_set_hit(struct area area, enum hit_kind kind, int value);

/* The colour behind a glyph that is put here: a picture's mean, or else the paper. */
uint32_t cell_backdrop(const struct cell *cell);

/* A glyph one cell wide. Over a picture it keeps the picture's colour behind it. */
void draw_glyph(struct area area, int x, int y, uint32_t style, uint32_t glyph);

/* Two pixels: a half block in `ink`, on `paper`, which may be INK_PLAIN. */
void draw_halves(struct area area, int x, int y, uint32_t block, uint32_t ink, uint32_t paper);

/* Two pixels, one above the other. */
void draw_pixels(struct area area, int x, int y, uint32_t top, uint32_t bottom);

/* Braille dots, 2 across and 4 down in each cell. */
enum { BRAILLE_BLANK = 0x2800 };
static inline bool glyph_is_braille(uint32_t glyph)
{
    return (glyph & ~0xffU) == BRAILLE_BLANK;
}
unsigned braille_bit(int dot_x, int dot_y);
void draw_dot(struct area area, int dot_x, int dot_y, uint32_t style);
void draw_dot_line(struct area area, int from_x, int from_y, int to_x, int to_y, uint32_t style);

/* One line of UTF-8, ending in … if it does not fit. Users' text is safe here: control characters
 * show as '?'. draw_text() returns the x after the text, draw_text_right() the x of its start. */
int draw_text(struct area area, int x, int y, uint32_t style, const char *format, ...)
    PRINTF_LIKE(5, 6);
int draw_text_right(struct area area, int y, uint32_t style, const char *format, ...)
    PRINTF_LIKE(4, 5);
void draw_text_centred(struct area area, int y, uint32_t style, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* printed_width() of the text as it is drawn, which may be spelt in ASCII. */
int drawn_width(const char *text);

/* From now on this thread's text is spelt in ASCII, as "pi" for π, which changes its width. */
void text_use_ascii(bool ascii);

/* In a function whose last parameters are `format, ...`: prints them into an array. */
#define FORMAT_INTO(array, format)                                                                 \
    do {                                                                                           \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        vsnprintf(array, sizeof(array), format, arguments_);                                       \
        va_end(arguments_);                                                                        \
    } while (0)

/* The stand-in for a character beyond ASCII. Where there is room for one cell only, take the first
 * letter. */
const char *ascii_spelling(uint32_t glyph);

/* Box-drawing glyphs, as the arms that leave the middle of a cell. */
enum { ARM_UP = 1, ARM_DOWN = 2, ARM_LEFT = 4, ARM_RIGHT = 8, ARM_SETS = 16 };
enum line_weight { LINE_LIGHT, LINE_HEAVY };

static inline uint32_t line_glyph(enum line_weight weight, unsigned arms)
{
    return (weight == LINE_HEAVY ? U" ╹╻┃╸┛┓┫╺┗┏┣━┻┳╋" : U" ╵╷│╴╯╮┤╶╰╭├─┴┬┼")[arms];
}

/* 0 for any other glyph. */
static inline unsigned line_arms(enum line_weight weight, uint32_t glyph)
{
    unsigned arms = ARM_SETS - 1;
    while (arms && line_glyph(weight, arms) != glyph)
        arms--;
    return arms;
}
