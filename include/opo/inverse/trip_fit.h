/* What arcs cost to groups of travellers, inferred from their trips: a stepper.
 *
 * A trip's loss under costs c is the most by which any other path between its ends undercuts it,
 * when each of that path's arcs off the trip is cheaper by its length. That margin fixes the scale:
 * zero costs, or any that tie with every path, have a large loss. */
#pragma once

#include "opo/base/cancel.h"
#include "opo/base/pool.h"
#include "opo/inverse/trip_evidence.h"

enum { TRIP_MAX_GROUPS = 32, TRIP_MAX_ITERATIONS = 60, TRIP_RESTARTS = 6 };

/* A trip counts as explained if it costs at most this share more than the shortest path. */
#define TRIP_EXPLAINED 0.02

struct trip_settings {
    int groups;
    int objectives; /* OPTION_AUTO: the fewest that fit as well as one for each group */
    int restarts;   /* 0 starts from single travellers' costs, without a search */
    int seed;
    struct pool *pool;         /* may be NULL */
    const atomic_bool *cancel; /* may be NULL */
    /* Each group that the search finds starts again from the one traveller's costs that suit it
     * best, which leaves something to watch. */
    bool rough_start;
    bool online; /* one group, in one pass over the trips */
};

/* A group's costs are its weights times the objectives. With as many objectives as groups, each
 * group has its own. */
struct trip_model {
    int classes, attributes; /* as in the evidence */
    int groups, objectives;
    double objective_costs[TRIP_MAX_GROUPS][TRIP_MAX_CLASSES];
    double weights[TRIP_MAX_GROUPS][TRIP_MAX_GROUPS];
};

/* costs (classes) */
void trip_model_costs(const struct trip_model *model, int group, double *costs);

enum trip_stage {
    TRIP_SEED,
    TRIP_ASSIGN,
    TRIP_WEIGH,
    TRIP_UPDATE,
    TRIP_CENTRE,
    TRIP_CORRECT,
    TRIP_DONE
};

struct trip_stage_row {
    const char *explanation, *formula;
};

extern const char *const trip_stage_names[]; /* ends with NULL */
extern const struct trip_stage_row trip_stage_table[TRIP_DONE];

/* The shares of unseen trips' length that shortest paths retrace. */
struct trip_forecast {
    int trips; /* 0 until measured */
    double by_length, by_attributes, with_corrections;
    bool corrected; /* the corrections forecast better, and so are in use */
};

/* One block of trip_fit_state_size() bytes, which may be copied between any two stages. */
struct trip_state {
    enum trip_stage next;
    int iteration;
    double loss; /* the mean over trips; NaN until all are assigned */
    double
        losses[TRIP_MAX_ITERATIONS + 1]; /* after each iteration; [0] after the first assignment */
    int moved;                           /* travellers, by the last assignment */
    int cuts_added;                      /* violated paths, by the last update */
    int sizes[TRIP_MAX_GROUPS];
    struct trip_model model;
    struct trip_forecast forecast;
    int group_of[]; /* per traveller; -1 before the first assignment. The corrections follow. */
};

/* NULL, or (arcs): the factor by which each arc's cost departs from what its attributes give. */
static inline const float *trip_corrections(const struct trip_state *state,
                                            const struct trip_evidence *evidence)
{
    return state->forecast.corrected ? (const float *)(state->group_of + evidence->travellers)
                                     : NULL;
}

#define TRIP_LEAST_COST 0.01

/* One arc's cost, in mean lengths; never less than TRIP_LEAST_COST times its length. */
double trip_arc_cost(const struct trip_evidence *evidence, const float *corrections, int map,
                     int arc, const double *costs);

struct trip_fit;

/* `evidence` must outlive the stepper. */
struct trip_fit *trip_fit_new(const struct trip_evidence *evidence,
                              const struct trip_settings *settings, struct error *err);
void trip_fit_delete(struct trip_fit *fit);
OWNABLE(trip_fit_delete, struct trip_fit)

/* Runs one stage, or nothing at TRIP_DONE. A failure or a cancellation leaves the state alone. */
bool trip_fit_advance(struct trip_fit *fit, struct error *err);

const struct trip_state *trip_fit_state(const struct trip_fit *fit);
size_t trip_fit_state_size(const struct trip_fit *fit);
void trip_fit_restore(struct trip_fit *fit, const struct trip_state *state);

struct trip_score {
    int trips, unexplained;
    double excess;           /* the mean of a trip's cost ÷ the shortest path's − 1 */
    double retraced, walked; /* lengths: what the shortest paths share with the trips, and all */
};

/* Judges every trip by its group's costs. `excess` (trips) and `by_group` (groups) may be NULL. */
struct trip_score trip_fit_score(struct trip_fit *fit, float *excess, struct trip_score *by_group);

/* The same if every arc costs its length: the baseline. */
struct trip_score trip_fit_baseline(struct trip_fit *fit);

/* A trip's shortest path under its group's costs. It lasts until the next call. */
const int *trip_fit_shortest(struct trip_fit *fit, int trip, int *length);

/* The cost of the average length walked. */
double trip_walked_mean(const struct trip_evidence *evidence, const double *costs);

/* The model for people to read: the average length walked costs 1 under every objective and for
 * every group, and a group's weights sum to 1. */
void trip_model_normalise(struct trip_model *model, const struct trip_evidence *evidence);

/* What --costs reads. A class that no trip's map has gets each group's mean cost. */
void trip_state_table(const struct trip_state *state, const struct trip_evidence *evidence,
                      struct class_costs *table);

/* That table as it is stored, with the objectives and each group's weights and travellers. */
json_t *trip_state_to_json(const struct trip_state *state, const struct trip_evidence *evidence);

/* Refuses to replace a file that holds anything but such costs. */
bool trip_check_destination(const char *path, const struct trip_evidence *evidence,
                            struct error *err);

/* Writes `root`, that JSON or more; or to a .csv file, a graph with its costs. */
bool trip_state_save(const struct trip_state *state, const struct trip_evidence *evidence,
                     const json_t *root, const char *path, struct error *err);

/* The values of one cost that fit about as well, while the others stay; on the normalised scale. */
struct cost_range {
    double low,
        high;    /* 0 (for an attribute, -INFINITY) and INFINITY where the trips set no bound */
    bool walked; /* by any member of the group */
};

/* ranges (groups, classes) */
bool trip_fit_ranges(struct trip_fit *fit, struct cost_range *ranges, struct error *err);

struct held_out_fit {
    int groups;
    double loss;
    double standard_error; /* of its share explained, less the best share */
    struct trip_score score;
};

/* Fits each of fits[i].groups, in rising order, without a quarter of each traveller's trips, and
 * judges by those. *chosen is the index of the fewest groups that do about as well as any; -1 if
 * nobody has a trip to spare. */
bool trip_hold_out(const struct trip_evidence *evidence, const struct trip_settings *settings,
                   struct held_out_fit *fits, int count, int *chosen, struct error *err);
