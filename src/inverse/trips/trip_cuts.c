#include "trip_cuts.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "opo/decide/path.h"

enum { KEPT = 16, SHARD_TRIPS = 2 * PATH_LANES };
enum { SAMPLE_TRIPS = 2400, SAMPLE_TRIPS_EACH = 24, HELD_OUT_EVERY = 4 };

/* As a margin, this share of an arc's cost forecasts real trips better than its length does. */
static const double descent_margin = 0.15;

struct path_scratch {
    struct path_solver *solver;
    float *costs; /* (PATH_LANES, tiles) */
    struct network_search search;
    double *arc_costs;
    int *steps; /* (PATH_LANES, tiles), or a graph's (arcs) */
    int lengths[PATH_LANES];
    bool *on_trip; /* (arcs), false between uses */
};

static bool is_chosen(enum trip_choice choice, int index, int count)
{
    const bool held_out = count > 1 && (count - 1 - index) % HELD_OUT_EVERY == 0 && index > 0;
    choice %= TRIPS_UNSAMPLED;
    return choice == TRIPS_KEPT ? !held_out : choice != TRIPS_HELD_OUT || held_out;
}

/* A sample takes travellers in random order until it is large enough for the groups. */
static void select_trips(struct trip_cuts *cuts, const struct trip_settings *settings,
                         enum trip_choice choice, int *order)
{
    const struct trip_evidence *evidence = cuts->evidence;
    const bool all = choice == TRIPS_ALL || choice > TRIPS_UNSAMPLED;
    const int enough = SAMPLE_TRIPS * (1 + settings->groups / 8);
    struct rng rng = rng_from((uint64_t)settings->seed);
    rng_permutation(&rng, order, evidence->travellers);
    for (int i = 0, seen = 0; i < evidence->travellers && (all || seen < enough); i++) {
        const int *first = evidence->first_trip + (all ? i : order[i]), made = first[1] - first[0];
        const int count =
            all ? made : MIN(made, MAX(SAMPLE_TRIPS_EACH, enough / evidence->travellers));
        for (int t = 0; t < count; t++)
            if (evidence->anonymous ? is_chosen(choice, order[i], evidence->count)
                                    : is_chosen(choice, t, count))
                cuts->source[cuts->count++] = first[0] + (int)((int64_t)t * made / count);
        cuts->first_trip[++cuts->travellers] = cuts->count;
        seen += count;
    }
}

static size_t known_size(const struct trip_cuts *cuts)
{
    return (size_t)(cuts->evidence->classes + 1) * KEPT;
}

bool cuts_init(struct trip_cuts *cuts, const struct trip_evidence *evidence,
               const struct trip_settings *settings, enum trip_choice choice, struct error *err)
{
    *cuts = (struct trip_cuts){evidence, settings->pool, .cancel = settings->cancel};
    struct arena *arena = &cuts->arena;
    cuts->first_trip = ARENA_ARRAY(arena, int, evidence->travellers + 1);
    cuts->source = ARENA_ARRAY(arena, int, evidence->count);
    cuts->choice = ARENA_ARRAY(arena, int, evidence->travellers);
    if (arena->failed)
        return FAIL_MEMORY(err);
    select_trips(cuts, settings, choice, cuts->choice);

    int *in_order = ARENA_ARRAY(arena, int, cuts->count);
    cuts->everyone = (struct trip_subset){cuts->count, in_order};
    cuts->results = ARENA_ARRAY(arena, double, cuts->count);
    cuts->retraced = ARENA_ARRAY(arena, double, cuts->count);
    cuts->arc_costs = ARENA_ARRAY(arena, double, evidence->network.arcs);
    cuts->known = ARENA_ARRAY(arena, float, cuts->count *known_size(cuts));
    cuts->added = ARENA_ARRAY(arena, int, cuts->count);
    cuts->by_group = ARENA_ARRAY(arena, int, cuts->count);
    cuts->least = ARENA_ARRAY(arena, double, cuts->travellers);
    cuts->scratch = ARENA_ARRAY(arena, struct path_scratch, pool_threads(cuts->pool));
    if (arena->failed)
        return FAIL_MEMORY(err);
    for (int trip = 0; trip < cuts->count; trip++)
        in_order[trip] = trip;
    const int arcs = evidence->drawing.count, lanes = trips_on_graph(evidence) ? 1 : PATH_LANES;
    for (int thread = 0; thread < pool_threads(cuts->pool); thread++) {
        struct path_scratch *scratch = &cuts->scratch[thread];
        scratch->steps = ARENA_ARRAY(arena, int, arcs *lanes + 1);
        scratch->on_trip = ARENA_ARRAY(arena, bool, arcs);
        if (trips_on_graph(evidence)) {
            scratch->arc_costs = ARENA_ARRAY(arena, double, arcs);
            network_search_init(&scratch->search, &evidence->network, arena);
            continue;
        }
        scratch->costs = ARENA_ARRAY(arena, float, arcs *lanes);
        if (!(scratch->solver = path_solver_new(evidence->shape.grid, PATH_SWEEP, err)))
            return false;
    }
    return !arena->failed || FAIL_MEMORY(err);
}

void cuts_done(struct trip_cuts *cuts)
{
    for (int thread = 0; cuts->scratch && thread < pool_threads(cuts->pool); thread++)
        path_solver_delete(cuts->scratch[thread].solver);
    arena_done(&cuts->arena);
}

void cuts_clear(struct trip_cuts *cuts)
{
    memset(cuts->known, 0, cuts->count * known_size(cuts) * sizeof *cuts->known);
    cuts->corrections = NULL;
    memset(cuts->added, 0, cuts->count * sizeof *cuts->added);
}

bool cuts_check_cancel(const struct trip_cuts *cuts, struct error *err)
{
    return !cancelled(cuts->cancel) || FAIL(err, "cancelled");
}

struct trip_subset cuts_of_traveller(const struct trip_cuts *cuts, int traveller)
{
    const int *first = cuts->first_trip + traveller;
    return (struct trip_subset){first[1] - first[0], cuts->everyone.trips + first[0]};
}

/* One pass over a subset's trips. */
struct trip_pass {
    struct trip_cuts *cuts;
    struct trip_subset subset;
    const double *costs;
    float narrow_costs[TRIP_MAX_CLASSES];
    float margin;      /* in lengths */
    double cost_share; /* if not 0, a graph's paths are searched with this margin instead */
    atomic_int *usage;
};

static struct trip_pass pass_of(struct trip_cuts *cuts, struct trip_subset subset,
                                const double *costs, float margin)
{
    struct trip_pass pass = {cuts, subset, costs, .margin = margin};
    for (int j = 0; j < cuts->evidence->classes; j++)
        pass.narrow_costs[j] = (float)costs[j];
    return pass;
}

/* The first place is never filled: its zeros stand for the trip itself. */
ALWAYS_INLINE int worst_known(const float *known, const float *costs, int classes, float *worst)
{
    float violations[KEPT], most = 0;
    memcpy(violations, known + classes * KEPT, sizeof violations);
    for (int j = 0; j < classes; j++) {
#pragma omp simd
        for (int place = 0; place < KEPT; place++)
            violations[place] += costs[j] * known[j * KEPT + place];
    }
#pragma omp simd reduction(max : most)
    for (int place = 0; place < KEPT; place++)
        most = violations[place] > most ? violations[place] : most;
    int first = KEPT - 1;
#pragma omp simd reduction(min : first)
    for (int place = 0; place < KEPT; place++)
        first = MIN(first, violations[place] == most ? place : KEPT);
    *worst = most;
    return first;
}

ALWAYS_INLINE void sum_worst_body(const struct trip_pass *pass, double *sums)
{
    struct trip_cuts *cuts = pass->cuts;
    const int classes = cuts->evidence->classes;
    for (int i = 0; i < pass->subset.count; i++) {
        const int trip = pass->subset.trips[i];
        const float *known = cuts->known + trip * known_size(cuts);
        float worst;
        const int place = worst_known(known, pass->narrow_costs, classes, &worst);
        cuts->results[trip] = worst;
        for (int j = 0; j <= classes; j++)
            sums[j] += known[j * KEPT + place];
    }
}
static VECTOR_FUNCTION(sum_worst, (const struct trip_pass *pass, double *sums), (pass, sums))

double cuts_lower_bound(struct trip_cuts *cuts, struct trip_subset subset, const double *costs,
                        double *slope)
{
    const int classes = cuts->evidence->classes;
    const struct trip_pass pass = pass_of(cuts, subset, costs, 1);
    double sums[TRIP_MAX_CLASSES + 1] = {0};
    sum_worst(&pass, sums);
    double total = sums[classes];
    for (int j = 0; j < classes; j++)
        total += sums[j] * costs[j];
    if (slope)
        memcpy(slope, sums, classes * sizeof *slope);
    return total;
}

static const struct trip *trip_at(const struct trip_pass *pass, int index)
{
    return &pass->cuts->evidence->list[pass->cuts->source[pass->subset.trips[index]]];
}

static struct path_ends augmented_costs(const struct trip_pass *pass, const struct trip *trip,
                                        float *costs)
{
    const struct trip_evidence *evidence = pass->cuts->evidence;
    const struct grid grid = evidence->shape.grid;
    const uint8_t *terrain = evidence->terrain[trip->map];
    const int *walked = evidence->steps + trip->first;
    for (int tile = 0; tile < grid_size(grid); tile++)
        costs[tile] = pass->narrow_costs[terrain[tile]] - pass->margin;
    for (int i = 0; i < trip->length; i++)
        costs[walked[i]] = pass->narrow_costs[terrain[walked[i]]];
    return (struct path_ends){grid_tile(grid, walked[0]),
                              grid_tile(grid, walked[trip->length - 1])};
}

static void keep_if_new(const struct trip_pass *pass, int trip, const double *difference,
                        double violation)
{
    struct trip_cuts *cuts = pass->cuts;
    const int classes = cuts->evidence->classes;
    float *known = cuts->known + trip * known_size(cuts), worst;
    worst_known(known, pass->narrow_costs, classes, &worst);
    if (violation <= worst + 1e-3)
        return;
    const int place = 1 + cuts->added[trip]++ % (KEPT - 1);
    for (int j = 0; j <= classes; j++)
        known[j * KEPT + place] = (float)difference[j];
}

/* Sums are made anew from the arcs, so that they are as exact as the costs. */
static void score_path(const struct trip_pass *pass, int index, bool *on_trip, const int *steps,
                       int length)
{
    struct trip_cuts *cuts = pass->cuts;
    const struct trip_evidence *evidence = cuts->evidence;
    const struct trip *trip = trip_at(pass, index);
    const int *walked = evidence->steps + trip->first;
    const int classes = evidence->classes, number = pass->subset.trips[index];
    double difference[TRIP_MAX_CLASSES + 1], shared[2] = {0}, trip_cost = 0;
    memset(difference, 0, classes * sizeof *difference);
    for (int i = 0; i < trip->length; i++) {
        trip_add_arc(evidence, trip->map, walked[i],
                     cuts->corrections ? cuts->corrections[walked[i]] : 1, difference);
        on_trip[walked[i]] = true;
    }
    for (int j = 0; j < classes; j++)
        trip_cost += difference[j] * pass->costs[j];
    for (int i = 0; i < length; i++) {
        trip_add_arc(evidence, trip->map, steps[i],
                     cuts->corrections ? -cuts->corrections[steps[i]] : -1, difference);
        shared[on_trip[steps[i]]] += evidence->lengths[steps[i]];
        if (pass->usage)
            atomic_fetch_add_explicit(&pass->usage[steps[i]], 1, memory_order_relaxed);
    }
    for (int i = 0; i < trip->length; i++) {
        on_trip[walked[i]] = false;
        if (pass->usage)
            atomic_fetch_sub_explicit(&pass->usage[walked[i]], 1, memory_order_relaxed);
    }
    double violation = difference[classes] = pass->margin * shared[false];
    for (int j = 0; j < classes; j++)
        violation += difference[j] * pass->costs[j];
    cuts->retraced[number] = shared[true];
    cuts->results[number] =
        fmax(violation, 0) / (pass->margin > 0 ? 1 : fmax(trip_cost - violation, 1e-9));
    if (pass->margin > 0)
        keep_if_new(pass, number, difference, violation);
}

/* The trip's own arcs get their margin back for the search. A round trip has no arcs left. */
static int solve_on_graph(const struct trip_pass *pass, const struct trip *trip,
                          struct path_scratch *scratch)
{
    const struct trip_evidence *evidence = pass->cuts->evidence;
    const int *walked = evidence->steps + trip->first;
    if (trip->length == 0)
        return 0;
    for (int i = 0; i < trip->length; i++)
        scratch->arc_costs[walked[i]] += pass->cost_share > 0
                                             ? pass->cost_share * scratch->arc_costs[walked[i]]
                                             : pass->margin * evidence->lengths[walked[i]];
    const int length = network_dijkstra(&scratch->search, evidence->network.from[walked[0]],
                                        evidence->network.to[walked[trip->length - 1]],
                                        scratch->arc_costs, scratch->steps);
    for (int i = 0; i < trip->length; i++)
        scratch->arc_costs[walked[i]] = pass->cuts->arc_costs[walked[i]];
    return length;
}

/* A grid's small maps are solved many at a time, one in each vector lane. */
static void solve_shard(void *context, int shard, int thread)
{
    const struct trip_pass *pass = context;
    struct path_scratch *scratch = &pass->cuts->scratch[thread];
    const size_t arcs = pass->cuts->evidence->drawing.count;
    const int end = MIN((shard + 1) * SHARD_TRIPS, pass->subset.count),
              lanes = scratch->solver ? PATH_LANES : 1;
    if (!scratch->solver)
        memcpy(scratch->arc_costs, pass->cuts->arc_costs, arcs * sizeof *scratch->arc_costs);
    for (int first = shard * SHARD_TRIPS; first < end; first += lanes) {
        const int count = MIN(lanes, end - first);
        struct path_ends ends[PATH_LANES];
        for (int i = 0; scratch->solver && i < count; i++)
            ends[i] = augmented_costs(pass, trip_at(pass, first + i), scratch->costs + i * arcs);
        if (scratch->solver)
            path_solve_each(scratch->solver, ends, scratch->costs, count, scratch->steps,
                            scratch->lengths);
        else
            scratch->lengths[0] = solve_on_graph(pass, trip_at(pass, first), scratch);
        for (int i = 0; i < count; i++)
            score_path(pass, first + i, scratch->on_trip, scratch->steps + i * arcs,
                       scratch->lengths[i]);
    }
}

static double solve_subset(struct trip_pass pass)
{
    struct trip_cuts *cuts = pass.cuts;
    const struct trip_subset subset = pass.subset;
    for (int arc = 0; arc < cuts->evidence->network.arcs; arc++) {
        const double length = cuts->evidence->lengths[arc];
        cuts->arc_costs[arc] =
            fmax(trip_arc_cost(cuts->evidence, cuts->corrections, 0, arc, pass.costs) -
                     (pass.cost_share > 0 ? 0 : pass.margin * length),
                 TRIP_LEAST_COST * length);
    }
    pool_run(subset.count > 1 ? cuts->pool : NULL, (subset.count + SHARD_TRIPS - 1) / SHARD_TRIPS,
             solve_shard, &pass);
    double total = 0;
    for (int i = 0; i < subset.count; i++)
        total += cuts->results[subset.trips[i]];
    return total;
}

double cuts_separate(struct trip_cuts *cuts, struct trip_subset subset, const double *costs)
{
    return solve_subset(pass_of(cuts, subset, costs, 1));
}

void cuts_count_usage(struct trip_cuts *cuts, struct trip_subset subset, const double *costs,
                      atomic_int *usage)
{
    struct trip_pass pass = pass_of(cuts, subset, costs, 1);
    pass.cost_share = descent_margin;
    pass.usage = usage;
    solve_subset(pass);
}

struct trip_score cuts_score(struct trip_cuts *cuts, struct trip_subset subset, const double *costs)
{
    struct trip_score score = {subset.count, 0,
                               solve_subset(pass_of(cuts, subset, costs, 0)) / subset.count};
    for (int i = 0; i < subset.count; i++) {
        score.unexplained += cuts->results[subset.trips[i]] > TRIP_EXPLAINED;
        score.retraced += cuts->retraced[subset.trips[i]];
        score.walked += cuts->evidence->list[cuts->source[subset.trips[i]]].walked;
    }
    return score;
}

struct trip_score cuts_baseline(struct trip_cuts *cuts)
{
    double costs[TRIP_MAX_CLASSES] = {0};
    for (int j = 0; j < cuts->evidence->classes - cuts->evidence->attributes; j++)
        costs[j] = 1;
    cuts->corrections = NULL;
    return cuts_score(cuts, cuts->everyone, costs);
}

const int *cuts_shortest(struct trip_cuts *cuts, int trip, const double *costs, int *length)
{
    solve_subset(pass_of(cuts, (struct trip_subset){1, &trip}, costs, 0));
    *length = cuts->scratch->lengths[0];
    return cuts->scratch->steps;
}
