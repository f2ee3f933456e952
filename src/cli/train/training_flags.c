#include "training_flags.h"

#include "../output.h"
#include "opo/train/settings_file.h"

const struct option_row thread_options[] = {
    {"threads", OPTION_INT, offsetof(struct thread_flags, threads), "N",
     "threads to use, one for each processor by default; it changes no result", .min = 0,
     .max = POOL_MAX_THREADS},
    {0},
};

bool check_data_flags(const struct invocation *call, const struct data_settings *settings,
                      struct error *err)
{
    for (int i = 0; i < call->option_count; i++)
        if (!data_check_given(settings, call->options[i].name, err))
            return false;
    return true;
}

static const char *flag_text(const void *call, const char *name)
{
    return invocation_value(call, name);
}

bool settings_from_flags(const struct invocation *call, struct settings *settings,
                         struct error *err)
{
    if (!settings_from_text(settings, flag_text, call, err))
        return FAIL_USAGE(err, "--%s", err->message);
    return check_data_flags(call, &settings->data, err) && acquire_check(&settings->acquire, err) &&
           settings_check(settings, err);
}

bool settings_from_run(const struct invocation *call, const char *folder, struct settings *settings,
                       struct error *err)
{
    SCOPED(saved_run_done) struct saved_run saved = {0};
    if (!saved_run_read(&saved, folder, err))
        return false;
    *settings = saved.settings;
    return invocation_apply(call, settings_table, settings, err) &&
           run_data_exist(&settings->data, err);
}

struct pool *pool_from_flags(const struct invocation *call, struct error *err)
{
    struct thread_flags flags = {0};
    return invocation_apply(call, thread_options, &flags, err) ? pool_new(flags.threads, err)
                                                               : NULL;
}

bool read_run(struct saved_run *saved, const char *name, struct error *err)
{
    char folder[PATH_SIZE];
    if (!run_locate(folder, name, err) || !saved_run_read(saved, folder, err))
        return false;
    if (*saved->notice.message)
        output_note("%s", saved->notice.message);
    return saved->policy.weights || FAIL(err, "%s has no checkpoint yet", folder);
}

bool check_data_kind(const struct invocation *call, const struct saved_run *saved,
                     struct error *err)
{
    if (*saved->settings.data.table)
        return !invocation_value(call, "data") ||
               FAIL_USAGE(err, "--data is for maps, but the run learnt from a table");
    return (!invocation_value(call, "table") && !invocation_value(call, "rows")) ||
           FAIL_USAGE(err, "the run learnt from maps, which --data gives, not from a table");
}
