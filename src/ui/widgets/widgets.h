/* Numbers, paragraphs, bars, scales and tables. */
#pragma once

#include <stddef.h>

#include "../terminal/canvas.h"

/* Short text by value, for use as an argument: draw_text(..., "%s", number_label(x, 3).text). */
struct label {
    char text[32];
};

/* About `digits` significant digits; NaN gives a dash. */
struct label number_label(double value, int digits);

/* Three digits, as an argument of a format. */
#define NUMBER(value) (number_label(value, 3).text)

/* 4.2% */
struct label percent_label(double share);

/* 12,345 */
struct label count_label(int64_t count);

/* Writes the indices of the values from the greatest down, with NaN last. */
void rank_values(double *values, int count, int *order);

/* Copies the first line of a paragraph, and returns where the next starts. */
enum { WRAPPED_LINE_SIZE = 4096 };
const char *text_wrap(const char *text, int width, char line[WRAPPED_LINE_SIZE]);

/* Wraps at spaces and newlines, takes the rows that it used off the top of *area, and ends in … if
 * they run out. */
void draw_paragraph(struct area *area, uint32_t style, const char *format, ...) PRINTF_LIKE(3, 4);
int paragraph_height(const char *text, int width);

/* `forms` holds ever shorter texts, as in "Predicted cost|Cost"; a '|' after a space is no
 * separator. Cuts it after the first that fits and returns that, or else the last. */
const char *text_fitting(char *forms, int width);

/* Takes one row off the top of *area: a faint name at the left, a value at the right. */
void draw_field(struct area *area, const char *name, uint32_t style, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* A bar along the first row, filled to a fraction. */
void draw_meter(struct area area, double fraction, uint32_t style);

/* The ramp between its two numbers, along the first row. A panel's `foot` suits it. */
void draw_scale(struct area area, struct scale scale);

/* A rounded frame, blank inside. Views use panel_open() instead. */
void draw_box(struct area area, uint32_t style);

struct text_column {
    const char *title;
    int width;  /* 0 takes the room that the others leave */
    bool right; /* as numbers are */
};

/* Writes one cell's text and returns its style. It is asked for visible rows only. */
typedef uint32_t table_cell(const void *context, int row, int column, char *text, size_t size);

/* A list is a table of one column with a NULL title. Columns that do not fit are left out from the
 * right. A click on a row gives the view the item first_item + row. */
struct text_table {
    const struct text_column *columns;
    int column_count, row_count;
    int selected; /* kept in sight; -1 for none */
    table_cell *cell;
    const void *context;
    int first_item;
};

void draw_table(struct area area, const struct text_table *table);

/* Down the first column, if `shown` rows from `first` are not all of `total`. */
void draw_scroll_bar(struct area area, int first, int shown, int total);
