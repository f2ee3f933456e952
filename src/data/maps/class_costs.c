#include "opo/data/classes.h"
#include "opo/io/json.h"
#include "split_files.h"

enum { COSTS_VERSION = 1 };
static const char costs_format[] = "opo class costs";

json_t *class_costs_to_json(const struct class_costs *table)
{
    const struct classifier *classifier = &table->classifier;
    json_t *centroids = classifier->from_photos ? json_array() : NULL, *groups = json_array();
    for (int i = 0; centroids && i < classifier->count; i++)
        json_array_append_new(centroids, json_reals(classifier->centroids[i], CLASS_FEATURES));
    for (int group = 0; group < table->groups; group++)
        json_array_append_new(groups,
                              json_pack("{sf so}", "share", table->shares[group], "costs",
                                        json_reals(table->costs[group], classifier->count)));
    return json_pack("{ss si si so* so}", "format", costs_format, "version", COSTS_VERSION,
                     "tile_size", table->tile_size, "centroids", centroids, "groups", groups);
}

/* True for a list of `count` numbers from 0 to MAX_COST. */
static bool read_amounts(const json_t *list, int count, double *amounts)
{
    if (json_array_size(list) != (size_t)count)
        return false;
    for (int i = 0; i < count; i++) {
        const json_t *entry = json_array_get(list, (size_t)i);
        amounts[i] = json_number_value(entry);
        if (!json_is_number(entry) || amounts[i] < 0 || amounts[i] > MAX_COST)
            return false;
    }
    return true;
}

static bool read_group(struct class_costs *table, int group, const json_t *entry, struct error *err)
{
    const int classes = table->classifier.count;
    const json_t *share = json_object_get(entry, "share");
    table->shares[group] = share ? json_number_value(share) : 1;
    if ((share && !json_is_number(share)) || table->shares[group] < 0 ||
        table->shares[group] > MAX_COST)
        return FAIL(err, "'share' must be a number that is not negative");
    if (!read_amounts(json_object_get(entry, "costs"), classes, table->costs[group]))
        return FAIL(err, "'costs' must be a list of %d numbers from 0 to 1e12", classes);
    for (int i = 0; i < classes; i++)
        if (table->costs[group][i] > 0)
            return true;
    return FAIL(err, "every cost is zero");
}

static bool read_groups(struct class_costs *table, const json_t *groups, struct error *err)
{
    const size_t classes = json_array_size(json_object_get(json_array_get(groups, 0), "costs"));
    if (json_array_size(groups) > CLASS_MAX_GROUPS || classes < 1 || classes > CLASS_MAX)
        return FAIL(err, "'groups' must list 1 to %d groups, each with 1 to %d 'costs'",
                    CLASS_MAX_GROUPS, CLASS_MAX);
    table->groups = (int)json_array_size(groups);
    table->classifier.count = (int)classes;
    double total = 0;
    for (int group = 0; group < table->groups; group++) {
        if (!read_group(table, group, json_array_get(groups, (size_t)group), err))
            return FAIL_AT(err, "group %d", group);
        total += table->shares[group];
    }
    if (total == 0)
        return FAIL(err, "every share is zero");
    for (int group = 0; group < table->groups; group++)
        table->shares[group] /= total;
    return true;
}

static bool read_table(struct class_costs *table, const json_t *root, struct error *err)
{
    struct classifier *classifier = &table->classifier;
    const json_t *size = json_object_get(root, "tile_size");
    const json_t *centroids = json_object_get(root, "centroids");
    if (size && (json_integer_value(size) < 1 || json_integer_value(size) > MAX_TILE_SIZE))
        return FAIL(err, "'tile_size' must be a whole number from 1 to %d", MAX_TILE_SIZE);
    table->tile_size = size ? (int)json_integer_value(size) : DEFAULT_TILE_SIZE;
    if (!read_groups(table, json_object_get(root, "groups"), err))
        return false;
    classifier->from_photos = centroids != NULL;
    for (int i = 0; centroids && i < classifier->count; i++)
        if (json_array_size(centroids) != (size_t)classifier->count ||
            !read_amounts(json_array_get(centroids, (size_t)i), CLASS_FEATURES,
                          classifier->centroids[i]))
            return FAIL(err, "'centroids' must hold %d numbers for each of the %d classes",
                        CLASS_FEATURES, classifier->count);
    return true;
}

bool class_costs_load(struct class_costs *table, const char *path, struct error *err)
{
    *table = (struct class_costs){0};
    json_auto_t *root = json_file_load(path, err);
    return root && json_check_format(root, path, costs_format, COSTS_VERSION, err) &&
           (read_table(table, root, err) || FAIL_AT(err, "%s", path));
}

void class_costs_of_group(const struct class_costs *table, int group, float *costs)
{
    for (int i = 0; i < table->classifier.count; i++) {
        double mean = 0;
        for (int other = 0; other < table->groups; other++)
            mean += table->shares[other] * table->costs[other][i];
        costs[i] = (float)(group == OPTION_AUTO ? mean : table->costs[group][i]);
    }
}
