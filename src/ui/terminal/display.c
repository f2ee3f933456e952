#include "display.h"

#include <uchar.h>

#include "opo/base/macros.h"

enum { BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, WHITE };
enum { CUBE_START = 16, GREY_START = 232, GREY_COUNT = 24 };

static const char *const colours_names[] = {"auto", "direct", "256", "8", "none", NULL};
static const char *const theme_names[] = {"auto", "dark", "light", NULL};

const struct option_row appearance_options[] = {
    {"colours", OPTION_CHOICE, offsetof(struct appearance, colours), "MODE",
     "how many colours to use", .choices = colours_names},
    {"theme", OPTION_CHOICE, offsetof(struct appearance, theme), "NAME",
     "the terminal's background", .choices = theme_names},
    {"ascii", OPTION_FLAG, offsetof(struct appearance, ascii), .help = "draw with ASCII alone"},
    {"no-mouse", OPTION_FLAG, offsetof(struct appearance, no_mouse),
     .help = "leave the mouse to the terminal, for selecting text"},
    {0},
};

/* Roles in the order of enum ink, from INK_FAINT. The series follow Okabe and Ito's hues. */
static const struct {
    uint8_t by_theme[3]; /* of the 256 */
    int basic[2];        /* of the 8: where the background may be dark, and where it is light */
} roles[] = {
    {{245, 247, 242}, {DISPLAY_DEFAULT, DISPLAY_DEFAULT}},
    {{242, 240, 247}, {DISPLAY_DEFAULT, DISPLAY_DEFAULT}},
    {{33, 75, 25}, {CYAN, BLUE}},
    {{35, 79, 29}, {GREEN, GREEN}},
    {{166, 214, 130}, {YELLOW, MAGENTA}},
    {{197, 203, 160}, {RED, RED}},
    {{33, 75, 26}, {CYAN, BLUE}},
    {{166, 214, 166}, {RED, RED}},
    {{36, 43, 29}, {GREEN, GREEN}},
    {{169, 212, 162}, {MAGENTA, MAGENTA}},
    {{136, 227, 94}, {YELLOW, CYAN}},
    {{99, 141, 56}, {BLUE, BLACK}},
    {{160, 203, 124}, {DISPLAY_DEFAULT, DISPLAY_DEFAULT}},
    {{66, 152, 60}, {CYAN, BLUE}},
};
_Static_assert(COUNT_OF(roles) == INK_SERIES + SERIES_COUNT - INK_FAINT, "a row for each role");

static int cube_level(int step)
{
    return step ? 55 + 40 * step : 0;
}

uint32_t display_palette(int index)
{
    if (index >= GREY_START)
        return 0x010101U * (uint32_t)(8 + 10 * (index - GREY_START));
    if (index >= CUBE_START) {
        const int cube = index - CUBE_START;
        return colour_from(cube_level(cube / 36), cube_level(cube / 6 % 6), cube_level(cube % 6));
    }
    const int on = index & 8 ? 255 : 205, off = index & 8 ? 85 : 0;
    return colour_from(index & 1 ? on : off, index & 2 ? on : off, index & 4 ? on : off);
}

/* The best of the nearest grey and the corners of the cube's cell around the colour. */
static int nearest_of_256(uint32_t colour)
{
    const int grey = ((int)(colour_lightness(colour) * 255) - 3) / 10;
    int best = GREY_START + CLAMP(grey, 0, GREY_COUNT - 1);
    int least = colour_distance(colour, display_palette(best));
    for (int corner = 0; corner < 8; corner++) {
        int cube = 0;
        for (int c = 0; c < 3; c++) {
            const int below = (colour_channel(colour, c) - 55) / 40;
            cube = 6 * cube + CLAMP(below, 0, 4) + (corner >> c & 1);
        }
        const int distance = colour_distance(colour, display_palette(CUBE_START + cube));
        if (distance < least) {
            least = distance;
            best = CUBE_START + cube;
        }
    }
    return best;
}

/* By hue alone, since a shade glyph gives the lightness. */
static int nearest_of_8(uint32_t colour)
{
    const int red = colour_channel(colour, 0), green = colour_channel(colour, 1);
    const int blue = colour_channel(colour, 2);
    const int most = MAX(red, MAX(green, blue)), least = MIN(red, MIN(green, blue));
    if (4 * (most - least) <= most)
        return WHITE;
    /* Green needs less to count, which keeps grass green and sand yellow. */
    const int high = (2 * most + least) / 3, low = (most + 2 * least) / 3;
    return (red > high ? RED : 0) | (green > low ? GREEN : 0) | (blue > high ? BLUE : 0);
}

static int terminal_colour(const struct display *display, uint32_t colour)
{
    if (colour == INK_PLAIN || display->colours == COLOURS_NONE)
        return DISPLAY_DEFAULT;
    if (colour_is_role(colour)) {
        if (display->colours == COLOURS_8)
            return roles[colour - INK_FAINT].basic[display->theme == THEME_LIGHT];
        colour = display_palette(roles[colour - INK_FAINT].by_theme[display->theme]);
    }
    if (display->colours == COLOURS_DIRECT)
        return MAX((int)(colour & 0xffffff), 8); /* 0 to 7 would be taken for the basic colours */
    if (display->colours == COLOURS_8)
        return nearest_of_8(colour);
    return nearest_of_256(ramp_nearest_stop(colour));
}

static uint32_t shade_glyph(const struct display *display, uint32_t colour)
{
    static const char32_t blocks[] = U" ·░░▒▒▓▓██", letters[] = U" .,:;x%#@@";
    static const char32_t minuses[] = U" ---==≡≡≡≡", ascii_minuses[] = U" ---~~====";
    const int level = MIN((int)(colour_lightness(colour) * 10), 9);
    if (colour & COLOUR_NEGATIVE && display->colours == COLOURS_NONE)
        return (display->ascii ? ascii_minuses : minuses)[level];
    return (display->ascii ? letters : blocks)[level];
}

static struct shown_cell show_picture(const struct display *display, const struct cell *cell)
{
    struct shown_cell shown = {.glyph = ' ', .ink = DISPLAY_DEFAULT};
    const uint32_t mean = cell_backdrop(cell);
    if (display->colours >= COLOURS_8) {
        shown.glyph = cell->accent ? cell->accent : shade_glyph(display, mean);
        shown.ink = terminal_colour(display, cell->accent ? COLOUR_BEST : mean);
        shown.paper = display->colours == COLOURS_8 ? BLACK : DISPLAY_DEFAULT;
        return shown;
    }
    shown.paper = terminal_colour(display, display->ascii ? mean : cell->paper);
    const int ink = display->ascii ? shown.paper : terminal_colour(display, cell->ink);
    if (ink != shown.paper) {
        shown.glyph = cell->glyph;
        shown.ink = ink;
    }
    return shown;
}

static uint32_t ink_on_picture(const struct display *display, const struct cell *cell)
{
    uint32_t ink = cell->ink == INK_PLAIN ? 0xffffff : cell->ink;
    if (colour_is_role(ink))
        ink = display_palette(roles[ink - INK_FAINT].by_theme[THEME_DARK]);
    return display->colours >= COLOURS_8 || cell->paper == COLOUR_BACKDROP
               ? ink
               : colour_against(ink, cell->paper);
}

static struct shown_cell show_glyph(const struct display *display, const struct cell *cell)
{
    const bool on_picture = cell->paper != INK_PLAIN;
    struct shown_cell shown = {
        .glyph = cell->glyph,
        .accent = cell->accent,
        .ink = terminal_colour(display, on_picture ? ink_on_picture(display, cell) : cell->ink),
        .paper = terminal_colour(display, cell->paper),
        .flags = cell->flags,
    };
    if (on_picture && display->colours == COLOURS_8)
        shown.paper = BLACK;
    else if (on_picture && cell->flags & CELL_REVERSE) /* the paper is then the glyph's colour */
        shown.paper = terminal_colour(
            display, colour_lightness(ink_on_picture(display, cell)) > 0.5 ? 0 : 0xffffff);
    return shown;
}

struct shown_cell display_cell(const struct display *display, const struct cell *cell)
{
    struct shown_cell shown =
        (cell->flags & CELL_PICTURE ? show_picture : show_glyph)(display, cell);
    /* Among shades that are letters too, a mark needs more than its glyph. */
    const bool mark = cell->flags & CELL_PICTURE
                          ? cell->accent
                          : cell->paper != INK_PLAIN && cell->paper != COLOUR_BACKDROP;
    if (mark && display->ascii && display->colours == COLOURS_NONE)
        shown.flags |= CELL_REVERSE;
    if (display->ascii && shown.glyph > 0x7f)
        shown.glyph = (unsigned char)*ascii_spelling(shown.glyph);
    return shown;
}
