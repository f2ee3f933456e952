/* What `opo iop` and `opo imop` share: their options, and how they print and write an estimate. */
#pragma once

#include <jansson.h>

#include "command.h"
#include "opo/inverse/assess.h"

struct estimate_options {
    int bootstrap, seed, threads;
    bool scale;
    char out[OPTION_TEXT_SIZE], save[OPTION_TEXT_SIZE];
};

/* --bootstrap, --seed, --threads, --scale, --out and --save; start from {0}. */
extern const struct option_row estimate_option_table[];

/* Before any work: refuses an --out or --save that would replace one of the operands. */
bool estimate_check_outputs(const struct estimate_options *options, const struct invocation *call,
                            struct error *err);

/* An object with `unknowns`, `not_pinned_down`, `on_bound` and, after a bootstrap, `intervals`.
 * Here and below `verdicts` may be NULL. */
json_t *estimate_json(const struct problem *problem, const double *unknowns,
                      const struct verdict *verdicts);
void estimate_print(const struct problem *problem, const double *unknowns,
                    const struct verdict *verdicts);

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
