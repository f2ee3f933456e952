/* Archives such as warcraft_maps.tar.gz, which has a folder KxK for each size of map. Only a
 * member's last name is used, and only if a data set has such a file. */
#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "../maps/map_set.h"
#include "importers.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { BLOCK_SIZE = 1 << 16, SIZE_NAME_SIZE = 16, MANIFEST_MAX_BYTES = 1 << 20 };

struct extraction {
    const char *source;
    const struct destination *to;
    struct archive *archive;
    gzFile gzip;
    bool seekable; /* a pipe cannot be opened twice, so it goes through zlib anyway */
    double archive_bytes;
    char wanted[SIZE_NAME_SIZE]; /* the folder, such as 12x12 */
    char others[256];            /* the other such folders, each after a space */
    int extracted;
    struct name_list skipped;
    uint8_t block[BLOCK_SIZE], inflated[BLOCK_SIZE];
};

static bool fail_damaged(const struct extraction *job, struct error *err)
{
    int problem = Z_OK;
    const char *zlib = job->gzip ? gzerror(job->gzip, &problem) : NULL; /* "FILE: reason" */
    const char *reason = problem != Z_OK ? strrchr(zlib, ':') : NULL;
    reason = reason ? reason + 2 : archive_error_string(job->archive);
    if (!archive_file_count(job->archive) && !job->gzip)
        return FAIL(err, "opo imports a tar or zip archive, a folder, or a raster in .png, .csv, "
                         ".asc, .npy or .npz; this is none, or is damaged");
    return FAIL(err, "damaged or cut off: %s", reason ? reason : "no reason is given");
}

static bool report(const struct extraction *job, struct error *err)
{
    const double consumed =
        (double)(job->gzip ? gzoffset(job->gzip) : archive_filter_bytes(job->archive, -1));
    return destination_report(job->to, MIN(consumed / job->archive_bytes, 1), err);
}

/* Refuses a member by its first block, before it can fill the disk. */
static bool check_member(const struct extraction *job, const char *name, size_t size,
                         struct error *err)
{
    struct npy array;
    if (!is_set_array_name(name))
        return size <= MANIFEST_MAX_BYTES || FAIL(err, "larger than the limit of 1 MB");
    if (!npy_parse(&array, job->block, size, err))
        return false;
    if (size - array.count * npy_type_size(array.type) > BLOCK_SIZE)
        return FAIL(err, "much larger than the array that it holds");
    return destination_has_room(job->to, (double)size, err);
}

static bool copy_member(struct extraction *job, const char *name, int64_t size, FILE *stream,
                        struct error *err)
{
    int64_t copied = 0;
    do {
        const la_ssize_t got = archive_read_data(job->archive, job->block, BLOCK_SIZE);
        if (got < 0 || (got == 0 && copied < size) || got > size - copied)
            return fail_damaged(job, err);
        if ((copied == 0 && !check_member(job, name, (size_t)size, err)) || !report(job, err))
            return false;
        fwrite(job->block, 1, (size_t)got, stream);
        copied += got;
    } while (copied < size);
    return archive_read_data(job->archive, job->block, 1) == 0 || fail_damaged(job, err);
}

static bool extract_member(struct extraction *job, const char *name, int64_t size,
                           struct error *err)
{
    char path[PATH_SIZE];
    SCOPED(file_writer_abandon) struct file_writer file = {0};
    if (file_exists(path_join(path, job->to->folder, "%s", name)))
        return FAIL(err, "a second file of this name; unpack the archive and name one folder");
    job->extracted += is_set_array_name(name);
    return file_writer_open(&file, path, err) && copy_member(job, name, size, file.stream, err) &&
           file_writer_commit(&file, FILE_QUICK, err);
}

/* A member is wanted unless it lies in the folder of another size, which is then noted. */
static bool is_wanted(struct extraction *job, const char *member, const char *name)
{
    const char *start = name == member ? name : name - 1;
    while (start > member && start[-1] != '/')
        start--;
    char folder[SIZE_NAME_SIZE], word[SIZE_NAME_SIZE + 1];
    snprintf(folder, sizeof folder, "%.*s", (int)MAX(name - start - 1, 0), start);
    const bool readable = (is_set_array_name(name) && path_has_extension(name, ".npy")) ||
                          !strcmp(name, "dataset.json");
    if (fnmatch("+([0-9])x+([0-9])", folder, FNM_EXTMATCH) != 0 || !strcmp(folder, job->wanted)) {
        if (!readable && *name != '.')
            name_list_add(&job->skipped, member);
        return readable;
    }
    snprintf(word, sizeof word, " %s", folder);
    if (readable && !strstr(job->others, word))
        text_append(job->others, sizeof job->others, "%s", word);
    return false;
}

static bool extract_members(struct extraction *job, struct error *err)
{
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(job->archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        const char *member = archive_entry_pathname(entry);
        if (!report(job, err))
            return false;
        if (!member || archive_entry_filetype(entry) != AE_IFREG) {
            if (archive_entry_filetype(entry) != AE_IFDIR)
                name_list_add(&job->skipped, member ? member : "?");
            continue;
        }
        const char *name = basename(member);
        if (is_wanted(job, member, name) &&
            !extract_member(job, name, archive_entry_size(entry), err))
            return FAIL_AT(err, "%s", member);
    }
    return status == ARCHIVE_EOF || fail_damaged(job, err);
}

/* zlib unpacks gzip, as libarchive does not check its CRC. */
static la_ssize_t read_gzip(struct archive *archive, void *context, const void **block)
{
    struct extraction *job = context;
    const int got = gzread(job->gzip, job->inflated, BLOCK_SIZE);
    int problem;
    (void)archive;
    gzerror(job->gzip, &problem);
    *block = job->inflated;
    return problem == Z_OK ? got : ARCHIVE_FATAL;
}

static bool extract(struct extraction *job, struct error *err)
{
    if (!(job->archive = archive_read_new()))
        return FAIL_MEMORY(err);
    archive_read_support_filter_bzip2(job->archive);
    archive_read_support_filter_xz(job->archive);
    archive_read_support_filter_zstd(job->archive);
    archive_read_support_format_tar(job->archive);
    archive_read_support_format_zip(job->archive);
    /* This reads on past the end of the tar, to the checksum. */
    archive_read_set_format_option(job->archive, "tar", "read_concatenated_archives", "1");
    gzFile file = gzopen(job->source, "rbe");
    job->gzip = file && (!job->seekable || !gzdirect(file)) ? file : NULL;
    job->skipped = (struct name_list){0};
    const int opened = job->gzip
                           ? archive_read_open(job->archive, job, NULL, read_gzip, NULL)
                           : archive_read_open_filename(job->archive, job->source, BLOCK_SIZE);
    const bool good = opened == ARCHIVE_OK ? extract_members(job, err) : fail_damaged(job, err);
    archive_read_free(job->archive);
    gzclose(file);
    return good;
}

static bool extract_one_size(struct extraction *job, int size, struct error *err)
{
    const int side = size == OPTION_AUTO ? DEFAULT_MAP_SIZE : size;
    snprintf(job->wanted, sizeof job->wanted, "%dx%d", side, side);
    if (!extract(job, err))
        return false;
    if (job->extracted)
        return true;
    if (!job->others[0])
        return FAIL(err, "holds no file such as train_maps.npy; unpack pictures before importing");
    if (size != OPTION_AUTO || strchr(job->others + 1, ' '))
        return FAIL(err, "has no %s maps, only%s; choose with --size", job->wanted, job->others);
    snprintf(job->wanted, sizeof job->wanted, "%s", job->others + 1);
    return extract(job, err);
}

/* Checks the files, and stores the start and the goal with them. */
static bool finish(const struct import_settings *settings, const char *folder, struct error *err)
{
    struct data_settings written = settings->data;
    snprintf(written.folder, sizeof written.folder, "%s", folder);
    OWNED(dataset_close)
    struct dataset *data = dataset_open(&written, DATASET_FOR_TRIPS | DATASET_UNFINISHED, err);
    if (data && written.size != OPTION_AUTO && written.size != data->shape->grid.rows)
        return FAIL(err, "its maps have %d rows, not %d", data->shape->grid.rows, written.size);
    return data && manifest_save(&map_set_of(data)->manifest, data->shape, folder, err);
}

bool import_archive(const char *source, const struct import_settings *settings,
                    const struct destination *to, struct error *err)
{
    struct stat status;
    struct extraction job = {.source = source, .to = to, .archive_bytes = 1};
    job.seekable = stat(source, &status) == 0 && S_ISREG(status.st_mode);
    if (job.seekable)
        job.archive_bytes += (double)status.st_size;
    if (!extract_one_size(&job, settings->data.size, err) || !finish(settings, to->folder, err))
        return FAIL_AT(err, "%s", source);
    note_unread(&job.skipped, source, &to->watch);
    return true;
}
