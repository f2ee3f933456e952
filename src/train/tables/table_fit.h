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
    const float *weights;         /* the statistics' own */
    unsigned links;               /* as in struct model_row */
    struct regression regression; /* within those weights */
    /* Its constants under each link, without the validation rows and with them. They are measured
     * when first needed, which gives them a ridge. */
    float *measured[LINK_COUNT][2];
    const float *prior;                /* the statistics' mean costs */
    const float *decision_variances;   /* (costs): how far an error in each can matter */
    struct sensor_selection selection; /* by decisions */
    struct row_sample samples[SPLIT_VAL + 1];
    double *values[2]; /* scratch, for either sample */
    double *pi;        /* the statistics' own, for table_fit_start()'s choice */
};

/* These leave the predictor loaded with the statistics' weights. */
struct table_fit *table_fit_new(const struct settings *settings, const struct dataset *data,
                                const struct statistics *statistics, struct predictor *predictor,
                                struct arena *arena, struct error *err);

/* Picks the link and the ridge for these sensors. */
bool table_fit_choose(struct table_fit *fit, const uint8_t *seen, struct error *err);

/* Picks them together with the sensors, greedily. */
bool table_fit_start(struct table_fit *fit, struct acquirer *acquirer, struct route *route,
                     struct error *err);

/* Measures the regression in the predictor's loaded weights again, on the validation rows too. */
bool table_fit_finish(struct table_fit *fit, struct error *err);

/* Forward selection by the costs' squared error. */
bool table_fit_by_error(struct table_fit *fit, struct acquirer *acquirer, struct route *route,
                        struct error *err);

/* Under the acquisition problem that the settings name. `closed` (sensors) is set, and must outlast
 * the result. */
struct acquirer *table_acquirer(const struct acquire_settings *settings, const struct dataset *data,
                                uint8_t *closed, struct error *err);

/* Student's paired t: by how many standard errors the mean of a lies below that of b. Neighbouring
 * rows are often alike, so it is taken over the means of blocks of them. */
double paired_advantage(const double *a, const double *b, int count);
