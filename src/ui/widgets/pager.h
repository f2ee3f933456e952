/* Text that lies over the view and scrolls: help, and what a command printed. */
#pragma once

#include "../terminal/canvas.h"

enum { PAGER_SIZE = 1 << 15 };

/* A line that starts with PAGER_HEADING is a heading, and a tab parts a term from its meaning. */
#define PAGER_HEADING "\f"

/* Starts as {0}, which is closed. */
struct pager {
    const char *title; /* NULL while closed */
    char text[PAGER_SIZE];
    int scroll, page; /* in rows */
};

void pager_open(struct pager *pager, const char *title);
void pager_add(struct pager *pager, const char *format, ...) PRINTF_LIKE(2, 3);

/* False if the key is not one that scrolls. */
bool pager_scroll(struct pager *pager, int key);

void pager_draw(struct pager *pager, struct area area);
