/* The folder of a run: its lock, its settings.json, and the folders that opo names itself. */
#pragma once

#include "opo/train/run.h"
#include "opo/train/run_list.h"
#include "opo/train/settings_file.h"

#define SETTINGS_FILE "settings.json"

/* Gives a descriptor that holds the lock until it is closed, or -1. It refuses a folder in which a
 * file of the run is a symbolic link. */
int run_folder_lock(const char *folder, struct error *err);

/* Refuses a folder in which a new run would overwrite something. */
bool run_folder_is_free(const char *folder, struct error *err);

void run_folder_measure(struct run_entry *run);
void run_folder_remove(const char *folder); /* hold its lock */

/* Makes and locks a new folder in runs_home(). folder (PATH_SIZE). */
int run_folder_automatic(char *folder, struct error *err);

/* What settings.json and every checkpoint say of a run: its packed settings and its data. */
json_t *run_describe(const struct settings *packed, const struct dataset *data, struct error *err);

/* Training never reads the test split, so its identity (0 for none) is in settings.json alone. */
bool run_write_description(const char *folder, json_t *description, uint64_t test_identity,
                           struct error *err);

/* As saved_run_read(), but the settings stay packed. */
bool saved_run_read_packed(struct saved_run *saved, const char *folder, struct error *err);
