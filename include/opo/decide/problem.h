/* A decision maker's problem: objectives and linear constraints in which any entry may be an
 * unknown, to be estimated, a signal, given with each observation, or a formula of them. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "opo/decide/formula.h"
#include "opo/solve/power.h"

#define PROBLEM_FORMAT "opo-problem"

/* Larger entries, signals and decisions would overflow when multiplied and summed. */
#define PROBLEM_LARGEST 1e50

enum {
    PROBLEM_VERSION = 2,
    PROBLEM_MAX_VARIABLES = 2000,
    PROBLEM_MAX_CONSTRAINTS = 10000,
    PROBLEM_MAX_OBJECTIVES = 64,
    PROBLEM_MAX_UNKNOWNS = 1000,
    PROBLEM_MAX_SIGNALS = 10000,
};

struct unknown {
    const char *name;
    double min, max;
    double start;   /* as given, else `value`, else the middle */
    double value;   /* from an earlier fit, or NaN */
    unsigned kinds; /* bit k is set if it stands in a slot of kind k */
    bool nonlinear; /* it stands in a formula that is not affine */
};

/* As written: x'Qx/2 + c'x, with zero wherever a name stands. */
struct objective {
    const char *name;
    bool maximise;
    double *quadratic; /* NULL for none */
    double *linear;
    double ridge; /* the share by which Q's diagonal was raised, to undo the file's rounding */
};

/* The last two are of terms: a weight or an origin, and an exponent. */
enum slot_kind {
    SLOT_QUADRATIC,
    SLOT_LINEAR,
    SLOT_COEFFICIENT,
    SLOT_LOWER,
    SLOT_UPPER,
    SLOT_TERM,
    SLOT_EXPONENT
};

/* A place where a name or a formula stands. It is an unknown's slot if it has any unknown. */
struct slot {
    enum slot_kind kind;
    int symbol;    /* which unknown or signal; of a formula, its first unknown, or -1 */
    int objective; /* for the first two kinds */
    int row;       /* of Q, or the constraint as numbered in struct qp */
    int column;    /* the variable */
    const struct formula *formula; /* NULL for a name */
};

enum term_kind { TERM_LOG, TERM_POWER, TERM_ISOELASTIC };

/* A logarithm or a power of one variable less its origin, in an objective. Its entries are all
 * formulas, and have no slots. */
struct term {
    enum term_kind kind;
    int objective, variable;
    const struct formula *weight, *exponent, *origin;
    const char *place;
};

enum { CHOICE_MAX_KEYS = 4 };

/* In one choice among several, before a variable's name: the signal that is its upper bound and
 * needs no column: 1 unless the row lacks the variable. */
#define CHOICE_AVAILABLE "available_"

/* The columns of a table of choices among the variables. In a wide one, `chosen` names the choice.
 * A long one has a row for each `alternative` of each case, and `chosen` marks one. */
struct choice_layout {
    const char *chosen, *alternative;  /* NULL for a table with a column for each variable */
    const char *keys[CHOICE_MAX_KEYS]; /* what the rows of a case share */
    int key_count;
};

/* Read only, so threads may share it. */
struct problem {
    const char *source; /* the file, for messages */
    int variable_count, constraint_count, objective_count, unknown_count, signal_count;
    const char **variables, **constraints, **signals; /* names */
    const char **signal_places;                       /* where each is first used */
    const char **signal_faults; /* for each that looks like a formula, why it is none; else NULL */
    const struct formula **formulas; /* each text once */
    int formula_count;
    bool *integer;  /* (variables): which take whole numbers; NULL if none does */
    const char *by; /* NULL, or the column by whose groups the unknowns have values */
    struct choice_layout layout;
    struct unknown *unknowns;
    struct objective *objectives;
    struct term *terms;
    int term_count;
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

/* Text that is exactly a column's name is that signal, though it reads as a formula. So give every
 * name that may be a signal's before the problem is used: its signals and slots may change. */
bool problem_prefer_names(struct problem *problem, const char *const *names, int count,
                          struct error *err);

/* For a signal that nothing gives a value: fails if it was meant as a formula, with the reason. */
bool problem_check_signal(const struct problem *problem, int signal, struct error *err);

/* The first version of the format that has all that the problem uses. */
int problem_version(const struct problem *problem);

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

/* Adds `factor` times the derivative of an unknown's slot by unknown k to sums[k * stride]. */
static inline void slot_add_slopes(const struct slot *slot, struct situation situation,
                                   double factor, double *sums, int stride)
{
    if (slot->formula)
        formula_add_slopes(slot->formula, situation.unknowns, situation.signals, factor, sums,
                           stride);
    else
        sums[slot->symbol * stride] += factor;
}

/* Fails, with the place, if a formula is no number here or is above PROBLEM_LARGEST. `err` may be
 * NULL. */
bool problem_check_formulas(const struct problem *problem, struct situation situation,
                            struct error *err);

/* Fills a program of the problem's size with the weighted sum of the objectives, to minimise.
 * Their terms are left out. */
void problem_build(const struct problem *problem, struct situation situation, struct qp *qp);
void problem_build_objective(const struct problem *problem, struct situation situation,
                             struct qp *qp);

/* Fills `powers` (terms) for that sum. Gives the first term that curves the wrong way, or -1. */
int problem_build_terms(const struct problem *problem, struct situation situation,
                        struct power_term *powers);

/* Says that it does, with its place. Is false. */
bool term_explain(const struct problem *problem, const struct term *term,
                  struct situation situation, struct error *err);

/* In its objective's own sense, and before any solve. */
struct power_term term_power(const struct term *term, struct situation situation);

double term_value(const struct term *term, struct situation situation, const double *x);

/* As slot_add_slopes(), for the term's slope at the optimum that `power` was solved for. `factor`
 * is its objective's. */
void term_add_slopes(const struct term *term, const struct power_term *power,
                     struct situation situation, double factor, double *sums, int stride);

/* One objective at x, in its own sense. */
double problem_objective(const struct problem *problem, int objective, struct situation situation,
                         const double *x);

/* What a slot of an objective is multiplied by in the program: its weight, negated to maximise. */
double problem_factor(const struct problem *problem, int objective, const double *weights);

void problem_start(const struct problem *problem, double *unknowns);

/* True if unknowns stand only in linear terms and right-hand sides, their formulas are affine, and
 * there are no logarithms or powers, as an exact search needs. */
bool problem_is_affine(const struct problem *problem);

/* True if every objective is linear. */
bool problem_is_linear(const struct problem *problem);

/* The variable for which the signal is CHOICE_AVAILABLE, or -1. */
int problem_available_variable(const struct problem *problem, int signal);

/* An index, or -1. */
int problem_find_unknown(const struct problem *problem, const char *name);
int problem_find_signal(const struct problem *problem, const char *name);
