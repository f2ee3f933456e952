/* Which files of a folder are results that opo wrote. */
#include "opo/io/json.h"
#include "opo/study/predictions.h"
#include "opo/train/settings_file.h"

#define RECORD_FILE ".opo-results.json"

static const char format_name[] = "opo results";

static json_t *checksum_of(const char *path)
{
    SCOPED(file_map_done) struct file_map file;
    struct error unreadable;
    return file_map_init(&file, path, &unreadable)
               ? json_checksum(checksum(file.bytes, file.size, 0))
               : NULL;
}

/* Never NULL while there is memory: a missing or damaged record vouches for nothing. */
static json_t *read_record(const char *folder)
{
    char path[PATH_SIZE];
    struct error ignored;
    json_t *record = json_file_load(path_join(path, folder, RECORD_FILE), &ignored);
    if (record && json_check_format(record, path, format_name, 1, &ignored))
        return record;
    json_decref(record);
    return json_pack("{ss si}", "format", format_name, "version", 1);
}

bool results_check(const char *folder, const char *const *names, struct error *err)
{
    char path[PATH_SIZE];
    json_auto_t *record = read_record(folder);
    for (; *names; names++) {
        json_auto_t *present = checksum_of(path_join(path, folder, "%s", *names));
        if (file_exists(path) && !json_equal(present, json_object_get(record, *names)))
            return FAIL(err, "%s is not as opo wrote it: move it, or choose another --out", path);
    }
    return true;
}

bool results_record(const char *folder, const char *const *names, struct error *err)
{
    char path[PATH_SIZE];
    json_auto_t *record = read_record(folder);
    for (; *names; names++)
        json_object_set_new(record, *names, checksum_of(path_join(path, folder, "%s", *names)));
    return json_file_save(path_join(path, folder, RECORD_FILE), record, FILE_QUICK, err);
}
