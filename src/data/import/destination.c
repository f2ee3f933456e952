#include "destination.h"

#include <dirent.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "../maps/split_files.h"

static void remove_set_files(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_set_file_name(entry->d_name))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

int destination_begin(const struct destination *to, bool *created, struct error *err)
{
    char mark[PATH_SIZE];
    *created = !file_exists(to->folder);
    if (!file_exists(path_join(mark, to->folder, UNFINISHED_MARK)) &&
        !folder_is_empty(to->folder)) {
        error_set(err, "%s: exists and is not an empty folder; name a new one", to->folder);
        return -1;
    }
    const int lock = folder_make(to->folder, err) ? file_lock(mark, false, NULL, err) : -1;
    if (lock >= 0)
        remove_set_files(to->folder);
    return lock;
}

bool destination_end(const struct destination *to, int lock, bool created, bool filled)
{
    char mark[PATH_SIZE];
    if (!filled)
        remove_set_files(to->folder);
    unlink(path_join(mark, to->folder, UNFINISHED_MARK));
    close(lock);
    if (!filled && created)
        rmdir(to->folder);
    return filled;
}

bool destination_report(const struct destination *to, double fraction, struct error *err)
{
    if (to->watch.progress)
        to->watch.progress(to->watch.context, fraction, "writing maps");
    return !cancelled(to->watch.cancel) || FAIL(err, "interrupted; nothing was kept");
}

bool destination_has_room(const struct destination *to, double bytes, struct error *err)
{
    struct statvfs disk;
    if (statvfs(to->folder, &disk) != 0 || !disk.f_blocks)
        return true;
    const double room = (double)disk.f_bavail * (double)disk.f_frsize;
    return bytes <= room || FAIL(err, "%s: %.0f MB are needed, and the disk has %.0f MB free",
                                 to->folder, bytes / 1e6, room / 1e6);
}

void note_unread(const struct name_list *files, const char *source,
                 const struct progress_callbacks *watch)
{
    char text[2 * PATH_SIZE];
    snprintf(text, sizeof text, "%s: not read: %s", source, files->text);
    if (files->count && watch->note)
        watch->note(watch->context, text);
}

void dataset_note_strays(const char *folder, const struct progress_callbacks *watch)
{
    struct name_list skipped = {0};
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (*entry->d_name != '.' && !is_set_file_name(entry->d_name))
            name_list_add(&skipped, entry->d_name);
    closedir(entries);
    note_unread(&skipped, folder, watch);
}
