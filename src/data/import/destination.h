/* The folder of a new data set, and those who watch it being written. */
#pragma once

#include "opo/data/import.h"
#include "opo/io/file.h"

typedef bool destination_filler(const void *job, const struct destination *to, struct error *err);

/* Calls `fill` on an empty folder, and removes what it wrote if it fails. */
bool destination_fill(const struct destination *to, destination_filler *fill, const void *job,
                      struct error *err);

/* Fails if the user has interrupted. */
bool destination_report(const struct destination *to, double fraction, struct error *err);

/* Refuses at once what the disk has no room for. */
bool destination_has_room(const struct destination *to, double bytes, struct error *err);

/* Starts sources.csv, which tells where each map came from, with the columns split and map. */
bool sources_begin(struct file_writer *file, const char *more_columns, const struct destination *to,
                   struct error *err);

/* Files that were not read. Starts as {0}. */
struct skipped_files {
    int count;
    char names[512];
};

void skipped_add(struct skipped_files *skipped, const char *name);
void skipped_note(const struct skipped_files *skipped, const char *source,
                  const struct progress_callbacks *watch);
void watch_note(const struct progress_callbacks *watch, const char *format, ...) PRINTF_LIKE(2, 3);
