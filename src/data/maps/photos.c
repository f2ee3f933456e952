#include "opo/data/photos.h"

#include <stdlib.h>

#include "photo_array.h"

struct map_file {
    struct photo_array photos;
    struct map_shape shape;
    const uint8_t *seen;
};

struct map_file *map_file_open(const char *path, const struct map_shape *shape, const uint8_t *seen,
                               struct error *err)
{
    struct map_file *maps = calloc(1, sizeof *maps);
    if (!maps) {
        error_set(err, "out of memory");
        return NULL;
    }
    maps->shape = *shape;
    maps->seen = seen;
    struct photo_array *photos = &maps->photos;
    if (photo_array_open(photos, path, err)) {
        if (photo_array_scan(photos, shape, seen, err) &&
            photo_array_set_white(
                photos, shape->white ? shape->white : pixel_tally_white(&photos->tally), err))
            return maps;
        error_locate(err, "%s", path);
    }
    map_file_close(maps);
    return NULL;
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

void map_file_photos(const struct map_file *maps, int map, uint8_t *photos)
{
    const struct tile_run run = {0, grid_size(maps->shape.grid), maps->seen};
    photo_array_get(&maps->photos, &maps->shape, map, run, photos);
}

void map_file_readings(const struct map_file *maps, int map, float *readings)
{
    photo_array_readings(&maps->photos, &maps->shape, map, maps->seen, readings);
}
