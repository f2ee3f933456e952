/* The runs that opo names itself, under XDG_STATE_HOME. */
#include <errno.h>
#include <string.h>

#include "milestones.h"
#include "run_folder.h"

enum { UNTOUCHED_RUNS = 10, MILESTONE_ALLOWANCE = 512 << 20 };

bool runs_home(char *folder, struct error *err)
{
    return folder_of_user(folder, "XDG_STATE_HOME", ".local/state", "runs") ||
           FAIL(err, "HOME is not set, so a run needs a folder of your choice");
}

bool run_locate(char *folder, const char *name, struct error *err)
{
    char home[PATH_SIZE];
    if (!strchr(name, '/') && *name && !file_exists(name) && runs_home(home, err) &&
        run_exists(path_join(folder, home, "%s", name)))
        return true;
    return (*name && run_exists(path_join(folder, "", "%s", name))) ||
           FAIL(err, file_exists(name) ? "%s holds no run" : "%s: no such run", name);
}

static int latest_first(const void *a, const void *b)
{
    const struct run_entry *first = a, *second = b;
    return (first->last_used < second->last_used) - (first->last_used > second->last_used);
}

struct run_entry *runs_find(const char *parent, int *count, struct error *err)
{
    SCOPED(listing_done) struct listing names = folder_list(parent);
    if (names.count < 0 && errno != ENOENT)
        return FAIL_NULL(err, "%s: %s", parent, strerror(errno));
    struct run_entry *runs = checked(calloc(names.count > 0 ? names.count : 1, sizeof *runs), err);
    *count = 0;
    for (int i = 0; runs && i < names.count; i++)
        if (run_exists(path_join(runs[*count].folder, parent, "%s", names.entries[i]->d_name)))
            run_folder_measure(&runs[(*count)++]);
    if (runs)
        qsort(runs, (size_t)*count, sizeof *runs, latest_first);
    return runs;
}

static bool is_automatic(const char *folder)
{
    struct tm date;
    struct error is_link;
    const char *rest = strptime(basename(folder), "%Y%m%d-%H%M%S-", &date);
    return rest && strlen(rest) == strlen("XXXXXX") && file_refuse_link(folder, &is_link);
}

static bool never_stepped(const char *folder)
{
    char path[PATH_SIZE];
    struct error unreadable;
    OWNED(free) struct metric_row *rows = NULL;
    size_t count;
    SCOPED(saved_run_done) struct saved_run saved = {0};
    return run_read_metrics(folder, 1, &rows, &count, &unreadable) && count == 0 &&
           folder_is_empty(path_join(path, folder, BRANCHES_FOLDER)) &&
           saved_run_read(&saved, folder, &unreadable) && !saved.is_previous && saved.step == 0;
}

/* Drops only what costs nothing to lose, and nothing of the latest runs or of those in use. */
static void tidy(const char *parent)
{
    struct error no_matter;
    int count = 0;
    OWNED(free) struct run_entry *runs = runs_find(parent, &count, &no_matter);
    int64_t bytes = 0;
    for (int i = 0; runs && i < count; i++) {
        const char *folder = runs[i].folder;
        char path[PATH_SIZE];
        bytes += runs[i].bytes;
        const bool idle = i + 1 >= UNTOUCHED_RUNS && is_automatic(folder);
        SCOPED(descriptor_done) int lock = idle ? run_folder_lock(folder, &no_matter) : -1;
        if (lock < 0)
            continue;
        if (never_stepped(folder))
            run_folder_remove(folder);
        else if (bytes > MILESTONE_ALLOWANCE)
            folder_remove(path_join(path, folder, MILESTONES_FOLDER));
    }
}

int run_folder_automatic(char *folder, struct error *err)
{
    char parent[PATH_SIZE], stamp[32];
    if (!runs_home(parent, err) || !folder_make(parent, err))
        return -1;
    tidy(parent);
    struct tm now;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    if (mkdtemp(path_join(folder, parent, "%s-XXXXXX", stamp)))
        return run_folder_lock(folder, err);
    error_set(err, "cannot make a folder in %s: %s", parent, strerror(errno));
    return -1;
}
