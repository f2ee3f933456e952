/* Observed decisions, each with the signals under which it was made. */
#pragma once

#include "opo/decide/problem.h"
#include "opo/io/csv.h"

enum { OBSERVATIONS_MAX_ROWS = 100000000 };

struct observations {
    const char *source; /* for messages; not owned */
    int count, variable_count, signal_count;
    double *decisions; /* (count, variables) */
    double *signals;   /* (count, signals) */
    int *lines;        /* (count) in the file; NULL if made in memory */
    double *scales;    /* (variables): the units of distance; NULL for ones */
    int *groups;       /* (count), numbered as they first appear; NULL if not grouped */
    char **group_names;
    int group_count;
};

/* Zeroed rows, to be filled in memory. Call observations_done() also if either fails. */
bool observations_init(struct observations *data, const struct problem *problem, int count,
                       struct error *err);

/* `by` names the column that groups the rows, or is NULL. The problem may change, as below. */
bool observations_load(struct observations *data, struct problem *problem, const char *path,
                       const char *by, struct error *err);
void observations_done(struct observations *data);

/* Measures distance in each column's standard deviations (1 for a constant column). The decisions
 * themselves stay as they are. */
bool observations_scale(struct observations *data, struct error *err);

/* A row at a time, in constant memory. */
struct observation_reader {
    struct csv_reader *csv;
    int *columns;               /* of the variables, then the signals; -1 for one that needs none */
    double *decision, *signals; /* the current row */
    double *sums;               /* of the rows before it */
    const struct problem *problem;
    long rows;
    int variable_count, signal_count;
    struct arena arena;
};

/* Fails if the current row is a spreadsheet's total: it says so, and a value in it is the sum of
 * those above. */
bool observation_check_total(const struct csv_reader *csv, double value, double sum_above,
                             long rows_above, struct error *err);

/* Without `decisions` the file need only hold the signals. "-" is standard input. The header goes
 * to problem_prefer_names(), so this comes before any other use of the problem. Call
 * observation_reader_done() also on failure. */
bool observation_reader_init(struct observation_reader *reader, struct problem *problem,
                             const char *path, bool decisions, struct error *err);

/* For a second pass over a file of decisions. The reader is open, or {0}. */
bool observation_reader_reopen(struct observation_reader *reader, const struct problem *problem,
                               const char *path, struct error *err);
enum csv_status observation_reader_next(struct observation_reader *reader, struct error *err);
void observation_reader_done(struct observation_reader *reader);
