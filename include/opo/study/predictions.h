/* Costs and decisions for a user's new rows, as files. */
#pragma once

#include "opo/data/photos.h"
#include "opo/train/run.h"

extern const char *const map_prediction_files[], *const table_prediction_files[];

/* Each writes those files. It replaces an earlier prediction, but no other files of their names. */
bool predict_maps(const struct saved_run *saved, const struct map_file *maps, const char *folder,
                  struct pool *pool, struct error *err);
bool predict_table(const struct saved_run *saved, const struct dataset *rows, const char *folder,
                   struct pool *pool, struct error *err);

/* For files of fixed names (a list that ends with NULL) in a folder that the user chose. A record
 * of checksums tells opo's own, which it may replace, from any that the user made or changed. */
bool results_check(const char *folder, const char *const *names, struct error *err);
bool results_record(const char *folder, const char *const *names, struct error *err);
