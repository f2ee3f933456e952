/* Whole files, safe writes and paths. Every message names the file. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "opo/base/error.h"

enum { PATH_SIZE = 4096 };

/* All of a file or pipe, followed by a zero byte; free() it. `size` may be NULL. */
char *file_read(const char *path, size_t max_size, size_t *size, struct error *err);

/* A file in memory, read only. A pipe is read whole. */
struct file_map {
    const uint8_t *bytes;
    size_t size;
    void *owned;
    size_t mapped; /* the length of `owned`, if it is a mapping */
};

bool file_map_init(struct file_map *map, const char *path, struct error *err);
void file_map_done(struct file_map *map);

/* Writes beside the destination and renames at the end, so that the old file stays whole until
 * the new one is. A symbolic link is followed; a device or a pipe is written directly. */
struct file_writer {
    FILE *stream; /* write here without checking: commit reports any failure */
    char path[PATH_SIZE], target[PATH_SIZE], temporary[PATH_SIZE];
};

/* FILE_DURABLE waits for the disk, so that the file outlasts a power cut. */
enum file_sync { FILE_QUICK, FILE_DURABLE };

bool file_writer_open(struct file_writer *writer, const char *path, struct error *err);
bool file_writer_commit(struct file_writer *writer, enum file_sync sync, struct error *err);

/* Leaves the destination as it was. Harmless after a commit, a failed open or {0}. */
void file_writer_abandon(struct file_writer *writer);

bool file_write(const char *path, const void *bytes, size_t size, enum file_sync sync,
                struct error *err);

bool file_exists(const char *path);
bool file_is_folder(const char *path);

/* True if both names lead to one existing file. */
bool file_same(const char *path, const char *other);

/* Makes the folder and any missing parents. */
bool folder_make(const char *path, struct error *err);

/* path (PATH_SIZE) = opo/`name` under the folder that an XDG variable names, or else under
 * $HOME/`fallback`. False if neither is set. */
bool folder_of_user(char *path, const char *variable, const char *fallback, const char *name);

/* True for a folder without entries, and for a name that nothing has. */
bool folder_is_empty(const char *path);

/* path (PATH_SIZE) = folder/name. A result that is too long is one that no file can have, so its
 * first use fails. Returns `path`. */
char *path_join(char *path, const char *folder, const char *name_format, ...) PRINTF_LIKE(3, 4);

/* Ignores letter case. `extension` includes its dot. */
bool path_has_extension(const char *path, const char *extension);

/* XXH3. Pass one result as the next seed to cover several blocks. */
uint64_t checksum(const void *bytes, size_t size, uint64_t seed);
