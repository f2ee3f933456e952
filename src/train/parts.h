/* The parts of a trainer. Only the files that wire them together see them all. */
#pragma once

#include "batch/descent.h"
#include "pi/routing.h"

struct trainer {
    struct train_context context;
    struct state state;
    struct predictor *predictor;
    struct router router;
    struct descent descent;
    double *given_pi; /* from --pi-file, or NULL */
    void *undo;       /* a copy of the state, for stages that may have to be taken back */
    struct arena arena;
};

/* phases.c */
bool phases_start(struct trainer *trainer, struct error *err);
bool phases_enter(struct trainer *trainer, enum phase phase, struct error *err);
bool phases_leave(struct trainer *trainer, struct error *err);

/* Starts π and its route as --pi-start or --pi-file says; `trial` numbers the random ones. */
bool phases_draw_pi(struct trainer *trainer, int64_t trial, struct error *err);

/* stages.c: the first stage that applies, from this one on. */
enum stage stage_from(const struct train_context *context, int64_t stage);

extern const struct step_record nothing_measured;
