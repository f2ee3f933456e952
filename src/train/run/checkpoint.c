#include "checkpoint.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "opo/base/macros.h"
#include "opo/io/json.h"

enum { VERSION_WRITTEN = 2, MAX_TENSOR_BYTES = 1 << 30 };

static const char format_name[] = "opo checkpoint";
static const char signature[8] = "OPOCKPT\n";
static const char *const type_names[] = {[TENSOR_F32] = "f32",
                                         [TENSOR_F64] = "f64",
                                         [TENSOR_U8] = "u8",
                                         [TENSOR_I32] = "i32",
                                         [TENSOR_I64] = "i64"};

static json_t *describe_tensors(const struct tensor *tensors, int count)
{
    json_t *list = json_array();
    for (const struct tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        json_t *shape = json_array();
        for (int axis = 0; axis < tensor->rank; axis++)
            json_array_append_new(shape, json_integer(tensor->shape[axis]));
        json_array_append_new(list, json_pack("{ss ss so}", "name", tensor->name, "type",
                                              type_names[tensor->type], "shape", shape));
    }
    return list;
}

bool checkpoint_encode(struct checkpoint_image *image, json_t *facts, const struct trainer *trainer,
                       struct error *err)
{
    int count;
    const struct tensor *tensors = trainer_tensors(trainer, &count);
    json_auto_t *header = json_pack("{ss si so}", "format", format_name, "version", VERSION_WRITTEN,
                                    "tensors", describe_tensors(tensors, count));
    OWNED(free)
    char *line =
        json_object_update_missing(header, facts) == 0 ? json_dumps(header, JSON_COMPACT) : NULL;
    if (!line)
        return FAIL_MEMORY(err);
    image->size = sizeof signature + strlen(line) + 1 + sizeof(uint64_t);
    for (int i = 0; i < count; i++)
        image->size += tensor_bytes(&tensors[i]);
    if (!(image->bytes = malloc(image->size)))
        return FAIL_MEMORY(err);
    char *next = stpcpy(mempcpy(image->bytes, signature, sizeof signature), line);
    *next++ = '\n';
    for (int i = 0; i < count; i++)
        next = mempcpy(next, tensors[i].values, tensor_bytes(&tensors[i]));
    const uint64_t sum = checksum(image->bytes, (size_t)(next - image->bytes), 0);
    memcpy(next, &sum, sizeof sum);
    return true;
}

static bool write_durably(const char *path, const struct checkpoint_image *image)
{
    unlink(path); /* it may be a link */
    FILE *file = fopen(path, "wbxe");
    if (!file)
        return false;
    const bool written = fwrite(image->bytes, image->size, 1, file) == 1 && fflush(file) == 0 &&
                         fdatasync(fileno(file)) == 0;
    return fclose(file) == 0 && written;
}

/* The unfinished file has one fixed name, so crashes leave no pile of them. */
bool checkpoint_store(const struct checkpoint_image *image, const char *folder, struct error *err)
{
    char unfinished[PATH_SIZE], newest[PATH_SIZE], previous[PATH_SIZE];
    path_join(unfinished, folder, UNFINISHED_CHECKPOINT_FILE);
    path_join(newest, folder, CHECKPOINT_FILE);
    path_join(previous, folder, PREVIOUS_CHECKPOINT_FILE);
    if (!write_durably(unfinished, image) || (rename(newest, previous) != 0 && errno != ENOENT) ||
        rename(unfinished, newest) != 0) {
        error_set(err, "cannot write %s: %s", newest, strerror(errno));
        unlink(unfinished);
        return false;
    }
    file_sync_folder(newest);
    return true;
}

static bool parse_tensor(json_t *description, struct tensor *tensor)
{
    const char *type;
    json_t *shape;
    if (json_unpack(description, "{ss ss so}", "name", &tensor->name, "type", &type, "shape",
                    &shape) != 0 ||
        json_array_size(shape) > TENSOR_MAX_RANK)
        return false;
    int index = 0;
    while (index < COUNT_OF(type_names) && strcmp(type_names[index], type) != 0)
        index++;
    if (index == COUNT_OF(type_names))
        return false;
    tensor->type = index;
    for (size_t axis = 0; axis < json_array_size(shape); axis++) {
        const json_int_t length = json_integer_value(json_array_get(shape, axis));
        if (length < 1 || (size_t)length > MAX_TENSOR_BYTES / tensor_bytes(tensor))
            return false;
        tensor->shape[tensor->rank++] = (int)length;
    }
    return true;
}

static bool take_tensors(struct checkpoint *checkpoint, const uint8_t *next, const uint8_t *end,
                         struct error *err)
{
    const json_t *list = json_object_get(checkpoint->header, "tensors");
    checkpoint->tensors = ARENA_ARRAY(&checkpoint->arena, struct tensor, json_array_size(list));
    for (size_t i = 0; checkpoint->tensors && i < json_array_size(list); i++) {
        struct tensor *tensor = &checkpoint->tensors[i];
        if (!parse_tensor(json_array_get(list, i), tensor) ||
            tensor_bytes(tensor) > (size_t)(end - next))
            return FAIL(err, "tensor %zu is described wrongly", i);
        tensor->values = arena_take(&checkpoint->arena, tensor_bytes(tensor), 1);
        if (!tensor->values)
            break;
        memcpy(tensor->values, next, tensor_bytes(tensor));
        next += tensor_bytes(tensor);
        checkpoint->tensor_count++;
    }
    return !checkpoint->arena.failed || FAIL_MEMORY(err);
}

/* The checksum comes before the version, so that damage is never taken for a newer format. */
static enum checkpoint_status decode(struct checkpoint *checkpoint, const struct file_map *file,
                                     const char *path, struct error *err)
{
    uint64_t sum;
    const uint8_t *line = NULL, *line_end = NULL, *end = NULL;
    if (file->size > sizeof signature + sizeof sum) {
        line = file->bytes + sizeof signature;
        end = file->bytes + file->size - sizeof sum;
        memcpy(&sum, end, sizeof sum);
        if (memcmp(file->bytes, signature, sizeof signature) == 0 &&
            sum == checksum(file->bytes, file->size - sizeof sum, 0))
            line_end = memchr(line, '\n', (size_t)(end - line));
    }
    if (!line_end) {
        error_set(err, "%s is damaged", path);
        return CHECKPOINT_DAMAGED;
    }
    checkpoint->header = json_text_load((const char *)line, (size_t)(line_end - line), path, err);
    const bool ok =
        checkpoint->header &&
        json_check_format(checkpoint->header, path, format_name, VERSION_WRITTEN, err) &&
        (take_tensors(checkpoint, line_end + 1, end, err) || FAIL_AT(err, "%s", path));
    return ok ? CHECKPOINT_SOUND : CHECKPOINT_REFUSED;
}

enum checkpoint_status checkpoint_read(struct checkpoint *checkpoint, const char *path,
                                       struct error *err)
{
    *checkpoint = (struct checkpoint){0};
    SCOPED(file_map_done) struct file_map file;
    /* A writer may be moving the newest file aside just now, so one failure proves nothing. */
    for (int attempts = 3; !file_map_init(&file, path, err);) {
        if (!file_exists(path)) {
            error_set(err, "%s is missing", path);
            return CHECKPOINT_MISSING;
        }
        if (--attempts == 0)
            return CHECKPOINT_REFUSED;
    }
    return decode(checkpoint, &file, path, err);
}

void checkpoint_done(struct checkpoint *checkpoint)
{
    json_decref(checkpoint->header);
    arena_done(&checkpoint->arena);
    *checkpoint = (struct checkpoint){0};
}

const struct tensor *checkpoint_tensor(const struct checkpoint *checkpoint, const char *name)
{
    for (int i = 0; i < checkpoint->tensor_count; i++)
        if (strcmp(checkpoint->tensors[i].name, name) == 0)
            return &checkpoint->tensors[i];
    return NULL;
}

bool checkpoint_restore(const struct checkpoint *checkpoint, struct trainer *trainer,
                        struct error *err)
{
    int count;
    const struct tensor *tensors = trainer_tensors(trainer, &count);
    for (const struct tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        const struct tensor *stored = checkpoint_tensor(checkpoint, tensor->name);
        if (!stored || stored->type != tensor->type || tensor_count(stored) != tensor_count(tensor))
            return FAIL(err, "the checkpoint's tensor '%s' does not fit its settings",
                        tensor->name);
        memcpy(tensor->values, stored->values, tensor_bytes(tensor));
    }
    return trainer_reload(trainer, err);
}
