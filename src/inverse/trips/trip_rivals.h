/* A selection of trips, and for each the rival paths that have been found to undercut it. A rival
 * is kept as a difference in class counts, so judging by known rivals needs no map. */
#pragma once

#include "opo/base/random.h"
#include "opo/inverse/trip_fit.h"

/* In units of the margin. Above the floor, a tile keeps a positive cost without its margin. */
#define COST_FLOOR 1.25
#define COST_CEILING 2000.0

/* Some of the selection's trips. */
struct party {
    int count;
    const int *trips;
};

enum trip_choice {
    TRIPS_ALL,
    TRIPS_SAMPLE,   /* few enough to search quickly */
    TRIPS_KEPT,     /* the sample, without the next */
    TRIPS_HELD_OUT, /* of the same travellers */
};

/* Trips and travellers are numbered within the selection. */
struct rivals {
    const struct trip_evidence *evidence;
    struct pool *pool;
    const atomic_bool *cancel;
    int travellers, count;
    int *first_trip; /* (travellers + 1) */
    int *source;     /* per trip: its number in the evidence */
    struct party everyone, groups[TRIP_MAX_GROUPS];

    double *results; /* per trip: what the last call measured */
    float *known;    /* (trips, classes + 1, kept rivals): walked less rival's counts; margin */
    int *added;      /* per trip: rivals so far */

    int *mustered;
    double *least; /* per traveller, for rivals_assign() */
    int *choice;
    struct rival_scratch *scratch; /* per thread */
    struct arena arena;
};

/* Call rivals_done() afterwards, also on failure. */
bool rivals_init(struct rivals *rivals, const struct trip_evidence *evidence,
                 const struct trip_settings *settings, enum trip_choice choice, struct error *err);
void rivals_done(struct rivals *rivals);
void rivals_forget(struct rivals *rivals);

/* False, with a message, once the work is cancelled. */
bool rivals_go_on(const struct rivals *rivals, struct error *err);

struct party rivals_of_traveller(const struct rivals *rivals, int traveller);

/* Fills in `groups`. */
void rivals_muster(struct rivals *rivals, const int *group_of, int groups);

/* The party's total loss, by shortest paths. Paths that violate more than those known are kept. */
double rivals_find(struct rivals *rivals, struct party party, const double *costs);

/* The total loss by known rivals, which is a lower bound. If `slope` (classes) is not NULL, it gets
 * a subgradient. */
double rivals_recall(struct rivals *rivals, struct party party, const double *costs, double *slope);

/* Leaves each trip's cost ÷ the shortest path's − 1 in `results`. */
struct trip_score rivals_score(struct rivals *rivals, struct party party, const double *costs);

/* The sum of a traveller's `results`. */
double rivals_traveller_total(const struct rivals *rivals, int traveller);

/* The total loss of the mustered groups, by shortest paths. */
double rivals_model_loss(struct rivals *rivals, const struct trip_model *model);

/* The same for scores. `by_group` may be NULL. */
struct trip_score rivals_model_score(struct rivals *rivals, const struct trip_model *model,
                                     struct trip_score *by_group);

/* Moves each traveller to the group with the least loss, by shortest paths if `exact` and else by
 * known rivals, and musters the groups. Returns how many moved. */
int rivals_assign(struct rivals *rivals, const struct trip_model *model, bool exact, int *group_of);
