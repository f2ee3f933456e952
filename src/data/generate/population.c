#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/data/trips.h"
#include "opo/decide/path.h"
#include "opo/io/json.h"
#include "terrain.h"

enum { MAX_TRIPS = 5000000 };
enum { STREAM_COSTS, STREAM_GROUPS, STREAM_TRIPS };

#define AT(member) offsetof(struct population_settings, member)

const struct option_row population_options[] = {
    {"travellers", OPTION_INT, AT(travellers), "N", "simulated travellers", .min = 1,
     .max = 1000000},
    {"groups", OPTION_INT, AT(groups), "K", "groups of travellers", .min = 1,
     .max = CLASS_MAX_GROUPS},
    {"objectives", OPTION_INT, AT(objectives), "N", "objectives that the groups weigh", .min = 2,
     .max = POPULATION_MAX_OBJECTIVES},
    {"trips", OPTION_INT, AT(trips), "N", "trips of each traveller", .min = 1, .max = 10000},
    {"noise", OPTION_REAL, AT(noise), "X", "relative noise on a traveller's costs", .max = 1},
    {"seed", OPTION_INT, AT(seed), "N", "seed of the travellers, and by default of the terrain",
     .max = INT32_MAX},
    {0},
};

void population_defaults(struct population_settings *settings)
{
    *settings = (struct population_settings){
        .travellers = 120, .groups = 3, .objectives = 2, .trips = 10, .noise = 0.05};
}

/* On generated terrain the first objectives are time, exposure to view, and wear on the feet. */
static void choose_objectives(struct trip_population *population, const struct dataset *data,
                              struct rng *rng)
{
    static const float exposure[GROUND_COUNT] = {4.5F, 9, 0.8F, 3, 1.2F};
    static const float wear[GROUND_COUNT] = {3, 5, 9, 0.8F, 8};
    const float *const named[] = {ground_costs, exposure, wear};
    const struct classifier *classifier = &population->truth.classifier;
    const char *name = dataset_terrain_name(data, FOREST);
    const bool generated = !classifier->from_photos && classifier->count == GROUND_COUNT && name &&
                           !strcmp(name, ground_names[FOREST]);
    for (int objective = 0; objective < population->objectives; objective++)
        for (int i = 0; i < classifier->count; i++) {
            const double cost = generated && objective < COUNT_OF(named)
                                    ? named[objective][i]
                                    : pow(10, rng_uniform(rng));
            population->objective_costs[objective][i] = round(10 * cost) / 10;
        }
}

/* Two objectives are weighed in even steps. Of more, each has a group that minds it alone, and
 * further groups mix them at random. */
static void choose_weights(double *weights, int objectives, int group, int groups, struct rng *rng)
{
    if (objectives == 2) {
        weights[1] = group / (double)MAX(groups - 1, 1);
        weights[0] = 1 - weights[1];
    } else if (group < objectives) {
        weights[group] = 1;
    } else {
        double total = 0;
        for (int i = 0; i < objectives; i++)
            total += weights[i] = -log(1 - rng_uniform(rng));
        for (int i = 0; i < objectives; i++)
            weights[i] /= total;
    }
}

static void choose_costs(struct trip_population *population, const struct dataset *data,
                         struct rng rng)
{
    struct class_costs *truth = &population->truth;
    choose_objectives(population, data, &rng);
    for (int group = 0; group < truth->groups; group++) {
        double *weights = population->weights[group];
        choose_weights(weights, population->objectives, group, truth->groups, &rng);
        for (int objective = 0; objective < population->objectives; objective++)
            for (int i = 0; i < truth->classifier.count; i++)
                truth->costs[group][i] +=
                    weights[objective] * population->objective_costs[objective][i];
    }
}

static bool form_groups(struct trip_population *population, int travellers, struct rng rng,
                        struct error *err)
{
    struct trips *trips = &population->trips;
    population->group_of = ARENA_ARRAY(&trips->arena, int, travellers);
    trips->travellers = ARENA_ARRAY(&trips->arena, const char *, travellers);
    if (trips->arena.failed)
        return FAIL_MEMORY(err);
    rng_permutation(&rng, population->group_of, travellers);
    for (int i = 0; i < travellers; i++) {
        trips->travellers[trips->traveller_count++] = arena_format(&trips->arena, "%d", i);
        population->group_of[i] %= population->truth.groups;
        population->truth.shares[population->group_of[i]] += 1;
    }
    for (int group = 0; group < population->truth.groups; group++)
        population->truth.shares[group] /= travellers;
    return !trips->arena.failed || FAIL_MEMORY(err);
}

struct walker {
    const struct dataset *data;
    struct path_solver *solver;
    uint8_t *classes;
    float *costs;
    size_t tile_capacity;
};

/* At least two thirds of the longer side apart, so that there is a choice of ways. */
static void choose_ends(struct grid grid, struct rng *rng, struct tile *start, struct tile *goal)
{
    const int least = MAX(2 * (MAX(grid.rows, grid.cols) - 1) / 3, 1);
    do {
        *start = grid_tile(grid, rng_below(rng, grid_size(grid)));
        *goal = grid_tile(grid, rng_below(rng, grid_size(grid)));
    } while (abs(start->row - goal->row) < least && abs(start->col - goal->col) < least);
}

static bool walk(struct trip_population *population, struct walker *walker, struct trip trip,
                 double noise, struct rng *rng, struct error *err)
{
    const struct grid grid = dataset_shape(walker->data)->grid;
    const double *class_costs = population->truth.costs[population->group_of[trip.traveller]];
    struct trips *trips = &population->trips;
    const size_t needed = (size_t)trips->step_count + (size_t)grid_size(grid);
    if (needed > TRIPS_MAX_ROWS)
        return FAIL(err, "the trips have more than the limit of %d tiles", TRIPS_MAX_ROWS);
    if (needed > walker->tile_capacity) {
        int *tiles = ARENA_ARRAY(&trips->arena, int, walker->tile_capacity = 2 * needed);
        if (!tiles)
            return FAIL_MEMORY(err);
        if (trips->steps)
            memcpy(tiles, trips->steps, trips->step_count * sizeof *tiles);
        trips->steps = tiles;
    }
    classifier_apply(&population->truth.classifier, walker->data, SPLIT_TRAIN, trip.map,
                     walker->classes);
    for (int tile = 0; tile < grid_size(grid); tile++) {
        const double factor = fmax(1 + noise * rng_normal(rng), 0.05);
        walker->costs[tile] = (float)(class_costs[walker->classes[tile]] * factor);
    }
    struct tile start, goal;
    choose_ends(grid, rng, &start, &goal);
    trip.first = trips->step_count;
    if (!path_solve(walker->solver, start, goal, walker->costs, trips->steps + trip.first,
                    &trip.length, err))
        return false;
    trips->step_count += trip.length;
    trips->list[trips->count++] = trip;
    return true;
}

static bool simulate(struct trip_population *population, const struct dataset *data,
                     const struct population_settings *settings, struct rng rng, struct error *err)
{
    const struct grid grid = dataset_shape(data)->grid;
    const int maps = dataset_count(data, SPLIT_TRAIN);
    SCOPED(arena_done) struct arena arena = {0};
    OWNED(path_solver_delete) struct path_solver *solver = path_solver_new(grid, PATH_SWEEP, err);
    struct walker walker = {data, solver, ARENA_ARRAY(&arena, uint8_t, grid_size(grid)),
                            .costs = ARENA_ARRAY(&arena, float, grid_size(grid))};
    population->trips.list = ARENA_ARRAY(&population->trips.arena, struct trip,
                                         (size_t)settings->travellers * settings->trips);
    if (!solver || arena.failed || !population->trips.list)
        return FAIL_MEMORY(err);
    for (int traveller = 0; traveller < settings->travellers; traveller++) {
        struct rng own = rng_fork(rng, (uint64_t)traveller);
        const int first_map = rng_below(&own, maps);
        const int spacing = 1 + rng_below(&own, MAX(maps / settings->trips, 1));
        for (int i = 0; i < settings->trips; i++) {
            const struct trip trip = {.traveller = traveller,
                                      .map = (first_map + i * spacing) % maps};
            if (!walk(population, &walker, trip, settings->noise, &own, err))
                return false;
        }
    }
    return true;
}

struct trip_population *population_new(const struct dataset *data,
                                       const struct population_settings *settings,
                                       struct error *err)
{
    const struct rng rng = rng_from((uint64_t)settings->seed);
    if (settings->groups > settings->travellers) {
        FAIL_USAGE(err, "%d travellers cannot form %d groups", settings->travellers,
                   settings->groups);
        return NULL;
    }
    if ((int64_t)settings->travellers * settings->trips > MAX_TRIPS) {
        FAIL_USAGE(err, "more than the limit of %d trips in all", MAX_TRIPS);
        return NULL;
    }
    OWNED(population_delete)
    struct trip_population *population = checked(calloc(1, sizeof *population), err);
    if (!population || !classifier_init(&population->truth.classifier, data, OPTION_AUTO, err))
        return NULL;
    population->objectives = settings->objectives;
    population->truth.groups = settings->groups;
    population->truth.tile_size = dataset_shape(data)->tile_size;
    choose_costs(population, data, rng_fork(rng, STREAM_COSTS));
    const bool done =
        form_groups(population, settings->travellers, rng_fork(rng, STREAM_GROUPS), err) &&
        simulate(population, data, settings, rng_fork(rng, STREAM_TRIPS), err);
    return done ? TAKE(population) : NULL;
}

void population_delete(struct trip_population *population)
{
    if (!population)
        return;
    trips_done(&population->trips);
    free(population);
}

bool population_save(const struct trip_population *population, struct grid grid, const char *folder,
                     struct error *err)
{
    const struct class_costs *truth = &population->truth;
    json_auto_t *root = class_costs_to_json(truth);
    json_t *objectives = json_array();
    for (int i = 0; i < population->objectives; i++)
        json_array_append_new(objectives,
                              json_reals(population->objective_costs[i], truth->classifier.count));
    json_object_set_new(root, "objectives", objectives);
    for (int group = 0; group < truth->groups; group++) {
        json_t *entry = json_array_get(json_object_get(root, "groups"), (size_t)group);
        json_t *members = json_array();
        for (int i = 0; i < population->trips.traveller_count; i++)
            if (population->group_of[i] == group)
                json_array_append_new(members, json_string(population->trips.travellers[i]));
        json_object_set_new(entry, "weights",
                            json_reals(population->weights[group], population->objectives));
        json_object_set_new(entry, "travellers", members);
    }
    char path[PATH_SIZE];
    return trips_write(&population->trips, path_join(path, folder, "TRIPS.csv"), grid, err) &&
           json_file_save(path_join(path, folder, "truth.json"), root, FILE_QUICK, err);
}
