/* The folder of a new data set, and those who watch it being written. */
#pragma once

#include "../name_list.h"
#include "opo/data/import.h"
#include "opo/io/file.h"

/* Empties and marks the folder. Gives its lock, or -1. */
int destination_begin(const struct destination *to, bool *created, struct error *err);

/* Removes the mark and, unless the folder was `filled`, what was written. Returns `filled`. */
bool destination_end(const struct destination *to, int lock, bool created, bool filled);

/* Fails if the user has interrupted. */
bool destination_report(const struct destination *to, double fraction, struct error *err);

/* Refuses at once what the disk has no room for. */
bool destination_has_room(const struct destination *to, double bytes, struct error *err);

void note_unread(const struct name_list *files, const char *source,
                 const struct progress_callbacks *watch);
