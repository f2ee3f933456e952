/* A decision maker's problem: objectives and linear constraints in which any entry may be an
 * unknown, to be estimated, or a signal, given with each observation. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "opo/base/error.h"
#include "opo/solve/qp.h"

#define PROBLEM_FORMAT "opo-problem"

/* Larger entries, signals and decisions would overflow when multiplied and summed. */
#define PROBLEM_LARGEST 1e50

enum {
    PROBLEM_VERSION = 1,
    PROBLEM_MAX_VARIABLES = 2000,
    PROBLEM_MAX_CONSTRAINTS = 10000,
    PROBLEM_MAX_OBJECTIVES = 64,
    PROBLEM_MAX_UNKNOWNS = 1000,
    PROBLEM_MAX_SIGNALS = 10000,
};

struct unknown {
    const char *name;
    double min, max;
    double start; /* as given, else `value`, else the middle */
    double value; /* from an earlier fit, or NaN */
};

/* As written: x'Qx/2 + c'x, with zero wherever a name stands. */
struct objective {
    const char *name;
    bool maximise;
    double *quadratic; /* NULL for none */
    double *linear;
    double ridge; /* the share by which Q's diagonal was raised, to undo the file's rounding */
};

enum slot_kind { SLOT_QUADRATIC, SLOT_LINEAR, SLOT_COEFFICIENT, SLOT_LOWER, SLOT_UPPER };

/* A place where a name stands. */
struct slot {
    enum slot_kind kind;
    int symbol;    /* which unknown or signal */
    int objective; /* for the first two kinds */
    int row;       /* of Q, or the constraint as numbered in struct qp */
    int column;    /* the variable */
};

/* Read only, so threads may share it. */
struct problem {
    const char *source; /* the file, for messages */
    int variable_count, constraint_count, objective_count, unknown_count, signal_count;
    const char **variables, **constraints, **signals; /* names */
    const char **signal_places;                       /* where each is first used */
    bool *integer;  /* (variables): which take whole numbers; NULL if none does */
    const char *by; /* NULL, or the column by whose groups the unknowns have values */
    struct unknown *unknowns;
    struct objective *objectives;
    double *matrix, *lower, *upper; /* as in struct qp, with zero wherever a name stands */
    struct slot *unknown_slots, *signal_slots;
    int unknown_slot_count, signal_slot_count;
    json_t *document;
    struct arena arena;
};

struct problem *problem_load(const char *path, struct error *err);
struct problem *problem_parse(const char *text, size_t size, const char *name, struct error *err);
void problem_delete(struct problem *problem);
OWNABLE(problem_delete, struct problem)

void problem_put_document(json_t *document, FILE *stream);
bool problem_save_document(json_t *document, const char *path, struct error *err);

/* Writes the problem with a `value` for each unknown. */
bool problem_save_fitted(const struct problem *problem, const double *unknowns, const char *path,
                         struct error *err);

/* Writes the problem with values for each group of the column `by`. `groups` is an object that
 * gives each group's name the result of problem_values_json(), and is released. */
bool problem_save_groups(const struct problem *problem, const char *by, json_t *groups,
                         const char *path, struct error *err);
json_t *problem_values_json(const struct problem *problem, const double *unknowns);

/* Gives the values that were saved for a group. */
bool problem_group_values(const struct problem *problem, const char *group, double *unknowns,
                          struct error *err);

/* What turns the problem into one program. */
struct situation {
    const double *unknowns, *signals;
    const double *weights; /* of the objectives; NULL gives each a weight of 1 */
};

/* Fills a program of the problem's size with the weighted sum of the objectives, to minimise. */
void problem_build(const struct problem *problem, struct situation situation, struct qp *qp);
void problem_build_objective(const struct problem *problem, struct situation situation,
                             struct qp *qp);

/* One objective at x, in its own sense. */
double problem_objective(const struct problem *problem, int objective, struct situation situation,
                         const double *x);

/* What a slot of an objective is multiplied by in the program: its weight, negated to maximise. */
double problem_factor(const struct problem *problem, int objective, const double *weights);

void problem_start(const struct problem *problem, double *unknowns);

/* True if unknowns stand only in linear terms and right-hand sides, as an exact search needs. */
bool problem_is_affine(const struct problem *problem);

/* True if no objective has a quadratic term. */
bool problem_is_linear(const struct problem *problem);

/* An index, or -1. */
int problem_find_unknown(const struct problem *problem, const char *name);
int problem_find_signal(const struct problem *problem, const char *name);
