#include "set_writer.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "opo/base/macros.h"
#include "opo/decide/path.h"
#include "opo/io/npy.h"

/* In the order of committing: with the pictures last, a split is whole or has no maps. */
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

bool is_set_array_name(const char *name)
{
    static const char pattern[] = "@(train|val|test)_@(maps|vertex_weights|shortest_paths|terrain)"
                                  "?(_part[0-9]?([0-9])).npy";
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

bool destination_prepare(const struct destination *to, bool *created, struct error *err)
{
    *created = !file_exists(to->folder);
    if (!*created && !folder_is_empty(to->folder))
        return FAIL(err, "%s: exists and is not an empty folder; name a new one", to->folder);
    return folder_make(to->folder, err);
}

void destination_undo(const struct destination *to, bool created)
{
    static const char others[] = "@(dataset.json|sources.csv|TRIPS.csv|truth.json)";
    DIR *folder = opendir(to->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_set_array_name(entry->d_name) || !fnmatch(others, entry->d_name, FNM_EXTMATCH))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    if (created)
        rmdir(to->folder);
}

bool destination_report(const struct destination *to, double fraction, struct error *err)
{
    if (to->progress)
        to->progress(to->context, fraction);
    return !cancelled(to->cancel) || FAIL(err, "interrupted; nothing was kept");
}

bool destination_has_room(const struct destination *to, double bytes, struct error *err)
{
    struct statvfs disk;
    if (statvfs(to->folder, &disk) != 0 || !disk.f_blocks)
        return true;
    const double room = (double)disk.f_bavail * (double)disk.f_frsize;
    return bytes <= room || FAIL(err, "%s: %.0f MB are needed, and the disk has %.0f MB free",
                                 to->folder, bytes / 1e6, room / 1e6);
}

void photos_join(const struct map_shape *shape, const uint8_t *photos, uint8_t *picture,
                 size_t stride)
{
    const size_t side = (size_t)shape->tile_size;
    for (size_t row = 0; row < (size_t)shape->grid.rows; row++)
        for (size_t col = 0; col < (size_t)shape->grid.cols; col++)
            for (size_t y = 0; y < side; y++, photos += 3 * side)
                memcpy(picture + (row * side + y) * stride + col * 3 * side, photos, 3 * side);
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
        npy_write_header(writer->files[kind].stream, kind == KIND_COSTS ? NPY_F32 : NPY_U8,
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
    if (!source->make(source->context, split, map, record, err) ||
        !path_solve_batch(writer->solver, shape->start, shape->goal, record->costs, 1,
                          writer->on_path, err))
        return false;
    fwrite(record->picture, (size_t)map_tile_bytes(shape), tiles, writer->files[KIND_MAPS].stream);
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
    const size_t tiles = (size_t)grid_size(shape->grid), bytes = (size_t)map_tile_bytes(shape);
    struct set_writer writer = {.source = source, .to = to};
    for (int split = 0; split < SPLIT_COUNT; split++)
        writer.total += source->counts[split];
    if (!destination_has_room(to, (double)writer.total * tiles * (bytes + sizeof(float) + 2), err))
        return false;

    struct arena arena = {0};
    writer.record = (struct map_record){.picture = arena_take(&arena, tiles, bytes),
                                        .photos = arena_take(&arena, tiles, bytes),
                                        .costs = ARENA_ARRAY(&arena, float, tiles),
                                        .classes = ARENA_ARRAY(&arena, uint8_t, tiles)};
    writer.on_path = ARENA_ARRAY(&arena, uint8_t, tiles);
    writer.buffer = ARENA_ARRAY(&arena, char, WRITE_BUFFER_SIZE);
    writer.solver = path_solver_new(shape->grid, PATH_SWEEP, err);
    bool good = writer.solver && (!arena.failed || FAIL_MEMORY(err)) &&
                manifest_save(&source->manifest, shape, to->folder, err);
    /* With training last, a set that a crash cut short cannot be trained on. */
    for (int split = SPLIT_COUNT - 1; good && split >= 0; split--)
        good = !source->counts[split] || write_split(&writer, (enum split)split, err);
    path_solver_delete(writer.solver);
    arena_done(&arena);
    return good;
}
