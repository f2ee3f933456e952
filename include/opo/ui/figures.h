/* Figures as PNG files, and as text. */
#pragma once

#include <stdio.h>

#include "opo/study/export.h"
#include "opo/study/report.h"
#include "opo/study/value.h"

/* curves.png, and if the prediction has a map figure1.png, with its six panels also one by one. */
bool run_figures_write(const struct prediction *prediction, const struct learning_curves *curves,
                       const char *folder, struct error *err);

/* The histograms of a sweep's random routes: the paper's Figure 2. */
bool spread_figure_write(const struct report *report, enum score measure, const char *path,
                         struct error *err);

#define VALUE_FIGURE_FILE "value.png"
#define VALUE_TABLE_FILE "value.csv"

/* Draws regret against range, the saving per move and each range's route, and writes their numbers.
 * `price` is NaN for none. */
bool value_export(const struct value_curve *curve, double price, const char *folder,
                  struct error *err);

/* The first of those plots, and the routes, as lines of plain text. */
bool value_figure_print(const struct value_curve *curve, double price, FILE *stream,
                        struct error *err);
