/* For each observed whole-number decision y, the feasible decisions x that were passed over. Each
 * is kept as its gap f(x, θ) − f(y, θ), which is affine in the unknowns. */
#pragma once

#include "opo/decide/forward.h"
#include "opo/inverse/fit.h"
#include "opo/solve/dense.h"

struct choice_set {
    int count;
    bool feasible;       /* y is; if not, the set is empty */
    bool complete;       /* it lists every x, and is not a sample of the best */
    double *terms;       /* (count, 1 + unknowns): the gap's constant, then its slopes */
    double *gaps, least; /* (count) at the unknowns last tried, and their least */
    double *meant,
        distance;   /* NULL, or the decision that y is a noisy record of, and their distance² */
    uint64_t *keys; /* (count): checksums of the decisions in a sample */
};

struct choice_sets {
    const struct problem *problem;
    int count, capacity; /* of sets, and the most decisions in one */
    double noise_square; /* of continuous variables, by how far the rows break constraints */
    struct choice_set *rows;
    struct choice_scratch *scratch;
    struct arena arena;
};

static inline const double *choice_terms(const struct choice_set *set, int index, int unknowns)
{
    return set->terms + (size_t)index * (1 + unknowns);
}

static inline double choice_gap(const double *terms, const double *unknowns, int count)
{
    return terms[0] + dense_dot(terms + 1, unknowns, count);
}

/* Replaces the sets by those of the goal's rows: complete where few decisions are feasible, and
 * otherwise empty. False if memory runs out. */
bool choice_sets_list(struct choice_sets *sets, const struct fit_goal *goal);

struct choice_sampling {
    int draws;    /* solves with perturbed costs */
    double noise; /* the first perturbation's size */
    struct rng rng;
};

/* Adds to each sample the optimum at these unknowns, and decisions near it. Gives the number of
 * optima that were new and no worse than the observed decision. */
int choice_sets_extend(struct choice_sets *sets, const struct fit_goal *goal,
                       struct forward *forward, const double *unknowns,
                       struct choice_sampling sampling);

/* Whether x meets the bounds and constraints of `qp` that have only whole-number variables. */
bool choice_is_feasible(const struct problem *problem, const struct qp *qp, const double *x);
