#include "opo/base/macros.h"
#include "opo/base/pool.h"
#include "opo/data/import.h"
#include "opo/data/photos.h"
#include "opo/data/summary.h"
#include "opo/decide/path.h"
#include "opo/io/npy.h"
#include "opo/io/png.h"
#include "sample_files.h"

enum { GRASS, DIRT, FOREST, WATER, ROCK, GROUNDS };
enum { TILES = 144, TILE_BYTES = 192, FOR_TRAINING = 1 << SPLIT_TRAIN | 1 << SPLIT_VAL };

/* The small sets have 2×3 tiles of 2 pixels. */
enum { MAPS = 5, HEIGHT = 4, WIDTH = 6, SMALL_TILES = 6, PIXELS = MAPS * HEIGHT * WIDTH * 3 };

static struct error err;
static struct data_settings settings;

static struct dataset *generate(int maps, enum terrain_style style)
{
    data_defaults(&settings);
    settings.maps = maps;
    settings.terrain = (int)style;
    struct dataset *data = dataset_open(&settings, FOR_TRAINING, &err);
    require_ok(data, err);
    return data;
}

static struct dataset *open_folder(const char *folder, unsigned needed)
{
    data_defaults(&settings);
    snprintf(settings.folder, sizeof settings.folder, "%s", folder);
    return dataset_open(&settings, needed, &err);
}

static void terrain_has_the_published_statistics(void **state)
{
    static const double shares[] = {0.24, 0.38, 0.10, 0.15, 0.13}, lags[] = {0.67, 0.42, 0.29};
    static const double costs[] = {0.8, 1.2, 5.3, 7.7, 9.2};
    struct dataset *data = generate(3000, TERRAIN_OPEN);
    struct split_summary summary;
    (void)state;
    require_ok(split_summarise(data, SPLIT_TRAIN, &summary, &err), err);
    for (int ground = 0; ground < GROUNDS; ground++) {
        assert_near(summary.class_shares[ground], shares[ground], 0.02);
        assert_near(summary.class_costs[ground], costs[ground], 1e-6);
    }
    for (int lag = 0; lag < SUMMARY_LAGS; lag++)
        assert_near(summary.correlations[lag], lags[lag], 0.05);
    assert_near(summary.mean_optimal_cost, 29.7, 1);
    dataset_close(data);
}

static void obstacles_touch_only_their_own_ground(void **state)
{
    struct dataset *data = generate(100, TERRAIN_OPEN);
    uint8_t classes[TILES];
    (void)state;
    for (int map = 0; map < 100; map++) {
        dataset_terrain(data, SPLIT_TRAIN, map, classes);
        for (int a = 0; a < TILES; a++)
            for (int b = 0; classes[a] >= FOREST && b < TILES; b++)
                if (abs(a / 12 - b / 12) <= 1 && abs(a % 12 - b % 12) <= 1 &&
                    classes[b] != classes[a])
                    assert_int_equal(classes[b], classes[a] == FOREST ? GRASS : DIRT);
    }
    dataset_close(data);
}

static void paths_round_the_lake_leave_the_diagonal(void **state)
{
    struct dataset *data = generate(100, TERRAIN_LAKE);
    const struct map_shape *shape = dataset_shape(data);
    struct path_solver *solver = path_solver_new(shape->grid, PATH_SWEEP, &err);
    int far = 0;
    (void)state;
    for (int map = 0; map < 100; map++) {
        float costs[TILES];
        int steps[TILES], length = 0, farthest = 0;
        dataset_costs(data, SPLIT_TRAIN, map, costs);
        require_ok(path_solve(solver, shape->start, shape->goal, costs, steps, &length, &err), err);
        for (int i = 0; i < length; i++)
            farthest = MAX(farthest, steps[i] % 12 - steps[i] / 12);
        far += farthest >= 4;
    }
    assert_in_range(far, 85, 100);
    path_solver_delete(solver);
    dataset_close(data);
}

static void cloud_hides_the_five_middle_diagonals_and_changes_nothing_else(void **state)
{
    OWNED(dataset_close) struct dataset *open = generate(2, TERRAIN_OPEN);
    OWNED(dataset_close) struct dataset *cloud = generate(2, TERRAIN_CLOUD);
    static uint8_t clear[TILES][TILE_BYTES], first[TILES][TILE_BYTES], second[TILES][TILE_BYTES];
    float costs[2][TILES];
    (void)state;
    dataset_photos(open, SPLIT_TRAIN, 0, NULL, *clear);
    dataset_photos(cloud, SPLIT_TRAIN, 0, NULL, *first);
    dataset_photos(cloud, SPLIT_TRAIN, 1, NULL, *second);
    for (int i = 0; i < TILES; i++)
        assert_memory_equal(first[i], abs(i / 12 - i % 12) <= 2 ? second[i] : clear[i], TILE_BYTES);
    dataset_costs(open, SPLIT_TRAIN, 0, costs[0]);
    dataset_costs(cloud, SPLIT_TRAIN, 0, costs[1]);
    assert_memory_equal(costs[0], costs[1], sizeof *costs);
}

struct reading {
    const struct dataset *data;
    uint64_t sums[256];
};

static void read_a_map(void *context, int shard, int thread)
{
    struct reading *reading = context;
    uint8_t photos[TILES * TILE_BYTES];
    (void)thread;
    dataset_photos(reading->data, SPLIT_TRAIN, shard / 8, NULL, photos);
    reading->sums[shard] = checksum(photos, sizeof photos, 0);
}

static void threads_see_the_same_maps(void **state)
{
    struct dataset *first = generate(32, TERRAIN_OPEN), *second = generate(64, TERRAIN_OPEN);
    struct reading alone = {.data = first}, together = {.data = second};
    struct pool *pool = pool_new(4, &err);
    (void)state;
    pool_run(NULL, COUNT_OF(alone.sums), read_a_map, &alone);
    pool_run(pool, COUNT_OF(alone.sums), read_a_map, &together);
    assert_memory_equal(alone.sums, together.sums, sizeof alone.sums);
    assert_int_not_equal(alone.sums[0], alone.sums[8]);
    assert_int_not_equal(dataset_identity(first), dataset_identity(second));
    pool_delete(pool);
    dataset_close(first);
    dataset_close(second);
}

static void a_saved_set_reads_back_and_only_wanted_tiles_are_written(void **state)
{
    static uint8_t made[TILES * TILE_BYTES], read[TILES * TILE_BYTES];
    const uint8_t wanted[TILES] = {[5] = 1, [77] = 1};
    struct dataset *data = generate(3, TERRAIN_OPEN);
    float costs[2][TILES];
    (void)state;
    require_ok(
        dataset_save(data, NULL, OPTION_AUTO, &(struct destination){.folder = "saved"}, &err), err);
    struct dataset *saved = open_folder("saved", FOR_TRAINING);
    require_ok(saved, err);
    dataset_photos(data, SPLIT_TEST, 9, wanted, made);
    dataset_photos(saved, SPLIT_TEST, 9, wanted, read);
    assert_memory_equal(made, read, sizeof made);
    for (int tile = 0; tile < TILES; tile++)
        assert_int_equal(read[tile * TILE_BYTES + 1] != 0, wanted[tile]);
    dataset_costs(data, SPLIT_VAL, 15, costs[0]);
    dataset_costs(saved, SPLIT_VAL, 15, costs[1]);
    assert_memory_equal(costs[0], costs[1], sizeof *costs);
    dataset_close(saved);
    dataset_close(data);
}

static void an_interrupted_save_leaves_nothing(void **state)
{
    static const atomic_bool stop = true;
    struct dataset *data = generate(3, TERRAIN_OPEN);
    const struct destination to = {.folder = "stopped", .watch.cancel = &stop};
    (void)state;
    assert_fails(dataset_save(data, NULL, OPTION_AUTO, &to, &err), err, "interrupted");
    assert_false(file_exists("stopped"));
    dataset_close(data);
}

static int pixel(int map, int y, int x, int channel)
{
    return 48 * map + 9 * y + x + 7 * channel;
}

/* `order` names the axes from the slowest in memory: map, y, x and channel. */
static void fill_pixels(const char *order, float white, float *values)
{
    static const char axes[] = "myxc";
    static const int sizes[] = {MAPS, HEIGHT, WIDTH, 3};
    for (int i = 0; i < PIXELS; i++) {
        int at[4] = {0};
        for (int place = 3, rest = i; place >= 0; place--) {
            const long axis = strchr(axes, order[place]) - axes;
            at[axis] = rest % sizes[axis];
            rest /= sizes[axis];
        }
        values[i] = (float)pixel(at[0], at[1], at[2], at[3]) * white / 255;
    }
}

static void assert_last_tile_is_of(int map, const uint8_t *photos)
{
    const uint8_t *last = photos + (SMALL_TILES - 1) * 12;
    for (int i = 0; i < 12; i++)
        assert_int_equal(last[i], pixel(map, 2 + i / 6, 4 + i / 3 % 2, i % 3));
}

static void write_costs(float fourth)
{
    float costs[MAPS * SMALL_TILES];
    for (int i = 0; i < COUNT_OF(costs); i++)
        costs[i] = i == 2 * SMALL_TILES + 4 ? fourth : (float)i;
    require_ok(
        npy_write("train_vertex_weights.npy", NPY_F32, 3, (size_t[]){MAPS, 2, 3}, costs, &err),
        err);
}

static void write_small_set(void)
{
    float values[PIXELS];
    fill_pixels("myxc", 255, values);
    require_ok(
        npy_write("train_maps.npy", NPY_F32, 4, (size_t[]){MAPS, HEIGHT, WIDTH, 3}, values, &err),
        err);
    write_costs(1);
}

/* The last map is set aside for validation. */
static void assert_small_set(const char *source)
{
    uint8_t photos[SMALL_TILES * 12];
    float costs[SMALL_TILES];
    struct dataset *data = open_folder(source, FOR_TRAINING);
    require_ok(data, err);
    const struct map_shape expected = {{2, 3}, 2, {0, 0}, {1, 2}};
    assert_memory_equal(dataset_shape(data), &expected, offsetof(struct map_shape, white));
    assert_true(dataset_count(data, SPLIT_TRAIN) == 4 && dataset_count(data, SPLIT_VAL) == 1);
    dataset_photos(data, SPLIT_TRAIN, 1, NULL, photos);
    assert_last_tile_is_of(1, photos);
    dataset_photos(data, SPLIT_VAL, 0, NULL, photos);
    assert_last_tile_is_of(4, photos);
    dataset_costs(data, SPLIT_VAL, 0, costs);
    assert_near(costs[5], 29, 0);
    dataset_close(data);
}

static void pictures_read_in_every_layout(void **state)
{
    static const struct {
        const char *order, *shape;
        bool fortran;
        float white;
    } cases[] = {{"myxc", "5, 4, 6, 3", false, 1},
                 {"mcyx", "5, 3, 4, 6", false, 255},
                 {"cxym", "5, 4, 6, 3", true, 255},
                 {"xycm", "5, 3, 4, 6", true, 1}};
    const char *type = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "<f4" : ">f4";
    float values[PIXELS];
    (void)state;
    write_costs(1);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        fill_pixels(cases[i].order, cases[i].white, values);
        sample_npy("train_maps.npy", type, cases[i].fortran, cases[i].shape, values, sizeof values);
        assert_small_set(".");
    }
    sample_zip("set.npz", "deflate",
               (const char *[]){"train_maps.npy", "train_vertex_weights.npy", NULL});
    assert_small_set("set.npz");
}

static void the_scale_is_the_sets_and_readings_are_not_rounded(void **state)
{
    const size_t shape[] = {MAPS, HEIGHT, WIDTH, 3};
    float values[PIXELS], readings[SMALL_TILES * 12];
    (void)state;
    write_costs(1);
    fill_pixels("myxc", 1, values);
    values[0] = 1.15F;
    values[1] = 0.001F;
    npy_write("train_maps.npy", NPY_F32, 4, shape, values, &err);
    struct dataset *data = open_folder(".", FOR_TRAINING);
    require_ok(data, err);
    dataset_readings(data, SPLIT_TRAIN, 0, NULL, readings);
    assert_near(readings[0], 1.15 * 255, 1e-4);
    assert_near(readings[1], 0.255, 1e-6);
    assert_near(readings[2], pixel(0, 0, 0, 2), 1e-4);

    for (int i = 0; i < PIXELS; i++)
        values[i] = 5;
    npy_write("glare.npy", NPY_F32, 4, shape, values, &err);
    struct map_file *maps = map_file_open("glare.npy", dataset_shape(data), NULL, &err);
    require_ok(maps, err);
    map_file_readings(maps, 0, readings);
    assert_near(readings[0], 5 * 255, 0);
    map_file_close(maps);
    fill_pixels("myxc", 255, values);
    npy_write("other.npy", NPY_F32, 4, shape, values, &err);
    assert_fails(map_file_open("other.npy", dataset_shape(data), NULL, &err), err, "from 0 to 1");
    dataset_close(data);
}

static void a_barrier_costs_more_than_any_best_path(void **state)
{
    float costs[SMALL_TILES];
    (void)state;
    write_small_set();
    for (int i = 0; i < 2; i++) {
        write_costs(i ? NAN : INFINITY);
        struct dataset *data = open_folder(".", 0);
        require_ok(data, err);
        dataset_costs(data, SPLIT_TRAIN, 2, costs);
        assert_near(costs[4], 2 * (24 + 25 + 29), 0);
        dataset_close(data);
    }
    const float walled[MAPS * SMALL_TILES] = {1, [7] = INFINITY, [10] = NAN};
    npy_write("train_vertex_weights.npy", NPY_F32, 3, (size_t[]){MAPS, 2, 3}, walled, &err);
    assert_fails(open_folder(".", 0), err, "map 1: barriers leave no path from 0,0 to 1,2");
}

static void parts_join_in_order(void **state)
{
    float values[PIXELS];
    uint8_t bytes[PIXELS];
    (void)state;
    write_small_set();
    unlink("train_maps.npy");
    fill_pixels("myxc", 255, values);
    for (int i = 0; i < PIXELS; i++)
        bytes[i] = (uint8_t)lroundf(values[i]);
    sample_npy("train_maps_part0.npy", "|u1", false, "2, 4, 6, 3", bytes, 2 * 72);
    assert_fails(open_folder(".", FOR_TRAINING), err, "5 grids, but ./train_maps_part0.npy has 2");
    sample_npy("train_maps_part2.npy", "|u1", false, "3, 4, 6, 3", bytes + 2 * 72, 3 * 72);
    assert_fails(open_folder(".", FOR_TRAINING), err, "part 1 before it is missing");
    require(rename("train_maps_part2.npy", "train_maps_part1.npy") == 0);
    assert_small_set(".");
    unlink("train_maps_part0.npy");
    unlink("train_maps_part1.npy");
}

static void bad_sets_are_refused_by_name(void **state)
{
    static const float zeros[PIXELS], negative[PIXELS] = {-100};
    const size_t costs_shape[] = {MAPS, 2, 3}, maps_shape[] = {MAPS, HEIGHT, WIDTH, 3};
    (void)state;
    write_small_set();
    assert_fails(open_folder(".", 1 << SPLIT_TEST), err, "./test_maps.npy is missing");
    assert_fails(open_folder("nowhere", 0), err, "nowhere: No such file");
    write_costs(-2);
    assert_fails(open_folder(".", 0), err, "map 2, tile 1,1: the cost -2 is negative");
    npy_write("train_vertex_weights.npy", NPY_F32, 3, costs_shape, zeros, &err);
    assert_fails(open_folder(".", 0), err, "every cost is zero");
    write_costs(1);
    npy_write("train_maps.npy", NPY_F32, 4, maps_shape, negative, &err);
    assert_fails(open_folder(".", 0), err, "train_maps.npy: pixels reach a size of 100");
    sample_npy("train_maps.npy", "|u1", false, "5, 5, 6, 3", zeros, 450);
    assert_fails(open_folder(".", 0), err, "5×6 pixels do not divide into 2×3 square tiles");
    sample_npy("train_maps.npy", "|u1", false, "0, 4, 6, 3", zeros, 0);
    assert_fails(open_folder(".", 0), err, "holds no maps");
    write_small_set();
    unlink("train_vertex_weights.npy");
    assert_fails(open_folder(".", FOR_TRAINING), err, "train_vertex_weights.npy is missing");
}

static void only_photographed_tiles_need_hold_anything(void **state)
{
    const struct map_shape shape = {{2, 3}, 2, {0, 0}, {1, 2}};
    const uint8_t last[SMALL_TILES] = {[5] = 1}, first[SMALL_TILES] = {1};
    uint8_t photos[SMALL_TILES * 12];
    float values[PIXELS];
    (void)state;
    fill_pixels("myxc", 1, values);
    values[0] = NAN;
    values[6] = 255;
    for (int dims = 3; dims <= 4; dims++) {
        npy_write("maps.npy", NPY_F32, dims, (size_t[]){MAPS, HEIGHT, WIDTH, 3} + 4 - dims, values,
                  &err);
        struct map_file *maps = map_file_open("maps.npy", &shape, last, &err);
        require_ok(maps, err);
        assert_int_equal(map_file_count(maps), dims == 4 ? MAPS : 1);
        float readings[COUNT_OF(photos)] = {0};
        map_file_readings(maps, map_file_count(maps) - 1, readings);
        for (int i = 0; i < COUNT_OF(photos); i++)
            photos[i] = (uint8_t)lroundf(readings[i]);
        assert_last_tile_is_of(map_file_count(maps) - 1, photos);
        map_file_close(maps);
        assert_fails(map_file_open("maps.npy", &shape, first, &err), err,
                     "map 0, tile 0,0: a pixel is NaN");
    }
    require_ok(picture_write("map.png", photos, HEIGHT, WIDTH, &err), err);
    assert_fails(map_file_open("map.png", &shape, last, &err), err,
                 "map.png: the pictures are 6×4");
}

static void a_mask_holds_zeros_and_ones(void **state)
{
    const struct grid grid = {2, 2};
    uint8_t closed[4];
    (void)state;
    require_ok(mask_read(scratch_text("m.csv", "0,1\n0,0\n"), grid, closed, &err), err);
    assert_memory_equal(closed, "\0\1\0\0", 4);
    assert_fails(mask_read(scratch_text("m.csv", "0,1\n2,0\n"), grid, closed, &err), err,
                 "tile 1,0 is 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terrain_has_the_published_statistics),
        cmocka_unit_test(obstacles_touch_only_their_own_ground),
        cmocka_unit_test(paths_round_the_lake_leave_the_diagonal),
        cmocka_unit_test(cloud_hides_the_five_middle_diagonals_and_changes_nothing_else),
        cmocka_unit_test(threads_see_the_same_maps),
        cmocka_unit_test(a_saved_set_reads_back_and_only_wanted_tiles_are_written),
        cmocka_unit_test(an_interrupted_save_leaves_nothing),
        cmocka_unit_test(pictures_read_in_every_layout),
        cmocka_unit_test(the_scale_is_the_sets_and_readings_are_not_rounded),
        cmocka_unit_test(a_barrier_costs_more_than_any_best_path),
        cmocka_unit_test(parts_join_in_order),
        cmocka_unit_test(bad_sets_are_refused_by_name),
        cmocka_unit_test(only_photographed_tiles_need_hold_anything),
        cmocka_unit_test(a_mask_holds_zeros_and_ones),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
