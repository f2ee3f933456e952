#include "legend.h"

#include <math.h>
#include <string.h>

#include "../maps/split_files.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/csv.h"
#include "opo/io/png.h"

enum { CSV_MAX_SIDE = 4096, BLOCK = 1024 };
enum column { CLASS, COST, NAME, COLOUR, COLUMN_COUNT };

static bool parse_colour(const char *text, unsigned long *colour)
{
    text += *text == '#';
    *colour = strtoul(text, NULL, 16);
    return strlen(text) == 6 && strspn(text, "0123456789abcdefABCDEF") == 6;
}

/* Hues a golden angle apart, in three shades, stay distinct for some dozens of classes. */
static unsigned long invent_colour(int index)
{
    unsigned long colour = 0;
    for (int channel = 0; channel < 3; channel++) {
        const double swing = cos(2.39996 * index + 2 * M_PI / 3 * channel);
        colour = colour << 8 | (unsigned long)(90 + 38 * (index % 3) + 80 * swing);
    }
    return colour;
}

static int find_entry(const struct legend *legend, double value)
{
    for (int i = 0; i < legend->count; i++)
        if (legend->entries[i].value == value || (isnan(value) && isnan(legend->entries[i].value)))
            return i;
    return -1;
}

static bool read_cost(struct legend_entry *entry, struct csv_reader *csv, int column,
                      struct error *err)
{
    double cost = 0;
    entry->skip = !strcasecmp(csv_text(csv, column), "skip");
    if (!entry->skip && !csv_reading(csv, column, &cost, err))
        return false;
    if (cost < 0 || (cost > MAX_COST && isfinite(cost)))
        return FAIL(err, "the cost %g is not from 0 to 1e12, or inf", cost) || csv_locate(csv, err);
    entry->cost = isnan(cost) ? INFINITY : (float)cost;
    return true;
}

static bool read_entry(struct legend *legend, struct csv_reader *csv, const int *columns,
                       struct error *err)
{
    const char *value = csv_text(csv, columns[CLASS]), *name = csv_text(csv, columns[NAME]);
    const char *paint = csv_text(csv, columns[COLOUR]);
    unsigned long colour = invent_colour(legend->count);
    struct legend_entry entry = {0};
    if (*value == '#' && parse_colour(value, &colour))
        entry.value = (double)colour;
    else if (!strcasecmp(value, "nan"))
        entry.value = NAN;
    else if (!csv_real(csv, columns[CLASS], &entry.value, err))
        return false;
    if (*paint && !parse_colour(paint, &colour))
        return FAIL(err, "the colour '%.40s' is not #RRGGBB", paint) || csv_locate(csv, err);
    if (find_entry(legend, entry.value) >= 0)
        return FAIL(err, "class %s is listed twice", value) || csv_locate(csv, err);
    if (legend->count == CLASS_MAX)
        return FAIL(err, "more than the limit of %d classes", CLASS_MAX) || csv_locate(csv, err);
    for (int channel = 0; channel < 3; channel++)
        entry.colour[channel] = (uint8_t)(colour >> (16 - 8 * channel));
    snprintf(entry.name, sizeof entry.name, "%s", *name ? name : value);
    text_make_printable(entry.name);
    legend->entries[legend->count] = entry;
    return read_cost(&legend->entries[legend->count++], csv, columns[COST], err);
}

bool legend_read(struct legend *legend, const char *path, struct error *err)
{
    static const char *const names[] = {"class", "cost"};
    int columns[COLUMN_COUNT];
    OWNED(csv_close) struct csv_reader *csv = csv_open(path, names, COUNT_OF(names), columns, err);
    if (!csv)
        return false;
    columns[NAME] = csv_column(csv, "name");
    columns[COLOUR] = MAX(csv_column(csv, "colour"), csv_column(csv, "color"));
    legend->count = 0;
    enum csv_status status;
    do
        status = csv_next(csv, err);
    while (status == CSV_ROW && read_entry(legend, csv, columns, err));
    if (status != CSV_END)
        return false;
    for (int i = 0; i < legend->count; i++)
        if (legend->entries[i].cost > 0 && isfinite(legend->entries[i].cost))
            return true;
    return FAIL(err, "%s: no class has a cost above zero", path);
}

static bool open_values(struct npy *array, bool *colours, double *no_data, const char *path,
                        struct error *err)
{
    if (npy_is_path(path))
        return npy_open(array, path, err);
    if (path_has_extension(path, ".png"))
        return picture_read_values(array, path, colours, err);
    return grid_text_read(array, path, CSV_MAX_SIDE, NULL, no_data, err) ||
           (strstr(err->message, "a grid is read") &&
            FAIL(err, "%s, and a raster also from .png", err->message));
}

/* Cells without data are barriers, unless the legend says otherwise. */
static int find_class(struct legend *legend, double value, double no_data)
{
    const int entry = find_entry(legend, value);
    if (entry >= 0 || !(isnan(value) || grid_is_no_data(value, no_data)) ||
        legend->count == CLASS_MAX)
        return entry;
    legend->entries[legend->count] = (struct legend_entry){value, INFINITY, .name = "no data"};
    return legend->count++;
}

bool raster_read(struct raster *raster, const char *path, struct legend *legend,
                 struct arena *arena, struct error *err)
{
    SCOPED(npy_done) struct npy array = {0};
    char shape[NPY_SHAPE_TEXT_SIZE];
    bool colours = false;
    double no_data = NAN, values[BLOCK];
    if (!open_values(&array, &colours, &no_data, path, err))
        return false;
    const bool one_band = array.dims == 3 && array.shape[0] == 1; /* as rasterio reads a file */
    const size_t *sides = array.shape + one_band;
    if (array.dims != 2 + one_band || !array.count || array.count > PICTURE_MAX_PIXELS)
        return FAIL(err, "%s: the shape %s is not (rows, cols) with up to 134 million cells", path,
                    npy_shape_text(&array, shape));
    *raster =
        (struct raster){(int)sides[0], (int)sides[1], ARENA_ARRAY(arena, uint8_t, array.count)};
    if (!raster->classes)
        return FAIL_MEMORY(err);
    int entry = 0;
    for (size_t cell = 0; cell < array.count; cell++) {
        if (cell % BLOCK == 0)
            npy_read(&array, cell, MIN(BLOCK, array.count - cell), values);
        const double value = values[cell % BLOCK];
        if (value != legend->entries[entry].value &&
            (entry = find_class(legend, value, no_data)) < 0) {
            if (colours)
                error_set(err, "the legend has no class #%06x", (unsigned)value);
            else
                error_set(err, "the legend has no class %g", value);
            return FAIL_AT(err, "%s: cell %zu,%zu", path, cell / sides[1], cell % sides[1]);
        }
        raster->classes[cell] = (uint8_t)entry;
    }
    return true;
}
