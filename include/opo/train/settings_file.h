/* Settings as they are stored: by name, in JSON, with copies of the small files that they name. */
#pragma once

#include <jansson.h>

#include "opo/train/settings.h"

/* Makes the settings independent of the working directory and of the user's files, the data set
 * apart: that gets its absolute path, and the others name copies of themselves in `folder`. A
 * copy's name follows from its content. With a NULL folder the names change and nothing is
 * written, which makes settings comparable. */
bool settings_pack(struct settings *settings, const char *folder, struct error *err);

/* Stored files hold a checksum as text. What is missing reads as 0. */
json_t *json_checksum(uint64_t sum);
uint64_t json_checksum_at(const json_t *object, const char *key);

bool settings_is_copy(const char *name);

/* For packed settings. */
json_t *settings_to_json(const struct settings *settings, struct error *err);

/* The text of a setting, or NULL if it is not given. */
typedef const char *setting_lookup(const void *source, const char *name);

/* The defaults that the given recipe and data call for, and then all that is given. */
bool settings_from_text(struct settings *settings, setting_lookup *lookup, const void *source,
                        struct error *err);

/* Refuses an object with a member that names no setting. */
bool settings_check_names(json_t *object, struct error *err);

/* An unknown name is refused, and an absent one takes the recipe's default. The settings stay
 * packed. */
bool settings_from_json(struct settings *settings, json_t *object, struct error *err);

/* Turns the names of copies into paths within `folder`. */
void settings_unpack(struct settings *settings, const char *folder);

/* For packed settings: refuses the first difference by name. Where the data lie is none. `owner`
 * says whose settings are stored. */
bool settings_match(const struct settings *stored, const struct settings *given, const char *owner,
                    struct error *err);
