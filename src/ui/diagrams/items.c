/* The names, readings and values of items. */
#include <stdio.h>
#include <string.h>

#include "kinds.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

double diagram_value(const struct diagram *diagram, int item)
{
    return diagram->values ? diagram->values[item] : diagram->floats ? diagram->floats[item] : NAN;
}

/* Names tend to differ at their ends, as in "speed at junction 12". */
struct item_name item_name(const struct items *items, int item, int width)
{
    struct item_name name = {""};
    if (!items->drawing.names || items->drawing.kind == DRAWING_GRID) {
        const struct tile tile = grid_tile(items->drawing.grid, item);
        snprintf(name.text, sizeof name.text, "%d,%d", tile.row, tile.col);
        return name;
    }
    width = MIN(width, (int)sizeof name.text / 5);
    const char *whole = items->drawing.names[item];
    const int excess = drawn_width(whole) - width, dots = drawn_width("…");
    int column = 0, skipped = 0;
    for (const char *next = whole; *next;) {
        const char *start = next;
        const uint32_t code = text_next_character(&next);
        char character[8] = "";
        memcpy(character, start, (size_t)(next - start));
        if (excess > 0 && column >= (width - dots) / 2 && skipped < excess + dots) {
            text_append(name.text, sizeof name.text, "%s", skipped ? "" : "…");
            skipped += MAX(drawn_width(character), !skipped);
        } else {
            /* In a title, a bar would begin a shorter form. */
            text_append(name.text, sizeof name.text, "%s", code == '|' ? "¦" : character);
            column += drawn_width(character);
        }
    }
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
