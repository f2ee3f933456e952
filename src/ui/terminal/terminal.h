/* The terminal on standard input and output. terminal.c is the one file that uses curses. */
#pragma once

#include "display.h"

enum event_kind { EVENT_KEY, EVENT_CLICK, EVENT_WHEEL };

struct event {
    enum event_kind kind;
    int key; /* as in keys.h; for the wheel, PRESS_UP or PRESS_DOWN */
    int x, y;
};

struct terminal;

/* Whether terminal_open() would find a terminal that it can draw on. */
bool terminal_check(const struct appearance *appearance, struct error *err);

/* Catch SIGWINCH, SIGTSTP, SIGINT and SIGTERM first, or curses will. */
struct terminal *terminal_open(const struct appearance *appearance, struct error *err);
void terminal_close(struct terminal *terminal);

/* Follows the window, and gives its size. */
void terminal_measure(struct terminal *terminal, int *width, int *height);

/* False if no input waits. */
bool terminal_read(struct event *event);

/* Sends the cells that have changed. The canvas has the size last measured. */
void terminal_show(struct terminal *terminal, const struct canvas *canvas);

/* Sets the terminal's modes again, and makes the next terminal_show() send everything. */
void terminal_redraw(struct terminal *terminal);

/* Gives the terminal back until the next terminal_measure(). */
void terminal_release(struct terminal *terminal);
