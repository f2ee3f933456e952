/* A predictor that follows whichever policy is to be looked at. */
#pragma once

#include "trainer_snapshot.h"

/* Starts as {0}. */
struct lens {
    const void *lineage;
    struct predictor *predictor;
};

/* The portrait must last while the predictor is used. */
bool lens_focus(struct lens *lens, const struct portrait *portrait, const struct map_shape *shape,
                struct error *err);
void lens_done(struct lens *lens);
