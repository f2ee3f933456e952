#include "opo/study/results_folder.h"

#include <inttypes.h>

#include "opo/io/json.h"

#define RECORD_FILE ".opo-results.json"

static const char format_name[] = "opo results";

static json_t *checksum_of(const char *path)
{
    struct file_map file;
    struct error unreadable;
    if (!file_map_init(&file, path, &unreadable))
        return NULL;
    json_t *text = json_sprintf("%016" PRIx64, checksum(file.bytes, file.size, 0));
    file_map_done(&file);
    return text;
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
    json_t *record = read_record(folder);
    bool ok = true;
    for (; ok && *names; names++) {
        if (!file_exists(path_join(path, folder, "%s", *names)))
            continue;
        json_t *present = checksum_of(path);
        ok = json_equal(present, json_object_get(record, *names)) ||
             FAIL(err, "%s is not as opo wrote it: move it, or choose another --out", path);
        json_decref(present);
    }
    json_decref(record);
    return ok;
}

bool results_record(const char *folder, const char *const *names, struct error *err)
{
    char path[PATH_SIZE];
    json_t *record = read_record(folder);
    for (; *names; names++)
        json_object_set_new(record, *names, checksum_of(path_join(path, folder, "%s", *names)));
    const bool ok = json_file_save(path_join(path, folder, RECORD_FILE), record, FILE_QUICK, err);
    json_decref(record);
    return ok;
}
