/* Signals as flags, and a descriptor that wakes the main loop. */
#pragma once

#include "opo/base/error.h"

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
