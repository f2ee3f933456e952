#include "destination.h"

#include <dirent.h>
#include <stdarg.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "../maps/split_files.h"
#include "opo/base/text.h"

enum { NAMED_FILES = 8 };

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

bool destination_fill(const struct destination *to, destination_filler *fill, const void *job,
                      struct error *err)
{
    char mark[PATH_SIZE];
    const bool existed = file_exists(to->folder);
    if (!file_exists(path_join(mark, to->folder, UNFINISHED_MARK)) && !folder_is_empty(to->folder))
        return FAIL(err, "%s: exists and is not an empty folder; name a new one", to->folder);
    const int lock = folder_make(to->folder, err) ? file_lock(mark, false, NULL, err) : -1;
    if (lock < 0)
        return false;
    remove_set_files(to->folder);
    const bool filled = fill(job, to, err);
    if (!filled)
        remove_set_files(to->folder);
    unlink(mark);
    close(lock);
    if (!filled && !existed)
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

bool sources_begin(struct file_writer *file, const char *more_columns, const struct destination *to,
                   struct error *err)
{
    char path[PATH_SIZE];
    if (!file_writer_open(file, path_join(path, to->folder, "sources.csv"), err))
        return false;
    fprintf(file->stream, "split,map,%s\n", more_columns);
    return true;
}

void watch_note(const struct progress_callbacks *watch, const char *format, ...)
{
    char text[PATH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (watch->note)
        watch->note(watch->context, text);
}

void skipped_add(struct skipped_files *skipped, const char *name)
{
    if (skipped->count++ < NAMED_FILES)
        text_append(skipped->names, sizeof skipped->names, "%s%.60s", *skipped->names ? ", " : "",
                    name);
}

void skipped_note(const struct skipped_files *skipped, const char *source,
                  const struct progress_callbacks *watch)
{
    if (skipped->count > NAMED_FILES)
        watch_note(watch, "%s: not read: %s and %d more", source, skipped->names,
                   skipped->count - NAMED_FILES);
    else if (skipped->count)
        watch_note(watch, "%s: not read: %s", source, skipped->names);
}

void dataset_note_strays(const char *folder, const struct progress_callbacks *watch)
{
    struct skipped_files skipped = {0};
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (*entry->d_name != '.' && !is_set_file_name(entry->d_name))
            skipped_add(&skipped, entry->d_name);
    closedir(entries);
    skipped_note(&skipped, folder, watch);
}
