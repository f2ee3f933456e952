#include "opo/data/trips.h"

#include <inttypes.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/io/csv.h"
#include "opo/io/file.h"

enum column { TRAVELLER, MAP, ROW, COL, TRIP, ARC, COLUMN_COUNT };

struct trip_reader {
    struct trips *trips;
    struct csv_reader *csv;
    int columns[COLUMN_COUNT];
    struct grid grid;
    int maps;
    const struct graph *graph; /* NULL on a grid */
    json_t *labels;            /* of the graph's trips so far */
    json_t *numbers;           /* of the travellers, by id */
    uint64_t trip_label;       /* a checksum of the last row's `trip` cell */
};

static bool find_traveller(struct trip_reader *reader, const char *id, int *traveller,
                           struct error *err)
{
    struct trips *trips = reader->trips;
    const json_t *known = json_object_get(reader->numbers, id);
    *traveller = known ? (int)json_integer_value(known) : trips->traveller_count;
    if (known)
        return true;
    if (!*id)
        return FAIL(err, "column 'traveller': the cell is empty");
    if (json_object_set_new(reader->numbers, id, json_integer(*traveller)) != 0)
        return FAIL(err, "the traveller '%.60s' is not UTF-8 text; save the file as UTF-8", id);
    char *copy = arena_copy_text(&trips->arena, id);
    trips->travellers =
        arena_grow(&trips->arena, trips->travellers, trips->traveller_count, sizeof copy);
    if (trips->arena.failed)
        return FAIL_MEMORY(err);
    trips->travellers[trips->traveller_count++] = copy;
    return true;
}

/* Starts a trip, unless the row has the last one's traveller, map and label. */
static bool find_trip(struct trip_reader *reader, int map, struct error *err)
{
    struct trips *trips = reader->trips;
    const char *id = csv_text(reader->csv, reader->columns[TRAVELLER]);
    const char *label = csv_text(reader->csv, reader->columns[TRIP]);
    const uint64_t trip_label = *label ? checksum(label, strlen(label), 0) : 0;
    const struct trip *last = trips->count ? &trips->list[trips->count - 1] : NULL;
    if (last && last->map == map && trip_label == reader->trip_label &&
        !strcmp(trips->travellers[last->traveller], id))
        return true;
    reader->trip_label = trip_label;
    struct trip trip = {.map = map, .first = trips->step_count};
    if (!find_traveller(reader, id, &trip.traveller, err))
        return false;
    trips->list = arena_grow(&trips->arena, trips->list, trips->count, sizeof trip);
    if (trips->arena.failed)
        return FAIL_MEMORY(err);
    trips->list[trips->count++] = trip;
    return true;
}

static bool add_step(struct trips *trips, int step, struct error *err)
{
    if (trips->step_count == TRIPS_MAX_ROWS)
        return FAIL(err, "more than the limit of %d rows", TRIPS_MAX_ROWS);
    trips->steps = arena_grow(&trips->arena, trips->steps, trips->step_count, sizeof step);
    if (trips->arena.failed)
        return FAIL_MEMORY(err);
    trips->steps[trips->step_count++] = step;
    trips->list[trips->count - 1].length++;
    return true;
}

static bool are_neighbours(struct tile a, struct tile b)
{
    return abs(a.row - b.row) <= 1 && abs(a.col - b.col) <= 1;
}

static bool add_tile(struct trip_reader *reader, int map, struct tile tile, struct error *err)
{
    struct trips *trips = reader->trips;
    const struct grid grid = reader->grid;
    if (map < 0 || map >= reader->maps)
        return FAIL(err, "there is no map %d; the training maps are 0 to %d", map,
                    reader->maps - 1);
    if (!grid_contains(grid, tile))
        return FAIL(err, "the trip leaves the %d×%d grid at %d,%d", grid.rows, grid.cols, tile.row,
                    tile.col);
    if (!find_trip(reader, map, err))
        return false;
    if (trips->list[trips->count - 1].length) {
        const struct tile last = grid_tile(grid, trips->steps[trips->step_count - 1]);
        if (tile_equal(last, tile))
            return true;
        if (!are_neighbours(last, tile))
            return FAIL(err,
                        "the trip jumps from %d,%d to %d,%d; a new trip on the same map needs "
                        "a column 'trip'",
                        last.row, last.col, tile.row, tile.col);
    }
    return add_step(trips, grid_index(grid, tile), err);
}

static bool add_arc(struct trip_reader *reader, struct error *err)
{
    struct trips *trips = reader->trips;
    const struct drawing *graph = &reader->graph->drawing;
    const char *label = csv_text(reader->csv, reader->columns[TRIP]);
    const char *name = csv_text(reader->csv, reader->columns[ARC]);
    const int arc = graph_find_arc(reader->graph, name);
    if (!*label)
        return FAIL(err, "column 'trip': the cell is empty");
    if (arc < 0)
        return FAIL(err, "there is no arc '%.60s'", name);
    if (!find_trip(reader, 0, err))
        return false;
    const struct trip *trip = &trips->list[trips->count - 1];
    if (trip->length == 0) {
        char key[40];
        snprintf(key, sizeof key, "%d %" PRIx64, trip->traveller, reader->trip_label);
        if (json_object_get(reader->labels, key))
            return FAIL(err, "trip '%.60s' starts again; the rows of a trip must follow each other",
                        label);
        json_object_set_new(reader->labels, key, json_true());
        return add_step(trips, arc, err);
    }
    const int last = trips->steps[trips->step_count - 1];
    if (graph->to[last] != graph->from[arc] && last != arc)
        return FAIL(err,
                    "the arcs of trip '%.60s' do not join: '%.60s' ends at '%.60s', and '%.60s' "
                    "starts at '%.60s'",
                    label, graph->names[last], graph->node_names[graph->to[last]], name,
                    graph->node_names[graph->from[arc]]);
    return last == arc || add_step(trips, arc, err);
}

static bool read_row(struct trip_reader *reader, struct error *err)
{
    int map;
    struct tile tile;
    if (reader->graph)
        return add_arc(reader, err) || csv_locate(reader->csv, err);
    return csv_int(reader->csv, reader->columns[MAP], &map, err) &&
           csv_int(reader->csv, reader->columns[ROW], &tile.row, err) &&
           csv_int(reader->csv, reader->columns[COL], &tile.col, err) &&
           (add_tile(reader, map, tile, err) || csv_locate(reader->csv, err));
}

/* The columns from `first` to `last` must be there. */
static bool read_rows(struct trip_reader reader, const char *path, enum column first,
                      enum column last, struct error *err)
{
    static const char *const names[] = {"traveller", "map", "row", "col", "trip", "arc"};
    json_auto_t *numbers = json_object(), *labels = json_object();
    reader.numbers = numbers;
    reader.labels = labels;
    OWNED(csv_close)
    struct csv_reader *csv = reader.csv =
        csv_open(path, names + first, (int)(last - first + 1), reader.columns + first, err);
    *reader.trips = (struct trips){0};
    if (!csv)
        return false;
    reader.columns[TRIP] = csv_column(csv, "trip");
    static const char *const people[] = {"traveller", "traveler", "person", "driver", "user"};
    int traveller = -1;
    for (int i = 0; traveller < 0 && i < COUNT_OF(people); i++) {
        char with_id[32];
        snprintf(with_id, sizeof with_id, "%s_id", people[i]);
        traveller =
            csv_column(csv, people[i]) >= 0 ? csv_column(csv, people[i]) : csv_column(csv, with_id);
    }
    reader.columns[TRAVELLER] = traveller < 0 ? reader.columns[TRIP] : traveller;
    enum csv_status status;
    do
        status = csv_next(csv, err);
    while (status == CSV_ROW && read_row(&reader, err));
    return status == CSV_END &&
           (reader.trips->count > 0 || FAIL(err, "%s: no rows below the header", path));
}

bool trips_read_arcs(struct trips *trips, const char *path, const struct graph *graph,
                     struct error *err)
{
    return read_rows((struct trip_reader){trips, .graph = graph}, path, TRIP, ARC, err);
}

/* Whether a trip starts beside the tile where the one before it ends. */
static bool follows_on(const struct trips *trips, struct grid grid, int index)
{
    if (index < 1 || index >= trips->count)
        return false;
    const struct trip *trip = &trips->list[index];
    return trip->map == trip[-1].map &&
           are_neighbours(grid_tile(grid, trips->steps[trip->first - 1]),
                          grid_tile(grid, trips->steps[trip->first]));
}

/* A slip in one row's id would cut a trip short, and make a traveller of that row alone. */
static bool check_no_slip(const struct trips *trips, struct grid grid, struct error *err)
{
    for (int i = 0; i < trips->count; i++) {
        const struct trip *trip = &trips->list[i];
        const bool after = follows_on(trips, grid, i), before = follows_on(trips, grid, i + 1);
        if (trip->length > 1 || (!after && !before))
            continue;
        const int owner = trip[after ? -1 : 1].traveller;
        const struct tile tile = grid_tile(grid, trips->steps[trip->first]);
        if (owner != trip->traveller)
            return FAIL(err,
                        "the row of '%.60s' at %d,%d on map %d stands alone in a trip of '%.60s'; "
                        "correct its id, or remove it",
                        trips->travellers[trip->traveller], tile.row, tile.col, trip->map,
                        trips->travellers[owner]);
    }
    return true;
}

bool trips_read(struct trips *trips, const char *path, struct grid grid, int maps,
                struct error *err)
{
    if (!read_rows((struct trip_reader){trips, .grid = grid, .maps = maps}, path, TRAVELLER, COL,
                   err))
        return false;
    /* Rows sorted by time, with travellers mixed, fall apart into trips of one tile. */
    if (trips->step_count == trips->count)
        return FAIL(err, "%s: no trip makes a move; the rows of a trip must follow each other",
                    path);
    return check_no_slip(trips, grid, err) || FAIL_AT(err, "%s", path);
}

/* A column `trip` is written only if the file would be misread without it. */
static bool needs_labels(const struct trips *trips)
{
    for (int i = 1; i < trips->count; i++)
        if (trips->list[i].traveller == trips->list[i - 1].traveller &&
            trips->list[i].map == trips->list[i - 1].map)
            return true;
    return false;
}

bool trips_write(const struct trips *trips, const char *path, struct grid grid, struct error *err)
{
    struct file_writer file;
    const bool labelled = needs_labels(trips);
    if (!file_writer_open(&file, path, err))
        return false;
    struct csv_writer csv = {.stream = file.stream};
    fprintf(file.stream, "traveller,map,row,col%s\n", labelled ? ",trip" : "");
    for (int i = 0; i < trips->count; i++) {
        const struct trip *trip = &trips->list[i];
        for (int step = 0; step < trip->length; step++) {
            const struct tile tile = grid_tile(grid, trips->steps[trip->first + step]);
            csv_put_text(&csv, trips->travellers[trip->traveller]);
            csv_put_int(&csv, trip->map);
            csv_put_int(&csv, tile.row);
            csv_put_int(&csv, tile.col);
            if (labelled)
                csv_put_int(&csv, i);
            csv_end_row(&csv);
        }
    }
    return file_writer_commit(&file, FILE_QUICK, err);
}

void trips_done(struct trips *trips)
{
    arena_done(&trips->arena);
    *trips = (struct trips){0};
}
