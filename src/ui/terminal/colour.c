#include "colour.h"

#include <math.h>
#include <stdlib.h>

#include "opo/base/macros.h"

uint32_t series_ink(int index)
{
    return INK_SERIES + (uint32_t)index % SERIES_COUNT;
}

uint32_t series_glyph(int index)
{
    /* Seven against eight colours, so that 56 series differ. */
    static const uint32_t glyphs[] = {U'●', U'▲', U'■', U'◆', U'×', U'▼', U'+'};
    return glyphs[(unsigned)index % COUNT_OF(glyphs)];
}

uint32_t colour_mix(uint32_t from, uint32_t to, double share)
{
    int mixed[3];
    for (int c = 0; c < 3; c++) {
        const int start = colour_channel(from, c);
        mixed[c] = (int)(start + share * (colour_channel(to, c) - start) + 0.5);
    }
    return colour_from(mixed[0], mixed[1], mixed[2]);
}

static int luma(int red, int green, int blue)
{
    return (77 * red + 150 * green + 29 * blue) / 256;
}

double colour_lightness(uint32_t colour)
{
    return luma(colour_channel(colour, 0), colour_channel(colour, 1), colour_channel(colour, 2)) /
           255.0;
}

uint32_t colour_against(uint32_t colour, uint32_t behind)
{
    const double lightness = colour_lightness(behind);
    if (fabs(colour_lightness(colour) - lightness) >= 0.2)
        return colour;
    return colour_mix(colour, lightness > 0.5 ? 0x000000 : 0xffffff, 0.7);
}

/* Hue weighs more than lightness, or dark greens and browns would all be taken for greys. */
int colour_distance(uint32_t a, uint32_t b)
{
    const int red = colour_channel(a, 0) - colour_channel(b, 0);
    const int green = colour_channel(a, 1) - colour_channel(b, 1);
    const int blue = colour_channel(a, 2) - colour_channel(b, 2);
    const int light = luma(red, green, blue);
    return 2 * light * light + 2 * (red - green) * (red - green) + (blue - light) * (blue - light);
}

enum { RAMP_STOPS = 11 };
static const uint32_t ramps[][RAMP_STOPS] = {
    [RAMP_VIRIDIS] = {0x00005f, 0x000087, 0x005f87, 0x005faf, 0x0087af, 0x00af87, 0x5faf87,
                      0x5fd75f, 0xafd75f, 0xd7d75f, 0xffff5f},
    [RAMP_HEAT] = {0x00005f, 0x5f005f, 0x87005f, 0xaf005f, 0xd7005f, 0xd75f5f, 0xff5f5f, 0xff875f,
                   0xffaf5f, 0xffd787, 0xffffaf},
    [RAMP_DIVERGING] = {0xafd7ff, 0x5fafff, 0x0087ff, 0x005fd7, 0x005f87, 0x303030, 0x875f00,
                        0xaf5f00, 0xd78700, 0xffaf00, 0xffd75f},
};

static struct scale fit(enum ramp ramp, const double *doubles, const float *floats, int count)
{
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < count; i++) {
        const double value = doubles ? doubles[i] : floats[i];
        low = isfinite(value) ? MIN(low, value) : low;
        high = isfinite(value) ? MAX(high, value) : high;
    }
    if (low > high)
        low = high = 0;
    const double reach = fmax(fabs(low), fabs(high));
    return ramp == RAMP_DIVERGING ? (struct scale){ramp, -reach, reach}
                                  : (struct scale){ramp, low, high};
}

struct scale scale_fit(enum ramp ramp, const double *values, int count)
{
    return fit(ramp, values, NULL, count);
}

struct scale scale_fit_floats(enum ramp ramp, const float *values, int count)
{
    return fit(ramp, NULL, values, count);
}

uint32_t scale_colour(struct scale scale, double value)
{
    const double span = scale.high - scale.low;
    const double share = span > 0 ? (value - scale.low) / span : 0.5;
    if (isnan(value) || isnan(share))
        return COLOUR_FOG;
    const double least = scale.ramp & RAMP_BRIGHT ? 2 : 0;
    const unsigned ramp = scale.ramp % RAMP_BRIGHT;
    const double place = least + CLAMP(share, 0, 1) * (RAMP_STOPS - 1 - least);
    const int stop = MIN((int)place, RAMP_STOPS - 2);
    const uint32_t *stops = ramps[ramp];
    const uint32_t colour =
        colour_mix(stops[stop], stops[stop + 1], place - stop) | (ramp + 1) << COLOUR_RAMP_SHIFT;
    return scale.ramp == RAMP_DIVERGING && value < 0 ? colour | COLOUR_NEGATIVE : colour;
}

/* Ramps run straight in red, green and blue, so that is how to measure along them. */
static int gap(uint32_t a, uint32_t b)
{
    int sum = 0;
    for (int c = 0; c < 3; c++)
        sum += abs(colour_channel(a, c) - colour_channel(b, c));
    return sum;
}

uint32_t ramp_nearest_stop(uint32_t colour)
{
    const int ramp = (int)(colour >> COLOUR_RAMP_SHIFT & 3) - 1;
    if (ramp < 0)
        return colour;
    uint32_t nearest = ramps[ramp][0];
    for (int i = 1; i < RAMP_STOPS; i++)
        if (gap(colour, ramps[ramp][i]) < gap(colour, nearest))
            nearest = ramps[ramp][i];
    return nearest;
}
