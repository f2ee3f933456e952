/* NumPy arrays: .npy files, which are mapped, and members of .npz files. */
#pragma once

#include "opo/io/file.h"

enum { NPY_MAX_DIMS = 8, NPY_SHAPE_TEXT_SIZE = 128 };

enum npy_type {
    NPY_BOOL,
    NPY_U8,
    NPY_I8,
    NPY_U16,
    NPY_I16,
    NPY_U32,
    NPY_I32,
    NPY_U64,
    NPY_I64,
    NPY_F16,
    NPY_F32,
    NPY_F64,
};

/* Index it through `stride`, or through npy_read(): the file's order may be Fortran's. */
struct npy {
    const uint8_t *data;
    enum npy_type type;
    bool swapped; /* its byte order is not this machine's */
    int dims;
    size_t shape[NPY_MAX_DIMS], stride[NPY_MAX_DIMS]; /* strides in bytes */
    size_t count;
    struct file_map file;
};

/* A .npy file, a .npz file with one array, or FILE.npz:NAME. npy_done() is harmless on {0}. */
bool npy_open(struct npy *array, const char *path, struct error *err);
void npy_done(struct npy *array);

/* Whether npy_open() is the reader for a path, by its name. */
bool npy_is_path(const char *path);

/* An array within `bytes`, which must outlast it. Messages name no file. */
bool npy_parse(struct npy *array, const uint8_t *bytes, size_t size, struct error *err);

/* An array over C-ordered `elements` from malloc(), which npy_done() frees. */
void npy_adopt(struct npy *array, void *elements, enum npy_type type, int dims,
               const size_t *shape);

/* The names of a .npz file's arrays, each between newlines: "\nNAME\nNAME\n". free() it. */
char *npz_names(const char *path, struct error *err);

/* Converts `count` elements, from number `first` in C order. */
void npy_read(const struct npy *array, size_t first, size_t count, double *values);

/* The same for elements `stride` bytes apart, from byte `offset`. */
void npy_read_strided(const struct npy *array, size_t offset, size_t stride, size_t count,
                      double *values);

size_t npy_type_size(enum npy_type type);

/* text (NPY_SHAPE_TEXT_SIZE) = "(3, 12, 12)". Returns `text`. */
char *npy_shape_text(const struct npy *array, char *text);

/* Writes C-ordered elements of this machine, atomically. */
bool npy_write(const char *path, enum npy_type type, int dims, const size_t *shape,
               const void *elements, struct error *err);

/* To stream an array: write this header to a file_writer, then fwrite() the elements. */
void npy_write_header(FILE *stream, enum npy_type type, int dims, const size_t *shape);
