/* Both models in double precision, written as plainly as their formulas. */
#pragma once

#include "opo/base/arena.h"
#include "opo/predict/model.h"

struct reference {
    const struct model *model; /* for its sizes and the places of its weights */
    struct grid grid;
    int tile_inputs;
    const double *weights, *inputs;
    const double *seen; /* any real numbers, so that outputs can be differentiated by them */

    struct arena arena;
    const double *last_shares; /* (tokens, tokens), of the last block's last head */
};

/* The outputs (tiles), valid until the next call. Finish with arena_done(). */
const double *reference_forward(struct reference *reference);
