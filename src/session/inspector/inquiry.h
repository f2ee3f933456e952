/* An inverse problem under inspection, and what its three methods show alike. */
#pragma once

#include "inspected.h"
#include "opo/decide/forward.h"
#include "opo/inverse/examples.h"
#include "opo/inverse/imop.h"

enum { INQUIRY_SHOWN = 1500 };

struct inquiry {
    struct subject subject;
    struct arena *tape;
    const atomic_bool *cancel;
    const struct example *example; /* NULL for files */
    struct problem *problem;
    struct observations data;
    struct forward *forward;

    const struct inquiry_method *method;
    void *stepper;

    /* On the tape. */
    const char *name, *story;
    const char **variables, **objectives, **unknown_names;
    struct point_set shown; /* up to INQUIRY_SHOWN of the observations */
    double *principal;
    double *truth; /* NULL if not known */
};

/* `open` sets inquiry->stepper, which `close` frees also if that failed. */
struct inquiry_method {
    bool (*open)(struct inquiry *inquiry, struct error *err);
    void (*close)(void *stepper);
    bool (*advance)(struct inquiry *inquiry, struct error *err);
    void (*describe)(struct inquiry *inquiry, struct snapshot *snapshot);
};

extern const struct inquiry_method clustering_method, online_method, batch_method;

/* Which observation a shown one is. */
static inline int inquiry_row(const struct inquiry *inquiry, int shown)
{
    return (int)((int64_t)shown * inquiry->data.count / inquiry->shown.count);
}

/* Room on the tape, and a copy there. The count is 0 if the tape is full. */
struct point_set inquiry_points(struct inquiry *inquiry, int count, int dims, double **values);
struct point_set inquiry_copy(struct inquiry *inquiry, const double *values, int count, int dims);

/* Fills in the unknowns, and their distance from `truth` (may be NULL). */
void inquiry_show_unknowns(struct inquiry *inquiry, const double *unknowns, const double *truth,
                           struct snapshot *snapshot);
void inquiry_show_stage(const struct iop_stage *stage, struct snapshot *snapshot);

/* The number of observations and, of an example, the noise. */
void inquiry_show_data(struct inquiry *inquiry, struct snapshot *snapshot);

/* Adds a chart of decision space, without layers. */
struct chart *inquiry_decision_chart(struct inquiry *inquiry, const char *caption,
                                     struct snapshot *snapshot);

/* Adds a chart of `losses` (iteration, loss) beside the snapshot's true loss. */
void inquiry_loss_chart(struct inquiry *inquiry, struct point_set losses,
                        struct snapshot *snapshot);

/* Adds a chart of each cluster's share. */
void inquiry_weight_chart(struct inquiry *inquiry, const struct population *population,
                          struct snapshot *snapshot);

/* Lines across the Pareto set of these unknowns, parted by rows of NaN. */
struct point_set inquiry_pareto_set(struct inquiry *inquiry, const double *unknowns);

/* The first two objectives at each decision. */
struct point_set inquiry_outcomes(struct inquiry *inquiry, const double *unknowns,
                                  struct point_set decisions);

/* The cluster numbers 0, 1, 2, ... */
const int16_t *inquiry_numbers(struct inquiry *inquiry, int count);
