/* An inverse problem under inspection, and what its three methods show alike. */
#pragma once

#include "inspected.h"
#include "opo/base/macros.h"
#include "opo/base/worker.h"
#include "opo/decide/forward.h"
#include "opo/inverse/examples.h"
#include "opo/inverse/imop_online.h"
#include "opo/inverse/manifold.h"
#include "opo/solve/dense.h"

enum { INSPECTION_SHOWN = 1500 };

/* It lives in the recording's arena, as does all that snapshots point to. */
struct inspection {
    struct subject subject;
    struct arena *arena;
    const atomic_bool *cancel;
    const struct example *example; /* NULL for files */
    struct problem *problem;
    bool several; /* objectives */
    struct observations data;
    struct estimate_settings settings;
    struct imop_settings imop; /* with one objective, it has one cluster */
    struct row_split split;
    struct fit_goal rows; /* of the data, in the order in which the commands fit them */
    struct forward *forward;

    const struct inspection_method *method;
    void *run;                 /* the method's own */
    int stage;                 /* the last one, or -1 */
    bool finished;             /* the method's stages */
    struct iop_result *result; /* once finished */
    struct snapshot *snapshot; /* the one being filled in */

    const char *name, *story;
    const char **variables, **objectives, **unknown_names;
    struct point_set shown; /* up to INSPECTION_SHOWN of the observations */
    double *principal;
    double *truth; /* NULL if not known; at this round if it drifts */
    double true_loss;
    struct point_set true_set;
};

struct inspection_method {
    size_t size; /* of `run`, which starts zeroed */
    bool (*open)(struct inspection *self, struct error *err);
    void (*close)(void *run);
    bool (*advance)(struct inspection *self, struct error *err);
    bool (*assess)(struct inspection *self,
                   struct error *err); /* once finished: fills in `result` */
    void (*describe)(struct inspection *self, struct snapshot *snapshot);
};

extern const struct inspection_method clustering_method, online_method, batch_method;

/* Which observation a shown one is. */
static inline int inspection_row(const struct inspection *self, int shown)
{
    return (int)((int64_t)shown * self->data.count / self->shown.count);
}

/* Room in the arena, and a copy there. The count is 0 if there is no memory. */
struct point_set inspection_points(struct inspection *self, int count, int dims, double **values);
struct point_set inspection_copy(struct inspection *self, const double *values, int count,
                                 int dims);

/* Fills in the unknowns, their distance from the truth, and the last of the method's `stages`. */
void inspection_show(struct inspection *self, const double *unknowns,
                     const struct iop_stage *stages);

#define inspection_fact(self, name, ...)                                                           \
    snapshot_add_fact((self)->snapshot, name, arena_format((self)->arena, __VA_ARGS__))

/* The number of observations and, of an example, the noise. */
void inspection_show_data(struct inspection *self);

/* These add charts: of decision space, without layers; of (iteration, loss); and of who holds which
 * weights, coloured by cluster or else by each cluster's entry in `bins`. */
struct chart *inspection_decision_chart(struct inspection *self, const char *caption);
void inspection_loss_chart(struct inspection *self, struct point_set losses);
void inspection_weight_chart(struct inspection *self, const struct population *population,
                             const int *bins);

void inspection_mark_true_loss(struct inspection *self, struct chart *chart);

/* The mean loss of the shown rows at the truth, each with the weights that suit it best. */
double inspection_matched_true_loss(struct inspection *self, struct imop_online *learner);

/* Lines across the Pareto set of these unknowns, parted by rows of NaN. */
struct point_set inspection_pareto_set(struct inspection *self, const double *unknowns);

/* The cluster numbers 0, 1, 2, ... */
const int16_t *inspection_numbers(struct inspection *self, int count);

static inline void chart_add(struct chart *chart, enum layer_role role, const char *name,
                             struct point_set points)
{
    chart_add_layer(chart, (struct layer){role, name, .points = points});
}
