/* Costs and paths for a user's maps, as files. */
#pragma once

#include "opo/train/run.h"

/* Writes costs.npy, paths.npy, seen.npy and pi.npy, and counts the maps. It replaces an earlier
 * prediction, but no other files of those names. */
bool predictions_write(const struct saved_run *saved, const char *maps_path, const char *folder,
                       struct pool *pool, int *count, struct error *err);
