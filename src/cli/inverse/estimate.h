/* What `opo iop` and `opo imop` share: their options, and how they print and write an estimate. */
#pragma once

#include <jansson.h>

#include "../command.h"
#include "opo/inverse/estimate.h"
#include "opo/io/file.h"

enum { LOSS_FORECAST, LOSS_NEAREST };

struct estimate_options {
    int bootstrap, seed, threads;
    int loss; /* LOSS_FORECAST or LOSS_NEAREST */
    double holdout;
    bool scale;
    char out[OPTION_TEXT_SIZE], save[OPTION_TEXT_SIZE];
};

/* Start from {0}. */
extern const struct option_row estimate_option_table[];

/* Before any work: refuses an --out or --save that would replace one of the operands. */
bool estimate_check_outputs(const struct estimate_options *options, const struct invocation *call,
                            struct error *err);

/* The same for any option that names a file to write; `path` is empty if it was not given. */
bool estimate_check_output(const char *option, const char *path, const struct invocation *call,
                           struct error *err);

/* True for a file that can be read twice, unlike a pipe. */
bool estimate_can_reread(const char *path);

/* An object that gives each name its value. */
json_t *estimate_named_json(const char *const *names, const double *values, int count);

/* The width of a column that holds these names, and the spaces that fill it after one of them. */
int estimate_name_width(const char *const *names, int count);
int estimate_padding(const char *name, int width);

/* An object with `unknowns`, `not_pinned_down`, `on_bound` and, after a bootstrap, `intervals`. */
json_t *estimate_json(const struct problem *problem, const double *unknowns,
                      const struct verdict *verdicts);
void estimate_print(const struct problem *problem, const double *unknowns,
                    const struct verdict *verdicts);

/* Add the losses on held-out rows, if there are any. */
void estimate_add_held_out(json_t *object, const struct estimate *estimate);
void estimate_print_held_out(const struct estimate *estimate);

/* Gives row `index` its fitted decision (variables) and the values of the extra columns. */
typedef bool row_result(void *context, int index, double *fitted, double *extras,
                        struct error *err);

struct row_results {
    const char *const *extra_names;
    int extra_count;
    row_result *result;
    void *context;
};

/* Writes the original rows, each followed by fitted_NAME and residual_NAME for every variable, its
 * loss, and the extra columns. Rows made in memory are written from there. */
bool estimate_write_rows(const struct problem *problem, const struct observations *data,
                         const struct row_results *results, const char *path, struct error *err);

/* The cells that follow an original header, and an original row; both leave the row open. */
void estimate_put_names(struct csv_writer *writer, const char *prefix, const char *const *names,
                        int count);
void estimate_put_reals(struct csv_writer *writer, const double *values, int count);
void estimate_put_header(struct csv_writer *writer, const struct problem *problem);
void estimate_put_fit(struct csv_writer *writer, const struct problem *problem,
                      const double *observed, const double *fitted, const double *scales);
