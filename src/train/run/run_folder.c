#include "run_folder.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checkpoint.h"
#include "metrics.h"
#include "milestones.h"
#include "opo/base/macros.h"

#define LOCK_FILE ".lock"

static const char *const run_files[] = {SETTINGS_FILE,
                                        METRICS_FILE,
                                        CHECKPOINT_FILE,
                                        PREVIOUS_CHECKPOINT_FILE,
                                        UNFINISHED_CHECKPOINT_FILE,
                                        MILESTONES_FOLDER,
                                        BRANCHES_FOLDER,
                                        BRANCHES_FILE};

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

static bool is_own_file(const char *name)
{
    for (int i = 0; i < COUNT_OF(run_files); i++)
        if (strcmp(name, run_files[i]) == 0)
            return true;
    return strcmp(name, LOCK_FILE) == 0 || settings_is_copy(name);
}

/* Visits a folder after its contents, and follows no link. */
static void visit_own_files(const char *folder, void (*visit)(const FTSENT *file, void *context),
                            void *context)
{
    SCOPED(listing_done) struct listing files = folder_list(folder);
    for (int i = 0; i < files.count; i++) {
        char path[PATH_SIZE];
        char *const roots[] = {path_join(path, folder, "%s", files.entries[i]->d_name), NULL};
        FTS *tree =
            is_own_file(basename(path)) ? fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
        for (const FTSENT *file; tree && (file = fts_read(tree));)
            if (file->fts_info != FTS_D && file->fts_info != FTS_NS)
                visit(file, context);
        if (tree)
            fts_close(tree);
    }
}

static void refuse_link(const FTSENT *file, void *err)
{
    file_refuse_link(file->fts_path, err);
}

static int take_lock(const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    return file_lock(path_join(path, folder, LOCK_FILE), false, NULL, err);
}

/* Whatever writes or removes a file of the run holds this lock, and so meets no link. */
int run_folder_lock(const char *folder, struct error *err)
{
    struct error link = {0};
    visit_own_files(folder, refuse_link, &link);
    if (!*link.message)
        return take_lock(folder, err);
    *err = link;
    return -1;
}

static void measure_file(const FTSENT *file, void *context)
{
    struct run_entry *run = context;
    const struct timespec changed = file->fts_statp->st_mtim;
    run->branches += file->fts_level > 0 && strcmp(file->fts_name, SETTINGS_FILE) == 0;
    if (file->fts_info != FTS_F)
        return;
    run->bytes += file->fts_statp->st_size;
    run->last_used = MAX(run->last_used, (double)changed.tv_sec + 1e-9 * (double)changed.tv_nsec);
}

void run_folder_measure(struct run_entry *run)
{
    run->branches = 1;
    visit_own_files(run->folder, measure_file, run);
}

static void remove_file(const FTSENT *file, void *unused)
{
    (void)unused;
    remove(file->fts_path);
}

void run_folder_remove(const char *folder)
{
    visit_own_files(folder, remove_file, NULL);
    rmdir(folder);
}

/* A file called settings.json makes no run: any program may have one. */
bool run_remove(const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    SCOPED(saved_run_done) struct saved_run saved = {0};
    const bool is_run = file_exists(path_join(path, folder, CHECKPOINT_FILE)) ||
                        saved_run_read(&saved, folder, err);
    SCOPED(descriptor_done) int lock = is_run ? take_lock(folder, err) : -1;
    if (lock < 0)
        return false;
    run_folder_remove(folder);
    return !run_exists(folder) || FAIL(err, "cannot remove %s", folder);
}
