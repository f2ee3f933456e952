#include "opo/inverse/trip_evidence.h"

#include <stdio.h>

#include "opo/base/macros.h"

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

static bool copy_trips(struct trip_evidence *evidence, const struct trips *trips,
                       struct arena *arena)
{
    int *tiles = ARENA_ARRAY(arena, int, trips->tile_count);
    int *last_visit = ARENA_ARRAY(arena, int, grid_size(evidence->shape.grid));
    evidence->travellers = trips->traveller_count;
    evidence->count = trips->count;
    evidence->ids = ARENA_ARRAY(arena, const char *, trips->traveller_count);
    evidence->first_trip = ARENA_ARRAY(arena, int, trips->traveller_count + 1);
    evidence->list = ARENA_ARRAY(arena, struct trip, trips->count);
    if (arena->failed)
        return false;
    evidence->tiles = tiles;
    for (int i = 0; i < trips->traveller_count; i++)
        evidence->ids[i] = arena_copy_text(arena, trips->travellers[i]);
    sort_by_traveller(evidence, trips);
    for (struct trip *trip = evidence->list; trip < evidence->list + evidence->count; trip++) {
        const int length = straighten(trips->tiles + trip->first, trip->length,
                                      evidence->shape.grid, last_visit, tiles + trip->first);
        evidence->straightened += length < trip->length;
        trip->length = length;
    }
    return !arena->failed;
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

static bool classify_maps(struct trip_evidence *evidence, const struct dataset *data,
                          struct arena *arena, struct error *err)
{
    const int tiles = grid_size(evidence->shape.grid);
    uint8_t **terrain = ARENA_ARRAY(arena, uint8_t *, evidence->maps), index_of[CLASS_MAX] = {0};
    OWNED(free) uint8_t *photos = checked(calloc(tiles, map_tile_bytes(&evidence->shape)), err);
    int commonest[CLASS_MAX], most[CLASS_MAX] = {0}; /* the map with the most of each class */
    if (!terrain || !photos)
        return FAIL_MEMORY(err);
    for (int i = 0; i < evidence->count; i++) {
        const int map = evidence->list[i].map;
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
        evidence->legend[evidence->classes++] =
            (struct trip_class){number, .name = class_name(evidence, data, number, arena)};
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

/* Fails unless some trip had a choice of ways. */
static bool count_steps(struct trip_evidence *evidence, struct error *err)
{
    double steps = 0;
    int longest = 0;
    for (const struct trip *trip = evidence->list; trip < evidence->list + evidence->count;
         trip++) {
        for (int i = 0; i < trip->length; i++)
            evidence->legend[evidence->terrain[trip->map][evidence->tiles[trip->first + i]]]
                .share++;
        steps += trip->length;
        longest = MAX(longest, trip->length);
    }
    for (int j = 0; j < evidence->classes; j++)
        evidence->legend[j].share /= steps;
    return longest > 2 ||
           FAIL(err, "every trip ends at or beside its start, so none tells of costs");
}

const struct trip_evidence *trip_evidence_gather(const struct trips *trips,
                                                 const struct dataset *data, int clusters,
                                                 struct arena *arena, struct error *err)
{
    struct trip_evidence *evidence = ARENA_ARRAY(arena, struct trip_evidence, 1);
    if (!checked(evidence, err))
        return NULL;
    evidence->shape = *dataset_shape(data);
    evidence->maps = dataset_count(data, SPLIT_TRAIN);
    const bool ok = (copy_trips(evidence, trips, arena) || FAIL_MEMORY(err)) &&
                    classifier_init(&evidence->classifier, data, clusters, err) &&
                    classify_maps(evidence, data, arena, err) && count_steps(evidence, err);
    return ok ? evidence : NULL;
}

const struct trip_evidence *trip_evidence_load(const struct data_settings *settings,
                                               const char *path, int clusters, struct arena *arena,
                                               struct error *err)
{
    OWNED(dataset_close)
    struct dataset *data = dataset_open(settings, 1U << SPLIT_TRAIN | DATASET_FOR_TRIPS, err);
    SCOPED(trips_done) struct trips trips = {0};
    if (!data ||
        !trips_read(&trips, path, dataset_shape(data)->grid, dataset_count(data, SPLIT_TRAIN), err))
        return NULL;
    const struct trip_evidence *evidence = trip_evidence_gather(&trips, data, clusters, arena, err);
    if (!evidence)
        error_locate(err, "%s", path);
    return evidence;
}
