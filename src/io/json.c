#include "opo/io/json.h"

#include <math.h>
#include <string.h>

/* Jansson's own limit, 2048, is deep enough to overflow the stack of code that walks the value. */
static bool too_deep(json_t *value, int depth)
{
    const char *key;
    size_t index;
    json_t *member;
    if (depth > JSON_MAX_DEPTH)
        return true;
    json_array_foreach(value, index, member)
    {
        if (too_deep(member, depth + 1))
            return true;
    }
    json_object_foreach(value, key, member)
    {
        if (too_deep(member, depth + 1))
            return true;
    }
    return false;
}

json_t *json_text_load(const char *text, size_t size, const char *name, struct error *err)
{
    const size_t mark = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    json_error_t problem;
    json_auto_t *root = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &problem);
    if (root)
        return too_deep(root, 0)
                   ? FAIL_NULL(err, "%s: nested more than %d deep", name, JSON_MAX_DEPTH)
                   : TAKE(root);
    if (memchr(text, '\0', size))
        return FAIL_NULL(err, "%s: not text: opo reads JSON in UTF-8", name);
    const bool special = strstr(problem.text, "'Infinity'") || strstr(problem.text, "'NaN'") ||
                         strstr(problem.text, "token near '-'");
    return FAIL_NULL(err, "%s:%d:%d: %s", name, problem.line, problem.column,
                     special ? "JSON has no Infinity or NaN; write null for no bound"
                             : problem.text);
}

json_t *json_file_load(const char *path, struct error *err)
{
    size_t size;
    OWNED(free) char *text = file_read(path, JSON_MAX_BYTES, &size, err);
    return text ? json_text_load(text, size, path, err) : NULL;
}

bool json_file_save(const char *path, const json_t *value, enum file_sync sync, struct error *err)
{
    struct file_writer writer;
    OWNED(free) char *text = json_dumps(value, JSON_INDENT(2));
    if (!text)
        return FAIL(err, "%s: the values cannot be written as JSON", path);
    if (!file_writer_open(&writer, path, err))
        return false;
    fprintf(writer.stream, "%s\n", text);
    return file_writer_commit(&writer, sync, err);
}

bool json_check_format(const json_t *root, const char *path, const char *format, int newest,
                       struct error *err)
{
    const char *found = json_string_value(json_object_get(root, "format"));
    const json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (!found || strcmp(found, format) != 0 || version < 1)
        return FAIL(err, "%s: not a file of the format '%s'", path, format);
    if (version > newest)
        return FAIL(err, "%s: version %lld of '%s' needs a newer opo; this one reads up to %d",
                    path, (long long)version, format, newest);
    return true;
}

json_t *json_reals(const double *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, isfinite(values[i]) ? json_real(values[i]) : json_null());
    return list;
}
