/* Writes arrays, archives and pictures without opo's own writers. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <png.h>

#include "scratch.h"

/* Returns `path`. */
static inline const char *sample_npy(const char *path, const char *type, bool fortran,
                                     const char *shape, const void *elements, size_t size)
{
    char header[128];
    FILE *file = fopen(path, "w");
    require(file);
    const int length =
        snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n",
                 type, fortran ? "True" : "False", shape);
    fprintf(file, "\x93NUMPY%c%c%c%c%s", 1, 0, length, 0, header);
    fwrite(elements, 1, size, file);
    fclose(file);
    return path;
}

/* `members` ends with NULL. `method` is "store" or "deflate". */
static inline void sample_zip(const char *path, const char *method, const char *const *members)
{
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_set_format_option(zip, "zip", "compression", method);
    require(archive_write_open_filename(zip, path) == ARCHIVE_OK);
    for (; *members; members++) {
        struct error problem;
        size_t size;
        char *bytes = file_read(*members, 1 << 20, &size, &problem);
        struct archive_entry *entry = archive_entry_new();
        require_ok(bytes, problem);
        archive_entry_set_pathname(entry, *members);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)size);
        archive_write_header(zip, entry);
        archive_write_data(zip, bytes, size);
        archive_entry_free(entry);
        free(bytes);
    }
    archive_write_free(zip);
}

/* One row of two pixels. A palette is black, then (10, 20, 30). */
static inline void sample_png(const char *path, int type, int depth, bool interlaced,
                              const uint8_t *row)
{
    static const png_color palette[] = {{0, 0, 0}, {10, 20, 30}};
    FILE *file = fopen(path, "w");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    require(file && info);
    png_init_io(png, file);
    png_set_IHDR(png, info, 2, 1, depth, type, interlaced, 0, 0);
    png_set_gAMA(png, info, 1.0);
    if (type == PNG_COLOR_TYPE_PALETTE) {
        png_set_PLTE(png, info, palette, 2);
        png_set_tRNS(png, info, (png_byte[]){0}, 1, NULL);
    }
    png_write_info(png, info);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        png_write_row(png, row);
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}
