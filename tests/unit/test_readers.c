/* Damages sample files at random. Every reader must then succeed, or fail with the file's name. */
#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/data/import.h"
#include "opo/data/photos.h"
#include "opo/io/grids.h"
#include "sample_files.h"

enum { ROUNDS = 400 };

static const struct map_shape shape = {{1, 2}, 1, {0, 0}, {0, 1}};
static struct error err;

static bool read_grids(const char *path)
{
    static double values[GRID_MAX_SIDE * GRID_MAX_SIDE];
    struct grid_stack stack;
    if (!grid_stack_open(&stack, path, &err))
        return false;
    grid_stack_get(&stack, stack.count - 1, values);
    grid_stack_done(&stack);
    return true;
}

static bool read_maps(const char *path)
{
    float readings[6];
    struct map_file *maps = map_file_open(path, &shape, (uint8_t[]){1, 1}, &err);
    if (!maps)
        return false;
    map_file_readings(maps, map_file_count(maps) - 1, readings);
    map_file_close(maps);
    return true;
}

static bool read_trips(const char *path)
{
    struct trips trips;
    const bool read = trips_read(&trips, path, shape.grid, 2, &err);
    trips_done(&trips);
    return read;
}

static bool read_class_costs(const char *path)
{
    static struct class_costs table;
    return class_costs_load(&table, path, &err);
}

/* Returns the new size. */
static size_t damage(char *bytes, size_t size, struct rng *rng)
{
    static const char telling[] = "0129-,;\"\n(){}[]'e. \xff";
    for (int changes = 1 + rng_below(rng, 3); changes > 0 && size > 1; changes--) {
        const size_t at = (size_t)rng_below(rng, (int)size);
        const int kind = rng_below(rng, 10);
        if (kind == 0)
            size = at;
        else if (kind < 3)
            memmove(bytes + at, bytes + at + 1, --size - at);
        else if (kind < 6)
            bytes[at] = (char)rng_next(rng);
        else
            bytes[at] = telling[rng_below(rng, sizeof telling)];
    }
    return size;
}

static void withstands_damage(const char *path, bool (*reader)(const char *))
{
    struct rng rng = rng_from(7);
    char bytes[1024];
    size_t size;
    int refused = 0;
    char *sample = file_read(path, sizeof bytes, &size, &err);
    require_ok(sample && reader(path), err);
    for (int round = 0; round < ROUNDS; round++) {
        memcpy(bytes, sample, size);
        unlink(path); /* some file systems wait for the disk when a file is replaced */
        require_ok(file_write(path, bytes, damage(bytes, size, &rng), FILE_QUICK, &err), err);
        err.message[0] = '\0';
        if (!reader(path)) {
            assert_contains(err.message, path);
            refused++;
        }
    }
    assert_in_range(refused, ROUNDS / 4, ROUNDS);
    free(sample);
}

static void binary_readers_withstand_damage(void **state)
{
    static const char elements[] = "<1<2<3<4<5<6<7<8<9<0<1<2";
    const char *const members[] = {"m.npy", NULL};
    (void)state;
    sample_npy("m.npy", ">f2", true, "2, 1, 2, 3", elements, 24);
    sample_zip("stored.npz", "store", members);
    sample_zip("packed.npz", "deflate", members);
    sample_png("m.png", PNG_COLOR_TYPE_PALETTE, 8, true, (uint8_t[]){0, 1});
    withstands_damage("m.npy", read_maps);
    withstands_damage("stored.npz", read_maps);
    withstands_damage("packed.npz", read_maps);
    withstands_damage("m.png", read_maps);
    withstands_damage(sample_npy("g.npy", "<i2", false, "2, 2, 3", elements, 24), read_grids);
}

static void text_readers_withstand_damage(void **state)
{
    (void)state;
    withstands_damage(scratch_text("g.csv", "Costs\r\n1;\"2,5\";1.234,5\r\n4;5e1;-6\r\n"),
                      read_grids);
    withstands_damage(
        scratch_text("t.csv", "traveller,map,row,col\n\"a\",1,0,0\na,1,0,1\nb,0,0,1\n"),
        read_trips);
    scratch_text("c.json", "{\"format\":\"opo class costs\",\"version\":1,\"tile_size\":8,"
                           "\"centroids\":[[1,2,3,4]],\"groups\":[{\"share\":1,\"costs\":[2]}]}");
    withstands_damage("c.json", read_class_costs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_readers_withstand_damage),
        cmocka_unit_test(text_readers_withstand_damage),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
