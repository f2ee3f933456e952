/* Text that lies over the view and scrolls: help, and what a command printed. */
#pragma once

#include "../terminal/canvas.h"

enum { SHEET_SIZE = 1 << 15 };

/* A line that starts with SHEET_HEADING is a heading, and a tab parts a term from its meaning. */
#define SHEET_HEADING "\f"

/* Starts as {0}, which is closed. */
struct sheet {
    const char *title; /* NULL while closed */
    char text[SHEET_SIZE];
    int scroll, page; /* in rows */
};

void sheet_open(struct sheet *sheet, const char *title);
void sheet_add(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2, 3);

/* False if the key is not one that scrolls. */
bool sheet_scroll(struct sheet *sheet, int key);

void sheet_draw(struct sheet *sheet, struct area area);
