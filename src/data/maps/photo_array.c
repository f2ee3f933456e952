#include "photo_array.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/io/png.h"

enum { SCAN_BLOCK = 1024, NO_AXIS = -1 };

static bool could_be_channels(size_t size)
{
    return size == 1 || size == 3 || size == 4;
}

static int channel_axis(const struct npy *array)
{
    const int last = array->dims - 1, first = array->dims - 3;
    if (array->dims == 2)
        return NO_AXIS;
    if (array->shape[last] != 3 && array->shape[first] == 3)
        return first;
    if (could_be_channels(array->shape[last]))
        return last;
    return array->dims == 4 && could_be_channels(array->shape[first]) ? first : NO_AXIS;
}

/* Takes over `array`, also on failure. */
static bool photo_array_init(struct photo_array *photos, const struct npy *array, struct error *err)
{
    char text[NPY_SHAPE_TEXT_SIZE];
    *photos = (struct photo_array){.array = *array, .scale = 1};
    npy_shape_text(array, text);
    if (array->dims < 2 || array->dims > 4 || (array->dims == 4 && channel_axis(array) == NO_AXIS))
        return FAIL(err, "the shape %s is not that of pictures, such as (maps, height, width, 3)",
                    text);
    if (array->count == 0)
        return FAIL(err, "holds no maps: its shape is %s", text);

    const int channels = channel_axis(array);
    size_t sizes[3] = {1, 1, 1}, strides[3] = {0};
    for (int axis = array->dims - 1, slot = 2; axis >= 0; axis--)
        if (axis != channels) {
            sizes[slot] = array->shape[axis];
            strides[slot--] = array->stride[axis];
        }
    if (sizes[0] > MAX_MAPS || MAX(sizes[1], sizes[2]) > (size_t)GRID_MAX_SIDE * MAX_TILE_SIZE)
        return FAIL(err, "the shape %s is past the limit of %d maps of %d pixels a side", text,
                    MAX_MAPS, GRID_MAX_SIDE * MAX_TILE_SIZE);
    photos->count = (int)sizes[0];
    photos->height = (int)sizes[1];
    photos->width = (int)sizes[2];
    photos->map_stride = strides[0];
    photos->row_stride = strides[1];
    photos->pixel_stride = strides[2];
    if (channels != NO_AXIS && array->shape[channels] > 1)
        photos->channel_stride = array->stride[channels];
    return true;
}

static bool read_picture(struct npy *array, const char *path, struct error *err)
{
    int width, height;
    uint8_t *rgb = picture_read(path, &width, &height, err);
    if (!rgb)
        return false;
    npy_adopt(array, rgb, NPY_U8, 3, (size_t[]){height, width, 3});
    return true;
}

bool photo_array_open(struct photo_array *photos, const char *path, struct error *err)
{
    struct npy array;
    *photos = (struct photo_array){0};
    const bool png = path_has_extension(path, ".png");
    if (png ? !read_picture(&array, path, err) : !npy_open(&array, path, err))
        return !png && !npy_is_path(path) &&
               FAIL(err, "%s; photos come as .png, .npy or .npz", err->message);
    return photo_array_init(photos, &array, err) || FAIL_AT(err, "%s", path);
}

void photo_array_done(struct photo_array *photos)
{
    npy_done(&photos->array);
}

bool photo_array_tile_size(const struct photo_array *photos, struct grid grid, int given,
                           int *tile_size, struct error *err)
{
    *tile_size = photos->height / grid.rows;
    if (photos->height != *tile_size * grid.rows || photos->width != *tile_size * grid.cols)
        return FAIL(err, "pictures of %d×%d pixels do not divide into %d×%d square tiles",
                    photos->height, photos->width, grid.rows, grid.cols);
    if (*tile_size > MAX_TILE_SIZE)
        return FAIL(err, "tiles of %d pixels are past the limit of %d", *tile_size, MAX_TILE_SIZE);
    return given == OPTION_AUTO || given == *tile_size ||
           FAIL(err, "the tiles are %d pixels wide, not %d", *tile_size, given);
}

static size_t tile_offset(const struct photo_array *photos, int tile_size, int map, struct tile at)
{
    return (size_t)map * photos->map_stride + (size_t)(at.row * tile_size) * photos->row_stride +
           (size_t)(at.col * tile_size) * photos->pixel_stride;
}

struct pixel_range {
    double least, most, sum; /* the sum is finite only if every value is */
};

static void range_add(struct pixel_range *range, const struct npy *array, size_t offset,
                      size_t stride, size_t count)
{
    double values[SCAN_BLOCK], least = range->least, most = range->most, sum = range->sum;
    npy_read_strided(array, offset, stride, count, values);
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        most = MAX(most, values[i]);
        sum += values[i];
    }
    *range = (struct pixel_range){least, most, sum};
}

static bool scan_tiles(const struct photo_array *photos, const struct map_shape *shape,
                       const uint8_t *seen, struct pixel_range *range, struct error *err)
{
    const size_t side = (size_t)shape->tile_size;
    for (int map = 0; map < photos->count; map++)
        for (int tile = 0; tile < grid_size(shape->grid); tile++) {
            if (seen && !seen[tile])
                continue;
            const struct tile at = grid_tile(shape->grid, tile);
            const size_t corner = tile_offset(photos, shape->tile_size, map, at);
            for (size_t y = 0; y < side; y++)
                for (size_t channel = 0; channel < 3; channel++)
                    range_add(range, &photos->array,
                              corner + y * photos->row_stride + channel * photos->channel_stride,
                              photos->pixel_stride, side);
            if (!isfinite(range->sum))
                return FAIL(err, "map %d, tile %d,%d: a pixel is NaN or infinite%s", map, at.row,
                            at.col, seen ? ", and the route photographs this tile" : "");
        }
    return true;
}

static bool scan_pixels(const struct photo_array *photos, const struct map_shape *shape,
                        const uint8_t *seen, struct pixel_range *range, struct error *err)
{
    const struct npy *array = &photos->array;
    const size_t size = npy_type_size(array->type);
    const bool has_alpha = array->count / photos->count / photos->height / photos->width == 4;
    if (!seen && !has_alpha) {
        for (size_t first = 0; first < array->count; first += SCAN_BLOCK)
            range_add(range, array, first * size, size, MIN(SCAN_BLOCK, array->count - first));
        if (isfinite(range->sum))
            return true;
        range->sum = 0;
    }
    return scan_tiles(photos, shape, seen, range, err);
}

bool photo_array_check(struct photo_array *photos, const struct map_shape *shape,
                       const uint8_t *seen, struct error *err)
{
    const struct grid grid = shape->grid;
    const enum npy_type type = photos->array.type;
    struct pixel_range range = {0};
    if (photos->height != grid.rows * shape->tile_size ||
        photos->width != grid.cols * shape->tile_size)
        return FAIL(err, "the pictures are %d×%d pixels, but %d×%d tiles of %d pixels need %d×%d",
                    photos->height, photos->width, grid.rows, grid.cols, shape->tile_size,
                    grid.rows * shape->tile_size, grid.cols * shape->tile_size);
    if (type == NPY_U8)
        return true;
    if (!scan_pixels(photos, shape, seen, &range, err))
        return false;
    /* Resampling leaves pixels a little outside their range. */
    const double slack = 0.1;
    double white = type == NPY_U16 && range.most > 255 ? 65535 : 255;
    if ((type >= NPY_F16 || type == NPY_BOOL) && range.most <= 1 + slack)
        white = 1;
    if (range.least < -slack * white || range.most > (1 + slack) * white)
        return FAIL(err, "pixels reach %g; they must lie in 0-1 or in 0-255",
                    range.least < -slack * white ? range.least : range.most);
    photos->scale = 255 / white;
    return true;
}

static inline void copy_rows(uint8_t *photo, const uint8_t *corner, size_t stride, size_t side)
{
    for (size_t y = 0; y < side; y++)
        memcpy(photo + y * side * 3, corner + y * stride, side * 3);
}

static void convert_tile(const struct photo_array *photos, size_t corner, size_t side,
                         uint8_t *photo)
{
    double values[MAX_TILE_SIZE];
    for (size_t y = 0; y < side; y++)
        for (size_t channel = 0; channel < 3; channel++) {
            const size_t offset =
                corner + y * photos->row_stride + channel * photos->channel_stride;
            npy_read_strided(&photos->array, offset, photos->pixel_stride, side, values);
            for (size_t x = 0; x < side; x++)
                photo[(y * side + x) * 3 + channel] =
                    (uint8_t)CLAMP(values[x] * photos->scale + 0.5, 0, 255);
        }
}

void photo_array_get(const struct photo_array *photos, const struct map_shape *shape, int map,
                     struct tile_run run, uint8_t *tiles)
{
    const size_t side = (size_t)shape->tile_size;
    const bool plain =
        photos->array.type == NPY_U8 && photos->pixel_stride == 3 && photos->channel_stride == 1;
    for (int i = 0; i < run.count; i++) {
        if (run.wanted && !run.wanted[run.first + i])
            continue;
        const size_t corner =
            tile_offset(photos, (int)side, map, grid_tile(shape->grid, run.first + i));
        uint8_t *photo = tiles + (size_t)i * side * side * 3;
        if (plain && side == 8) /* with a constant size, no call is made for a row */
            copy_rows(photo, photos->array.data + corner, photos->row_stride, 8);
        else if (plain)
            copy_rows(photo, photos->array.data + corner, photos->row_stride, side);
        else
            convert_tile(photos, corner, side, photo);
    }
}
