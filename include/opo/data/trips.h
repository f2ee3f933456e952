/* The paths that travellers took over the training maps or over a graph, as recorded or as
 * simulated. */
#pragma once

#include "opo/data/classes.h"
#include "opo/decide/graph.h"

enum { TRIPS_MAX_ROWS = 100000000, POPULATION_MAX_OBJECTIVES = 8 };

struct trip {
    int traveller, map;
    int first, length; /* its stretch of `steps` */
    float walked;      /* its whole length, once it has been measured */
};

/* Starts as {0}. Call trips_done() also after a failure. */
struct trips {
    int traveller_count, count, step_count;
    const char **travellers; /* their ids, in order of first appearance */
    struct trip *list;       /* in the file's order */
    int *steps; /* arcs, or tiles by their grid indices; each joins on to the one before */
    struct arena arena;
};

/* A trip is a run of rows with one traveller and map, and one value in the optional column `trip`.
 * A row that repeats the tile before it is dropped. A jump, a tile off the grid and a map that is
 * not among the first `maps` fail with their line. */
bool trips_read(struct trips *trips, const char *path, struct grid grid, int maps,
                struct error *err);

/* The columns are trip, arc and, optionally, traveller; without it each trip is a traveller. */
bool trips_read_arcs(struct trips *trips, const char *path, const struct graph *graph,
                     struct error *err);
bool trips_write(const struct trips *trips, const char *path, struct grid grid, struct error *err);
void trips_done(struct trips *trips);

/* The built-in example of trips on a graph. */
#define TOWN_EXAMPLE "example:town"
bool town_generate(struct graph *graph, struct trips *trips, struct error *err);

struct population_settings {
    int travellers, groups, objectives;
    int trips;    /* of each traveller, on different maps while they last */
    double noise; /* the relative deviation of each tile's cost, drawn anew for each trip */
    int seed;
};

/* --travellers, --groups, --objectives, --trips, --noise and --seed; 120, 3, 2, 10, 0.05 and 0. */
extern const struct option_row population_options[];
void population_defaults(struct population_settings *settings);

/* Each group weighs the objectives in its own way, and its members take shortest paths between
 * random, distant tiles. */
struct trip_population {
    struct trips trips;
    int *group_of; /* per traveller */
    int objectives;
    double objective_costs[POPULATION_MAX_OBJECTIVES][CLASS_MAX];
    double weights[CLASS_MAX_GROUPS][POPULATION_MAX_OBJECTIVES];
    struct class_costs truth;
};

struct trip_population *population_new(const struct dataset *data,
                                       const struct population_settings *settings,
                                       struct error *err);
void population_delete(struct trip_population *population);
OWNABLE(population_delete, struct trip_population)

/* TRIPS.csv, and truth.json: a file for --costs, with each group's weights and travellers. */
bool population_save(const struct trip_population *population, struct grid grid, const char *folder,
                     struct error *err);
