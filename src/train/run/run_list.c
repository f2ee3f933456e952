/* The runs that opo names itself, under XDG_STATE_HOME. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "milestones.h"
#include "run_folder.h"

enum { UNTOUCHED_RUNS = 10, MILESTONE_ALLOWANCE = 512 << 20 };

bool runs_home(char *folder, struct error *err)
{
    return folder_of_user(folder, "XDG_STATE_HOME", ".local/state", "runs") ||
           FAIL(err, "HOME is not set, so a run needs a folder of your choice");
}

static int latest_first(const void *a, const void *b)
{
    const struct run_entry *first = a, *second = b;
    return (first->last_used < second->last_used) - (first->last_used > second->last_used);
}

struct run_entry *runs_find(const char *parent, int *count, struct error *err)
{
    struct dirent **names = NULL;
    const int found = scandir(parent, &names, NULL, alphasort);
    if (found < 0 && errno != ENOENT) {
        error_set(err, "%s: %s", parent, strerror(errno));
        return NULL;
    }
    struct run_entry *runs = calloc(found > 0 ? (size_t)found : 1, sizeof *runs);
    *count = 0;
    for (int i = 0; i < found; i++) {
        if (runs && *names[i]->d_name != '.' &&
            run_exists(path_join(runs[*count].folder, parent, "%s", names[i]->d_name)))
            run_folder_measure(&runs[(*count)++]);
        free(names[i]);
    }
    free(names);
    if (runs)
        qsort(runs, (size_t)*count, sizeof *runs, latest_first);
    else
        FAIL_MEMORY(err);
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
    struct metric_row *rows;
    size_t count;
    struct saved_run saved = {0};
    const bool never = run_read_metrics(folder, 1, &rows, &count, &unreadable) && count == 0 &&
                       folder_is_empty(path_join(path, folder, BRANCHES_FOLDER)) &&
                       saved_run_read(&saved, folder, &unreadable) && !saved.is_previous &&
                       saved.step == 0;
    free(rows);
    saved_run_done(&saved);
    return never;
}

/* Drops only what costs nothing to lose, and nothing of the latest runs or of those in use. */
static void tidy(const char *parent)
{
    struct error no_matter;
    int count = 0;
    struct run_entry *runs = runs_find(parent, &count, &no_matter);
    int64_t bytes = 0;
    for (int i = 0; runs && i < count; i++) {
        const char *folder = runs[i].folder;
        char path[PATH_SIZE];
        bytes += runs[i].bytes;
        const bool idle = i + 1 >= UNTOUCHED_RUNS && is_automatic(folder);
        const int lock = idle ? run_folder_lock(folder, &no_matter) : -1;
        if (lock < 0)
            continue;
        if (never_stepped(folder))
            run_folder_remove(folder);
        else if (bytes > MILESTONE_ALLOWANCE)
            folder_remove(path_join(path, folder, MILESTONES_FOLDER));
        close(lock);
    }
    free(runs);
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
