#include "opo/train/settings_file.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "opo/base/text.h"
#include "opo/data/table.h"
#include "opo/decide/graph.h"
#include "opo/io/file.h"

#define COPY_PREFIX "input-"
#define HEX4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"

enum { MAX_COPY_BYTES = 256 << 20, MAX_EXTENSION = 8 };

json_t *json_checksum(uint64_t sum)
{
    return json_sprintf("%016" PRIx64, sum);
}

uint64_t json_checksum_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? strtoull(text, NULL, 16) : 0;
}

bool settings_is_copy(const char *name)
{
    return fnmatch(COPY_PREFIX "*-" HEX4 HEX4 HEX4 HEX4 "*", name, FNM_PATHNAME) == 0;
}

static bool is_data_path(const struct option_row *row)
{
    return row->offset == offsetof(struct settings, data.folder) ||
           row->offset == offsetof(struct settings, data.table);
}

/* The path of a file that gets copied, or NULL for any other setting. */
static char *copied_path(const struct option_row *row, struct settings *settings)
{
    char *path = (char *)settings + row->offset;
    return row->type == OPTION_PATH && !is_data_path(row) && *path ? path : NULL;
}

/* Readers go by a file's extension, so its copy keeps that. */
static void append_extension(char *name, const char *path)
{
    const char *dot = strrchr(path, '.');
    const char *inner =
        path_has_extension(path, ".gz") ? memrchr(path, '.', (size_t)(dot - path)) : NULL;
    if (inner && !strchr(inner, '/') && strlen(inner) <= MAX_EXTENSION)
        dot = inner;
    if (!dot || strchr(dot, '/') || strlen(dot) > MAX_EXTENSION)
        return;
    for (; *dot == '.' || isalnum((unsigned char)*dot); dot++)
        text_append(name, OPTION_TEXT_SIZE, "%c", tolower((unsigned char)*dot));
}

static bool pack_file(const char *setting, char *path, const char *folder, struct error *err)
{
    char source[OPTION_TEXT_SIZE], name[OPTION_TEXT_SIZE], copy[PATH_SIZE];
    const char *archive = file_exists(path) ? NULL : strcasestr(path, ".npz:");
    const char *member = archive ? archive + strlen(".npz") : path + strlen(path);
    snprintf(source, sizeof source, "%.*s", (int)(member - path), path);
    struct stat status;
    if (stat(source, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(err, "--%s: %s must be an ordinary file, since the run keeps a copy", setting,
                    source);
    size_t size;
    OWNED(free) char *bytes = file_read(source, MAX_COPY_BYTES, &size, err);
    if (!bytes)
        return false;
    snprintf(name, sizeof name, COPY_PREFIX "%s-%016" PRIx64, setting, checksum(bytes, size, 0));
    append_extension(name, source);
    if (folder && !file_exists(path_join(copy, folder, "%s", name)) &&
        !file_write(copy, bytes, size, FILE_DURABLE, err))
        return false;
    text_append(name, sizeof name, "%s", member);
    strncpy(path, name, OPTION_TEXT_SIZE);
    return true;
}

bool settings_pack(struct settings *settings, const char *folder, struct error *err)
{
    struct data_settings *data = &settings->data;
    struct stat status;
    char found[PATH_SIZE], *own = *data->table ? data->table : data->folder;
    if (*own && !table_example_find(data->table)) {
        if (own == data->table && (stat(own, &status) != 0 || !S_ISREG(status.st_mode)))
            return FAIL(
                err, "--table: %s must be an ordinary file, since eval and --resume read it again",
                own);
        if (!realpath(own, found))
            return FAIL(err, "%s: %s", own, strerror(errno));
        strncpy(own, found, OPTION_TEXT_SIZE);
    }
    if (*data->decision && !*data->nodes && graph_default_nodes(data->decision, found))
        strncpy(data->nodes, found, OPTION_TEXT_SIZE);
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        char *path = copied_path(&row, settings);
        if (path && !pack_file(row.name, path, folder, err))
            return false;
    }
    return true;
}

void settings_unpack(struct settings *settings, const char *folder)
{
    char absolute[PATH_SIZE], joined[PATH_SIZE];
    if (realpath(folder, absolute))
        folder = absolute;
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        char *path = copied_path(&row, settings);
        if (path)
            strncpy(path, path_join(joined, folder, "%s", path), OPTION_TEXT_SIZE);
    }
}

json_t *settings_to_json(const struct settings *settings, struct error *err)
{
    json_auto_t *object = json_object();
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        char text[OPTION_TEXT_SIZE];
        option_format(&row, settings, text, sizeof text);
        if (json_object_set_new(object, row.name, json_string(text)) != 0)
            return FAIL_NULL(err, "--%s cannot be stored, since '%s' is not UTF-8", row.name, text);
    }
    return TAKE(object);
}

bool settings_from_text(struct settings *settings, setting_lookup *lookup, const void *source,
                        struct error *err)
{
    settings_defaults(settings, RECIPE_DEFAULT);
    for (int pass = 0; pass < 2; pass++) {
        if (pass > 0)
            settings_switch_recipe(settings, settings->recipe);
        struct option_row row;
        for (int i = 0; option_at(settings_table, i, &row); i++) {
            const char *text = lookup(source, row.name);
            if (text && !option_set(&row, settings, text, err))
                return false;
        }
    }
    return true;
}

bool settings_check_names(json_t *object, struct error *err)
{
    struct option_row row;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!option_find(settings_table, json_object_iter_key(at), &row))
            return FAIL(err, "this opo has no setting '%s'; a newer one may have written it",
                        json_object_iter_key(at));
    return json_is_object(object) || FAIL(err, "the settings are missing");
}

static const char *stored_text(const void *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool settings_from_json(struct settings *settings, json_t *object, struct error *err)
{
    if (!settings_check_names(object, err) ||
        !settings_from_text(settings, stored_text, object, err))
        return FAIL(err, "%s", err->message); /* which is no fault of the command line */
    if (!json_object_get(object, "pi-share")) /* 0.1.0 moved π for the whole phase */
        settings->pi_share = 1;
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        const char *path = copied_path(&row, settings);
        if (json_object_get(object, row.name) && !stored_text(object, row.name))
            return FAIL(err, "the setting '%s' must be in quotes", row.name);
        if (path && !settings_is_copy(path))
            return FAIL(err, "the setting '%s' names no copy within the folder", row.name);
    }
    return true;
}

bool settings_match(const struct settings *stored, const struct settings *given, const char *owner,
                    struct error *err)
{
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        char had[OPTION_TEXT_SIZE], has[OPTION_TEXT_SIZE];
        option_format(&row, stored, had, sizeof had);
        option_format(&row, given, has, sizeof has);
        if (is_data_path(&row) || strcmp(had, has) == 0)
            continue;
        if (row.type != OPTION_PATH)
            return FAIL(err, "%s has --%s %s, not %s", owner, row.name, had, has);
        if (*had && *has)
            return FAIL(err, "%s has a --%s file with other contents", owner, row.name);
        return FAIL(err, "%s has %s --%s file", owner, *had ? "a" : "no", row.name);
    }
    return true;
}
