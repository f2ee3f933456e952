/* The operands of the inverse commands: PROBLEM OBSERVATIONS, or example:NAME [OBSERVATIONS]. */
#pragma once

#include "../command.h"
#include "opo/inverse/examples.h"

struct inverse_inputs {
    const struct example *example; /* NULL for a problem file */
    struct problem *problem;
    const char *path; /* of the observations; NULL if the example's own are in `data` */
    struct observations data;
};

/* Loads the problem, and the example's observations if no others are named. The caller reads
 * `path`, whole or as a stream. Call inverse_inputs_done() also on failure. */
bool inverse_inputs_init(struct inverse_inputs *inputs, const struct invocation *call,
                         struct error *err);
void inverse_inputs_done(struct inverse_inputs *inputs);

/* The problem that an operand names. *example is NULL for a file. */
struct problem *inverse_problem_load(const char *operand, const struct example **example,
                                     struct error *err);
