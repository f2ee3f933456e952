#include "set_writer.h"

#include <string.h>

#include "opo/decide/path.h"

enum kind { KIND_COSTS, KIND_PATHS, KIND_TERRAIN, KIND_MAPS, KIND_COUNT };
static const char *const kind_names[] = {"vertex_weights", "shortest_paths", "terrain", "maps"};

enum { WRITE_BUFFER_SIZE = 1 << 18 };

struct set_writer {
    const struct map_source *source;
    const struct destination *to;
    struct path_solver *solver;
    struct map_record record;
    uint8_t *on_path;
    char *buffer;
    int written, total;
    struct file_writer files[KIND_COUNT];
};

void record_put_pixels(const struct map_record *record, const struct map_shape *shape, size_t at,
                       const struct npy *picture, size_t first, size_t count)
{
    if (!shape->white)
        memcpy((uint8_t *)record->picture + at, picture->data + first, count);
    for (size_t i = 0; shape->white && i < count; i++) {
        double value;
        npy_read(picture, first + i, 1, &value);
        ((float *)record->picture)[at + i] =
            (float)(value / (picture->type == NPY_U8 ? 255 : 65535));
    }
}

static size_t tile_bytes(const struct map_shape *shape)
{
    return (size_t)map_tile_bytes(shape) * (shape->white ? sizeof(float) : 1);
}

static bool begin_split(struct set_writer *writer, enum split split, struct error *err)
{
    const struct map_shape *shape = &writer->source->shape;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        char path[PATH_SIZE];
        const size_t side = kind == KIND_MAPS ? (size_t)shape->tile_size : 1;
        const size_t sizes[] = {writer->source->counts[split], shape->grid.rows * side,
                                shape->grid.cols * side, 3};
        if (kind == KIND_TERRAIN && !writer->source->has_terrain[split])
            continue;
        path_join(path, writer->to->folder, "%s_%s.npy", split_names[split], kind_names[kind]);
        if (!file_writer_open(&writer->files[kind], path, err))
            return false;
        if (kind == KIND_MAPS)
            setvbuf(writer->files[kind].stream, writer->buffer, _IOFBF, WRITE_BUFFER_SIZE);
        const bool real = kind == KIND_COSTS || (kind == KIND_MAPS && shape->white);
        npy_write_header(writer->files[kind].stream, real ? NPY_F32 : NPY_U8,
                         kind == KIND_MAPS ? 4 : 3, sizes);
    }
    return true;
}

static bool write_map(struct set_writer *writer, enum split split, int map, struct error *err)
{
    const struct map_source *source = writer->source;
    const struct map_shape *shape = &source->shape;
    const struct map_record *record = &writer->record;
    const size_t tiles = (size_t)grid_size(shape->grid);
    if (source->origin_columns)
        fprintf(record->origin->stream, "%s,%d,", split_names[split], map);
    if (!source->make(source->context, split, map, record, err))
        return false;
    if (!path_solve_batch(writer->solver, shape->start, shape->goal, record->costs, 1,
                          writer->on_path, err))
        return source->file && FAIL_AT(err, "%s", source->file);
    fwrite(record->picture, tile_bytes(shape), tiles, writer->files[KIND_MAPS].stream);
    fwrite(record->costs, sizeof *record->costs, tiles, writer->files[KIND_COSTS].stream);
    fwrite(writer->on_path, 1, tiles, writer->files[KIND_PATHS].stream);
    if (source->has_terrain[split])
        fwrite(record->classes, 1, tiles, writer->files[KIND_TERRAIN].stream);
    return destination_report(writer->to, (double)++writer->written / writer->total, err);
}

static bool write_split(struct set_writer *writer, enum split split, struct error *err)
{
    bool good = begin_split(writer, split, err);
    for (int map = 0; good && map < writer->source->counts[split]; map++)
        good = write_map(writer, split, map, err);
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (good && writer->files[kind].stream)
            good = file_writer_commit(&writer->files[kind], FILE_QUICK, err);
        file_writer_abandon(&writer->files[kind]);
    }
    return good;
}

bool set_write(const struct map_source *source, const struct destination *to, struct error *err)
{
    const struct map_shape *shape = &source->shape;
    const size_t tiles = (size_t)grid_size(shape->grid), bytes = tile_bytes(shape);
    struct set_writer writer = {.source = source, .to = to};
    for (int split = 0; split < SPLIT_COUNT; split++)
        writer.total += source->counts[split];
    if (!destination_has_room(to, (double)writer.total * tiles * (bytes + sizeof(float) + 2), err))
        return false;

    char path[PATH_SIZE];
    SCOPED(file_writer_abandon) struct file_writer origins = {0};
    if (source->origin_columns) {
        if (!file_writer_open(&origins, path_join(path, to->folder, "sources.csv"), err))
            return false;
        fprintf(origins.stream, "split,map,%s\n", source->origin_columns);
    }
    SCOPED(arena_done) struct arena arena = {0};
    OWNED(path_solver_delete)
    struct path_solver *solver = path_solver_new(shape->grid, PATH_SWEEP, err);
    writer.record = (struct map_record){.picture = arena_take(&arena, tiles, bytes),
                                        .photos = arena_take(&arena, tiles, bytes),
                                        .costs = ARENA_ARRAY(&arena, float, tiles),
                                        .classes = ARENA_ARRAY(&arena, uint8_t, tiles),
                                        .origin = &(struct csv_writer){.stream = origins.stream}};
    writer.on_path = ARENA_ARRAY(&arena, uint8_t, tiles);
    writer.buffer = ARENA_ARRAY(&arena, char, WRITE_BUFFER_SIZE);
    if (!(writer.solver = solver) || arena.failed)
        return FAIL_MEMORY(err);
    for (enum split split = 0; split < SPLIT_COUNT; split++)
        if (source->counts[split] && !write_split(&writer, split, err))
            return false;
    return manifest_save(&source->manifest, shape, to->folder, err) &&
           (!origins.stream || file_writer_commit(&origins, FILE_QUICK, err));
}
