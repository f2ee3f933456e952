/* Problem files as people edit them: each vector on one line, and no digits of rounding error. */
#include "opo/decide/problem.h"
#include "opo/io/file.h"

enum { DIGITS = 15 };

static bool is_container(const json_t *value)
{
    return json_is_array(value) || json_is_object(value);
}

static bool is_nested(json_t *value)
{
    bool nested = false;
    for (size_t i = 0; i < json_array_size(value); i++)
        nested |= is_container(json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        nested |= is_container(json_object_iter_value(at));
    return nested;
}

static void put_value(json_t *value, int depth, FILE *stream)
{
    if (!is_nested(value)) {
        json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS));
        return;
    }
    const bool object = json_is_object(value);
    const size_t count = object ? json_object_size(value) : json_array_size(value);
    void *at = json_object_iter(value);
    fputc(object ? '{' : '[', stream);
    for (size_t i = 0; i < count; i++, at = json_object_iter_next(value, at)) {
        fprintf(stream, "%s\n%*s", i ? "," : "", 2 * depth + 2, "");
        if (object) {
            json_auto_t *key = json_string(json_object_iter_key(at));
            json_dumpf(key, stream, JSON_ENCODE_ANY);
            fputs(": ", stream);
        }
        put_value(object ? json_object_iter_value(at) : json_array_get(value, i), depth + 1,
                  stream);
    }
    fprintf(stream, "\n%*s%c", 2 * depth, "", object ? '}' : ']');
}

void problem_put_document(json_t *document, FILE *stream)
{
    put_value(document, 0, stream);
    fputc('\n', stream);
}

bool problem_save_document(json_t *document, const char *path, struct error *err)
{
    struct file_writer file;
    if (!file_writer_open(&file, path, err))
        return false;
    problem_put_document(document, file.stream);
    return file_writer_commit(&file, FILE_DURABLE, err);
}

int problem_version(const struct problem *problem)
{
    return problem->formula_count + problem->term_count > 0 ||
                   json_object_get(problem->document, "integer")
               ? 2
               : 1;
}

/* A copy of the document without the values of an earlier fit. */
static json_t *unfitted(const struct problem *problem, int version)
{
    json_t *root = json_pack("{ss si}", "format", PROBLEM_FORMAT, "version", version);
    json_object_update_new(root, json_deep_copy(problem->document));
    json_object_set_new(root, "version", json_integer(version));
    json_object_del(root, "by");
    json_object_del(root, "groups");
    for (int k = 0; k < problem->unknown_count; k++)
        json_object_del(
            json_object_get(json_object_get(root, "unknowns"), problem->unknowns[k].name), "value");
    return root;
}

bool problem_save_fitted(const struct problem *problem, const double *unknowns, const char *path,
                         struct error *err)
{
    json_auto_t *root = unfitted(problem, problem_version(problem));
    for (int k = 0; k < problem->unknown_count; k++) {
        json_t *entry =
            json_object_get(json_object_get(root, "unknowns"), problem->unknowns[k].name);
        if (json_object_set_new(entry, "value", json_real(unknowns[k])) != 0)
            return FAIL_MEMORY(err);
    }
    return problem_save_document(root, path, err);
}

json_t *problem_values_json(const struct problem *problem, const double *unknowns)
{
    json_t *values = json_object();
    for (int k = 0; k < problem->unknown_count; k++)
        json_object_set_new(values, problem->unknowns[k].name, json_real(unknowns[k] + 0.0));
    return values;
}

bool problem_save_groups(const struct problem *problem, const char *by, json_t *groups,
                         const char *path, struct error *err)
{
    json_auto_t *root = unfitted(problem, 2);
    if (json_object_update_new(root, json_pack("{ss so}", "by", by, "groups", groups)) != 0)
        return FAIL_MEMORY(err);
    return problem_save_document(root, path, err);
}
