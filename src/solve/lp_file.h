/* CPLEX LP files, without their objective. */
#pragma once

#include "opo/solve/lp.h"

/* A file's text in the strict form that GLPK reads. */
struct lp_file {
    const char *path;
    int descriptor;
    int line_shift; /* from a line of the copy to that of the file */
};

bool lp_file_open(struct lp_file *file, const char *path, struct error *err);
void lp_file_close(struct lp_file *file);

/* Within lp_run(). The problem has one spare row and column. */
bool lp_file_load(const struct lp_file *file, glp_prob *lp, struct error *err);
