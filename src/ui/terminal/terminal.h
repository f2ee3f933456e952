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

/* Signals become flags, and wake the main loop. */
enum signal_news {
    SIGNAL_END = 1,    /* Ctrl-C, SIGTERM or SIGHUP unless that is ignored */
    SIGNAL_REDRAW = 2, /* the window has changed, or the program was stopped */
    SIGNAL_SUSPEND = 4,
};

/* Starts catching; returns the descriptor, which lasts as long as the program, or -1. */
int signals_catch(struct error *err);

/* The news since the last call. It clears the descriptor. */
unsigned signals_take(void);

/* Stops the program as Ctrl-Z would have, and returns when it is continued. */
void signals_suspend(void);
