/* A grid of settings, trained job by job into a folder. */
#pragma once

#include <jansson.h>

#include "opo/study/job_runner.h"

enum { SWEEP_MAX_JOBS = 10000, SWEEP_MAX_AXES = 16 };

struct sweep_preset {
    const char *name, *title;
    const char *fixed, *varied; /* NAME=VALUE and NAME=VALUE,VALUE, separated by spaces */
    const char *over;           /* the setting that a report sums up, or NULL */
};

/* Ends with {0}. */
extern const struct sweep_preset sweep_presets[];

/* What is to be trained. Values are kept as the text of their flags. */
struct sweep {
    const struct sweep_preset *preset; /* or NULL */
    double budget;
    json_t *fixed;        /* name to value */
    json_t *varied;       /* name to a list of values, the slowest axis first */
    uint64_t fingerprint; /* of the data and all jobs' settings and files; 0 until it is stored */
};

/* The grid's jobs are followed by these, with its first job's other settings. On a table
 * they are not trained, and the second is the greedy choice by squared error. */
enum baseline { BASELINE_RANDOM, BASELINE_WIDEST, BASELINE_FULL_SIGHT, BASELINE_COUNT };

bool sweep_on_table(const struct sweep *sweep);

/* -1 is for observing nothing. */
const char *sweep_baseline_name(const struct sweep *sweep, int baseline);

/* `preset` may be NULL. Call sweep_done() afterwards, also on failure. */
bool sweep_init(struct sweep *sweep, const char *preset, double budget, struct error *err);
void sweep_done(struct sweep *sweep);

/* Each overrides what was said of that setting before. `axis` is NAME=VALUE,VALUE. */
bool sweep_fix(struct sweep *sweep, const char *name, const char *value, struct error *err);
bool sweep_vary(struct sweep *sweep, const char *axis, struct error *err);

/* Call this after the last of those: it refuses grids that cannot be trained. */
bool sweep_complete(struct sweep *sweep, struct error *err);

int sweep_grid_size(const struct sweep *sweep);
int sweep_job_count(const struct sweep *sweep);

/* How many jobs lie between one value of an axis and the next. */
int sweep_axis_stride(const struct sweep *sweep, const char *axis);

/* Jobs count from 0 here, and from 1 in their names. name (JOB_NAME_SIZE). */
void sweep_job_name(int index, char *name);
const char *sweep_job_value(const struct sweep *sweep, int index, const char *axis);

/* "NAME=VALUE NAME=VALUE", or a baseline's name. */
void sweep_job_label(const struct sweep *sweep, int index, char *text, size_t size);

/* Also opens the job's data in the runner. */
bool sweep_job(const struct sweep *sweep, int index, struct job_runner *runner,
               struct study_job *job, struct error *err);

bool sweep_exists(const char *folder);

/* Call sweep_done() afterwards, also on failure. */
bool sweep_load(struct sweep *sweep, const char *folder, struct error *err);

/* Refuses the first difference by name. Where files lie is none. */
bool sweep_match(const struct sweep *stored, const struct sweep *given, struct error *err);

/* Stores the sweep in the runner's folder, or checks that it is the one stored there. */
bool sweep_store(struct sweep *sweep, struct job_runner *runner, struct error *err);

struct job_range {
    int first, end;
};

/* Trains those of the jobs that have no result yet, and counts them. */
bool sweep_run(const struct sweep *sweep, struct job_runner *runner, struct job_range jobs,
               int *trained_count, struct error *err);

enum score { SCORE_REGRET, SCORE_COST, SCORE_MSE, SCORE_COUNT };
extern const char *const score_names[]; /* ends with NULL */

struct job_result {
    bool present, diverged, maximise;
    double val[SCORE_COUNT], test[SCORE_COUNT];
    double blind_regret, blind_cost; /* on the test split */
    json_t *search; /* NULL, or measure to a list: how the random routes did on validation */
};

/* A job without a result is no failure. json_decref() `search`. */
bool sweep_read_result(const struct sweep *sweep, const char *folder, int index,
                       struct job_result *result, struct error *err);
