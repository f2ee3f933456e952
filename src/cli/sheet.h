/* A table of results, filled cell by cell and printed as text, CSV or Markdown. */
#pragma once

#include <stdio.h>

#include "opo/base/arena.h"
#include "opo/base/error.h"

enum sheet_format { SHEET_TEXT, SHEET_CSV, SHEET_MARKDOWN };
extern const char *const sheet_format_names[]; /* ends with NULL */

enum { SHEET_MAX_COLUMNS = 32 };

/* Starts as {0}. The first row is the header. */
struct sheet {
    struct sheet_row *first, *last;
    int widths[SHEET_MAX_COLUMNS];
    bool numeric[SHEET_MAX_COLUMNS];
    struct arena arena;
};

void sheet_row(struct sheet *sheet);
void sheet_text(struct sheet *sheet, const char *text);
void sheet_printf(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2, 3);
void sheet_titles(struct sheet *sheet, const char *const *titles); /* they end with NULL */
#define SHEET_TITLES(sheet, ...) sheet_titles(sheet, (const char *const[]){__VA_ARGS__, NULL})

/* CSV gets all digits, and NaN is an empty cell. */
void sheet_number(struct sheet *sheet, double value, int decimals);

/* A number that is already put as text. */
void sheet_figure(struct sheet *sheet, const char *text, double number);

/* Prints the sheet and frees it. */
bool sheet_print(struct sheet *sheet, enum sheet_format format, FILE *stream, struct error *err);
