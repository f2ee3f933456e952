/* From the command line to a run's settings, for every command that trains. */
#pragma once

#include "../command.h"
#include "opo/train/run.h"

struct thread_flags {
    int threads; /* 0: one for each processor */
};

/* --threads, which changes no result and so is no setting. */
extern const struct option_row thread_options[];

/* Refuses the generator's flags beside a data set. */
bool check_data_flags(const struct invocation *call, const struct data_settings *settings,
                      struct error *err);

/* The defaults of --recipe, and then the other flags. */
bool settings_from_flags(const struct invocation *call, struct settings *settings,
                         struct error *err);

/* The run's own settings, and then the flags; run_resume() refuses any that really differ. */
bool settings_from_run(const struct invocation *call, const char *folder, struct settings *settings,
                       struct error *err);

/* The threads that --threads asks for. */
struct pool *pool_from_flags(const struct invocation *call, struct error *err);

/* run_locate() and saved_run_read(), telling the user if it had to take the previous checkpoint. */
bool read_run(struct saved_run *saved, const char *name, struct error *err);

/* Refuses maps for a table's run, and the reverse. */
bool check_data_kind(const struct invocation *call, const struct saved_run *saved,
                     struct error *err);
