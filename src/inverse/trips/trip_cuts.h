/* The structured hinge loss of trips (Taskar et al. 2005; for paths, Ratliff et al. 2006):
 *
 *     loss(trip, c) = max over paths p with its ends of  c·trip − c·p + (length of p off the trip).
 *
 * Each maximising path that has been found is kept as a cutting plane: a difference in length
 * by class, and in attributes. A lower bound on the loss then needs no map. */
#pragma once

#include "opo/base/random.h"
#include "opo/inverse/trip_fit.h"

/* In units of the margin. Above the floor, an arc keeps a positive cost without its margin. */
#define COST_FLOOR 1.25
#define COST_CEILING 2000.0

/* An attribute's cost may have either sign. */
static inline double cost_floor(const struct trip_model *model, int class)
{
    return class < model->classes - model->attributes ? COST_FLOOR : -COST_CEILING;
}

/* Some of the selection's trips. */
struct trip_subset {
    int count;
    const int *trips;
};

enum trip_choice {
    TRIPS_ALL,
    TRIPS_SAMPLE,    /* few enough to search quickly */
    TRIPS_KEPT,      /* the sample, without the next */
    TRIPS_HELD_OUT,  /* of the same travellers */
    TRIPS_UNSAMPLED, /* added to one of the last two, it takes all of those */
};

/* Trips and travellers are numbered within the selection. */
struct trip_cuts {
    const struct trip_evidence *evidence;
    struct pool *pool;
    const atomic_bool *cancel;
    int travellers, count;
    int *first_trip; /* (travellers + 1) */
    int *source;     /* per trip: its number in the evidence */
    struct trip_subset everyone, groups[TRIP_MAX_GROUPS];

    double *results; /* per trip: what the last call measured */
    float *known; /* (trips, classes + 1, kept cuts): the trip's counts less the path's; margin */
    int *added;   /* per trip: cuts so far */

    double *retraced;         /* per trip: the length that the last call's path shared with it */
    const float *corrections; /* NULL, or (arcs): factors on a graph's costs */

    double *arc_costs;
    int *by_group;
    double *least; /* per traveller, for cuts_assign() */
    int *choice;
    struct path_scratch *scratch; /* per thread */
    struct arena arena;
};

/* Call cuts_done() afterwards, also on failure. */
bool cuts_init(struct trip_cuts *cuts, const struct trip_evidence *evidence,
               const struct trip_settings *settings, enum trip_choice choice, struct error *err);
void cuts_done(struct trip_cuts *cuts);
void cuts_clear(struct trip_cuts *cuts); /* forgets the cuts and the corrections */

/* False, with a message, once the work is cancelled. */
bool cuts_check_cancel(const struct trip_cuts *cuts, struct error *err);

struct trip_subset cuts_of_traveller(const struct trip_cuts *cuts, int traveller);

/* The subset's total loss, by shortest paths. Paths that violate more than those known are kept. */
double cuts_separate(struct trip_cuts *cuts, struct trip_subset subset, const double *costs);

/* The same search, for a descent. Unless `usage` (arcs) is NULL, it gains 1 for each path on an arc
 * and loses 1 for each trip, and the margin is a share of each arc's cost. */
void cuts_count_usage(struct trip_cuts *cuts, struct trip_subset subset, const double *costs,
                      atomic_int *usage);

/* The total loss by known cuts, which is a lower bound. If `slope` (classes) is not NULL, it gets
 * a subgradient. */
double cuts_lower_bound(struct trip_cuts *cuts, struct trip_subset subset, const double *costs,
                        double *slope);

/* Leaves each trip's cost ÷ the shortest path's − 1 in `results`. */
struct trip_score cuts_score(struct trip_cuts *cuts, struct trip_subset subset,
                             const double *costs);

/* That for all trips, if every arc costs its length. */
struct trip_score cuts_baseline(struct trip_cuts *cuts);

/* The arcs, or tiles, of a cheapest path with one trip's ends. They last until the next call. */
const int *cuts_shortest(struct trip_cuts *cuts, int trip, const double *costs, int *length);
