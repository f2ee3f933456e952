/* Box-drawing glyphs, as the arms that leave the middle of a cell. */
#pragma once

#include <stdint.h>

enum { ARM_UP = 1, ARM_DOWN = 2, ARM_LEFT = 4, ARM_RIGHT = 8, ARM_SETS = 16 };
enum line_weight { LINE_LIGHT, LINE_HEAVY };

static inline uint32_t line_glyph(enum line_weight weight, unsigned arms)
{
    return (weight == LINE_HEAVY ? U" ╹╻┃╸┛┓┫╺┗┏┣━┻┳╋" : U" ╵╷│╴╯╮┤╶╰╭├─┴┬┼")[arms];
}

/* 0 for any other glyph. */
static inline unsigned line_arms(enum line_weight weight, uint32_t glyph)
{
    unsigned arms = ARM_SETS - 1;
    while (arms && line_glyph(weight, arms) != glyph)
        arms--;
    return arms;
}
