#include "opo/io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "opo/base/macros.h"

enum { PIPE_MAX_BYTES = 256 << 20, MAX_LINKS = 40 };

static bool fail_system(const char *path, struct error *err)
{
    return FAIL(err, "%s: %s", path, strerror(errno));
}

static int open_for_reading(const char *path, struct stat *status, struct error *err)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && fstat(descriptor, status) == 0)
        return descriptor;
    fail_system(path, err);
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

static char *read_to_end(int descriptor, const struct stat *status, const char *path,
                         size_t max_size, size_t *size, struct error *err)
{
    size_t used = 0, capacity = 0;
    char *bytes = NULL;
    while (MAX(used, (size_t)status->st_size) <= max_size) {
        if (used == capacity) {
            capacity = MIN(MAX(2 * used + 4096, (size_t)status->st_size), max_size) + 1;
            char *larger = realloc(bytes, capacity);
            if (!larger)
                goto failed;
            bytes = larger;
        }
        const ssize_t got = read(descriptor, bytes + used, capacity - used);
        if (got < 0 && errno != EINTR)
            goto failed;
        if (got == 0) {
            bytes[used] = '\0';
            *size = used;
            return bytes;
        }
        used += (size_t)MAX(got, 0);
    }
    error_set(err, "%s: larger than the limit of %g MB", path, (double)max_size / (1 << 20));
    free(bytes);
    return NULL;
failed:
    fail_system(path, err);
    free(bytes);
    return NULL;
}

char *file_read(const char *path, size_t max_size, size_t *size, struct error *err)
{
    struct stat status;
    size_t unwanted;
    const int descriptor = open_for_reading(path, &status, err);
    if (descriptor < 0)
        return NULL;
    char *bytes = read_to_end(descriptor, &status, path, max_size, size ? size : &unwanted, err);
    close(descriptor);
    return bytes;
}

bool file_map_init(struct file_map *map, const char *path, struct error *err)
{
    struct stat status;
    *map = (struct file_map){0};
    const int descriptor = open_for_reading(path, &status, err);
    if (descriptor < 0)
        return false;
    if (S_ISREG(status.st_mode) && status.st_size > 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes == MAP_FAILED)
            fail_system(path, err);
        else
            *map = (struct file_map){bytes, (size_t)status.st_size, bytes, (size_t)status.st_size};
    } else {
        map->owned = read_to_end(descriptor, &status, path, PIPE_MAX_BYTES, &map->size, err);
        map->bytes = map->owned;
    }
    close(descriptor);
    return map->bytes != NULL;
}

void file_map_done(struct file_map *map)
{
    if (map->mapped)
        munmap(map->owned, map->mapped);
    else
        free(map->owned);
    *map = (struct file_map){0};
}

/* The length of the part up to and including the last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static bool follow_links(char *path)
{
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_SIZE];
        const ssize_t length = readlink(path, target, sizeof target - 1);
        if (length <= 0)
            return true;
        target[length] = '\0';
        const int kept = target[0] == '/' ? 0 : folder_length(path);
        if (kept + length >= PATH_SIZE)
            break;
        memcpy(path + kept, target, (size_t)length + 1);
    }
    errno = ELOOP;
    return false;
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
    if (!follow_links(writer->target))
        return -1;
    do {
        snprintf(writer->temporary, PATH_SIZE, "%.*s.opo-%ld-%u.tmp", folder_length(writer->target),
                 writer->target, (long)getpid(), serial++);
        descriptor = open(writer->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0)
        writer->temporary[0] = '\0';
    return descriptor;
}

static int open_destination(struct file_writer *writer, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT && *path ? open_temporary(writer) : -1;
    const int standard = standard_stream_of(&status);
    if (standard >= 0) {
        fflush(stdout);
        return dup(standard);
    }
    if (!S_ISREG(status.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    const int descriptor = access(path, W_OK) == 0 ? open_temporary(writer) : -1;
    if (descriptor >= 0)
        fchmod(descriptor, status.st_mode & 0777);
    return descriptor;
}

bool file_writer_open(struct file_writer *writer, const char *path, struct error *err)
{
    *writer = (struct file_writer){0};
    snprintf(writer->path, PATH_SIZE, "%s", path);
    snprintf(writer->target, PATH_SIZE, "%s", path);
    const int descriptor = open_destination(writer, path);
    if (descriptor >= 0 && (writer->stream = fdopen(descriptor, "w")))
        return true;
    error_set(err, "%s: cannot write: %s", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    file_writer_abandon(writer);
    return false;
}

static void sync_folder_of(const char *path)
{
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    const int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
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
    if (!problem && replaces && rename(writer->temporary, writer->target) != 0)
        problem = errno;
    if (problem) {
        file_writer_abandon(writer);
        return FAIL(err, "%s: cannot write: %s", writer->path, strerror(problem));
    }
    writer->temporary[0] = '\0';
    if (durable)
        sync_folder_of(writer->target);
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
    return access(path, F_OK) == 0;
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

bool folder_of_user(char *path, const char *variable, const char *fallback, const char *name)
{
    const char *base = getenv(variable), *home = getenv("HOME");
    if (base && *base == '/')
        return path_join(path, base, "opo/%s", name);
    return home && *home && path_join(path, home, "%s/opo/%s", fallback, name);
}

bool folder_is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT;
    const struct dirent *entry;
    do
        entry = readdir(folder);
    while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
    const bool empty = !entry;
    closedir(folder);
    return empty;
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
