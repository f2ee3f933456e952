/* The search behind fit_descend() for a problem with whole-number variables. */
#pragma once

#include "logit.h"
#include "opo/inverse/integer.h"

struct integer_search {
    struct choice_sets sets;
    struct logit logit;
    struct logit_noise noise;
    int round, sampled_until;
    bool tried_lapses;
    bool failed; /* memory ran out */
};

/* Test arena->failed. The sets have an arena of their own, for the caller to end. */
struct integer_search *integer_search_new(const struct problem *problem, struct arena *arena);

/* Runs up to `rounds` rounds, which go on from the last call's if the goal is `warm`. True once it
 * has converged. */
bool integer_search_run(struct integer_search *search, const struct fit_goal *goal,
                        struct forward *forward, int rounds, double *unknowns);

/* Whether every positive multiple of the unknowns gives the same decisions. */
bool integer_scale_is_free(const struct choice_sets *sets);
