/* How long work reports its progress. */
#pragma once

#include "opo/base/cancel.h"

/* Any member may be NULL. */
struct progress_callbacks {
    const atomic_bool *cancel;
    void (*progress)(void *context, double fraction, const char *activity);
    void (*note)(void *context, const char *text);
    void *context;
};
