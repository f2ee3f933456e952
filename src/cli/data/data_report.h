/* What the `opo data` commands share. */
#pragma once

#include "../command.h"
#include "../output.h"
#include "opo/data/import.h"

/* --out, over a char[OPTION_TEXT_SIZE]. */
extern const struct option_row data_out_options[];

/* The folder of --out, with a progress bar and Ctrl-C. */
bool data_destination(struct destination *to, const struct invocation *call,
                      struct progress *progress, struct error *err);

/* Prints what the set is like. */
bool data_describe(const struct dataset *data, const char *name, bool json, struct error *err);
bool table_describe(const struct dataset *data, const char *name, bool json, struct error *err);
bool data_describe_folder(const char *folder, bool json, struct error *err);
