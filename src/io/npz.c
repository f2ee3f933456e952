#include "npz.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "opo/base/text.h"

enum { NAMES_SIZE = 1 << 14, MAX_MEMBERS = 10000, DEFLATE_MAX_RATIO = 1032 };
static const int64_t max_unpacked = INT64_C(2) << 30;

OWNABLE(archive_read_free, struct archive)

static bool fail_damaged(struct archive *zip, struct error *err)
{
    const char *reason = archive_error_string(zip);
    return FAIL(err, "the archive is damaged or cut off%s%s", reason ? ": " : "",
                reason ? reason : "");
}

static struct archive *zip_open(const struct file_map *file, struct error *err)
{
    OWNED(archive_read_free) struct archive *zip = checked(archive_read_new(), err);
    if (!zip)
        return NULL;
    archive_read_support_format_zip_seekable(zip);
    const bool opened = archive_read_open_memory(zip, file->bytes, file->size) == ARCHIVE_OK;
    return opened || fail_damaged(zip, err) ? TAKE(zip) : NULL;
}

/* Moves to the next array, and gives its name (PATH_SIZE) without ".npy". */
static int next_array(struct archive *zip, struct archive_entry **entry, char *name)
{
    int status;
    while ((status = archive_read_next_header(zip, entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        const char *path = archive_entry_pathname(*entry);
        if (archive_file_count(zip) > MAX_MEMBERS) {
            archive_set_error(zip, 0, "more than %d members", MAX_MEMBERS);
            return ARCHIVE_FATAL;
        }
        if (path && path_has_extension(path, ".npy")) {
            snprintf(name, PATH_SIZE, "%.*s", (int)(strlen(path) - strlen(".npy")), path);
            return ARCHIVE_OK;
        }
    }
    return status;
}

/* names (NAMES_SIZE) gets `separator` before each name. */
static bool list_arrays(const struct file_map *file, const char *separator, char *names, int *count,
                        struct error *err)
{
    OWNED(archive_read_free) struct archive *zip = zip_open(file, err);
    struct archive_entry *entry;
    char name[PATH_SIZE];
    int status;
    if (!zip)
        return false;
    *names = '\0';
    for (*count = 0; (status = next_array(zip, &entry, name)) == ARCHIVE_OK; ++*count)
        text_append(names, NAMES_SIZE, "%s%s", separator, name);
    return status == ARCHIVE_EOF || fail_damaged(zip, err);
}

char *npz_names(const char *path, struct error *err)
{
    SCOPED(file_map_done) struct file_map file = {0};
    char names[NAMES_SIZE];
    int count;
    if (!file_map_init(&file, path, err))
        return NULL;
    if (!list_arrays(&file, "\n", names, &count, err))
        return FAIL_NULL(err, "%s: %s", path, err->message);
    text_append(names, NAMES_SIZE, "\n");
    return checked(strdup(names), err);
}

static bool unpack(struct archive *zip, int64_t size, size_t packed_size, struct file_map *member,
                   struct error *err)
{
    if (size > max_unpacked)
        return FAIL(err, "unpacks to more than the limit of 2 GB; save it as .npy");
    if (size < 0 || (size_t)size / DEFLATE_MAX_RATIO > packed_size)
        return fail_damaged(zip, err);
    uint8_t *bytes = malloc((size_t)size + 1);
    if (!bytes)
        return FAIL(err, "no memory for its %lld MB; save it as .npy", (long long)size >> 20);
    *member = (struct file_map){.bytes = bytes, .size = (size_t)size, .owned = bytes};
    /* Asking for a byte more reaches the checksum at the end. */
    return archive_read_data(zip, bytes, (size_t)size + 1) == size || fail_damaged(zip, err);
}

/* An array that is not compressed is used where it lies in the file. */
static bool read_member(struct archive *zip, struct archive_entry *entry,
                        const struct file_map *file, struct file_map *member, struct error *err)
{
    const int64_t size = archive_entry_size(entry), start = archive_filter_bytes(zip, 0);
    if (!strstr(archive_format_name(zip), "uncompressed") || archive_entry_is_encrypted(entry))
        return unpack(zip, size, file->size, member, err);
    if (size < 0 || start < 0 || (uint64_t)start + (uint64_t)size > file->size)
        return fail_damaged(zip, err);
    *member = (struct file_map){.bytes = file->bytes + start, .size = (size_t)size};
    /* Passing over the blocks copies nothing, and checks the checksum. */
    const void *block;
    size_t length;
    la_int64_t offset;
    int status;
    do
        status = archive_read_data_block(zip, &block, &length, &offset);
    while (status == ARCHIVE_OK);
    return status == ARCHIVE_EOF || fail_damaged(zip, err);
}

bool npz_narrow(struct file_map *file, const char *name, struct error *err)
{
    char names[NAMES_SIZE], found[PATH_SIZE];
    int count;
    if (!list_arrays(file, ", ", names, &count, err))
        return false;
    if (count == 0)
        return FAIL(err, "the archive holds no NumPy array");
    if (!name && count > 1)
        return FAIL(err, "holds %d arrays (%.200s); choose one as FILE.npz:NAME", count, names + 2);

    OWNED(archive_read_free) struct archive *zip = zip_open(file, err);
    struct archive_entry *entry;
    struct file_map member = {0};
    int status;
    if (!zip)
        return false;
    do
        status = next_array(zip, &entry, found);
    while (status == ARCHIVE_OK && name && strcmp(found, name) != 0);
    const bool read = status == ARCHIVE_OK ? read_member(zip, entry, file, &member, err)
                                           : FAIL(err, "no such array; it has %.200s", names + 2);
    archive_read_free(TAKE(zip));
    if (member.owned) {
        file_map_done(file);
        *file = member;
    } else if (read) {
        file->bytes = member.bytes;
        file->size = member.size;
    }
    return read;
}
