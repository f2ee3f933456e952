/* A lesson, given on the live program. */
#pragma once

#include "opo/session/lesson.h"
#include "opo/ui/appearance.h"

/* A step as it was shown. */
struct slide {
    const struct lesson_step *step;
    int number; /* from 1 */
    char caption[CAPTION_SIZE], task[CAPTION_SIZE];
    double seconds;   /* that it stays when the lesson plays */
    const char *flaw; /* NULL, or what is wrong with it at 80×24 */
};

struct player_options {
    struct appearance appearance;
    int threads;
    int first_step; /* from 1 */
    bool play;
    double pace; /* words a minute */

    /* NULL for the terminal. Otherwise there is no screen, and this gets each step in turn. */
    bool (*print)(void *context, const struct slide *slide, struct error *err);
    void *context;
};

/* The lesson must be prepared. Returns as app_run() does, or when playing has ended. */
bool lesson_play(const struct lesson *lesson, const struct player_options *options,
                 struct error *err);
