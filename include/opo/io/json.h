/* JSON files, as jansson values. */
#pragma once

#include <jansson.h>

#include "opo/io/file.h"

enum { JSON_MAX_BYTES = 64 << 20, JSON_MAX_DEPTH = 64 };

/* Errors read FILE:LINE:COLUMN: ... Duplicate keys are refused. json_decref() the result. */
json_t *json_file_load(const char *path, struct error *err);
json_t *json_text_load(const char *text, size_t size, const char *name, struct error *err);

/* Indented and atomic. The value stays the caller's; NULL, from a failed json_pack(), fails. */
bool json_file_save(const char *path, const json_t *value, enum file_sync sync, struct error *err);

/* For stored objects that hold {"format": format, "version": N}: refuses other files, and by name
 * a version above `newest`. */
bool json_check_format(const json_t *root, const char *path, const char *format, int newest,
                       struct error *err);

/* A list of numbers, with null for any that is not finite. */
json_t *json_reals(const double *values, int count);
