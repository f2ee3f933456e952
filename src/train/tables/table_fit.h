/* All that a table's training rows give in closed form: the regression, and a way to rank sensors.
 */
#pragma once

#include "../statistics.h"
#include "opo/train/predictor.h"
#include "selection.h"

/* Rows that decisions are scored on. */
struct row_sample {
    int count;
    int32_t *rows;
    double *optimal; /* their best objective values */
};

struct table_fit {
    const struct dataset *data;
    struct predictor *predictor;
    const float *weights; /* the statistics' own */
    unsigned links;       /* as in struct model_row */
    bool reads_costs;
    struct regression regression; /* within those weights */
    struct selection selection;   /* by decisions */
    struct row_sample samples[SPLIT_VAL + 1];
    double *values[2]; /* scratch, for either sample */
    double *pi;        /* the statistics' own, for table_fit_start()'s choice */
};

/* Measures the regression, and leaves the predictor loaded with it. */
struct table_fit *table_fit_new(const struct settings *settings, const struct dataset *data,
                                const struct statistics *statistics, struct predictor *predictor,
                                struct arena *arena, struct error *err);

/* Picks the link and the ridge for these sensors. */
bool table_fit_choose(struct table_fit *fit, const uint8_t *seen, struct error *err);

/* Picks them together with the sensors, greedily. */
bool table_fit_start(struct table_fit *fit, struct acquirer *acquirer, struct route *route,
                     struct error *err);

/* Measures the regression within a policy's weights again, on the validation rows too. */
bool table_fit_finish(const struct table_fit *fit, float *weights, struct error *err);

/* Turns to the plain link, and allocates a selection by squared error; the arena tells of failure.
 */
void table_fit_by_error(struct table_fit *fit, struct selection *selection, struct arena *arena);

/* Under the acquisition problem that the settings name. `closed` (sensors) is set, and must outlast
 * the result. */
struct acquirer *table_acquirer(const struct acquire_settings *settings, const struct dataset *data,
                                uint8_t *closed, struct error *err);

/* Student's paired t: by how many standard errors the mean of a lies below that of b. */
double paired_advantage(const double *a, const double *b, int count);
