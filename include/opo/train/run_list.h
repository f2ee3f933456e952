/* Finding and removing runs. */
#pragma once

#include <time.h>

#include "opo/io/file.h"

struct run_entry {
    char folder[PATH_SIZE];
    double last_used; /* as time() counts */
    int64_t bytes;
    int branches;
};

/* folder (PATH_SIZE) = where runs go that are given no folder. */
bool runs_home(char *folder, struct error *err);

/* The runs in a folder, the latest first, to be freed. */
struct run_entry *runs_find(const char *parent, int *count, struct error *err);

/* Refuses a run that is in use. Files that the user put there stay, and so then does the folder. */
bool run_remove(const char *folder, struct error *err);
