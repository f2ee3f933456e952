/* Colours, asked for by role or by value. display.c alone knows what a terminal can show. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A colour is a uint32_t: 0xRRGGBB, or one of these roles. Text and lines take roles, which are
 * readable on the terminal's own background; pictures take values. */
enum ink {
    INK_PLAIN = 1 << 24, /* the terminal's own text or background colour */
    INK_FAINT,           /* labels, units, axes */
    INK_BORDER,
    INK_ACCENT, /* titles, keys, what has the focus */
    INK_GOOD,
    INK_WARNING,
    INK_BAD,
    INK_SERIES, /* the first of SERIES_COUNT: use series_ink() */
};

enum { SERIES_COUNT = 8 };

/* scale_colour() notes the ramp and the sign above a colour's value, so that order survives in few
 * colours, and sign in none. */
enum { COLOUR_RAMP_SHIFT = 25, COLOUR_NEGATIVE = 1 << 27 };

/* Marks on pictures, which bring their own background. */
enum {
    COLOUR_BACKDROP = 0x121212, /* behind points and arcs */
    COLOUR_FOG = 0x262626,
    COLOUR_SEEN = 0x008787,
    COLOUR_ROUTE = 0xffffaf,
    COLOUR_CHOSEN = 0xd7005f,
    COLOUR_BEST = 0xffffff,
    COLOUR_CLOSED = 0xff5f5f,
};

/* A colour and a glyph that tell series or clusters apart, also for colour-blind viewers. */
uint32_t series_ink(int index);
uint32_t series_glyph(int index);

static inline bool colour_is_role(uint32_t colour)
{
    return colour & INK_PLAIN;
}

static inline uint32_t colour_from(int red, int green, int blue)
{
    return (uint32_t)(red << 16 | green << 8 | blue);
}

/* 0 is red, 1 green, 2 blue. */
static inline int colour_channel(uint32_t colour, int channel)
{
    return (int)(colour >> (16 - 8 * channel) & 0xff);
}

/* These take values, not roles. Lightness runs from 0 to 1. */
uint32_t colour_mix(uint32_t from, uint32_t to, double share);
double colour_lightness(uint32_t colour);
int colour_distance(uint32_t a, uint32_t b);

/* The colour, made darker or lighter if it would not stand out from what is behind it. */
uint32_t colour_against(uint32_t colour, uint32_t behind);

enum ramp {
    RAMP_VIRIDIS,    /* π and other weights */
    RAMP_HEAT,       /* costs */
    RAMP_DIVERGING,  /* signed values: blue below zero, orange above */
    RAMP_BRIGHT = 4, /* added to the first two, leaves out the colours too dark for thin marks */
};

/* How numbers become colours. */
struct scale {
    enum ramp ramp;
    double low, high;
};

/* Spans the finite values; a diverging scale is centred on zero. */
struct scale scale_fit(enum ramp ramp, const double *values, int count);
struct scale scale_fit_floats(enum ramp ramp, const float *values, int count);

/* NaN gives COLOUR_FOG. */
uint32_t scale_colour(struct scale scale, double value);

/* For a colour of a ramp, the nearest of those that define the ramp, which are all among the 256.
 * Any other colour is returned as it is. */
uint32_t ramp_nearest_stop(uint32_t colour);
