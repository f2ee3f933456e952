/* A run's numbers as plain files. */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/series.h"
#include "opo/study/prediction.h"
#include "opo/train/run.h"

/* The run's result, with no row. Its arrays lie in `saved`, the predictor and the arena. */
bool prediction_from_run(struct prediction *prediction, const struct saved_run *saved,
                         const struct predictor *predictor, struct arena *arena, struct error *err);
bool prediction_add_row(struct prediction *prediction, struct predictor *predictor,
                        const struct dataset *data, enum split split, int index,
                        struct arena *arena, struct error *err);

struct learning_curves {
    struct series regret, loss;
    double blind_regret;
};

bool curves_from_run(struct learning_curves *curves, const struct saved_run *saved,
                     struct arena *arena, struct error *err);

/* Makes the folder. It may be empty or hold an earlier export, whose files are then replaced. */
bool export_begin(const char *folder, struct error *err);

/* A CSV file for each grid and waypoints.csv, or a table's sensors.csv and variables.csv;
 * curves.csv; and export.json, which says what they are of. */
bool export_numbers(const struct prediction *prediction, const struct learning_curves *curves,
                    int64_t step, const char *folder, struct error *err);

/* weights.npy, and the same by layer in weights/. */
bool export_weights(const struct saved_run *saved, const char *folder, struct error *err);
