#include <string.h>

#include "data_report.h"
#include "opo/data/table.h"
#include "opo/io/file.h"

struct generate_settings {
    struct data_settings data;
    struct population_settings population;
    int true_group;
};

#define AT(member) offsetof(struct generate_settings, member)

static const struct option_row generate_options[] = {
    {"generated terrain", OPTION_TABLE, AT(data), .table = terrain_options},
    {"map shape", OPTION_TABLE, AT(data), .table = shape_options},
    {"population", OPTION_TABLE, AT(population), .table = population_options},
    {"true-group", OPTION_INT, AT(true_group), "G", "store this group's costs as the true ones",
     .max = CLASS_MAX_GROUPS - 1},
    {0},
};

static bool wants_travellers(const struct invocation *call)
{
    static const char *const flags[] = {"travellers", "groups",     "objectives", "trips",
                                        "noise",      "true-group", NULL};
    for (const char *const *flag = flags; *flag; flag++)
        if (invocation_value(call, *flag))
            return true;
    return false;
}

static bool write_example(const struct invocation *call, const char *folder, struct error *err)
{
    struct data_settings settings;
    const char *name = call->operands[0];
    data_defaults(&settings);
    snprintf(settings.table, sizeof settings.table, "%s%s",
             strchr(name, ':') ? "" : "example:", name);
    const struct table_example *example = table_example_find(settings.table);
    if (!example)
        return data_check(&settings, err) && FAIL_USAGE(err, "there is no example '%s'", name);
    for (int i = 0; i < call->option_count; i++)
        if (option_find(generate_options, call->options[i].name, &(struct option_row){0}))
            return FAIL_USAGE(err, "--%s is for generated terrain, and cannot change an example",
                              call->options[i].name);
    folder_remove_abandoned(folder);
    if (!folder_is_empty(folder))
        return FAIL(err, "%s: exists and is not an empty folder; name a new one", folder);
    OWNED(dataset_close) struct dataset *data = dataset_open(&settings, 0, err);
    if (!data || !folder_make(folder, err) || !table_example_write(example, folder, err) ||
        !table_describe(data, example->name, call->json, err))
        return false;
    if (call->json)
        return true;
    char ends[128] = "";
    if (example->start)
        snprintf(ends, sizeof ends, " --start %s --goal %s", example->start, example->goal);
    output_line("%s", "");
    output_line("To learn %s, run in %s:", example->summary, folder);
    output_line("  opo --table table.csv --decision %s%s --catalogue sensors.csv --sensors %d",
                example->decision, ends, example->sensors);
    return true;
}

static bool run(const struct invocation *call, struct error *err)
{
    struct generate_settings settings = {.true_group = OPTION_AUTO};
    struct destination to;
    struct progress progress = {0};
    data_defaults(&settings.data);
    population_defaults(&settings.population);
    if (!invocation_apply(call, generate_options, &settings, err) ||
        !data_destination(&to, call, &progress, err))
        return false;
    if (call->operand_count)
        return write_example(call, to.folder, err);
    if (!invocation_value(call, "terrain-seed"))
        settings.data.terrain_seed = settings.population.seed;

    OWNED(dataset_close) struct dataset *data = dataset_open(&settings.data, 0, err);
    OWNED(population_delete) struct trip_population *population = NULL;
    if (!data ||
        (wants_travellers(call) &&
         !(population = population_new(data, &settings.population, err))) ||
        !dataset_save(data, population, settings.true_group, &to, err) ||
        !data_describe_folder(to.folder, call->json, err))
        return false;
    if (population && !call->json) {
        output_line("%s", "");
        output_line("TRIPS.csv has %d trips of %d travellers; truth.json has their %d groups.",
                    population->trips.count, population->trips.traveller_count,
                    population->truth.groups);
    }
    return true;
}

const struct command data_generate_command = {
    .name = "data generate",
    .operands = "[EXAMPLE] --out DIR",
    .max_operands = 1,
    .summary = "Write generated terrain and travellers' trips, or an example table",
    .tables = {data_out_options, generate_options},
    .run = run,
};
