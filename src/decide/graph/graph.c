#include "opo/decide/graph.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/io/csv.h"
#include "opo/io/file.h"

enum { NAME, FROM, TO, KEY_COUNT };
enum { MAX_ARCS = 10000000, MAX_ATTRIBUTES = 1000, FEW_LABELS = 64 };

void graph_done(struct graph *graph)
{
    for (int k = 0; k < graph->attribute_count; k++)
        json_decref(graph->attributes[k].label_numbers);
    json_decref(graph->arc_numbers);
    json_decref(graph->node_numbers);
    arena_done(&graph->arena);
    *graph = (struct graph){0};
}

static int number_in(const json_t *numbers, const char *name)
{
    const json_t *number = json_object_get(numbers, name);
    return number ? (int)json_integer_value(number) : -1;
}

int graph_find_arc(const struct graph *graph, const char *name)
{
    return number_in(graph->arc_numbers, name);
}

int graph_find_node(const struct graph *graph, const char *name)
{
    return number_in(graph->node_numbers, name);
}

/* A new name gets the next number. */
static int enrol(struct graph *graph, json_t *numbers, const char *name)
{
    const int number = number_in(numbers, name), next = (int)json_object_size(numbers);
    if (number < 0)
        graph->arena.failed |= json_object_set_new_nocheck(numbers, name, json_integer(next));
    return number < 0 ? next : number;
}

static const char **list_names(struct graph *graph, json_t *numbers)
{
    const char **names = ARENA_ARRAY(&graph->arena, const char *, json_object_size(numbers));
    for (void *at = json_object_iter(numbers); names && at; at = json_object_iter_next(numbers, at))
        names[json_integer_value(json_object_iter_value(at))] = json_object_iter_key(at);
    return names;
}

/* A column of few texts holds categories, which people type in either letter case. */
static const char *as_first_spelt(json_t *labels, const char *text)
{
    for (void *at = json_object_iter(labels); at && json_object_size(labels) <= FEW_LABELS;
         at = json_object_iter_next(labels, at))
        if (strcasecmp(json_object_iter_key(at), text) == 0)
            return json_object_iter_key(at);
    return text;
}

static void read_attribute(struct graph *graph, struct arc_attribute *attribute, int arc,
                           struct csv_reader *csv, int column)
{
    attribute->labels = arena_grow(&graph->arena, attribute->labels, arc, sizeof(int));
    attribute->numbers = arena_grow(&graph->arena, attribute->numbers, arc, sizeof(double));
    if (graph->arena.failed)
        return;
    const char *text = csv_text(csv, column);
    attribute->labels[arc] =
        enrol(graph, attribute->label_numbers, as_first_spelt(attribute->label_numbers, text));
    attribute->numbers[arc] = NAN;
    if (!*attribute->why.message && *text)
        attribute->numeric = csv_reading(csv, column, &attribute->numbers[arc], &attribute->why);
}

/* Under whatever heading: R writes X, and other programs V1 or id. */
static void drop_row_numbers(struct graph *graph, int arcs)
{
    struct arc_attribute *first = graph->attributes;
    bool counts =
        arcs > 2 && first->numeric && first->numbers[0] <= 1 && !csv_same_name(first->name, "cost");
    for (int arc = 1; counts && arc < arcs; arc++)
        counts = first->numbers[arc] == first->numbers[0] + arc;
    if (!counts)
        return;
    json_decref(first->label_numbers);
    memmove(first, first + 1, --graph->attribute_count * sizeof *first);
}

static bool read_arcs(struct graph *graph, const char *path, struct error *err)
{
    static const char *const keys[] = {"name", "from", "to"};
    int places[KEY_COUNT], columns[MAX_ATTRIBUTES] = {0}, *ends[KEY_COUNT] = {0}, arcs = 0;
    OWNED(csv_close) struct csv_reader *csv = csv_open(path, keys, KEY_COUNT, places, err);
    if (!csv)
        return false;
    if (csv_columns(csv) > MAX_ATTRIBUTES)
        return FAIL(err, "%s: more than the limit of %d columns", path, MAX_ATTRIBUTES);
    graph->arc_numbers = json_object();
    graph->node_numbers = json_object();
    graph->attributes = ARENA_ARRAY(&graph->arena, struct arc_attribute, csv_columns(csv));
    for (int column = 0; graph->attributes && column < csv_columns(csv); column++) {
        if (column == places[NAME] || column == places[FROM] || column == places[TO] ||
            csv_is_index(csv, column))
            continue;
        columns[graph->attribute_count] = column;
        graph->attributes[graph->attribute_count++] =
            (struct arc_attribute){arena_copy_text(&graph->arena, csv_column_name(csv, column)),
                                   .label_numbers = json_object()};
    }
    enum csv_status status = CSV_END;
    for (; !graph->arena.failed && (status = csv_next(csv, err)) == CSV_ROW; arcs++) {
        for (int key = 0; key < KEY_COUNT; key++)
            if (!*csv_text(csv, places[key]))
                return FAIL(err, "column '%s' is empty", keys[key]) || csv_locate(csv, err);
        if (arcs == MAX_ARCS)
            return FAIL(err, "%s: more than the limit of %d arcs", path, MAX_ARCS);
        if (enrol(graph, graph->arc_numbers, csv_text(csv, places[NAME])) != arcs)
            return FAIL(err, "two arcs are named '%s'", csv_text(csv, places[NAME])) ||
                   csv_locate(csv, err);
        for (int key = FROM; key <= TO; key++) {
            ends[key] = arena_grow(&graph->arena, ends[key], arcs, sizeof(int));
            if (!graph->arena.failed)
                ends[key][arcs] = enrol(graph, graph->node_numbers, csv_text(csv, places[key]));
        }
        for (int k = 0; k < graph->attribute_count; k++)
            read_attribute(graph, &graph->attributes[k], arcs, csv, columns[k]);
    }
    graph->drawing = (struct drawing){DRAWING_GRAPH,
                                      arcs,
                                      list_names(graph, graph->arc_numbers),
                                      .nodes = (int)json_object_size(graph->node_numbers),
                                      .node_names = list_names(graph, graph->node_numbers),
                                      .from = ends[FROM],
                                      .to = ends[TO],
                                      .start = -1,
                                      .goal = -1};
    if (!graph->arena.failed)
        network_init(&graph->network, graph->drawing.nodes, arcs, ends[FROM], ends[TO],
                     &graph->arena);
    if (graph->arena.failed)
        return FAIL_MEMORY(err);
    if (graph->attribute_count > 0 && columns[0] < places[NAME])
        drop_row_numbers(graph, arcs);
    return status == CSV_END && (arcs > 0 || FAIL(err, "%s: there are no arcs", path));
}

/* Nodes that no arc has are passed over. */
static bool read_nodes(struct graph *graph, const char *path, struct error *err)
{
    static const char *const keys[] = {"node", "x", "y"};
    struct drawing *drawing = &graph->drawing;
    int places[COUNT_OF(keys)];
    OWNED(csv_close) struct csv_reader *csv = csv_open(path, keys, COUNT_OF(keys), places, err);
    double *x = ARENA_ARRAY(&graph->arena, double, drawing->nodes);
    double *y = ARENA_ARRAY(&graph->arena, double, drawing->nodes);
    bool *placed = ARENA_ARRAY(&graph->arena, bool, drawing->nodes);
    if (!csv || graph->arena.failed)
        return csv && FAIL_MEMORY(err);
    enum csv_status status;
    while ((status = csv_next(csv, err)) == CSV_ROW) {
        const int node = graph_find_node(graph, csv_text(csv, places[0]));
        if (node < 0)
            continue;
        placed[node] = true;
        if (!csv_real(csv, places[1], &x[node], err) || !csv_real(csv, places[2], &y[node], err))
            return false;
    }
    if (status != CSV_END)
        return false;
    for (int node = 0; node < drawing->nodes; node++)
        if (!placed[node])
            return FAIL(err, "%s: no row places the node '%s'", path, drawing->node_names[node]);
    drawing->x = x;
    drawing->y = y;
    return true;
}

/* A file that nobody named may belong to another graph, so its faults are no error. */
static bool read_default_nodes(struct graph *graph, const char *arcs, char *path)
{
    const char *slash = strrchr(arcs, '/');
    struct error ignored;
    snprintf(path, PATH_SIZE, "%.*snodes.csv", slash ? (int)(slash + 1 - arcs) : 0, arcs);
    return file_exists(path) && read_nodes(graph, path, &ignored);
}

bool graph_read(struct graph *graph, const char *arcs, const char *nodes, struct error *err)
{
    if (!read_arcs(graph, arcs, err))
        return false;
    if (nodes && *nodes)
        return read_nodes(graph, nodes, err);
    read_default_nodes(graph, arcs, (char[PATH_SIZE]){0});
    return true;
}

bool graph_default_nodes(const char *arcs, char *path)
{
    SCOPED(graph_done) struct graph graph = {0};
    struct error ignored;
    return path_has_extension(arcs, ".csv") && read_arcs(&graph, arcs, &ignored) &&
           read_default_nodes(&graph, arcs, path);
}
