/* Where the alternation starts, which decides the local optimum that it reaches: K-medoids
 * (Kaufman and Rousseeuw 1990) over the costs that fit single travellers. */
#pragma once

#include "trip_update.h"

/* Some travellers' own costs, and how well each explains everybody else. */
struct trip_search {
    struct trip_cuts cuts;
    struct rng rng;
    int candidates;
    double (*costs)[TRIP_MAX_CLASSES]; /* per candidate */
    double *losses;                    /* (candidates, travellers) */
    int *group_of, *trial_groups;      /* per traveller of the selection */
};

/* Prepares for up to settings->groups. Call trip_search_done() afterwards, also on failure. */
bool trip_search_init(struct trip_search *search, const struct trip_evidence *evidence,
                      const struct trip_settings *settings, enum trip_choice choice,
                      struct error *err);

static inline void trip_search_done(struct trip_search *search)
{
    cuts_done(&search->cuts);
}

/* The best of `restarts` alternations with an objective for each group, or for 0 just a start.
 * It leaves `group_of` and `groups` filled, with the largest group first. */
bool trip_search_groups(struct trip_search *search, int groups, int restarts,
                        struct trip_model *model, struct error *err);

/* Afterwards, replaces each group's costs by the candidate's that suit its members best. */
void trip_search_roughen(const struct trip_search *search, struct trip_model *model);

/* Then makes the groups share this many objectives, or for OPTION_AUTO the fewest that fit
 * about as well. Without `refine` the objectives stay the costs of the most unlike groups. */
bool trip_search_objectives(struct trip_search *search, int objectives, bool refine,
                            struct trip_model *model, struct error *err);
