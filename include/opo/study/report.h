/* The results of a sweep, gathered from its folders and summed up. */
#pragma once

#include "opo/base/arena.h"
#include "opo/study/sweep.h"

/* Of the test split. NaN where there are too few results. */
struct summary {
    double mean, deviation, minimum;
    double best; /* of the job that did best on the validation split */
    int best_job;
};

/* Jobs that differ only in the setting that is summed over. */
struct report_row {
    int first_job;
    int count; /* of those with a result */
    struct summary summaries[SCORE_COUNT];
};

struct report {
    struct sweep sweep;
    const char *over;           /* NULL gives each job a row */
    struct job_result *results; /* one a job */
    struct report_row *rows;    /* the grid's, then one for each baseline */
    int row_count, grid_rows;
    struct report_row all;   /* of the whole grid */
    struct report_row blind; /* no drone */
    int missing, diverged;
    struct arena arena;
};

/* The folders hold parts of one sweep. `over` is a varied setting, "none", or NULL for the preset's
 * choice or else the seed. Call report_done() afterwards, also on failure. */
bool report_read(struct report *report, char *const *folders, int folder_count, const char *over,
                 struct error *err);
void report_done(struct report *report);

enum { SPREAD_BINS = 20 };

/* How a job's random routes did on the validation split. */
struct spread {
    int count;
    double mean, deviation, minimum, median, maximum;
    double bins[SPREAD_BINS]; /* counts in equal bins from minimum to maximum */
};

/* The count is 0 for a job that is more than a search. */
bool report_spread(const struct job_result *result, enum score measure, struct spread *spread,
                   struct error *err);
