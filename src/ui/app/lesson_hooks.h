/* What the main loop asks of a lesson: a caption strip over every view, with keys of its own. The
 * lesson acts through `:` commands, `view`, `highlight` and `zoom` among them. */
#pragma once

#include "../views/view.h"

struct lesson_hooks {
    void *state;
    bool trains;                  /* if not, the view's headline stands for the status line */
    const struct action *actions; /* these come before the view's */

    /* Called whenever anything has happened. It lowers *wait, which starts as INFINITY, to the
     * seconds after which it must be called anyway. A failure ends the program. */
    bool (*advance)(struct ui *ui, void *state, double *wait, struct error *err);

    /* The program goes on while this holds. */
    bool (*busy)(const void *state);

    /* Whether the screen is half arranged, and the last one should stay for now. */
    bool (*unsettled)(const void *state);

    /* Is told of each key, or of a click as 0. False drops it. */
    bool (*admits)(void *state, int key);

    /* The strip takes the place of the lines between the status line and the panels. */
    int (*height)(const void *state, int width);
    void (*draw)(const void *state, struct area strip);
};

/* Without a terminal, a lesson's screen is the usual small one. */
enum { LESSON_WIDTH = 80, LESSON_HEIGHT = 24 };

/* Opens all views afresh on another session. The caller still owns both. */
bool ui_use_session(struct ui *ui, struct session *session, struct error *err);

/* Lays out the screen, so that ui->panels is up to date. */
bool ui_draw(struct ui *ui, struct error *err);

session_listener ui_ignore_message;

/* Takes the message off the footer. */
void ui_clear_notice(struct ui *ui);
