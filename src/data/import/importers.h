/* One importer for each kind of source. Each writes into a prepared destination. */
#pragma once

#include "set_writer.h"

enum { DEFAULT_MAP_SIZE = 12 };

typedef bool importer(const char *source, const struct import_settings *settings,
                      const struct destination *to, struct error *err);

importer import_archive, import_pictures, import_raster;

/* Deals `count` things out to the splits at random, by the settings' shares. `things` names them
 * in a message. Returns a split for each. */
int *deal_splits(int count, const char *things, const struct import_settings *settings,
                 struct arena *arena, struct error *err);

/* For a source with splits of its own: refuses the settings of that dealing. */
bool check_no_dealing(const char *source, const struct import_settings *settings,
                      struct error *err);
