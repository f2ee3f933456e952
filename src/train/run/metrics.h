/* A run's metrics.csv. */
#pragma once

#include "opo/train/run.h"

#define METRICS_FILE "metrics.csv"

/* Drops the rows after `last_step`, and any line that a crash cut short. */
bool metrics_cut(const char *folder, int64_t last_step, struct error *err);

/* Starts the file if there is none, and waits for the disk. */
bool metrics_append(const char *folder, const struct metric_row *rows, size_t count,
                    struct error *err);
