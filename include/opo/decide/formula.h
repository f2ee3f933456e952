/* Arithmetic on numbers and names, such as "base + b*wait", with exact derivatives. */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/error.h"

enum { FORMULA_MAX_DEPTH = 64, FORMULA_MAX_STEPS = 4096 };

enum formula_op {
    FORMULA_NUMBER,
    FORMULA_SIGNAL,
    FORMULA_UNKNOWN,
    FORMULA_NEGATE,
    FORMULA_LOG,
    FORMULA_EXP,
    FORMULA_SQRT,
    FORMULA_ABS,
    FORMULA_ADD,
    FORMULA_SUBTRACT,
    FORMULA_MULTIPLY,
    FORMULA_DIVIDE,
    FORMULA_POWER,
    FORMULA_MIN,
    FORMULA_MAX,
};

/* An operation's last operand is the step before it. */
struct formula_step {
    enum formula_op op;
    int index; /* of the unknown, of the signal, or of the step that is the first operand */
    union {
        double number;
        const char *name;
    };
};

struct formula {
    const char *text, *place; /* for messages */
    int count;
    struct formula_step steps[]; /* in postfix order */
};

/* Every name becomes signal 0, for the caller to bind. The formula lives in the arena, and keeps
 * `text`. A message gives the character at fault. */
struct formula *formula_parse(const char *text, struct arena *arena, struct error *err);

/* A formula of one number or name. NULL if the arena fails. */
struct formula *formula_of(struct formula_step step, struct arena *arena);

/* Whether the name can stand in a formula without quotes. */
bool formula_is_plain_name(const char *name);

/* The name as it stands in a formula: in quotes, if it needs them. */
const char *formula_quoted(struct arena *arena, const char *name);

double formula_value(const struct formula *formula, const double *unknowns, const double *signals);

/* Adds `factor` times the derivative by unknown k to sums[k * stride]. An infinite one, as of
 * sqrt(a) at zero, is left out. */
void formula_add_slopes(const struct formula *formula, const double *unknowns,
                        const double *signals, double factor, double *sums, int stride);

/* In the unknowns, by its form: "a*a - a*a" is not. */
bool formula_is_affine(const struct formula *formula);
