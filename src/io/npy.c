#include "opo/io/npy.h"

#include <math.h>
#include <string.h>

#include "npz.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { HEADER_MAX_SIZE = 4096, HEADER_ALIGNMENT = 64, MAGIC_SIZE = 6 };

static const char magic[] = "\x93NUMPY";
static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

static const struct {
    const char *code, *name;
    size_t size;
} types[] = {
    [NPY_BOOL] = {"b1", "bool", 1},   [NPY_U8] = {"u1", "uint8", 1},
    [NPY_I8] = {"i1", "int8", 1},     [NPY_U16] = {"u2", "uint16", 2},
    [NPY_I16] = {"i2", "int16", 2},   [NPY_U32] = {"u4", "uint32", 4},
    [NPY_I32] = {"i4", "int32", 4},   [NPY_U64] = {"u8", "uint64", 8},
    [NPY_I64] = {"i8", "int64", 8},   [NPY_F16] = {"f2", "float16", 2},
    [NPY_F32] = {"f4", "float32", 4}, [NPY_F64] = {"f8", "float64", 8},
};

size_t npy_type_size(enum npy_type type)
{
    return types[type].size;
}

/* The header is a Python dictionary. Returns the text of a key's value, or "". */
static const char *header_value(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key);
    found += strspn(found, "'\" ");
    return *found == ':' ? found + 1 + strspn(found + 1, " ") : "";
}

static bool parse_type(struct npy *array, const char *text, struct error *err)
{
    char order, code[16];
    if (*text == '[')
        return FAIL(err, "holds records, not plain numbers");
    if (sscanf(text, "%*1['\"]%c%15[^'\"]", &order, code) != 2 || !strchr("<>|=", order))
        return FAIL(err, "the header is damaged: it gives no number type");
    for (int type = 0; type < COUNT_OF(types); type++)
        if (!strcmp(code, types[type].code)) {
            array->type = (enum npy_type)type;
            array->swapped = strchr("<>", order) && order != native_order;
            return true;
        }
    return FAIL(err, "holds %s ('%c%s'); save whole or real numbers of up to 64 bits",
                *code == 'O' ? "Python objects" : "an unusual type", order, code);
}

static bool parse_shape(struct npy *array, const char *text, struct error *err)
{
    if (*text++ != '(')
        return FAIL(err, "the header is damaged: it gives no shape");
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        char *end;
        if (*text < '0' || *text > '9')
            return FAIL(err, "the header is damaged: its shape is not a list of sizes");
        if (array->dims == NPY_MAX_DIMS)
            return FAIL(err, "has more than %d axes", NPY_MAX_DIMS);
        array->shape[array->dims++] = strtoull(text, &end, 10);
        text = end;
    }
    return true;
}

static bool lay_out(struct npy *array, bool fortran, size_t available, struct error *err)
{
    char shape[NPY_SHAPE_TEXT_SIZE];
    size_t bytes = npy_type_size(array->type);
    for (int i = 0; i < array->dims; i++) {
        const int axis = fortran ? i : array->dims - 1 - i;
        array->stride[axis] = bytes;
        if (__builtin_mul_overflow(bytes, array->shape[axis], &bytes))
            return FAIL(err, "the shape %s is too large", npy_shape_text(array, shape));
    }
    array->count = bytes / npy_type_size(array->type);
    if (bytes > available)
        return FAIL(err, "cut off: the shape %s of %s needs %zu bytes, and there are %zu",
                    npy_shape_text(array, shape), types[array->type].name, bytes, available);
    return true;
}

bool npy_parse(struct npy *array, const uint8_t *bytes, size_t size, struct error *err)
{
    *array = (struct npy){0};
    if (size == 0)
        return FAIL(err, "the file is empty");
    if (memcmp(bytes, magic, MIN(size, MAGIC_SIZE)) != 0)
        return FAIL(err, "not a NumPy array");
    if (size < 12)
        return FAIL(err, "cut off within its header");
    const int version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return FAIL(err, "version %d of NumPy's format is unknown", version);
    const size_t start = version == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t at = start - 1; at >= 8; at--)
        length = length << 8 | bytes[at];
    if (length > size - start)
        return FAIL(err, "cut off within its header");

    char header[HEADER_MAX_SIZE] = "";
    memcpy(header, bytes + start, MIN(length, sizeof header - 1));
    const char *fortran = header_value(header, "fortran_order");
    array->data = bytes + start + length;
    if (!parse_type(array, header_value(header, "descr"), err) ||
        !parse_shape(array, header_value(header, "shape"), err))
        return false;
    if (*fortran != 'T' && *fortran != 'F')
        return FAIL(err, "the header is damaged: it gives no memory order");
    return lay_out(array, *fortran == 'T', size - start - length, err);
}

void npy_adopt(struct npy *array, void *elements, enum npy_type type, int dims, const size_t *shape)
{
    *array = (struct npy){
        .data = elements, .type = type, .dims = dims, .count = 1, .file.owned = elements};
    for (int axis = dims - 1; axis >= 0; axis--) {
        array->shape[axis] = shape[axis];
        array->stride[axis] = array->count * npy_type_size(type);
        array->count *= shape[axis];
    }
}

/* Where the ":NAME" of FILE.npz:NAME starts, or NULL. */
static const char *member_suffix(const char *path)
{
    const char *found = strcasestr(path, ".npz:");
    return found && !file_exists(path) ? found + strlen(".npz") : NULL;
}

bool npy_is_path(const char *path)
{
    return path_has_extension(path, ".npy") || path_has_extension(path, ".npz") ||
           member_suffix(path);
}

bool npy_open(struct npy *array, const char *path, struct error *err)
{
    char name[PATH_SIZE];
    struct file_map file;
    const char *suffix = member_suffix(path);
    snprintf(name, sizeof name, "%.*s", suffix ? (int)(suffix - path) : PATH_SIZE, path);
    *array = (struct npy){0};
    if (!file_map_init(&file, name, err))
        return false;
    const bool zipped = file.size >= 2 && !memcmp(file.bytes, "PK", 2);
    if ((zipped && !npz_narrow(&file, suffix ? suffix + 1 : NULL, err)) ||
        !npy_parse(array, file.bytes, file.size, err)) {
        file_map_done(&file);
        *array = (struct npy){0};
        return FAIL_AT(err, "%s", path);
    }
    array->file = file;
    return true;
}

void npy_done(struct npy *array)
{
    file_map_done(&array->file);
    *array = (struct npy){0};
}

static double from_half(uint16_t half)
{
    /* Moved into a float's fields, the bits are right but for the exponent's bias. */
    const uint32_t bits = (uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7fff) << 13;
    float scaled;
    memcpy(&scaled, &bits, sizeof scaled);
    if ((half & 0x7c00) == 0x7c00)
        return half & 0x3ff ? NAN : copysignf(INFINITY, scaled);
    return scaled * 0x1p112;
}

#define CONVERT_EACH(type, convert)                                                                \
    for (size_t i = 0; i < count; i++) {                                                           \
        type element;                                                                              \
        memcpy(&element, bytes + i * stride, sizeof element);                                      \
        values[i] = convert(element);                                                              \
    }                                                                                              \
    break

static void convert_native(enum npy_type type, const uint8_t *bytes, size_t stride, size_t count,
                           double *values)
{
    switch (type) {
    case NPY_BOOL:
        CONVERT_EACH(uint8_t, (bool));
    case NPY_U8:
        CONVERT_EACH(uint8_t, (double));
    case NPY_I8:
        CONVERT_EACH(int8_t, (double));
    case NPY_U16:
        CONVERT_EACH(uint16_t, (double));
    case NPY_I16:
        CONVERT_EACH(int16_t, (double));
    case NPY_U32:
        CONVERT_EACH(uint32_t, (double));
    case NPY_I32:
        CONVERT_EACH(int32_t, (double));
    case NPY_U64:
        CONVERT_EACH(uint64_t, (double));
    case NPY_I64:
        CONVERT_EACH(int64_t, (double));
    case NPY_F16:
        CONVERT_EACH(uint16_t, from_half);
    case NPY_F32:
        CONVERT_EACH(float, (double));
    case NPY_F64:
        CONVERT_EACH(double, (double));
    }
}

void npy_read_strided(const struct npy *array, size_t offset, size_t stride, size_t count,
                      double *values)
{
    const uint8_t *bytes = array->data + offset;
    const size_t size = npy_type_size(array->type);
    if (!array->swapped) {
        convert_native(array->type, bytes, stride, count, values);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint8_t native[sizeof(double)] = {0};
        for (size_t byte = 0; byte < size; byte++)
            native[byte] = bytes[i * stride + size - 1 - byte];
        convert_native(array->type, native, 0, 1, values + i);
    }
}

void npy_read(const struct npy *array, size_t first, size_t count, double *values)
{
    const int last = array->dims - 1;
    const size_t size = npy_type_size(array->type);
    if (last < 1 || (array->stride[last] == size && array->stride[0] > size)) {
        npy_read_strided(array, first * size, size, count, values);
        return;
    }
    for (size_t done = 0, run; done < count; done += run) {
        size_t offset = 0, rest = first + done;
        run = MIN(count - done, array->shape[last] - rest % array->shape[last]);
        for (int axis = last; axis >= 0; rest /= array->shape[axis--])
            offset += rest % array->shape[axis] * array->stride[axis];
        npy_read_strided(array, offset, array->stride[last], run, values + done);
    }
}

static char *shape_text(int dims, const size_t *shape, char *text)
{
    snprintf(text, NPY_SHAPE_TEXT_SIZE, "(");
    for (int axis = 0; axis < dims; axis++)
        text_append(text, NPY_SHAPE_TEXT_SIZE, "%s%zu", axis ? ", " : "", shape[axis]);
    text_append(text, NPY_SHAPE_TEXT_SIZE, "%s)", dims == 1 ? "," : "");
    return text;
}

char *npy_shape_text(const struct npy *array, char *text)
{
    return shape_text(array->dims, array->shape, text);
}

void npy_write_header(FILE *stream, enum npy_type type, int dims, const size_t *shape)
{
    enum { PREFIX_SIZE = MAGIC_SIZE + 4 };
    char sizes[NPY_SHAPE_TEXT_SIZE], header[2 * NPY_SHAPE_TEXT_SIZE];
    const int used =
        snprintf(header, sizeof header, "{'descr': '%c%s', 'fortran_order': False, 'shape': %s, }",
                 types[type].size == 1 ? '|' : native_order, types[type].code,
                 shape_text(dims, shape, sizes));
    const int length = roundup(PREFIX_SIZE + used + 1, HEADER_ALIGNMENT) - PREFIX_SIZE;
    fprintf(stream, "%s%c%c%c%c%-*s\n", magic, 1, 0, length & 0xff, length >> 8, length - 1,
            header);
}

bool npy_write(const char *path, enum npy_type type, int dims, const size_t *shape,
               const void *elements, struct error *err)
{
    struct file_writer writer;
    size_t count = 1;
    for (int axis = 0; axis < dims; axis++)
        count *= shape[axis];
    if (!file_writer_open(&writer, path, err))
        return false;
    npy_write_header(writer.stream, type, dims, shape);
    if (count)
        fwrite(elements, npy_type_size(type), count, writer.stream);
    return file_writer_commit(&writer, FILE_QUICK, err);
}
