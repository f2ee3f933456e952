#include "opo/data/photos.h"

#include "photo_array.h"

struct map_file {
    struct photo_array photos;
    struct map_shape shape;
    const uint8_t *seen;
};

struct map_file *map_file_open(const char *path, const struct map_shape *shape, const uint8_t *seen,
                               struct error *err)
{
    OWNED(map_file_close) struct map_file *maps = checked(calloc(1, sizeof *maps), err);
    if (!maps || !photo_array_open(&maps->photos, path, err))
        return NULL;
    maps->shape = *shape;
    maps->seen = seen;
    return photo_arrays_check(&maps->photos, 1, path, &maps->shape, seen, err) ? TAKE(maps) : NULL;
}

void map_file_close(struct map_file *maps)
{
    if (maps)
        photo_array_done(&maps->photos);
    free(maps);
}

int map_file_count(const struct map_file *maps)
{
    return maps->photos.count;
}

void map_file_readings(const struct map_file *maps, int map, float *readings)
{
    photo_array_readings(&maps->photos, &maps->shape, map, maps->seen, readings);
}
