#include "opo/base/macros.h"
#include "opo/data/import.h"
#include "opo/decide/path.h"
#include "opo/io/json.h"
#include "scratch.h"

enum { TILES = 144, MAPS = 30, FOR_TRAINING = 1 << SPLIT_TRAIN | 1 << SPLIT_VAL };

static const struct grid grid = {12, 12};
static struct error err;
static struct data_settings settings;

static struct dataset *generate(void)
{
    data_defaults(&settings);
    settings.maps = MAPS;
    struct dataset *data = dataset_open(&settings, FOR_TRAINING, &err);
    require_ok(data, err);
    return data;
}

static struct trip_population *simulate(const struct dataset *data, int objectives, double noise)
{
    const struct population_settings wishes = {
        .travellers = 12, .groups = 4, .objectives = objectives, .trips = 5, .noise = noise};
    struct trip_population *population = population_new(data, &wishes, &err);
    require_ok(population, err);
    return population;
}

static int count_suboptimal_trips(const struct dataset *data,
                                  const struct trip_population *population)
{
    struct path_solver *solver = path_solver_new(grid, PATH_SWEEP, &err);
    int suboptimal = 0;
    for (int i = 0; i < population->trips.count; i++) {
        const struct trip *trip = &population->trips.list[i];
        const int *tiles = population->trips.steps + trip->first;
        uint8_t classes[TILES];
        double costs[TILES], excess = 0;
        int best[TILES], length = 0;
        dataset_terrain(data, SPLIT_TRAIN, trip->map, classes);
        for (int tile = 0; tile < TILES; tile++)
            costs[tile] =
                population->truth.costs[population->group_of[trip->traveller]][classes[tile]];
        require_ok(path_solve_precise(solver, grid_tile(grid, tiles[0]),
                                      grid_tile(grid, tiles[trip->length - 1]), costs, best,
                                      &length, &err),
                   err);
        for (int step = 0; step < trip->length; step++)
            excess += costs[tiles[step]];
        for (int step = 0; step < length; step++)
            excess -= costs[best[step]];
        suboptimal += excess > 1e-3;
    }
    path_solver_delete(solver);
    return suboptimal;
}

static void travellers_stray_from_their_best_paths_only_by_noise(void **state)
{
    struct dataset *data = generate();
    struct trip_population *exact = simulate(data, 3, 0), *noisy = simulate(data, 2, 0.5);
    (void)state;
    assert_int_equal(exact->trips.count, 60);
    assert_int_equal(count_suboptimal_trips(data, exact), 0);
    assert_in_range(count_suboptimal_trips(data, noisy), 10, 60);
    assert_near(noisy->weights[1][1], 1.0 / 3, 1e-12);
    assert_near(noisy->truth.shares[3], 0.25, 1e-12);
    population_delete(exact);
    population_delete(noisy);
    dataset_close(data);
}

static void written_trips_read_back(void **state)
{
    struct dataset *data = generate();
    struct trip_population *population = simulate(data, 2, 0.05);
    struct trips *made = &population->trips, read;
    (void)state;
    made->list[1].map = made->list[0].map; /* only a column `trip` can part these two */
    require_ok(trips_write(made, "t.csv", grid, &err) &&
                   trips_read(&read, "t.csv", grid, MAPS, &err),
               err);
    require(read.count == made->count && read.step_count == made->step_count);
    assert_memory_equal(read.list, made->list, read.count * sizeof *read.list);
    assert_memory_equal(read.steps, made->steps, read.step_count * sizeof *read.steps);
    assert_string_equal(read.travellers[11], "11");
    trips_done(&read);
    population_delete(population);
    dataset_close(data);
}

static void bad_trips_are_reported_with_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"a,0,0,0\na,0,0,0\na,0,2,1\n", "t.csv:4: the trip jumps from 0,0 to 2,1"},
        {"a,0,11,11\na,0,12,11\n", "t.csv:3: the trip leaves the 12×12 grid at 12,11"},
        {"a,30,0,0\n", "t.csv:2: there is no map 30"},
        {"a,0,0.5,0\n", "t.csv:2: column 'row': '0.5' is not a whole number"},
        {",0,0,0\n", "t.csv:2: column 'traveller'"},
        {"a,0,0,0\nb,0,0,0\na,0,0,1\n", "no trip makes a move"},
        {"ann,0,0,0\nann,0,0,1\nan,0,0,2\nann,0,0,3\n",
         "'an' at 0,2 on map 0 stands alone in a trip of 'ann'"},
        {"an,0,0,0\nann,0,0,1\nann,0,0,2\n", "'an' at 0,0 on map 0 stands alone"},
        {"ann,0,0,0\nann,0,0,1\nAnn,0,0,2\n", "'Ann' at 0,2 on map 0 stands alone"},
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[128];
        struct trips trips;
        snprintf(text, sizeof text, "traveller,map,row,col\n%s", cases[i][0]);
        assert_fails(trips_read(&trips, scratch_text("t.csv", text), grid, MAPS, &err), err,
                     cases[i][1]);
        trips_done(&trips);
    }
}

static double first_cost_with(const char *table, int group)
{
    float costs[TILES];
    data_defaults(&settings);
    snprintf(settings.costs, sizeof settings.costs, "%s", scratch_text("c.json", table));
    settings.group = group;
    struct dataset *data = dataset_open(&settings, FOR_TRAINING, &err);
    if (!data)
        return 0;
    dataset_costs(data, SPLIT_TEST, 0, costs);
    dataset_close(data);
    return costs[0];
}

#define TABLE(groups) "{\"format\": \"opo class costs\", \"version\": 1, \"groups\": [" groups "]}"

static void class_costs_replace_the_true_ones(void **state)
{
    static const char two[] = TABLE("{\"share\": 3, \"costs\": [2, 2, 2, 2, 2]},"
                                    "{\"share\": 1, \"costs\": [6, 6, 6, 6, 6]}");
    (void)state;
    assert_near(first_cost_with(two, 1), 6, 0);
    assert_near(first_cost_with(two, OPTION_AUTO), 3, 0);
    assert_fails(first_cost_with(two, 2) > 0, err, "no group 2; its groups are 0 to 1");
    assert_fails(first_cost_with(TABLE("{\"costs\": [1, 2]}"), 0) > 0, err, "the terrain has 5");
    assert_fails(first_cost_with(TABLE("{\"costs\": [1, -2]}"), 0) > 0, err, "c.json: group 0");
    assert_fails(first_cost_with(TABLE("{\"costs\": [0, 0]}"), 0) > 0, err, "every cost is zero");
}

/* Each cluster is given the cost of one of its tiles, so the true costs come back only if
 * clusters do not mix classes. */
static void photos_alone_are_enough_for_class_costs(void **state)
{
    static struct class_costs table = {.tile_size = 8, .groups = 1, .shares = {1}};
    struct dataset *truth = generate();
    (void)state;
    require_ok(dataset_save(truth, NULL, OPTION_AUTO, &(struct destination){.folder = "all"}, &err),
               err);
    require(folder_make("bare", &err) && rename("all/train_maps.npy", "bare/train_maps.npy") == 0);
    strcpy(settings.folder, "bare");
    struct dataset *bare = dataset_open(&settings, 1 << SPLIT_TRAIN | DATASET_FOR_TRIPS, &err);
    require_ok(bare && classifier_init(&table.classifier, bare, OPTION_AUTO, &err), err);
    assert_true(table.classifier.from_photos && !dataset_has_costs(bare, SPLIT_TRAIN));
    assert_int_equal(dataset_count(bare, SPLIT_TRAIN), MAPS);
    float costs[TILES], inferred[TILES];
    for (int map = 0; map < MAPS; map++) {
        uint8_t classes[TILES];
        classifier_apply(&table.classifier, bare, SPLIT_TRAIN, map, classes);
        dataset_costs(truth, SPLIT_TRAIN, map, costs);
        for (int tile = 0; tile < TILES; tile++)
            table.costs[0][classes[tile]] = costs[tile];
    }
    json_t *stored = class_costs_to_json(&table);
    require_ok(json_file_save(strcpy(settings.costs, "c.json"), stored, FILE_QUICK, &err), err);
    struct dataset *costed = dataset_open(&settings, FOR_TRAINING, &err);
    require_ok(costed, err);
    int wrong = 0;
    for (int map = 0; map < 3; map++) {
        dataset_costs(costed, SPLIT_VAL, map, inferred);
        dataset_costs(truth, SPLIT_TRAIN, MAPS - 3 + map, costs);
        for (int tile = 0; tile < TILES; tile++)
            wrong += inferred[tile] != costs[tile];
    }
    assert_in_range(wrong, 0, 3 * TILES / 20);
    json_decref(stored);
    dataset_close(costed);
    dataset_close(bare);
    dataset_close(truth);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(travellers_stray_from_their_best_paths_only_by_noise),
        cmocka_unit_test(written_trips_read_back),
        cmocka_unit_test(bad_trips_are_reported_with_their_line),
        cmocka_unit_test(class_costs_replace_the_true_ones),
        cmocka_unit_test(photos_alone_are_enough_for_class_costs),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
