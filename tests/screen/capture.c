/* Reads the output of `tmux capture-pane -e -N -p`.
 *
 *   capture WIDTH HEIGHT                   lists the cells: ROW COLUMN INK PAPER FLAGS GLYPH
 *   capture WIDTH HEIGHT FILE.png [light]  draws them
 *
 * A colour is listed as six hex digits, or as - for the terminal's own. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../src/ui/figures/figure.h"
#include "../../src/ui/terminal/display.h"
#include "opo/base/text.h"
#include "opo/io/file.h"

enum { MAX_CAPTURE = 1 << 26, CELL_WIDTH = 10 };

static const struct cell plain = {.ink = INK_PLAIN, .paper = INK_PLAIN};

static int read_number(const char **text)
{
    char *end;
    const int number = (int)strtol(*text, &end, 10);
    *text = end + (*end == ';');
    return number;
}

static uint32_t read_extended_colour(const char **text)
{
    if (read_number(text) == 5)
        return display_palette(read_number(text));
    const int red = read_number(text), green = read_number(text);
    return colour_from(red, green, read_number(text));
}

static void read_attribute(const char **text, struct cell *pen)
{
    const int code = read_number(text), last_digit = code % 10;
    uint32_t *colour = code / 10 == 3 || code / 10 == 9 ? &pen->ink : &pen->paper;
    if (code == 0)
        *pen = plain;
    else if (code < 30)
        pen->flags |= code == 1   ? CELL_BOLD
                      : code == 4 ? CELL_UNDERLINE
                      : code == 7 ? CELL_REVERSE
                                  : 0;
    else if (last_digit == 8)
        *colour = read_extended_colour(text);
    else
        *colour = last_digit == 9 ? INK_PLAIN : display_palette(last_digit + (code >= 90 ? 8 : 0));
}

/* Returns the x after the character. */
static int read_character(const char **text, struct area screen, int x, int y, struct cell pen)
{
    const char *start = *text;
    if (text_next_character(text) < ' ')
        return x;
    const int end = draw_text(screen, x, y, INK_PLAIN, "%.*s", (int)(*text - start), start);
    for (; x < end; x++) {
        struct cell *cell = area_cell(screen, x, y);
        pen.glyph = cell->glyph;
        *cell = pen;
        if ((pen.glyph == U'▀' || pen.glyph == U'▌') && pen.paper != INK_PLAIN)
            cell->flags |= CELL_PICTURE;
    }
    return end;
}

static void read_screen(const char *text, struct area screen)
{
    struct cell pen = plain;
    for (int x = 0, y = 0; *text && y < screen.height;) {
        if (strncmp(text, "\033[", 2) == 0) {
            for (text += 2; *text >= '0' && *text <= '9';)
                read_attribute(&text, &pen);
            text += *text != '\0';
        } else if (*text == '\n') {
            text++;
            x = 0;
            y++;
        } else {
            x = read_character(&text, screen, x, y, pen);
        }
    }
}

static void print_colour(uint32_t colour)
{
    if (colour == INK_PLAIN)
        printf("- ");
    else
        printf("%06x ", colour);
}

static void list_cells(const struct canvas *canvas)
{
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        const struct cell *cell = &canvas->cells[i];
        printf("%d %d ", i / canvas->width, i % canvas->width);
        print_colour(cell->ink);
        print_colour(cell->paper);
        printf("%d %lc\n", cell->flags, cell->glyph ? cell->glyph : ' ');
    }
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct error err = {.message = "usage: capture WIDTH HEIGHT [FILE.png [light]]"};
    struct canvas canvas = {0};
    char *text = NULL;
    int width, height;
    bool ok = argc >= 3 && text_to_int(argv[1], &width) && text_to_int(argv[2], &height) &&
              canvas_reset(&canvas, width, height, &err);
    if (ok)
        text = file_read("/dev/stdin", MAX_CAPTURE, NULL, &err);
    ok = text != NULL;
    if (ok) {
        read_screen(text, canvas_area(&canvas));
        if (argc == 3)
            list_cells(&canvas);
        else
            ok = figure_write(&canvas, argc > 4 ? FIGURE_PAPER : FIGURE_SCREEN, CELL_WIDTH, argv[3],
                              &err);
    }
    if (!ok)
        fprintf(stderr, "capture: %s\n", err.message);
    free(text);
    canvas_done(&canvas);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
