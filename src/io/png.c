#include "opo/io/png.h"

#include <png.h>
#include <string.h>

enum { DEFLATE_MAX_RATIO = 1032 };

struct decoder {
    struct file_map file;
    size_t offset;
    png_structp png;
    png_infop info;
    uint8_t *pixels;
    size_t width, height, pixel_bytes;
};

static void on_error(png_structp png, const char *message)
{
    error_set(png_get_error_ptr(png), "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void on_read(png_structp png, png_bytep bytes, size_t size)
{
    struct decoder *decoder = png_get_io_ptr(png);
    if (size > decoder->file.size - decoder->offset)
        png_error(png, "the picture is cut off");
    memcpy(bytes, decoder->file.bytes + decoder->offset, size);
    decoder->offset += size;
}

/* With `stored_values`, grey levels and palette indices are kept as they are. libpng's simplified
 * reader would not do: it bends 16-bit samples and those with a gamma. */
static void decode_rows(struct decoder *decoder, bool stored_values)
{
    png_structp png = decoder->png;
    if (png_sig_cmp(decoder->file.bytes, 0, decoder->file.size))
        png_error(png, "opo reads pictures as PNG, and this is none");
    png_set_read_fn(png, decoder, on_read);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, decoder->info);
    const size_t width = png_get_image_width(png, decoder->info);
    const size_t height = png_get_image_height(png, decoder->info);
    if (width * height > PICTURE_MAX_PIXELS)
        png_error(png, "the picture has more than the limit of 134 million pixels");
    if (png_get_rowbytes(png, decoder->info) * height / DEFLATE_MAX_RATIO > decoder->file.size)
        png_error(png, "the picture is cut off");
    const int type = png_get_color_type(png, decoder->info);
    if (stored_values && (type == PNG_COLOR_TYPE_PALETTE || !(type & PNG_COLOR_MASK_COLOR))) {
        png_set_packing(png);
    } else {
        png_set_expand(png);
        if (stored_values)
            png_set_scale_16(png);
        png_set_gray_to_rgb(png);
    }
    png_set_strip_alpha(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, decoder->info);

    const size_t row_bytes = png_get_rowbytes(png, decoder->info);
    decoder->width = width;
    decoder->height = height;
    decoder->pixel_bytes = row_bytes / width;
    decoder->pixels = calloc(height * width, stored_values ? sizeof(uint32_t) : row_bytes / width);
    if (!decoder->pixels)
        png_error(png, "no memory for the picture");
    for (int pass = 0; pass < passes; pass++)
        for (size_t row = 0; row < height; row++)
            png_read_row(png, decoder->pixels + row * row_bytes, NULL);
    png_read_end(png, NULL);
}

static bool try_decoding(struct decoder *decoder, bool stored_values)
{
    if (setjmp(png_jmpbuf(decoder->png)))
        return false;
    decode_rows(decoder, stored_values);
    return true;
}

static bool decode(struct decoder *decoder, const char *path, bool stored_values, struct error *err)
{
    *decoder = (struct decoder){0};
    if (!file_map_init(&decoder->file, path, err))
        return false;
    decoder->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
    decoder->info = png_create_info_struct(decoder->png);
    const bool decoded = decoder->info ? try_decoding(decoder, stored_values) : FAIL_MEMORY(err);
    png_destroy_read_struct(&decoder->png, &decoder->info, NULL);
    file_map_done(&decoder->file);
    if (decoded)
        return true;
    free(decoder->pixels);
    return FAIL_AT(err, "%s", path);
}

bool picture_read(struct npy *array, const char *path, struct error *err)
{
    struct decoder decoder;
    if (!decode(&decoder, path, false, err))
        return false;
    npy_adopt(array, decoder.pixels, decoder.pixel_bytes == 3 ? NPY_U8 : NPY_U16, 3,
              (size_t[]){decoder.height, decoder.width, 3});
    array->swapped = array->type == NPY_U16 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return true;
}

bool picture_read_values(struct npy *array, const char *path, bool *colours, struct error *err)
{
    struct decoder decoder;
    if (!decode(&decoder, path, true, err))
        return false;
    *colours = decoder.pixel_bytes == 3;
    /* Widened in place, from the end. */
    uint32_t *values = (void *)decoder.pixels;
    for (size_t pixel = decoder.width * decoder.height; pixel-- > 0;) {
        uint32_t value = 0;
        for (size_t byte = 0; byte < decoder.pixel_bytes; byte++)
            value = value << 8 | decoder.pixels[pixel * decoder.pixel_bytes + byte];
        values[pixel] = value;
    }
    npy_adopt(array, values, NPY_U32, 2, (size_t[]){decoder.height, decoder.width});
    return true;
}

bool picture_write(const char *path, const uint8_t *rgb, int width, int height, struct error *err)
{
    struct file_writer writer;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = PNG_FORMAT_RGB};
    if (!file_writer_open(&writer, path, err))
        return false;
    if (png_image_write_to_stdio(&image, writer.stream, 0, rgb, 0, NULL) || ferror(writer.stream))
        return file_writer_commit(&writer, FILE_QUICK, err);
    file_writer_abandon(&writer);
    return FAIL(err, "%s: %s", path, image.message);
}
