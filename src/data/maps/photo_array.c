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

static bool find_axes(struct photo_array *photos, struct error *err)
{
    const struct npy *array = &photos->array;
    char text[NPY_SHAPE_TEXT_SIZE];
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

bool photo_array_open(struct photo_array *photos, const char *path, struct error *err)
{
    const bool png = path_has_extension(path, ".png");
    *photos = (struct photo_array){0};
    if (png ? !picture_read(&photos->array, path, err) : !npy_open(&photos->array, path, err))
        return !png && !npy_is_path(path) &&
               FAIL(err, "%s; photos come as .png, .npy or .npz", err->message);
    photos->scale = photos->array.type == NPY_U8 ? 1 : png ? 255.0 / 65535 : 0;
    return find_axes(photos, err) || FAIL_AT(err, "%s", path);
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

/* How many pixels there are, and how many are too large for 0-1 and for 0-255. */
struct pixel_tally {
    double count, past_unit, past_byte;
};

static bool has_whole_numbers(const struct photo_array *photos)
{
    return photos->array.type != NPY_BOOL && photos->array.type < NPY_F16;
}

/* False if a pixel is not finite. */
static bool tally_pixels(struct photo_array *photos, size_t offset, size_t stride, size_t count,
                         struct pixel_tally *tally)
{
    double values[SCAN_BLOCK], past_unit = 0, past_byte = 0, most = photos->most, sum = 0;
    npy_read_strided(&photos->array, offset, stride, count, values);
#pragma omp simd reduction(max : most) reduction(+ : past_unit, past_byte, sum)
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(values[i]);
        past_unit += size > 4 ? 1.0 : 0.0;
        past_byte += size > 2 * 255 ? 1.0 : 0.0;
        most = MAX(most, size);
        sum += size;
    }
    photos->most = most;
    tally->count += (double)count;
    tally->past_unit += has_whole_numbers(photos) ? (double)count : past_unit;
    tally->past_byte += past_byte;
    return isfinite(sum);
}

static bool scan(struct photo_array *photos, const struct map_shape *shape, const uint8_t *seen,
                 struct pixel_tally *tally, struct error *err)
{
    const struct npy *array = &photos->array;
    const size_t size = npy_type_size(array->type), side = (size_t)shape->tile_size;
    const bool has_alpha = array->count / photos->count / photos->height / photos->width == 4;
    bool all_good = !seen && !has_alpha; /* then the order does not matter, which is quicker */
    for (size_t first = 0; all_good && first < array->count; first += SCAN_BLOCK)
        all_good =
            tally_pixels(photos, first * size, size, MIN(SCAN_BLOCK, array->count - first), tally);
    for (int map = 0; !all_good && map < photos->count; map++)
        for (int tile = 0; tile < grid_size(shape->grid); tile++) {
            const struct tile at = grid_tile(shape->grid, tile);
            const size_t corner = tile_offset(photos, shape->tile_size, map, at);
            for (size_t i = 0; (!seen || seen[tile]) && i < 3 * side; i++) {
                const size_t row =
                    corner + i / 3 * photos->row_stride + i % 3 * photos->channel_stride;
                if (!tally_pixels(photos, row, photos->pixel_stride, side, tally))
                    return FAIL(err, "map %d, tile %d,%d: a pixel is NaN or infinite%s", map,
                                at.row, at.col,
                                seen ? ", and the route photographs this tile" : "");
            }
        }
    return true;
}

/* Glints and standardised pictures pass their scale, but not 16 times over. */
static bool set_scale(struct photo_array *photos, int white, struct error *err)
{
    const double most = photos->most;
    photos->scale = 255.0 / white;
    if (most > 16.0 * white || (white > 1 && most > 0 && most < 2 && !has_whole_numbers(photos)))
        return FAIL(err, "pixels reach a size of %g, but this data set's run from 0 to %d", most,
                    white);
    return true;
}

bool photo_arrays_check(struct photo_array *parts, int count, const char *path,
                        struct map_shape *shape, const uint8_t *seen, struct error *err)
{
    const struct grid grid = shape->grid;
    const int height = grid.rows * shape->tile_size, width = grid.cols * shape->tile_size;
    struct pixel_tally tally = {0};
    if (parts->height != height || parts->width != width)
        return FAIL(
            err, "%s: the pictures are %d×%d pixels, but %d×%d tiles of %d pixels need %d×%d", path,
            parts->height, parts->width, grid.rows, grid.cols, shape->tile_size, height, width);
    for (int i = 0; i < count; i++)
        if (parts[i].scale == 0 && !scan(&parts[i], shape, seen, &tally, err))
            return i ? FAIL_AT(err, "%s, part %d", path, i) : FAIL_AT(err, "%s", path);
    for (int i = 0; shape->as_bytes && i < count; i++)
        parts[i].scale = 1;
    const double strays = tally.count / 100; /* so few decide nothing */
    if (shape->white == 0 && tally.count > 0 && !shape->as_bytes)
        shape->white = tally.past_byte > strays ? 65535 : tally.past_unit > strays ? 255 : 1;
    for (int i = 0; i < count; i++)
        if (parts[i].scale == 0 && !set_scale(&parts[i], shape->white, err))
            return i ? FAIL_AT(err, "%s, part %d", path, i) : FAIL_AT(err, "%s", path);
    return true;
}

static inline void copy_rows(uint8_t *photo, const uint8_t *corner, size_t stride, size_t side)
{
    for (size_t y = 0; y < side; y++)
        memcpy(photo + y * side * 3, corner + y * stride, side * 3);
}

static bool is_plain(const struct photo_array *photos)
{
    return photos->array.type == NPY_U8 && photos->pixel_stride == 3 && photos->channel_stride == 1;
}

/* readings (side, RGB) of the pixels from byte `offset` rightwards. */
static void read_row(const struct photo_array *photos, size_t offset, size_t side, float *readings)
{
    double values[MAX_TILE_SIZE];
    if (is_plain(photos)) {
        widen_bytes(photos->array.data + offset, 3 * (int)side, readings);
        return;
    }
    for (size_t channel = 0; channel < 3; channel++) {
        npy_read_strided(&photos->array, offset + channel * photos->channel_stride,
                         photos->pixel_stride, side, values);
        for (size_t x = 0; x < side; x++)
            readings[3 * x + channel] = (float)(values[x] * photos->scale);
    }
}

void photo_array_readings(const struct photo_array *photos, const struct map_shape *shape, int map,
                          const uint8_t *wanted, float *readings)
{
    const size_t side = (size_t)shape->tile_size;
    for (int tile = 0; tile < grid_size(shape->grid); tile++) {
        if (wanted && !wanted[tile])
            continue;
        const size_t corner = tile_offset(photos, (int)side, map, grid_tile(shape->grid, tile));
        for (size_t y = 0; y < side; y++)
            read_row(photos, corner + y * photos->row_stride, side,
                     readings + (tile * side + y) * 3 * side);
        for (size_t i = tile * side * side * 3; shape->as_bytes && i < (tile + 1) * side * side * 3;
             i++)
            readings[i] = (uint8_t)CLAMP(readings[i] + 0.5, 0, 255);
    }
}

static void round_tile(const struct photo_array *photos, size_t corner, size_t side, uint8_t *photo)
{
    float readings[3 * MAX_TILE_SIZE];
    for (size_t y = 0; y < side; y++) {
        read_row(photos, corner + y * photos->row_stride, side, readings);
        for (size_t i = 0; i < 3 * side; i++)
            *photo++ = (uint8_t)CLAMP(readings[i] + 0.5, 0, 255);
    }
}

void photo_array_get(const struct photo_array *photos, const struct map_shape *shape, int map,
                     struct tile_run run, uint8_t *tiles)
{
    const size_t side = (size_t)shape->tile_size;
    const bool plain = is_plain(photos);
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
            round_tile(photos, corner, side, photo);
    }
}

void photos_join(const struct map_shape *shape, size_t pixel_bytes, const void *photos,
                 void *picture, size_t stride)
{
    const size_t side = (size_t)shape->tile_size, bytes = side * pixel_bytes;
    const char *from = photos;
    for (size_t row = 0; row < (size_t)shape->grid.rows; row++)
        for (size_t col = 0; col < (size_t)shape->grid.cols; col++)
            for (size_t y = 0; y < side; y++, from += bytes)
                memcpy((char *)picture + (row * side + y) * stride + col * bytes, from, bytes);
}
