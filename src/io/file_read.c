/* Reading whole files, and noticing when a mapped one is saved again. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opo/base/macros.h"
#include "opo/io/file.h"

enum { PIPE_MAX_BYTES = 256 << 20 };

struct file_mapping {
    struct file_mapping *_Atomic next;
    void *start;
    struct stat status;
    char path[PATH_SIZE];
    struct error complaint; /* made beforehand, for a signal handler */
};

static struct file_mapping *_Atomic mappings;
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

static void *fail_system(const char *path, struct error *err)
{
    return FAIL_NULL(err, "%s: %s", path, strerror(errno));
}

static char *read_to_end(int descriptor, const struct stat *status, const char *path,
                         size_t max_size, size_t *size, struct error *err)
{
    size_t used = 0, capacity = 0;
    OWNED(free) char *bytes = NULL;
    while (MAX(used, (size_t)status->st_size) <= max_size) {
        if (used == capacity) {
            capacity = MIN(MAX(2 * used + 4096, (size_t)status->st_size), max_size) + 1;
            char *larger = realloc(bytes, capacity);
            if (!larger)
                return fail_system(path, err);
            bytes = larger;
        }
        const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, bytes + used, capacity - used));
        if (got < 0)
            return fail_system(path, err);
        if (got == 0) {
            bytes[used] = '\0';
            *size = used;
            return TAKE(bytes);
        }
        used += (size_t)got;
    }
    return FAIL_NULL(err, "%s: larger than the limit of %g MB", path, (double)max_size / (1 << 20));
}

char *file_read(const char *path, size_t max_size, size_t *size, struct error *err)
{
    struct stat status;
    SCOPED(descriptor_done) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail_system(path, err);
    return read_to_end(descriptor, &status, path, max_size, size ? size : &(size_t){0}, err);
}

static bool map_file(struct file_map *map, int descriptor, const struct stat *status,
                     const char *path)
{
    const size_t size = (size_t)status->st_size;
    struct file_mapping *mapping = calloc(1, sizeof *mapping);
    void *start = mapping ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    if (start == MAP_FAILED) {
        free(mapping);
        return false;
    }
    mapping->start = start;
    mapping->status = *status;
    snprintf(mapping->path, PATH_SIZE, "%s", path);
    error_set(&mapping->complaint, "%s changed while opo was reading it", path);
    pthread_mutex_lock(&mappings_lock);
    mapping->next = mappings;
    mappings = mapping;
    pthread_mutex_unlock(&mappings_lock);
    *map = (struct file_map){start, size, .mapping = mapping};
    return true;
}

bool file_map_init(struct file_map *map, const char *path, struct error *err)
{
    struct stat status;
    *map = (struct file_map){0};
    SCOPED(descriptor_done) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail_system(path, err);
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        map->bytes = map->owned =
            read_to_end(descriptor, &status, path, PIPE_MAX_BYTES, &map->size, err);
    else if (!map_file(map, descriptor, &status, path))
        fail_system(path, err);
    return map->bytes != NULL;
}

void file_map_done(struct file_map *map)
{
    if (map->mapping) {
        pthread_mutex_lock(&mappings_lock);
        struct file_mapping *_Atomic *link = &mappings;
        while (*link != map->mapping)
            link = &(*link)->next;
        *link = map->mapping->next;
        pthread_mutex_unlock(&mappings_lock);
        munmap(map->mapping->start, (size_t)map->mapping->status.st_size);
    }
    free(map->mapping);
    free(map->owned);
    *map = (struct file_map){0};
}

/* A file that was removed, or replaced by renaming, is still mapped as it was. */
static bool has_changed(const struct file_mapping *mapping)
{
    const struct stat *then = &mapping->status;
    struct stat now;
    return stat(mapping->path, &now) == 0 && now.st_dev == then->st_dev &&
           now.st_ino == then->st_ino &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

bool file_maps_intact(struct error *err)
{
    pthread_mutex_lock(&mappings_lock);
    const struct file_mapping *mapping = mappings;
    while (mapping && !has_changed(mapping))
        mapping = mapping->next;
    if (mapping)
        *err = mapping->complaint;
    pthread_mutex_unlock(&mappings_lock);
    return !mapping;
}

const char *file_map_complaint(const void *address)
{
    for (const struct file_mapping *mapping = mappings; mapping; mapping = mapping->next)
        if ((uintptr_t)address - (uintptr_t)mapping->start < (uintptr_t)mapping->status.st_size)
            return mapping->complaint.message;
    return NULL;
}
