/* Keys: a Unicode character, or one of these. */
#pragma once

#include <stdbool.h>

#define CONTROL(letter) ((letter) - 'A' + 1)

enum key {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 27,
    PRESS_BACKSPACE = 127,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_BACK_TAB,
};

/* Reads the next of a list of names, as in struct action, and moves past it; 0 at the end. */
int keys_next(const char **names);

bool keys_contain(const char *names, int key);
