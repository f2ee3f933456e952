/* Making data sets on disk, in the Warcraft layout. The folder must be new or empty, and is left
 * so after a failure. What a killed writer left is marked: it does not open, and may be replaced.
 */
#pragma once

#include "opo/base/progress.h"
#include "opo/data/trips.h"

struct destination {
    const char *folder;
    struct progress_callbacks watch; /* its notes tell what was left out */
};

/* Notes the files in a set's folder that are no part of it. */
void dataset_note_strays(const char *folder, const struct progress_callbacks *watch);

/* With a `population`, also writes its TRIPS.csv and truth.json and, unless `true_group` is
 * OPTION_AUTO, that group's costs as the true ones. */
bool dataset_save(const struct dataset *data, const struct trip_population *population,
                  int true_group, const struct destination *to, struct error *err);

struct import_settings {
    struct data_settings data; /* size and cols, which may be OPTION_AUTO, and shape_options */
    char legend[OPTION_TEXT_SIZE], picture[OPTION_TEXT_SIZE];
    int cells, stride, seed;
    double val_share, test_share;
};

extern const struct option_row import_options[];
void import_defaults(struct import_settings *settings);

/* `source` is an archive, a folder of pictures with cost grids, a data set to convert or, with a
 * legend, a raster of classes. */
bool dataset_import(const char *source, const struct import_settings *settings,
                    const struct destination *to, struct error *err);
