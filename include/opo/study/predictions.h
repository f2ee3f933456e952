/* Costs and paths for a user's maps, as files. */
#pragma once

#include "opo/train/run.h"

/* Writes costs.npy, paths.npy, seen.npy and pi.npy, and counts the maps. It replaces an earlier
 * prediction, but no other files of those names. */
bool predictions_write(const struct saved_run *saved, const char *maps_path, const char *folder,
                       struct pool *pool, int *count, struct error *err);

/* For files of fixed names (a list that ends with NULL) in a folder that the user chose. A record
 * of checksums tells opo's own, which it may replace, from any that the user made or changed. */
bool results_check(const char *folder, const char *const *names, struct error *err);
bool results_record(const char *folder, const char *const *names, struct error *err);
