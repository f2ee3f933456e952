/* Files of fixed names in a folder that the user chose. A record of checksums tells opo's own,
 * which it may replace, from any that the user made or changed. Lists of names end with NULL. */
#pragma once

#include "opo/base/error.h"

bool results_check(const char *folder, const char *const *names, struct error *err);

/* Call it once the files are written. */
bool results_record(const char *folder, const char *const *names, struct error *err);
