#include "data_report.h"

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
    .operands = "--out DIR",
    .summary = "Write generated terrain, and simulated travellers' trips",
    .tables = {data_out_options, generate_options},
    .run = run,
};
