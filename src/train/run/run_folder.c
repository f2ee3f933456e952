#include "run_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "checkpoint.h"
#include "metrics.h"
#include "milestones.h"
#include "opo/base/macros.h"
#include "opo/io/file.h"
#include "opo/train/settings_file.h"

#define LOCK_FILE ".lock"

enum { KEPT_RUNS = 10, KEPT_BYTES = 512 << 20 };

static const char *const run_files[] = {SETTINGS_FILE,
                                        METRICS_FILE,
                                        CHECKPOINT_FILE,
                                        PREVIOUS_CHECKPOINT_FILE,
                                        UNFINISHED_CHECKPOINT_FILE,
                                        MILESTONES_FOLDER,
                                        BRANCHES_FOLDER,
                                        BRANCHES_FILE};

bool run_exists(const char *folder)
{
    char path[PATH_SIZE];
    return file_exists(path_join(path, folder, SETTINGS_FILE)) ||
           file_exists(path_join(path, folder, CHECKPOINT_FILE)) ||
           file_exists(path_join(path, folder, PREVIOUS_CHECKPOINT_FILE));
}

/* On a file that is open for writing, flock() also holds across NFS. */
int run_folder_lock(const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    const int lock = open(path_join(path, folder, LOCK_FILE), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    if (errno == EWOULDBLOCK)
        error_set(err, "%s is in use by another opo", folder);
    else
        error_set(err, "cannot write to %s: %s", folder, strerror(errno));
    if (lock >= 0)
        close(lock);
    return -1;
}

bool run_folder_is_free(const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    if (run_exists(folder))
        return FAIL(err, "%s already holds a run: go on with --resume, or choose another --out",
                    folder);
    for (int i = 0; i < COUNT_OF(run_files); i++)
        if (file_exists(path_join(path, folder, "%s", run_files[i])))
            return FAIL(err, "%s already exists, and a run would overwrite it", path);
    return true;
}

static int is_own_file(const struct dirent *entry)
{
    for (int i = 0; i < COUNT_OF(run_files); i++)
        if (strcmp(entry->d_name, run_files[i]) == 0)
            return true;
    return strcmp(entry->d_name, LOCK_FILE) == 0 ||
           strncmp(entry->d_name, COPY_PREFIX, strlen(COPY_PREFIX)) == 0;
}

struct usage {
    char folder[PATH_SIZE];
    double last_used;
    off_t bytes;
};

/* Visits a folder after its contents. */
static void visit_own_files(struct usage *run, void (*visit)(const FTSENT *file, struct usage *run))
{
    struct dirent **entries = NULL;
    const int count = scandir(run->folder, &entries, is_own_file, NULL);
    for (int i = 0; i < count; i++) {
        char path[PATH_SIZE];
        char *const roots[] = {path_join(path, run->folder, "%s", entries[i]->d_name), NULL};
        FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
        for (const FTSENT *file; tree && (file = fts_read(tree));)
            if (file->fts_info == FTS_F || file->fts_info == FTS_DP)
                visit(file, run);
        if (tree)
            fts_close(tree);
        free(entries[i]);
    }
    free(entries);
}

static void measure_file(const FTSENT *file, struct usage *run)
{
    const struct timespec changed = file->fts_statp->st_mtim;
    run->bytes += file->fts_statp->st_size;
    run->last_used = MAX(run->last_used, (double)changed.tv_sec + 1e-9 * (double)changed.tv_nsec);
}

static void remove_file(const FTSENT *file, struct usage *run)
{
    (void)run;
    remove(file->fts_path);
}

/* Files that the user put there stay, and so then does the folder. */
static void remove_unless_in_use(struct usage *run)
{
    struct error in_use;
    const int lock = run_folder_lock(run->folder, &in_use);
    if (lock < 0)
        return;
    visit_own_files(run, remove_file);
    rmdir(run->folder);
    close(lock);
}

static int is_automatic_name(const struct dirent *entry)
{
    struct tm date;
    const char *rest = strptime(entry->d_name, "%Y%m%d-%H%M%S-", &date);
    return rest && strlen(rest) == strlen("XXXXXX");
}

static int latest_first(const void *a, const void *b)
{
    const struct usage *first = a, *second = b;
    return (first->last_used < second->last_used) - (first->last_used > second->last_used);
}

/* The run used last is kept whatever its size: the user was just told how to reopen it. */
static void prune(const char *parent)
{
    struct dirent **entries = NULL;
    const int count = scandir(parent, &entries, is_automatic_name, NULL);
    struct usage *runs = count > 0 ? calloc((size_t)count, sizeof *runs) : NULL;
    for (int i = 0; i < count; i++) {
        if (runs) {
            path_join(runs[i].folder, parent, "%s", entries[i]->d_name);
            visit_own_files(&runs[i], measure_file);
        }
        free(entries[i]);
    }
    free(entries);
    if (!runs)
        return;
    qsort(runs, (size_t)count, sizeof *runs, latest_first);
    off_t total = runs[0].bytes;
    for (int i = 1; i < count && runs[i].last_used > 0; i++) {
        total += runs[i].bytes;
        if (i + 1 >= KEPT_RUNS || total > KEPT_BYTES)
            remove_unless_in_use(&runs[i]);
    }
    free(runs);
}

int run_folder_automatic(char *folder, struct error *err)
{
    char parent[PATH_SIZE], stamp[32];
    if (!folder_of_user(parent, "XDG_STATE_HOME", ".local/state", "runs")) {
        error_set(err, "HOME is not set, so the run needs --out");
        return -1;
    }
    if (!folder_make(parent, err))
        return -1;
    prune(parent);
    struct tm now;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    if (!mkdtemp(path_join(folder, parent, "%s-XXXXXX", stamp))) {
        error_set(err, "cannot make a folder in %s: %s", parent, strerror(errno));
        return -1;
    }
    return run_folder_lock(folder, err);
}
