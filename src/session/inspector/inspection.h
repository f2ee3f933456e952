/* An inverse problem under inspection, and what its three methods show alike. */
#pragma once

#include "inspected.h"
#include "opo/decide/forward.h"
#include "opo/inverse/examples.h"
#include "opo/inverse/imop.h"

enum { INSPECTION_SHOWN = 1500 };

struct inspection {
    struct subject subject;
    struct arena *arena;
    const atomic_bool *cancel;
    const struct example *example; /* NULL for files */
    struct problem *problem;
    struct observations data;
    struct estimate_settings settings;
    struct row_split split;
    struct fit_goal rows; /* of the data, in the order in which the commands fit them */
    struct forward *forward;

    const struct inspection_method *method;
    void *stepper;

    /* In the recording's arena. */
    const char *name, *story;
    const char **variables, **objectives, **unknown_names;
    struct point_set shown; /* up to INSPECTION_SHOWN of the observations */
    double *principal;
    double *truth; /* NULL if not known */
};

/* `open` sets inspection->stepper, which `close` frees also if that failed. */
struct inspection_method {
    bool (*open)(struct inspection *inspection, struct error *err);
    void (*close)(void *stepper);
    bool (*advance)(struct inspection *inspection, struct error *err);
    void (*describe)(struct inspection *inspection, struct snapshot *snapshot);
};

extern const struct inspection_method clustering_method, online_method, batch_method;

/* Which observation a shown one is. */
static inline int inspection_row(const struct inspection *inspection, int shown)
{
    return (int)((int64_t)shown * inspection->data.count / inspection->shown.count);
}

/* Room on the arena, and a copy there. The count is 0 if there is no memory. */
struct point_set inspection_points(struct inspection *inspection, int count, int dims,
                                   double **values);
struct point_set inspection_copy(struct inspection *inspection, const double *values, int count,
                                 int dims);

/* Fills in the unknowns, and their distance from `truth` (may be NULL). */
void inspection_show_unknowns(struct inspection *inspection, const double *unknowns,
                              const double *truth, struct snapshot *snapshot);
void inspection_show_stage(const struct iop_stage *stage, struct snapshot *snapshot);

/* The number of observations and, of an example, the noise. */
void inspection_show_data(struct inspection *inspection, struct snapshot *snapshot);

/* Adds a chart of decision space, without layers. */
struct chart *inspection_decision_chart(struct inspection *inspection, const char *caption,
                                        struct snapshot *snapshot);

/* Adds a chart of `losses` (iteration, loss) beside the snapshot's true loss. */
void inspection_loss_chart(struct inspection *inspection, struct point_set losses,
                           struct snapshot *snapshot);

/* Adds a chart of each cluster's share. */
void inspection_weight_chart(struct inspection *inspection, const struct population *population,
                             struct snapshot *snapshot);

/* Lines across the Pareto set of these unknowns, parted by rows of NaN. */
struct point_set inspection_pareto_set(struct inspection *inspection, const double *unknowns);

/* The first two objectives at each decision. */
struct point_set inspection_outcomes(struct inspection *inspection, const double *unknowns,
                                     struct point_set decisions);

/* The cluster numbers 0, 1, 2, ... */
const int16_t *inspection_numbers(struct inspection *inspection, int count);
