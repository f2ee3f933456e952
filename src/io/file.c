#include "opo/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "opo/base/macros.h"

enum { MAX_LINKS = 40, LOCK_RETRY_MICROSECONDS = 20000 };

void descriptor_done(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

/* The length of the part up to and including the last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Such as /dev/stdout: a link of the system's own, to something that is open already. */
static bool names_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/", "/dev/fd/", "/proc/self/fd/"};
    for (int i = 0; i < COUNT_OF(folders); i++)
        if (folder_length(path) == (int)strlen(folders[i]) &&
            strncmp(path, folders[i], strlen(folders[i])) == 0)
            return true;
    return false;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
char *path_follow(char *followed, const char *path)
{
    char target[PATH_SIZE];
    path_join(followed, "", "%s", path);
    for (int links = 0; links < MAX_LINKS && !names_descriptor(followed); links++) {
        const ssize_t length = readlink(followed, target, sizeof target - 1);
        if (length <= 0)
            break;
        target[length] = '\0';
        followed[target[0] == '/' ? 0 : folder_length(followed)] = '\0';
        path_join(followed, followed, "%s", target);
    }
    return followed;
}

/* In UTF-8 a C1 control is 0xc2 and then 0x80 to 0x9f; 0xbf in its place makes it ¿. */
static ssize_t write_to_terminal(void *terminal, const char *bytes, size_t size)
{
    static _Thread_local unsigned char before;
    for (size_t i = 0; i < size; before = (unsigned char)bytes[i++]) {
        const unsigned char byte = (unsigned char)bytes[i];
        const bool c0 = (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f;
        putc(c0 ? '?' : before == 0xc2 && byte >= 0x80 && byte < 0xa0 ? 0xbf : byte, terminal);
    }
    return fflush(terminal) == 0 ? (ssize_t)size : 0;
}

static int close_terminal(void *terminal)
{
    return fclose(terminal);
}

FILE *file_guard_terminal(FILE *stream)
{
    const cookie_io_functions_t functions = {.write = write_to_terminal, .close = close_terminal};
    FILE *guarded = stream && isatty(fileno(stream)) ? fopencookie(stream, "w", functions) : NULL;
    if (guarded)
        setvbuf(guarded, NULL, _IOLBF, 0);
    return guarded ? guarded : stream;
}

/* Standard output or error, if that is this file: renaming over it would undo a shell's >>. */
static int standard_stream_of(const struct stat *status)
{
    struct stat open_file;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &open_file) == 0 && open_file.st_dev == status->st_dev &&
            open_file.st_ino == status->st_ino)
            return descriptor;
    return -1;
}

static int open_temporary(struct file_writer *writer)
{
    static atomic_uint serial;
    int descriptor;
    do {
        snprintf(writer->temporary, PATH_SIZE, "%.*s.opo-%ld-%u.tmp", folder_length(writer->path),
                 writer->path, (long)getpid(), serial++);
        descriptor = open(writer->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0)
        writer->temporary[0] = '\0';
    return descriptor;
}

static int open_destination(struct file_writer *writer, const char *path)
{
    struct stat status;
    const bool direct = names_descriptor(path);
    if ((direct ? stat : lstat)(path, &status) != 0)
        return errno == ENOENT && *path ? open_temporary(writer) : -1;
    if (S_ISLNK(status.st_mode))
        return open_temporary(writer);
    const int standard = standard_stream_of(&status);
    if (standard >= 0) {
        fflush(stdout);
        return dup(standard);
    }
    if (direct || !S_ISREG(status.st_mode))
        return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    const int descriptor = access(path, W_OK) == 0 ? open_temporary(writer) : -1;
    if (descriptor >= 0)
        fchmod(descriptor, status.st_mode & 0777);
    return descriptor;
}

bool file_writer_open(struct file_writer *writer, const char *path, struct error *err)
{
    *writer = (struct file_writer){0};
    snprintf(writer->path, PATH_SIZE, "%s", path);
    const int descriptor = open_destination(writer, path);
    if (descriptor >= 0 && (writer->stream = file_guard_terminal(fdopen(descriptor, "w"))))
        return true;
    error_set(err, "%s: cannot write: %s", path, strerror(errno));
    descriptor_done(&descriptor);
    file_writer_abandon(writer);
    return false;
}

void file_sync_folder(const char *path)
{
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    SCOPED(descriptor_done) int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        fsync(descriptor);
}

bool file_writer_commit(struct file_writer *writer, enum file_sync sync, struct error *err)
{
    const bool replaces = writer->temporary[0], durable = replaces && sync == FILE_DURABLE;
    int problem = 0;
    if (fflush(writer->stream) != 0 || ferror(writer->stream) ||
        (durable && fsync(fileno(writer->stream)) != 0))
        problem = errno ? errno : EIO;
    if (fclose(writer->stream) != 0 && !problem)
        problem = errno;
    writer->stream = NULL;
    if (!problem && replaces && rename(writer->temporary, writer->path) != 0)
        problem = errno;
    if (problem) {
        file_writer_abandon(writer);
        return FAIL(err, "%s: cannot write: %s", writer->path, strerror(problem));
    }
    writer->temporary[0] = '\0';
    if (durable)
        file_sync_folder(writer->path);
    return true;
}

void file_writer_abandon(struct file_writer *writer)
{
    if (writer->stream)
        fclose(writer->stream);
    if (writer->temporary[0])
        unlink(writer->temporary);
    writer->stream = NULL;
    writer->temporary[0] = '\0';
}

bool file_write(const char *path, const void *bytes, size_t size, enum file_sync sync,
                struct error *err)
{
    struct file_writer writer;
    if (!file_writer_open(&writer, path, err))
        return false;
    fwrite(bytes, 1, size, writer.stream);
    return file_writer_commit(&writer, sync, err);
}

bool file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_same(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool folder_make(const char *path, struct error *err)
{
    char part[PATH_SIZE];
    const size_t length = strlen(path);
    if (length == 0 || length >= PATH_SIZE)
        return FAIL(err, "'%s' cannot name a folder", path);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        const int problem = mkdir(part, 0777) == 0 ? 0 : errno;
        if (problem && !file_is_folder(part))
            return FAIL(err, "%s: cannot make the folder: %s", path, strerror(problem));
    }
    return true;
}

bool file_refuse_link(const char *path, struct error *err)
{
    struct stat status;
    return lstat(path, &status) != 0 || !S_ISLNK(status.st_mode) ||
           FAIL(err, "%s is a link, and opo writes through none", path);
}

bool subfolder_make(const char *path, struct error *err)
{
    return file_refuse_link(path, err) && folder_make(path, err);
}

void folder_remove(const char *path)
{
    char root[PATH_SIZE];
    char *const roots[] = {path_join(root, "", "%s", path), NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *file; tree && (file = fts_read(tree));)
        if (file->fts_info != FTS_D)
            remove(file->fts_path);
    if (tree)
        fts_close(tree);
}

/* On a file that is open for writing, flock() also holds across NFS. */
int file_lock(const char *path, bool wait, const atomic_bool *cancel, struct error *err)
{
    if (!file_refuse_link(path, err))
        return -1;
    const int lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    while (lock >= 0) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            return lock;
        if (errno != EWOULDBLOCK || !wait || cancelled(cancel))
            break;
        usleep(LOCK_RETRY_MICROSECONDS);
    }
    const int folder = MAX(folder_length(path) - 1, 0);
    if (errno != EWOULDBLOCK)
        error_set(err, "cannot write to %.*s: %s", folder, path, strerror(errno));
    else if (wait)
        error_set(err, "interrupted");
    else
        error_set(err, "%.*s is in use by another opo", folder, path);
    descriptor_done(&lock);
    return -1;
}

bool folder_of_user(char *path, const char *variable, const char *fallback, const char *name)
{
    const char *base = getenv(variable), *home = getenv("HOME");
    if (base && *base == '/')
        return path_join(path, base, "opo/%s", name);
    return home && *home && path_join(path, home, "%s/opo/%s", fallback, name);
}

static int is_proper(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

struct listing folder_list(const char *path)
{
    struct listing listing = {0};
    listing.count = scandir(path, &listing.entries, is_proper, alphasort);
    return listing;
}

void listing_done(struct listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
}

void folder_remove_abandoned(const char *path)
{
    char file[PATH_SIZE];
    SCOPED(listing_done) struct listing files = folder_list(path);
    for (int i = 0; i < files.count; i++) {
        const char *name = files.entries[i]->d_name;
        if (fnmatch(".opo-[1-9]*-[0-9]*.tmp", name, 0) == 0 &&
            kill((pid_t)strtol(name + strlen(".opo-"), NULL, 10), 0) != 0 && errno == ESRCH)
            unlink(path_join(file, path, "%s", name));
    }
}

bool folder_is_empty(const char *path)
{
    SCOPED(listing_done) struct listing files = folder_list(path);
    return files.count == 0 || (files.count < 0 && errno == ENOENT);
}

char *path_join(char *path, const char *folder, const char *name_format, ...)
{
    char joined[PATH_SIZE];
    const size_t length = strlen(folder);
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    int used = snprintf(joined, sizeof joined, "%s%s", folder, slash);
    if (used < PATH_SIZE) {
        va_list arguments;
        va_start(arguments, name_format);
        used += vsnprintf(joined + used, sizeof joined - (size_t)used, name_format, arguments);
        va_end(arguments);
    }
    if (used >= PATH_SIZE) /* the last part becomes longer than any file's name */
        memset(joined + PATH_SIZE / 2, '.', PATH_SIZE / 2 - 1);
    return memcpy(path, joined, strlen(joined) + 1);
}

bool path_has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path), ending = strlen(extension);
    return length >= ending && !strcasecmp(path + length - ending, extension);
}

uint64_t checksum(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}
