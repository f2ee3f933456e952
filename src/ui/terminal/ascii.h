/* Stand-ins for terminals that show only ASCII. */
#pragma once

#include <stdint.h>

/* For a character beyond ASCII. Where there is room for one cell only, take the first letter. */
const char *ascii_spelling(uint32_t glyph);
