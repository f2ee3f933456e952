/* A screen of the program: one file, one table of operations, listed in app.c.
 *
 * All of it runs on the main thread. */
#pragma once

#include "../widgets/panel.h"
#include "opo/session/session.h"

/* What views share. */
struct ui {
    struct session *session;
    const struct frame *frame; /* the newest, never NULL; in a verb, ask session_frame() instead */
    struct tile cursor;        /* the frame's */
    struct panels *panels;
};

/* A key, and the `:` command that it stands for. A table ends with {0}. */
struct action {
    /* Separated by spaces: characters, or Space Tab Shift-Tab Enter Esc Backspace Up Down Left
     * Right PgUp PgDn Home End Ctrl-A and so on. */
    const char *keys;
    const char *command; /* one that ends in a space is put on the `:` line to be finished */
    const char *help;
    const char *label; /* a word for the footer, or NULL; rows in a run with one label share it */
};

/* The `context` of a call to one of a view's verbs. */
struct view_context {
    struct ui *ui;
    void *state;
};

/* All but the first three and `draw` are optional. */
struct view {
    char digit;
    const char *name;    /* one word, for the tabs and `:view NAME` */
    const char *summary; /* one sentence, for help and the line above the panels */
    size_t state_size;   /* `state` is this many bytes, zero at first */

    const struct action *actions; /* while the view shows, these come before the common keys */
    const struct verb *verbs;     /* `:` commands, which work from every view */
    unsigned details;             /* of enum detail: what frames need while the view shows */

    /* At the program's start and end. `open` must be quick. */
    bool (*open)(struct ui *ui, void *state, struct error *err);
    void (*close)(void *state);

    /* When the view comes into sight, and goes out of it. */
    void (*show)(struct ui *ui, void *state, bool showing);

    /* For a view with a worker that rings session_wakeup(). These are called whichever view shows:
     * `refresh` after every session_update(), and `busy` to ask if a script must wait. */
    bool (*busy)(const void *state);
    void (*refresh)(struct ui *ui, void *state);

    /* Draws everything, within panels, into an area of at least 60 by 12 cells (80 by 21 on a
     * usual small terminal). It runs up to 20 times a second, so it computes nothing slow. */
    void (*draw)(struct ui *ui, void *state, struct area area);

    /* Draws the line above the panels, in place of the summary. `area` is what `draw` will get. */
    void (*headline)(struct ui *ui, void *state, struct area line, struct area area);

    /* A click on a HIT_ITEM; ui->panels->focus is by then the panel that was clicked. */
    void (*click)(struct ui *ui, void *state, int item);
};

/* Runs a `:` command as if typed. */
bool ui_run(struct ui *ui, struct error *err, const char *format, ...) PRINTF_LIKE(3, 4);

/* Shows a line in the footer until the next key. */
void ui_say(struct ui *ui, const char *format, ...) PRINTF_LIKE(2, 3);
