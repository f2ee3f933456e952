#include "trip_rivals.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"
#include "opo/decide/path.h"

enum { KEPT = 16, SHARD_TRIPS = 4 * PATH_LANES };
enum { SAMPLE_TRIPS = 2400, SAMPLE_TRIPS_EACH = 24, HELD_OUT_EVERY = 4 };

struct rival_scratch {
    struct path_solver *solver;
    float *costs; /* (PATH_LANES, tiles) */
    int *steps;   /* the same */
};

static bool is_chosen(enum trip_choice choice, int index, int count)
{
    const bool held_out = count > 1 && (count - 1 - index) % HELD_OUT_EVERY == 0 && index > 0;
    return choice == TRIPS_KEPT ? !held_out : choice != TRIPS_HELD_OUT || held_out;
}

/* A sample takes travellers in random order until it is large enough for the groups. */
static void select_trips(struct rivals *rivals, const struct trip_settings *settings,
                         enum trip_choice choice, int *order)
{
    const struct trip_evidence *evidence = rivals->evidence;
    const bool all = choice == TRIPS_ALL;
    const int enough = SAMPLE_TRIPS * (1 + settings->groups / 8);
    struct rng rng = rng_from((uint64_t)settings->seed);
    rng_permutation(&rng, order, evidence->travellers);
    for (int i = 0, seen = 0; i < evidence->travellers && (all || seen < enough); i++) {
        const int *first = evidence->first_trip + (all ? i : order[i]), made = first[1] - first[0];
        const int count =
            all ? made : MIN(made, MAX(SAMPLE_TRIPS_EACH, enough / evidence->travellers));
        for (int t = 0; t < count; t++)
            if (is_chosen(choice, t, count))
                rivals->source[rivals->count++] = first[0] + (int)((int64_t)t * made / count);
        rivals->first_trip[++rivals->travellers] = rivals->count;
        seen += count;
    }
}

static size_t known_size(const struct rivals *rivals)
{
    return (size_t)(rivals->evidence->classes + 1) * KEPT;
}

bool rivals_init(struct rivals *rivals, const struct trip_evidence *evidence,
                 const struct trip_settings *settings, enum trip_choice choice, struct error *err)
{
    *rivals = (struct rivals){evidence, settings->pool, .cancel = settings->cancel};
    struct arena *arena = &rivals->arena;
    rivals->first_trip = ARENA_ARRAY(arena, int, evidence->travellers + 1);
    rivals->source = ARENA_ARRAY(arena, int, evidence->count);
    rivals->choice = ARENA_ARRAY(arena, int, evidence->travellers);
    if (arena->failed)
        return FAIL_MEMORY(err);
    select_trips(rivals, settings, choice, rivals->choice);

    int *in_order = ARENA_ARRAY(arena, int, rivals->count);
    rivals->everyone = (struct party){rivals->count, in_order};
    rivals->results = ARENA_ARRAY(arena, double, rivals->count);
    rivals->known = ARENA_ARRAY(arena, float, rivals->count *known_size(rivals));
    rivals->added = ARENA_ARRAY(arena, int, rivals->count);
    rivals->mustered = ARENA_ARRAY(arena, int, rivals->count);
    rivals->least = ARENA_ARRAY(arena, double, rivals->travellers);
    rivals->scratch = ARENA_ARRAY(arena, struct rival_scratch, pool_threads(rivals->pool));
    if (arena->failed)
        return FAIL_MEMORY(err);
    for (int trip = 0; trip < rivals->count; trip++)
        in_order[trip] = trip;
    const struct grid grid = evidence->shape.grid;
    for (int thread = 0; thread < pool_threads(rivals->pool); thread++) {
        struct rival_scratch *scratch = &rivals->scratch[thread];
        scratch->costs = ARENA_ARRAY(arena, float, grid_size(grid) * PATH_LANES);
        scratch->steps = ARENA_ARRAY(arena, int, grid_size(grid) * PATH_LANES);
        if (!(scratch->solver = path_solver_new(grid, PATH_SWEEP, err)))
            return false;
    }
    return !arena->failed || FAIL_MEMORY(err);
}

void rivals_done(struct rivals *rivals)
{
    for (int thread = 0; rivals->scratch && thread < pool_threads(rivals->pool); thread++)
        path_solver_delete(rivals->scratch[thread].solver);
    arena_done(&rivals->arena);
}

void rivals_forget(struct rivals *rivals)
{
    memset(rivals->known, 0, rivals->count * known_size(rivals) * sizeof *rivals->known);
    memset(rivals->added, 0, rivals->count * sizeof *rivals->added);
}

bool rivals_go_on(const struct rivals *rivals, struct error *err)
{
    return !cancelled(rivals->cancel) || FAIL(err, "cancelled");
}

struct party rivals_of_traveller(const struct rivals *rivals, int traveller)
{
    const int *first = rivals->first_trip + traveller;
    return (struct party){first[1] - first[0], rivals->everyone.trips + first[0]};
}

void rivals_muster(struct rivals *rivals, const int *group_of, int groups)
{
    int *next = rivals->mustered;
    for (int group = 0; group < groups; group++) {
        const int *first = next;
        for (int i = 0; i < rivals->travellers; i++)
            if (group_of[i] == group)
                for (int trip = rivals->first_trip[i]; trip < rivals->first_trip[i + 1]; trip++)
                    *next++ = trip;
        rivals->groups[group] = (struct party){(int)(next - first), first};
    }
}

/* One pass over a party's trips. */
struct pass {
    struct rivals *rivals;
    struct party party;
    const double *costs;
    float narrow_costs[TRIP_MAX_CLASSES];
    float margin;
};

static struct pass pass_of(struct rivals *rivals, struct party party, const double *costs,
                           float margin)
{
    struct pass pass = {rivals, party, costs, .margin = margin};
    for (int j = 0; j < rivals->evidence->classes; j++)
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

ALWAYS_INLINE void sum_worst_body(const struct pass *pass, double *sums)
{
    struct rivals *rivals = pass->rivals;
    const int classes = rivals->evidence->classes;
    for (int i = 0; i < pass->party.count; i++) {
        const int trip = pass->party.trips[i];
        const float *known = rivals->known + trip * known_size(rivals);
        float worst;
        const int place = worst_known(known, pass->narrow_costs, classes, &worst);
        rivals->results[trip] = worst;
        for (int j = 0; j <= classes; j++)
            sums[j] += known[j * KEPT + place];
    }
}
static VECTOR_FUNCTION(sum_worst, (const struct pass *pass, double *sums), (pass, sums))

    double rivals_recall(struct rivals *rivals, struct party party, const double *costs,
                         double *slope)
{
    const int classes = rivals->evidence->classes;
    const struct pass pass = pass_of(rivals, party, costs, 1);
    double sums[TRIP_MAX_CLASSES + 1] = {0};
    sum_worst(&pass, sums);
    double total = sums[classes];
    for (int j = 0; j < classes; j++)
        total += sums[j] * costs[j];
    if (slope)
        memcpy(slope, sums, classes * sizeof *slope);
    return total;
}

static const struct trip *trip_at(const struct pass *pass, int index)
{
    return &pass->rivals->evidence->list[pass->rivals->source[pass->party.trips[index]]];
}

static struct path_ends lay_costs(const struct pass *pass, const struct trip *trip, float *costs)
{
    const struct trip_evidence *evidence = pass->rivals->evidence;
    const struct grid grid = evidence->shape.grid;
    const uint8_t *terrain = evidence->terrain[trip->map];
    const int *walked = evidence->tiles + trip->first;
    for (int tile = 0; tile < grid_size(grid); tile++)
        costs[tile] = pass->narrow_costs[terrain[tile]] - pass->margin;
    for (int i = 0; i < trip->length; i++)
        costs[walked[i]] = pass->narrow_costs[terrain[walked[i]]];
    return (struct path_ends){grid_tile(grid, walked[0]),
                              grid_tile(grid, walked[trip->length - 1])};
}

static void keep_if_new(const struct pass *pass, int trip, const int *difference, double violation)
{
    struct rivals *rivals = pass->rivals;
    const int classes = rivals->evidence->classes;
    float *known = rivals->known + trip * known_size(rivals), worst;
    worst_known(known, pass->narrow_costs, classes, &worst);
    if (violation <= worst + 1e-3)
        return;
    const int place = 1 + rivals->added[trip]++ % (KEPT - 1);
    for (int j = 0; j <= classes; j++)
        known[j * KEPT + place] = (float)difference[j];
}

/* Sums are made anew from whole counts, so that they are as exact as the costs. */
static void judge(const struct pass *pass, int index, const float *laid, const int *steps,
                  int length)
{
    const struct trip_evidence *evidence = pass->rivals->evidence;
    const struct trip *trip = trip_at(pass, index);
    const uint8_t *terrain = evidence->terrain[trip->map];
    const int classes = evidence->classes, number = pass->party.trips[index];
    int difference[TRIP_MAX_CLASSES + 1] = {0};
    double shortest = 0;
    for (int i = 0; i < trip->length; i++)
        difference[terrain[evidence->tiles[trip->first + i]]]++;
    for (int i = 0; i < length; i++) {
        const int class = terrain[steps[i]];
        difference[class]--;
        difference[classes] += laid[steps[i]] < pass->narrow_costs[class];
        shortest += pass->costs[class];
    }
    double violation = difference[classes];
    for (int j = 0; j < classes; j++)
        violation += difference[j] * pass->costs[j];
    pass->rivals->results[number] = fmax(violation, 0) / (pass->margin > 0 ? 1 : shortest);
    if (pass->margin > 0)
        keep_if_new(pass, number, difference, violation);
}

static void solve_shard(void *context, int shard, int thread)
{
    const struct pass *pass = context;
    const struct rival_scratch *scratch = &pass->rivals->scratch[thread];
    const size_t tiles = grid_size(pass->rivals->evidence->shape.grid);
    const int end = MIN((shard + 1) * SHARD_TRIPS, pass->party.count);
    for (int first = shard * SHARD_TRIPS; first < end; first += PATH_LANES) {
        const int count = MIN(PATH_LANES, end - first);
        struct path_ends ends[PATH_LANES];
        int lengths[PATH_LANES];
        for (int i = 0; i < count; i++)
            ends[i] = lay_costs(pass, trip_at(pass, first + i), scratch->costs + i * tiles);
        path_solve_each(scratch->solver, ends, scratch->costs, count, scratch->steps, lengths);
        for (int i = 0; i < count; i++)
            judge(pass, first + i, scratch->costs + i * tiles, scratch->steps + i * tiles,
                  lengths[i]);
    }
}

static double solve_party(struct rivals *rivals, struct party party, const double *costs,
                          float margin)
{
    struct pass pass = pass_of(rivals, party, costs, margin);
    pool_run(rivals->pool, (party.count + SHARD_TRIPS - 1) / SHARD_TRIPS, solve_shard, &pass);
    double total = 0;
    for (int i = 0; i < party.count; i++)
        total += rivals->results[party.trips[i]];
    return total;
}

double rivals_find(struct rivals *rivals, struct party party, const double *costs)
{
    return solve_party(rivals, party, costs, 1);
}

struct trip_score rivals_score(struct rivals *rivals, struct party party, const double *costs)
{
    struct trip_score score = {party.count, 0, solve_party(rivals, party, costs, 0) / party.count};
    for (int i = 0; i < party.count; i++)
        score.unexplained += rivals->results[party.trips[i]] > TRIP_EXPLAINED;
    return score;
}

double rivals_traveller_total(const struct rivals *rivals, int traveller)
{
    double total = 0;
    for (int trip = rivals->first_trip[traveller]; trip < rivals->first_trip[traveller + 1]; trip++)
        total += rivals->results[trip];
    return total;
}

double rivals_model_loss(struct rivals *rivals, const struct trip_model *model)
{
    double costs[TRIP_MAX_CLASSES], total = 0;
    for (int group = 0; group < model->groups; group++) {
        trip_model_costs(model, group, costs);
        total += rivals_find(rivals, rivals->groups[group], costs);
    }
    return total;
}

struct trip_score rivals_model_score(struct rivals *rivals, const struct trip_model *model,
                                     struct trip_score *by_group)
{
    struct trip_score all = {0};
    for (int group = 0; group < model->groups; group++) {
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(model, group, costs);
        const struct trip_score score = rivals_score(rivals, rivals->groups[group], costs);
        all.trips += score.trips;
        all.unexplained += score.unexplained;
        all.excess += score.trips ? score.trips * score.excess : 0;
        if (by_group)
            by_group[group] = score;
    }
    all.excess /= all.trips;
    return all;
}

int rivals_assign(struct rivals *rivals, const struct trip_model *model, bool exact, int *group_of)
{
    for (int group = 0; group < model->groups; group++) {
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(model, group, costs);
        if (exact)
            rivals_find(rivals, rivals->everyone, costs);
        else
            rivals_recall(rivals, rivals->everyone, costs, NULL);
        for (int i = 0; i < rivals->travellers; i++) {
            /* In a tie, nobody moves. */
            const double loss = rivals_traveller_total(rivals, i) - 1e-6 * (group == group_of[i]);
            if (group == 0 || loss < rivals->least[i]) {
                rivals->least[i] = loss;
                rivals->choice[i] = group;
            }
        }
    }
    int moved = 0;
    for (int i = 0; i < rivals->travellers; i++) {
        moved += group_of[i] != rivals->choice[i];
        group_of[i] = rivals->choice[i];
    }
    rivals_muster(rivals, group_of, model->groups);
    return moved;
}
