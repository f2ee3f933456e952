#include "widgets.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../terminal/strokes.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { PARAGRAPH_SIZE = 4096, FIELD_SIZE = 512 };

struct label number_label(double value, int digits)
{
    struct label label = {"0"};
    if (isnan(value))
        return (struct label){"–"};
    if (isinf(value))
        return value > 0 ? (struct label){"∞"} : (struct label){"-∞"};
    if (value == 0)
        return label;
    /* The exponent after rounding, so that 9.996 to three digits is 10.0. */
    snprintf(label.text, sizeof label.text, "%.*e", CLAMP(digits - 1, 0, 16), value);
    char *mark = strchr(label.text, 'e');
    const int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent >= -3 && exponent < 6)
        snprintf(label.text, sizeof label.text, "%.*f", MAX(digits - 1 - exponent, 0), value);
    else
        snprintf(mark, sizeof label.text - (size_t)(mark - label.text), "e%d", exponent);
    return label;
}

struct label percent_label(double share)
{
    struct label label = number_label(NAN, 1);
    if (isfinite(share))
        snprintf(label.text, sizeof label.text, fabs(share) < 0.9995 ? "%.1f%%" : "%.0f%%",
                 100 * share);
    return label;
}

struct label count_label(int64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct label label = {""};
    char *next = label.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return label;
}

static int compare_ranks(const void *a, const void *b, void *context)
{
    const int i = *(const int *)a, j = *(const int *)b;
    const double *values = context, left = fmax(values[i], -INFINITY),
                 right = fmax(values[j], -INFINITY);
    return left != right ? (left < right) - (left > right) : i - j;
}

void rank_values(double *values, int count, int *order)
{
    for (int i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, (size_t)count, sizeof *order, compare_ranks, values);
}

const char *text_wrap(const char *text, int width, char line[WRAPPED_LINE_SIZE])
{
    const char *end = text, *space = NULL;
    for (int used = 0; *end && *end != '\n' && end - text < WRAPPED_LINE_SIZE - 8;) {
        const char *next = end;
        text_next_character(&next);
        char character[8] = "";
        memcpy(character, end, (size_t)(next - end));
        used += drawn_width(character);
        if (*end == ' ')
            space = end;
        if (used > width && end > text) {
            end = space ? space : end;
            break;
        }
        end = next;
    }
    snprintf(line, WRAPPED_LINE_SIZE, "%.*s", (int)(end - text), text);
    end += strspn(end, " ");
    return *end == '\n' ? end + 1 : end;
}

int paragraph_height(const char *text, int width)
{
    char line[WRAPPED_LINE_SIZE];
    int rows = 0;
    for (; *text; rows++)
        text = text_wrap(text, width, line);
    return rows;
}

void draw_paragraph(struct area *area, uint32_t style, const char *format, ...)
{
    char text[PARAGRAPH_SIZE], line[WRAPPED_LINE_SIZE];
    FORMAT_INTO(text, format);
    for (const char *rest = text; *rest && !area_empty(*area);) {
        rest = text_wrap(rest, area->width, line);
        const struct area row = area_cut_top(area, 1);
        draw_text(row, 0, 0, style, "%s%s", line, *rest && area_empty(*area) ? "…" : "");
    }
}

const char *text_fitting(char *forms, int width)
{
    for (char *bar = forms; (bar = strchr(bar, '|')); bar++) {
        if (bar == forms || bar[-1] == ' ')
            continue;
        *bar = '\0';
        if (drawn_width(forms) <= width)
            break;
        forms = bar + 1;
    }
    return forms;
}

void draw_field(struct area *area, const char *name, uint32_t style, const char *format, ...)
{
    char value[FIELD_SIZE];
    FORMAT_INTO(value, format);
    const struct area row = area_cut_top(area, 1);
    const int start = draw_text_right(row, 0, style, "%s", value);
    draw_text(area_part(row, 0, 0, start - 1, 1), 0, 0, INK_FAINT, "%s", name);
}

void draw_meter(struct area area, double fraction, uint32_t style)
{
    const int filled = fraction > 0 ? (int)lround(fmin(fraction, 1) * area.width) : 0;
    for (int x = 0; x < area.width; x++)
        draw_glyph(area, x, 0, x < filled ? style : INK_BORDER, x < filled ? U'■' : U'·');
}

void draw_scale(struct area area, struct scale scale)
{
    enum { SHORTEST_BAR = 4, LONGEST_BAR = 22, MOST_DIGITS = 6 };
    /* As few digits as tell the ends apart. */
    struct label low, high;
    int digits = 2;
    do {
        low = number_label(scale.low, digits);
        high = number_label(scale.high, digits);
    } while (scale.low != scale.high && strcmp(low.text, high.text) == 0 &&
             ++digits <= MOST_DIGITS);
    const int numbers = drawn_width(low.text) + drawn_width(high.text);
    const int margin = area.width - numbers - 4 >= SHORTEST_BAR;
    const int bar = CLAMP(area.width - numbers - 2 - 2 * margin, 1, LONGEST_BAR);
    area = area_centre(area_row(area, 0), numbers + bar + 2 + 2 * margin, 1);
    const int start = draw_text(area, 0, 0, INK_FAINT, "%*s%s ", margin, "", low.text);
    for (int x = 0; x < bar; x++) {
        const double share = bar > 1 ? (double)x / (bar - 1) : 0.5;
        const uint32_t colour = scale_colour(scale, scale.low + share * (scale.high - scale.low));
        if (area_takes_strokes(area)) {
            draw_glyph(area, start + x, 0, INK_PLAIN, ' ');
            stroke_box(area, (struct place){start + x, 0.25}, (struct place){start + x + 1, 0.85},
                       colour);
        } else {
            draw_halves(area, start + x, 0, U'▄', colour, INK_PLAIN);
        }
    }
    draw_text(area, start + bar, 0, INK_FAINT, " %s%*s", high.text, margin, "");
}

void draw_box(struct area area, uint32_t style)
{
    const int right = area.width - 1, bottom = area.height - 1;
    area_clear(area);
    for (int x = 1; x < right; x++) {
        draw_glyph(area, x, 0, style, U'─');
        draw_glyph(area, x, bottom, style, U'─');
    }
    for (int y = 0; y <= bottom; y++) {
        draw_glyph(area, 0, y, style, y == 0 ? U'╭' : y == bottom ? U'╰' : U'│');
        draw_glyph(area, right, y, style, y == 0 ? U'╮' : y == bottom ? U'╯' : U'│');
    }
}
