#include "opo/inverse/trip_evidence.h"

#include <stdio.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/io/file.h"
#include "trip_attributes.h"

static void sort_by_traveller(struct trip_evidence *evidence, const struct trips *trips)
{
    int *first = evidence->first_trip;
    for (int i = 0; i < trips->count; i++)
        first[trips->list[i].traveller]++;
    for (int traveller = 0; traveller < trips->traveller_count; traveller++)
        first[traveller + 1] += first[traveller];
    for (int i = trips->count - 1; i >= 0; i--)
        evidence->list[--first[trips->list[i].traveller]] = trips->list[i];
}

/* From each tile it goes on to the neighbour that the trip visits last. last_visit (tiles) is zero
 * before and after. Returns the new length. */
static int straighten(const int *walked, int length, struct grid grid, int *last_visit, int *kept)
{
    int count = 0;
    for (int i = 0; i < length; i++)
        last_visit[walked[i]] = i;
    kept[count++] = walked[0];
    for (int at = 0; walked[at] != walked[length - 1]; kept[count++] = walked[at]) {
        const struct tile from = grid_tile(grid, walked[at]);
        for (int move = 0; move < 9; move++) {
            const struct tile to = {from.row + move / 3 - 1, from.col + move % 3 - 1};
            if (grid_contains(grid, to))
                at = MAX(at, last_visit[grid_index(grid, to)]);
        }
    }
    for (int i = 0; i < length; i++)
        last_visit[walked[i]] = 0;
    return count;
}

/* The same on a graph: from each node it takes the arc by which the trip leaves it last. */
static int erase_loops(const int *walked, int length, const struct network *network,
                       int *last_visit, int *kept)
{
    int count = 0;
    for (int i = 0; i < length; i++)
        last_visit[network->from[walked[i]]] = i;
    for (int node = network->from[walked[0]]; node != network->to[walked[length - 1]];
         node = network->to[kept[count++]])
        kept[count] = walked[last_visit[node]];
    return count;
}

/* Also measures what was walked. Fails unless some trip had a choice of ways. */
static bool copy_trips(struct trip_evidence *evidence, const struct trips *trips,
                       struct arena *arena, struct error *err)
{
    int *steps = ARENA_ARRAY(arena, int, trips->step_count), longest = 0;
    int *last_visit =
        ARENA_ARRAY(arena, int, MAX(evidence->drawing.count, evidence->drawing.nodes));
    double amounts[TRIP_MAX_CLASSES] = {0}, whole = 0;
    evidence->travellers = trips->traveller_count;
    evidence->count = trips->count;
    evidence->ids = ARENA_ARRAY(arena, const char *, trips->traveller_count);
    evidence->first_trip = ARENA_ARRAY(arena, int, trips->traveller_count + 1);
    evidence->list = ARENA_ARRAY(arena, struct trip, trips->count);
    for (int i = 0; !arena->failed && i < trips->traveller_count; i++)
        evidence->ids[i] = arena_copy_text(arena, trips->travellers[i]);
    if (arena->failed)
        return FAIL_MEMORY(err);
    evidence->steps = steps;
    sort_by_traveller(evidence, trips);
    for (struct trip *trip = evidence->list; trip < evidence->list + evidence->count; trip++) {
        const int *walked = trips->steps + trip->first;
        int *kept = steps + trip->first;
        for (int i = 0; i < trip->length; i++)
            trip->walked += evidence->lengths[walked[i]];
        const int length =
            trips_on_graph(evidence)
                ? erase_loops(walked, trip->length, &evidence->network, last_visit, kept)
                : straighten(walked, trip->length, evidence->shape.grid, last_visit, kept);
        evidence->straightened += length < trip->length;
        longest = MAX(longest, trip->length = length);
        for (int i = 0; i < length; i++) {
            trip_add_arc(evidence, trip->map, kept[i], 1, amounts);
            whole += evidence->lengths[kept[i]];
        }
    }
    for (int j = 0; j < evidence->classes; j++)
        evidence->legend[j].share = amounts[j] / whole;
    return longest > (trips_on_graph(evidence) ? 0 : 2) ||
           FAIL(err, "every trip ends at or beside its start, so none tells of costs");
}

/* A class takes the mean colour of its tiles on one map. */
static uint32_t class_colour(const struct trip_evidence *evidence, const struct dataset *data,
                             int class, int map, uint8_t *photos)
{
    const int bytes = map_tile_bytes(&evidence->shape);
    uint64_t sums[3] = {0}, pixels = 0;
    dataset_photos(data, SPLIT_TRAIN, map, NULL, photos);
    for (int tile = 0; tile < grid_size(evidence->shape.grid); tile++)
        for (int i = 0; evidence->terrain[map][tile] == class && i < bytes; i++) {
            sums[i % 3] += photos[(size_t)tile * bytes + i];
            pixels += i % 3 == 0;
        }
    return pixels ? (uint32_t)(sums[0] / pixels << 16 | sums[1] / pixels << 8 | sums[2] / pixels)
                  : 0;
}

static const char *class_name(const struct trip_evidence *evidence, const struct dataset *data,
                              int number, struct arena *arena)
{
    const char *name = evidence->classifier.from_photos ? NULL : dataset_terrain_name(data, number);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "class%d", number);
    return arena_copy_text(arena, name && *name ? name : numbered);
}

static bool classify_maps(struct trip_evidence *evidence, const struct trips *trips,
                          const struct dataset *data, int clusters, struct arena *arena,
                          struct error *err)
{
    const int tiles = grid_size(evidence->shape.grid);
    uint8_t **terrain = ARENA_ARRAY(arena, uint8_t *, evidence->maps), index_of[CLASS_MAX] = {0};
    OWNED(free) uint8_t *photos = checked(calloc(tiles, map_tile_bytes(&evidence->shape)), err);
    int commonest[CLASS_MAX], most[CLASS_MAX] = {0}; /* the map with the most of each class */
    if (!terrain || !photos)
        return FAIL_MEMORY(err);
    if (!classifier_init(&evidence->classifier, data, clusters, err))
        return false;
    for (int i = 0; i < trips->count; i++) {
        const int map = trips->list[i].map;
        if (terrain[map])
            continue;
        if (!(terrain[map] = ARENA_ARRAY(arena, uint8_t, tiles)))
            return FAIL_MEMORY(err);
        classifier_apply(&evidence->classifier, data, SPLIT_TRAIN, map, terrain[map]);
        for (int tile = 0, counts[CLASS_MAX] = {0}; tile < tiles; tile++)
            if (++counts[terrain[map][tile]] > most[terrain[map][tile]]) {
                most[terrain[map][tile]]++;
                commonest[terrain[map][tile]] = map;
            }
    }
    for (int number = 0; number < CLASS_MAX; number++) {
        if (!most[number])
            continue;
        if (evidence->classes == TRIP_MAX_CLASSES)
            return FAIL(err, "the trips' maps have more than the limit of %d terrain classes",
                        TRIP_MAX_CLASSES);
        index_of[number] = (uint8_t)evidence->classes;
        evidence->legend[evidence->classes++] = (struct trip_class){
            number, .name = class_name(evidence, data, number, arena), .unit = 1};
    }
    if (evidence->classes == 1)
        return FAIL(
            err, "the trips' maps have only one terrain class, so there are no costs to compare");
    for (int map = 0; map < evidence->maps; map++)
        for (int tile = 0; terrain[map] && tile < tiles; tile++)
            terrain[map][tile] = index_of[terrain[map][tile]];
    evidence->terrain = (const uint8_t *const *)terrain;
    for (int j = 0; j < evidence->classes; j++)
        evidence->legend[j].colour =
            class_colour(evidence, data, j, commonest[evidence->legend[j].number], photos);
    return !arena->failed || FAIL_MEMORY(err);
}

const struct trip_evidence *trip_evidence_gather(const struct trips *trips,
                                                 const struct dataset *data, int clusters,
                                                 struct arena *arena, struct error *err)
{
    const struct map_shape *shape = dataset_shape(data);
    struct trip_evidence *evidence = ARENA_ARRAY(arena, struct trip_evidence, 1);
    float *lengths = ARENA_ARRAY(arena, float, grid_size(shape->grid));
    if (arena->failed)
        return FAIL_NULL(err, "out of memory");
    for (int tile = 0; tile < grid_size(shape->grid); tile++)
        lengths[tile] = 1;
    *evidence = (struct trip_evidence){{DRAWING_GRID, grid_size(shape->grid), .grid = shape->grid},
                                       .shape = *shape,
                                       .lengths = lengths,
                                       .maps = dataset_count(data, SPLIT_TRAIN)};
    return classify_maps(evidence, trips, data, clusters, arena, err) &&
                   copy_trips(evidence, trips, arena, err)
               ? evidence
               : NULL;
}

static const char *const *copy_names(const char *const *names, int count, struct arena *arena)
{
    const char **copy = ARENA_ARRAY(arena, const char *, count);
    for (int i = 0; copy && i < count; i++)
        copy[i] = arena_copy_text(arena, names[i]);
    return copy;
}

static const struct trip_evidence *gather_on_graph(const struct trips *trips,
                                                   const struct graph *graph, struct arena *arena,
                                                   struct error *err)
{
    struct trip_evidence *evidence = checked(ARENA_ARRAY(arena, struct trip_evidence, 1), err);
    if (!evidence)
        return NULL;
    *evidence = (struct trip_evidence){graph->drawing, .maps = 1,
                                       .anonymous = trips->traveller_count == trips->count};
    struct drawing *own = &evidence->drawing;
    own->names = copy_names(own->names, own->count, arena);
    own->node_names = copy_names(own->node_names, own->nodes, arena);
    own->from = arena_copy(arena, own->from, own->count * sizeof *own->from);
    own->to = arena_copy(arena, own->to, own->count * sizeof *own->to);
    own->x = own->x ? arena_copy(arena, own->x, own->nodes * sizeof *own->x) : NULL;
    own->y = own->y ? arena_copy(arena, own->y, own->nodes * sizeof *own->y) : NULL;
    if (arena->failed)
        return FAIL_NULL(err, "out of memory");
    network_init(&evidence->network, own->nodes, own->count, own->from, own->to, arena);
    return trip_attributes_read(evidence, graph, arena, err) &&
                   copy_trips(evidence, trips, arena, err)
               ? evidence
               : NULL;
}

const struct trip_evidence *trip_evidence_load(const struct data_settings *settings,
                                               const char *path, int clusters, struct arena *arena,
                                               struct error *err)
{
    SCOPED(trips_done) struct trips trips = {0};
    if (!file_is_folder(settings->folder) && !path_has_extension(settings->folder, ".npz")) {
        SCOPED(graph_done) struct graph graph = {0};
        const bool read = strcmp(settings->folder, TOWN_EXAMPLE) == 0
                              ? town_generate(&graph, &trips, err)
                              : graph_read(&graph, settings->folder, NULL, err) &&
                                    trips_read_arcs(&trips, path, &graph, err);
        const struct trip_evidence *evidence =
            read ? gather_on_graph(&trips, &graph, arena, err) : NULL;
        if (read && !evidence && !strstr(err->message, settings->folder))
            error_locate(err, "%s with %s", settings->folder, path);
        return evidence;
    }
    OWNED(dataset_close)
    struct dataset *data = dataset_open(settings, 1U << SPLIT_TRAIN | DATASET_FOR_TRIPS, err);
    if (!data ||
        !trips_read(&trips, path, dataset_shape(data)->grid, dataset_count(data, SPLIT_TRAIN), err))
        return NULL;
    const struct trip_evidence *evidence = trip_evidence_gather(&trips, data, clusters, arena, err);
    if (!evidence)
        error_locate(err, "%s", path);
    return evidence;
}
