/* How the screen is shown. */
#pragma once

#include "opo/base/option.h"

enum colours { COLOURS_AUTO, COLOURS_DIRECT, COLOURS_256, COLOURS_8, COLOURS_NONE };
enum theme { THEME_AUTO, THEME_DARK, THEME_LIGHT };

/* The defaults are {0}. */
struct appearance {
    int colours, theme;
    bool ascii, no_mouse;
};

extern const struct option_row appearance_options[];
