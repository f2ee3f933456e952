/* A screen of the program: one file, one table of operations, and a row of all_views.c.
 *
 * All of it runs on the main thread. */
#pragma once

#include "../panels/loop_panels.h"
#include "opo/session/session.h"

/* What views share. */
struct ui {
    struct session *session;
    const struct frame *frame; /* the newest, never NULL; in a verb, ask session_frame() instead */
    struct loop_picture picture; /* of the frame */
    struct panels *panels;
    void *state;     /* of the view in sight */
    bool headless;   /* it has no tabs or headline above it */
    double *scratch; /* a number for each sensor or cost, to fill just before drawing them */
    int *order;      /* as many, for rank_values() */
    struct table_placement placed; /* of a table */
    bool bars;                     /* as `bars` set it */
    double price;                  /* of a move, as `price` set it; NaN for none */
};

/* A key, and the `:` command that it stands for. A table ends with {0}. */
struct action {
    /* Separated by spaces: characters, or Space Tab Shift-Tab Enter Esc Backspace Up Down Left
     * Right PgUp PgDn Home End Ctrl-A and so on. */
    const char *keys;
    const char *command; /* one that ends in a space is put on the `:` line to be finished */
    const char *help;
    const char *label; /* a word for the footer, or NULL; rows in a run with one label share it */
    bool (*applies)(const struct ui *ui); /* or NULL; if not, the footer and help leave it out */
};

static inline bool action_applies(const struct action *action, const struct ui *ui)
{
    return !action->applies || action->applies(ui);
}

/* The `context` of a call to one of a view's verbs. */
struct view_context {
    struct ui *ui;
    void *state;
};

static inline void *view_state(const struct verb_call *call)
{
    return ((const struct view_context *)call->context)->state;
}

static inline struct ui *view_ui(const struct verb_call *call)
{
    return ((const struct view_context *)call->context)->ui;
}

/* All but `name`, `summary` and `draw` are optional. */
struct view {
    const char *name;    /* one word, for the tabs and `:view NAME` */
    const char *summary; /* one sentence, for help and the line above the panels */
    const char *table_name, *table_summary; /* where WORDS() of those would not do */
    size_t state_size;                      /* `state` is this many bytes, zero at first */

    const struct action *actions; /* while the view shows, these come before the common keys */
    const struct action *table_actions; /* NULL if they are the same */
    const struct verb *verbs;           /* `:` commands, which work from every view */
    unsigned details;                   /* of enum detail: what frames need while the view shows */

    /* At the program's start and end. `open` must be quick. */
    bool (*open)(struct ui *ui, void *state, struct error *err);
    void (*close)(void *state);

    /* When the view comes into sight, and after every session_update() while it shows. */
    void (*show)(struct ui *ui);
    void (*refresh)(struct ui *ui);

    /* Draws everything, within panels, into an area of at least 60 by 12 cells (80 by 21 on a
     * usual small terminal). It runs up to 20 times a second, so it computes nothing slow. */
    void (*draw)(struct ui *ui, struct area area);

    /* Draws the line above the panels, in place of the summary. `area` is what `draw` will get. */
    void (*headline)(struct ui *ui, struct area line, struct area area);

    /* Whether nothing would have to scroll. If only the lines above the panels stand in the way,
     * the view gets them too, and ui->headless is set. */
    bool (*fits)(const struct ui *ui, struct area area);

    /* A click on a HIT_ITEM; ui->panels->focus is by then the panel that was clicked. */
    void (*click)(struct ui *ui, int item);
};

/* In the order of their tabs. The first nine have the keys 1 to 9. */
extern const struct view *const all_views[];
extern const int view_count;

/* As they are for the session's data. */
const char *view_name(const struct ui *ui, const struct view *view);
const char *view_summary(const struct ui *ui, const struct view *view);

/* WORDS() for the session's data. */
#define UI_WORDS(ui, text) WORDS(&(ui)->frame->prediction, text)

/* Sets ui->frame, after anything that may have replaced it. */
void ui_take_frame(struct ui *ui);

/* Runs a `:` command as if typed. */
bool ui_run(struct ui *ui, struct error *err, const char *format, ...) PRINTF_LIKE(3, 4);

/* The same, and a failure goes to the footer. */
void ui_do(struct ui *ui, const char *format, ...) PRINTF_LIKE(2, 3);
