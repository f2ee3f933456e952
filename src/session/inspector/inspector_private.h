/* Between the inspector's commands, on the screen's thread, and its worker. */
#pragma once

#include "inspected.h"
#include "opo/session/inspector.h"

enum request_type {
    REQUEST_STAGES,     /* move by `count` */
    REQUEST_ITERATIONS, /* likewise */
    REQUEST_GO,         /* to iteration `count` */
    REQUEST_PLAY,       /* or pause, if playing */
    REQUEST_PAUSE,
    REQUEST_EXAMPLE, /* texts[0], or else the one `count` further on in the list */
    REQUEST_FILES,   /* texts[0] and texts[1] */
    REQUEST_SAVE,    /* the estimate that is shown, to texts[0] */
    REQUEST_SET,     /* the option texts[0] to texts[1], or else up or down as `count` says */
};

struct inspector_request {
    enum request_type type;
    int count;
    char texts[2][OPTION_TEXT_SIZE];
};

enum { INSPECTOR_FAR = 1000000 }; /* more iterations than any recording holds */

bool inspector_post(struct inspector *inspector, const struct inspector_request *request,
                    struct error *err);

int inspector_find_example(const char *name); /* -1 if there is none */
