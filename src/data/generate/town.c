/* A town of avenues, streets and lanes, with tolls on the avenues. Half of its drivers mind time
 * and half mind money; and all avoid a few roadworks, which no attribute shows. */
#include <math.h>

#include "opo/base/random.h"
#include "opo/data/trips.h"

enum { COLS = 11, ROWS = 7, NODES = COLS * ROWS, ARCS = 4 * NODES - 2 * (COLS + ROWS) };
enum { DRIVERS = 120, TRIPS_EACH = 12, WORKS_EVERY = 23 };
enum { LENGTH, ROAD, TOLL, COLUMNS };
enum { AVENUE, STREET, LANE };

/* Of a metre on each kind of road, and of a unit of toll. */
static const double preferences[2][LANE + 2] = {{0.6, 1.2, 2, 20}, {0.9, 1, 1.1, 400}};

struct town {
    const char *arc_names[ARCS], *node_names[NODES];
    double x[NODES], y[NODES], lengths[ARCS], tolls[ARCS];
    int from[ARCS], to[ARCS], roads[ARCS];
    struct arc_attribute columns[COLUMNS];
};

static void lay_roads(struct town *town, struct rng *rng, struct arena *arena)
{
    int arc = 0;
    for (int node = 0; node < NODES; node++) {
        const int row = node / COLS, col = node % COLS;
        town->node_names[node] = arena_format(arena, "%c%d", 'A' + col, row + 1);
        town->x[node] = 300 * col + rng_between(rng, -70, 70);
        town->y[node] = 300 * row + rng_between(rng, -70, 70);
        for (int way = 0; way < 4; way++) {
            const bool across = way < 2;
            const int other = node - (across ? 1 : COLS), line = across ? row : col;
            if ((across ? col : row) == 0)
                continue;
            town->from[arc] = way % 2 ? node : other;
            town->to[arc] = way % 2 ? other : node;
            town->arc_names[arc] = arena_format(arena, "%s-%s", town->node_names[town->from[arc]],
                                                town->node_names[town->to[arc]]);
            town->lengths[arc] =
                hypot(town->x[node] - town->x[other], town->y[node] - town->y[other]);
            town->roads[arc] = line % 4 == 1 ? AVENUE : line % 2 ? STREET : LANE - line % 4 / 2;
            town->tolls[arc] = town->roads[arc] == AVENUE ? 0.25 * rng_below(rng, 4) : 0;
            arc++;
        }
    }
}

bool town_generate(struct graph *graph, struct trips *trips, struct error *err)
{
    struct rng rng = rng_from(1);
    struct town *town = checked(ARENA_ARRAY(&graph->arena, struct town, 1), err);
    if (!town)
        return false;
    lay_roads(town, &rng, &graph->arena);
    town->columns[LENGTH] = (struct arc_attribute){"length", true, .numbers = town->lengths};
    town->columns[ROAD] = (struct arc_attribute){
        "road", .labels = town->roads,
        .label_numbers = json_pack("{si si si}", "avenue", AVENUE, "street", STREET, "lane", LANE)};
    town->columns[TOLL] = (struct arc_attribute){"toll", true, .numbers = town->tolls};
    graph->attributes = town->columns;
    graph->attribute_count = COLUMNS;
    graph->drawing = (struct drawing){DRAWING_GRAPH,
                                      ARCS,
                                      town->arc_names,
                                      .x = town->x,
                                      .y = town->y,
                                      NODES,
                                      town->node_names,
                                      town->from,
                                      town->to,
                                      -1,
                                      -1};
    struct network_search search;
    network_init(&graph->network, NODES, ARCS, town->from, town->to, &graph->arena);
    network_search_init(&search, &graph->network, &graph->arena);
    *trips = (struct trips){.traveller_count = DRIVERS};
    trips->travellers = ARENA_ARRAY(&trips->arena, const char *, DRIVERS);
    trips->list = ARENA_ARRAY(&trips->arena, struct trip, DRIVERS * TRIPS_EACH);
    trips->steps = arena_take(&trips->arena, DRIVERS, sizeof(int[TRIPS_EACH][NODES]));
    if (graph->arena.failed || trips->arena.failed)
        return FAIL_MEMORY(err);
    for (int driver = 0; driver < DRIVERS; driver++) {
        trips->travellers[driver] = arena_format(&trips->arena, "%d", driver);
        for (int i = 0; i < TRIPS_EACH; i++) {
            double costs[ARCS];
            for (int arc = 0; arc < ARCS; arc++)
                costs[arc] = (town->lengths[arc] * preferences[driver % 2][town->roads[arc]] +
                              town->tolls[arc] * preferences[driver % 2][LANE + 1]) *
                             (arc / 2 % WORKS_EVERY ? 1 : 2.5) * exp(0.05 * rng_normal(&rng));
            const int start = rng_below(&rng, NODES),
                      goal = (start + NODES / 4 + rng_below(&rng, NODES / 2)) % NODES;
            const int length =
                network_dijkstra(&search, start, goal, costs, trips->steps + trips->step_count);
            trips->list[trips->count++] = (struct trip){driver, 0, trips->step_count, length};
            trips->step_count += length;
        }
    }
    return !trips->arena.failed || FAIL_MEMORY(err);
}
