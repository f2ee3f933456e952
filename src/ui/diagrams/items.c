/* The names, readings and values of items. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "kinds.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { LEAST_HEAD = 3 };

static const char between_words[] = " _-./:,";

double diagram_value(const struct diagram *diagram, int item)
{
    return diagram->values ? diagram->values[item] : diagram->floats ? diagram->floats[item] : NAN;
}

static int span_width(const char *start, const char *end)
{
    char part[4096];
    snprintf(part, sizeof part, "%.*s", (int)(end - start), start);
    return drawn_width(part);
}

/* Where the most of [start, end) that fits a width ends, or with `last` begins. */
static const char *fitting(const char *start, const char *end, int width, bool last)
{
    const char *next = start;
    for (int room = last ? span_width(start, end) - width : width; next < end;) {
        const char *character = next;
        text_next_character(&next);
        const int own = span_width(character, next);
        if (last ? room <= 0 : own > room)
            return character;
        room -= own;
    }
    return end;
}

/* The start of the word at which a name parts from the neighbour that is most like it; in a long
 * first word, of the character or number. */
static const char *telling_word(const struct drawing *drawing, int item)
{
    const char *name = drawing->names[item];
    size_t shared = 0;
    for (int other = MAX(item - 1, 0); other <= MIN(item + 1, drawing->count - 1); other++)
        while (other != item && name[shared] &&
               strncmp(name, drawing->names[other], shared + 1) == 0)
            shared++;
    size_t word = shared;
    while (word > 0 && !strchr(between_words, name[word - 1]))
        word--;
    while (shared > 0 &&
           ((name[shared] & 0xc0) == 0x80 || isdigit((unsigned char)name[shared - 1])))
        shared--;
    return name + (word > 0 || span_width(name, name + shared) <= LEAST_HEAD ? word : shared);
}

struct item_name item_name(const struct items *items, int item, int width)
{
    struct item_name name = {""};
    if (!items->drawing.names || items->drawing.kind == DRAWING_GRID) {
        const struct tile tile = grid_tile(items->drawing.grid, item);
        snprintf(name.text, sizeof name.text, "%d,%d", tile.row, tile.col);
        return name;
    }
    width = MIN(width, (int)sizeof name.text / 5);
    const char *whole = items->drawing.names[item], *end = whole + strlen(whole);
    const char *head_end = end, *tail = end, *tail_end = end;
    if (drawn_width(whole) > width) {
        const int dots = drawn_width("…");
        tail = telling_word(&items->drawing, item);
        if (tail > whole && span_width(tail, end) + dots + LEAST_HEAD > width)
            tail_end = tail + strcspn(tail, between_words);
        const int room = width - dots * (1 + (tail_end < end));
        tail = fitting(tail, tail_end, tail > whole ? room : (room + 1) / 2, true);
        head_end = fitting(whole, tail, room - span_width(tail, tail_end), false);
    }
    /* In a title, a bar would begin a shorter form. */
    for (const char *next = whole; next < tail_end; next++) {
        if (next < head_end || next >= tail)
            text_append(name.text, sizeof name.text, "%.*s", *next == '|' ? 2 : 1,
                        *next == '|' ? "¦" : next);
        else if (next == head_end)
            text_append(name.text, sizeof name.text, "…");
    }
    text_append(name.text, sizeof name.text, "%s", tail_end < end ? "…" : "");
    return name;
}

struct item_name sensor_reading(const struct items *sensors, int sensor)
{
    const struct table_schema *table = sensors->table;
    const float *reading = sensors->readings + (size_t)sensor * table->counts.readings;
    struct item_name name = {""};
    for (int c = table->first_column[sensor]; c < table->first_column[sensor + 1]; c++) {
        const struct table_column *column = &table->columns[c];
        const struct label number = number_label(*reading, 3);
        const char *text = isnan(*reading) || column->kind == COLUMN_NUMBER ? number.text
                           : column->kind == COLUMN_DATE                    ? "a date"
                                                                            : "other";
        for (int level = 0; level < MIN(column->level_count, column->width); level++)
            text = reading[level] == 1 ? column->levels[level] : text;
        text_append(name.text, sizeof name.text, "%s%s", *name.text ? " " : "", text);
        reading += column->width;
    }
    return name;
}
