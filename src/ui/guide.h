/* A layer over every view that leads the viewer: a caption strip, with keys of its own. It acts
 * through `:` commands, `view`, `highlight` and `zoom` among them. */
#pragma once

#include "view.h"

struct guide {
    void *state;
    const struct action *actions; /* these come before the view's */
    const struct verb *verbs;     /* called with a struct view_context */

    /* Called whenever anything has happened. It lowers *wait, which starts as INFINITY, to the
     * seconds after which it must be called anyway. A failure ends the program. */
    bool (*advance)(struct ui *ui, void *state, double *wait, struct error *err);

    /* Without a screen, the program goes on while this holds. */
    bool (*busy)(const void *state);

    /* The strip takes the place of the lines between the status line and the panels. */
    int (*height)(struct ui *ui, void *state, int width);
    void (*draw)(struct ui *ui, void *state, struct area strip);
};
