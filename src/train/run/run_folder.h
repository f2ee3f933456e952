/* The folder of a run: its lock, its settings.json, and the folders that opo names itself. */
#pragma once

#include <jansson.h>

#include "opo/train/run.h"

#define SETTINGS_FILE "settings.json"

/* Gives a descriptor that holds the lock until it is closed, or -1. */
int run_folder_lock(const char *folder, struct error *err);

/* Refuses a folder in which a new run would overwrite something. */
bool run_folder_is_free(const char *folder, struct error *err);

/* Makes and locks a new folder under XDG_STATE_HOME, and prunes the others. folder (PATH_SIZE). */
int run_folder_automatic(char *folder, struct error *err);

/* What settings.json and every checkpoint say of a run: its packed settings and its data. */
json_t *run_describe(const struct settings *packed, const struct dataset *data, struct error *err);
bool run_write_description(const char *folder, const json_t *description, struct error *err);

/* As saved_run_read(), but the settings stay packed. */
bool saved_run_read_packed(struct saved_run *saved, const char *folder, struct error *err);
