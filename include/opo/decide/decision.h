/* A decision problem: x(c), the feasible x with the least c'x, or the greatest. Training
 * differentiates through it, `opo solve` calls it, and inverse optimisation inverts it.
 *
 * A new kind is one file that defines a struct decision_kind, and one row in decision.c. */
#pragma once

#include <stdint.h>

#include "opo/base/arena.h"
#include "opo/base/cancel.h"
#include "opo/base/drawing.h"
#include "opo/base/error.h"
#include "opo/solve/qp.h"

/* Batches of a multiple of this waste nothing. */
enum { DECISION_BATCH = 16 };

/* Read only, so threads may share it. */
struct decision_problem {
    const struct decision_kind *kind;
    const char *source; /* the file, for messages */
    int variables;
    const char **names;   /* (variables) */
    double *coefficients; /* (variables): the file's own costs, NaN where it gives none */
    double constant;      /* the objective is c'x plus this */
    bool maximise;        /* then every "cost" is a value, here and in the calls below */
    bool binary;          /* each variable of an answer is 0 or 1 */

    /* (variables): 1 where a negative cost may leave no optimum, -1 where a positive one may, and
     * else 0. */
    int8_t *cost_signs;

    /* (variables): a table's own costs break that sign, so decision_clamp() leaves it. */
    uint8_t *sign_broken;

    /* (variables): left out of the objective, yet of use without a cost, as a stock level is. */
    bool *auxiliary;

    struct drawing drawing;
    double solve_microseconds; /* a rough guess from its sizes, the same on every machine */
    struct problem *programme; /* a JSON file as written, with unknowns and signals; or NULL */

    /* For a problem that is solved once: a search ends at this clock_seconds(), if above 0. */
    bool once;
    double deadline;

    void *model; /* the kind's own */
    struct arena arena;
};

/* What a file leaves open. */
struct decision_request {
    const char *path;
    const char *start, *goal; /* a path's ends, by their names; NULL or "" for none */
    const char *nodes, *cost; /* likewise, a graph's file of nodes and its column of costs */

    /* The file's own costs are the only ones. All are then known and no cost_signs are; and of a
     * JSON file there is only `programme`. */
    bool once;
};

struct decision_kind {
    const char *name, *formula, *explanation;
    const char *noun; /* what one answer is called, as in "the best path" */

    /* For kinds that files hold: their extensions, ending with NULL, and the reader. It calls
     * decision_allocate(), and takes its memory from the problem's arena or else has `unload`. */
    const char *const *extensions;
    bool has_ends; /* it takes a start and a goal */
    bool (*load)(struct decision_problem *problem, const struct decision_request *request,
                 struct error *err);
    void (*unload)(struct decision_problem *problem);

    /* One thread's workspace, taken from the arena; `close`, if any, frees what was not. */
    void *(*open)(const struct decision_problem *problem, struct arena *arena, struct error *err);
    void (*close)(void *workspace);

    /* As the calls below. Without `solve_batch`, a batch is `solve` in a loop. */
    bool (*solve)(void *workspace, const double *costs, double *decision, struct error *err);
    bool (*solve_batch)(void *workspace, const float *costs, int count, float *decisions,
                        struct error *err);

    /* Optional, for kinds that can take long. */
    void (*set_cancel)(void *workspace, const atomic_bool *cancel);

    /* Optional, for `opo solve`: as decision_verdict(), and the rest of the objective. */
    enum qp_status (*verdict)(const void *workspace);
    double (*nonlinear)(const struct decision_problem *problem, const double *decision);
};

/* Of the kind that the file's extension names; JSON if it names none. */
struct decision_problem *decision_load(const struct decision_request *request, struct error *err);

/* The shortest path across a grid; `as_lp` solves it as a linear programme, which is slow. */
struct decision_problem *decision_grid_path(struct grid grid, struct tile start, struct tile goal,
                                            bool as_lp, struct error *err);
void decision_delete(struct decision_problem *problem);
OWNABLE(decision_delete, struct decision_problem)

/* For kinds: an empty problem, and its arrays: no names or costs yet, any sign, drawn as a list. */
struct decision_problem *decision_new(const struct decision_kind *kind, const char *source,
                                      struct error *err);
bool decision_allocate(struct decision_problem *problem, int variables, struct error *err);

/* Makes predicted costs (count, variables) fit to be solved: finite, and on the allowed side of
 * zero by `floor` or more wherever the sign matters. NaN becomes the least that is allowed. */
void decision_clamp(const struct decision_problem *problem, float floor, float *costs, int count);

/* c'x, without the constant. */
double decision_value(const float *costs, const float *decision, int variables);

/* 1 to minimise and -1 to maximise: times this, less is better. */
static inline float decision_sense(const struct decision_problem *problem)
{
    return problem->maximise ? -1 : 1;
}

/* For one thread at a time; the problem must outlast it. An answer depends on its costs alone,
 * never on the thread, on earlier calls or on the rest of its batch. Costs that have no optimum
 * are an error. */
struct decision_solver;

struct decision_solver *decision_solver_new(const struct decision_problem *problem,
                                            struct error *err);
void decision_solver_delete(struct decision_solver *solver);
OWNABLE(decision_solver_delete, struct decision_solver)

/* Slow solves fail while this flag is set. It may be NULL. */
void decision_solver_set_cancel(struct decision_solver *solver, const atomic_bool *cancel);

/* costs (count, variables) gives decisions (count, variables). */
bool decision_solve_batch(struct decision_solver *solver, const float *costs, int count,
                          float *decisions, struct error *err);

/* The first rows of a batch, if they are predictions. */
struct cost_guesses {
    int count;
    const float *bounded; /* (variables): costs that have an optimum; NULL if the guesses do */
    const bool *certain;  /* (count, variables), or NULL: what is no guess */
};

/* As decision_solve_batch(), but a guess that is unbounded is changed until it has an optimum. */
bool decision_solve_guesses(struct decision_solver *solver, float *costs, int count,
                            struct cost_guesses guesses, float *decisions, struct error *err);

/* The last decision of a batch in double precision, or NULL if the kind solves them in floats. */
const double *decision_last(const struct decision_solver *solver);

/* One problem in double precision. */
bool decision_solve(struct decision_solver *solver, const double *costs, double *decision,
                    struct error *err);

/* Why that last failed. With QP_STALLED, its decision is the best so far, or starts with NaN. */
enum qp_status decision_verdict(const struct decision_solver *solver);
