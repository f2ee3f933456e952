/* A town on a river, with three bridges between Home and Port. Each district has its own traffic,
 * which multiplies the times of its roads. The mall, the arena, the zoo and the two ends vary most,
 * but no good path goes near the first three, and every path uses the ends. What decides the path
 * is the quieter traffic round the bridges. */
#include <math.h>

#include "examples.h"
#include "opo/base/macros.h"

enum { DAYS = 600, TRIPS_A_DAY = 3 };

enum node {
    HOME,
    GATE,
    OAK,
    HILL,
    MILL,
    BARN,
    PARK,
    INN,
    HALL,
    BANK,
    POND,
    FORD,
    WEIR,
    QUAY,
    TOLL,
    PORT,
    MALL,
    SHOP,
    LIDO,
    FARM,
    ARENA,
    FAIR,
    CAMP,
    ZOO,
    CLIFF,
    NODE_COUNT
};

static const struct {
    const char *name;
    double x, y; /* in kilometres */
} nodes[NODE_COUNT] = {
    {"Home", 0, 5},       {"Gate", 1.9, 5},    {"Oak", 3.7, 7},    {"Hill", 6.2, 7.7},
    {"Mill", 9, 7.7},     {"Barn", 11.5, 7},   {"Park", 4.2, 5.1}, {"Inn", 6.4, 5.3},
    {"Hall", 8.8, 5},     {"Bank", 11, 5.1},   {"Pond", 3.6, 3},   {"Ford", 6.1, 2.6},
    {"Weir", 8.9, 2.4},   {"Quay", 11.6, 3},   {"Toll", 13.3, 5},  {"Port", 15.2, 5},
    {"Mall", 1, 8.4},     {"Shop", 3.2, 10},   {"Lido", 6, 10.2},  {"Farm", 3.4, 0.3},
    {"Arena", 9.8, 0},    {"Fair", 12.6, 0.2}, {"Camp", 14.6, 2},  {"Zoo", 11.2, 10},
    {"Cliff", 14.2, 8.6},
};

enum district {
    CALM,
    NORTH,
    CENTRE,
    SOUTH,
    WEST_END,
    EAST_END,
    SHOPS,
    EVENTS,
    COAST,
    DISTRICT_COUNT
};

/* Of the logarithm of a road's time: its deviation, and its rise in the rush hour and in rain. */
static const struct {
    double spread, rush, rain;
} districts[DISTRICT_COUNT] = {
    [CALM] = {0.05, 0.1, 0.05},  [NORTH] = {0.42, 0.1, 0.05},  [CENTRE] = {0.42, 0.25, 0.05},
    [SOUTH] = {0.42, 0.1, 0.15}, [WEST_END] = {0.6, 0.3, 0.1}, [EAST_END] = {0.6, 0.3, 0.1},
    [SHOPS] = {0.5, 0.2, 0.1},   [EVENTS] = {0.55, 0.1, 0.05}, [COAST] = {0.5, 0, -0.1},
};

/* Each is two arcs, and one sensor. */
static const struct road {
    enum node a, b;
    enum district district;
    double pace; /* minutes a kilometre */
} roads[] = {
    {HOME, GATE, WEST_END, 4.5}, {TOLL, PORT, EAST_END, 4.5}, {GATE, OAK, CALM, 1.2},
    {OAK, HILL, CALM, 1.2},      {HILL, MILL, NORTH, 2.6},    {MILL, BARN, NORTH, 1.2},
    {BARN, TOLL, CALM, 1.2},     {GATE, PARK, CALM, 1.4},     {PARK, INN, CENTRE, 1.4},
    {INN, HALL, CENTRE, 3},      {HALL, BANK, CALM, 1.4},     {BANK, TOLL, CALM, 1.4},
    {GATE, POND, CALM, 1.2},     {POND, FORD, CALM, 1.2},     {FORD, WEIR, SOUTH, 2.6},
    {WEIR, QUAY, SOUTH, 1.2},    {QUAY, TOLL, CALM, 1.2},     {OAK, PARK, CALM, 1.5},
    {PARK, POND, CALM, 1.5},     {HILL, INN, CALM, 1.3},      {INN, FORD, CALM, 1.3},
    {MILL, HALL, CALM, 1.3},     {HALL, WEIR, CALM, 1.3},     {BARN, BANK, CALM, 1.5},
    {BANK, QUAY, CALM, 1.5},     {GATE, MALL, SHOPS, 3},      {MALL, SHOP, SHOPS, 3},
    {SHOP, OAK, SHOPS, 3},       {SHOP, LIDO, SHOPS, 3},      {LIDO, HILL, SHOPS, 3},
    {POND, FARM, CALM, 2},       {FARM, FORD, CALM, 2},       {WEIR, ARENA, EVENTS, 3.5},
    {ARENA, FAIR, EVENTS, 3.5},  {FAIR, QUAY, EVENTS, 3.5},   {FAIR, CAMP, EVENTS, 3.5},
    {CAMP, TOLL, EVENTS, 3.5},   {MILL, ZOO, COAST, 3},       {ZOO, CLIFF, COAST, 3},
    {CLIFF, TOLL, COAST, 3},
};

static const char *tail(int arc)
{
    return nodes[arc % 2 ? roads[arc / 2].b : roads[arc / 2].a].name;
}

static const char *head(int arc)
{
    return tail(arc ^ 1);
}

static void write_nodes(FILE *stream)
{
    fputs("node,x,y\n", stream);
    for (int i = 0; i < NODE_COUNT; i++)
        fprintf(stream, "%s,%g,%g\n", nodes[i].name, nodes[i].x, nodes[i].y);
}

static void write_arcs(FILE *stream)
{
    fputs("name,from,to\n", stream);
    for (int arc = 0; arc < 2 * COUNT_OF(roads); arc++)
        fprintf(stream, "%s_%s,%s,%s\n", tail(arc), head(arc), tail(arc), head(arc));
}

static void write_sensors(FILE *stream)
{
    fputs("sensor,columns,price,x,y\nhour,,0,,\nweather,,0,,\n", stream);
    for (int i = 0; i < COUNT_OF(roads); i++) {
        const struct road *road = &roads[i];
        const char *a = tail(2 * i), *b = head(2 * i);
        fprintf(stream, "%s_%s,%s_%s %s_%s,%d,%g,%g\n", a, b, a, b, b, a, road->pace > 2 ? 3 : 2,
                (nodes[road->a].x + nodes[road->b].x) / 2,
                (nodes[road->a].y + nodes[road->b].y) / 2);
    }
}

static void write_times(FILE *stream, bool rush, bool rain, struct rng *rng)
{
    double traffic[DISTRICT_COUNT];
    for (int i = 0; i < DISTRICT_COUNT; i++)
        traffic[i] = districts[i].spread * rng_normal(rng) + rush * districts[i].rush +
                     rain * districts[i].rain;
    for (int arc = 0; arc < 2 * COUNT_OF(roads); arc++) {
        const struct road *road = &roads[arc / 2];
        const double length =
            hypot(nodes[road->a].x - nodes[road->b].x, nodes[road->a].y - nodes[road->b].y);
        fprintf(stream, ",%.1f",
                length * road->pace * exp(traffic[road->district] + 0.08 * rng_normal(rng)));
    }
    fputc('\n', stream);
}

static void write_table(FILE *stream)
{
    static const char *const hours[TRIPS_A_DAY] = {"morning", "noon", "evening"};
    struct rng rng = rng_from(1);
    fputs("date,hour,weather", stream);
    for (int arc = 0; arc < 2 * COUNT_OF(roads); arc++)
        fprintf(stream, ",%s_%s", tail(arc), head(arc));
    fputc('\n', stream);
    for (int day = 0; day < DAYS; day++) {
        const bool rain = rng_uniform(&rng) < 0.3;
        for (int trip = 0; trip < TRIPS_A_DAY; trip++) {
            example_put_date(stream, day);
            fprintf(stream, ",%s,%s", hours[trip], rain ? "rain" : "dry");
            write_times(stream, trip != 1, rain, &rng);
        }
    }
}

const struct table_example roads_example = {
    .name = "example:roads",
    .summary = "which roads to watch, for the quickest way across a town",
    .sensors = 3,
    .decision = "arcs.csv",
    .start = "Home",
    .goal = "Port",
    .files = (const struct example_file[]){{"table.csv", write_table},
                                           {"sensors.csv", write_sensors},
                                           {"arcs.csv", write_arcs},
                                           {"nodes.csv", write_nodes},
                                           {0}},
};
