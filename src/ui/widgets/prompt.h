/* The `:` line: editing, history and completion. */
#pragma once

#include "../terminal/canvas.h"
#include "opo/session/session.h"

enum { PROMPT_SIZE = 4096, PROMPT_HISTORY = 100 };

/* Starts as {0}. */
struct prompt {
    bool open;
    char text[PROMPT_SIZE];
    size_t caret; /* in bytes */

    char history[PROMPT_HISTORY][PROMPT_SIZE]; /* a ring */
    int entered;                               /* lines so far */
    int recalled;                              /* how many lines back; 0 is the draft */
    char draft[PROMPT_SIZE];

    struct completions choices; /* on show if there are several */
    int chosen;                 /* -1 before Tab picks one */
};

void prompt_open(struct prompt *prompt, const char *text);
void prompt_close(struct prompt *prompt);

/* True when the key enters the line, which is then `text`. */
bool prompt_press(struct prompt *prompt, struct session *session, int key);

/* On the last row of the screen, with the completions or the command's help above it. */
void prompt_draw(const struct prompt *prompt, const struct session *session, struct area screen);
