/* Whole files, safe writes and paths. Every message names the file. */
#pragma once

#include <dirent.h>
#include <stdint.h>
#include <stdio.h>

#include "opo/base/cancel.h"
#include "opo/base/error.h"
#include "opo/base/scoped.h"

enum { PATH_SIZE = 4096 };

/* All of a file or pipe, followed by a zero byte; free() it. `size` may be NULL. */
char *file_read(const char *path, size_t max_size, size_t *size, struct error *err);

/* A file in memory, read only. A pipe is read whole. */
struct file_map {
    const uint8_t *bytes;
    size_t size;
    void *owned;
    struct file_mapping *mapping;
};

bool file_map_init(struct file_map *map, const char *path, struct error *err);
void file_map_done(struct file_map *map);

/* Fails if a file that is mapped has been written to, which changes its bytes in memory too. */
bool file_maps_intact(struct error *err);

/* For a handler of SIGBUS: what to say if the address lies in a mapped file, or else NULL. */
const char *file_map_complaint(const void *address);

/* Writes beside the destination and renames at the end, so that the old file stays whole until
 * the new one is. So a link at the path is replaced, never written through: see FOLLOWED(). A
 * device or a pipe is written directly. */
struct file_writer {
    FILE *stream; /* write here without checking: commit reports any failure */
    char path[PATH_SIZE], temporary[PATH_SIZE];
};

/* FILE_DURABLE waits for the disk, so that the file outlasts a power cut. */
enum file_sync { FILE_QUICK, FILE_DURABLE };

bool file_writer_open(struct file_writer *writer, const char *path, struct error *err);
bool file_writer_commit(struct file_writer *writer, enum file_sync sync, struct error *err);

/* Leaves the destination as it was. Harmless after a commit, a failed open or {0}. */
void file_writer_abandon(struct file_writer *writer);

bool file_write(const char *path, const void *bytes, size_t size, enum file_sync sync,
                struct error *err);

/* Waits until the folder that holds this file is on disk. */
void file_sync_folder(const char *path);

/* The stream itself; or, if it is a terminal, one over it that replaces control characters. */
FILE *file_guard_terminal(FILE *stream);

/* Gives a descriptor that holds the lock until it is closed, or -1. It makes the file if need be.
 */
int file_lock(const char *path, bool wait, const atomic_bool *cancel, struct error *err);

void descriptor_done(const int *descriptor); /* closes it, unless it is -1 */

bool file_exists(const char *path); /* a link exists, wherever it leads */
bool file_is_folder(const char *path);

/* True if both names lead to one existing file. */
bool file_same(const char *path, const char *other);

/* Makes the folder and any missing parents. */
bool folder_make(const char *path, struct error *err);

/* For a name that opo chose, not the user: these refuse a symbolic link. */
bool file_refuse_link(const char *path, struct error *err);
bool subfolder_make(const char *path, struct error *err);

/* Removes a file, or a folder and all in it, as far as it can. It follows no link. */
void folder_remove(const char *path);

/* path (PATH_SIZE) = opo/`name` under the folder that an XDG variable names, or else under
 * $HOME/`fallback`. False if neither is set. */
bool folder_of_user(char *path, const char *variable, const char *fallback, const char *name);

/* A folder's entries by name, without . and .. ; the count is -1, with errno, on failure. */
struct listing {
    int count;
    struct dirent **entries;
};

struct listing folder_list(const char *path);
void listing_done(struct listing *listing);

/* Removes the temporary files of writers whose process has died. */
void folder_remove_abandoned(const char *path);

/* True for a folder without entries, and for a name that nothing has. */
bool folder_is_empty(const char *path);

/* path (PATH_SIZE) = folder/name. A result that is too long is one that no file can have, so its
 * first use fails. Returns `path`. */
char *path_join(char *path, const char *folder, const char *name_format, ...) PRINTF_LIKE(3, 4);

/* Where a symbolic link leads. Only for a file that the user named, to write to it. */
char *path_follow(char *followed, const char *path);
#define FOLLOWED(path) path_follow((char[PATH_SIZE]){0}, path)

/* Ignores letter case. `extension` includes its dot. */
bool path_has_extension(const char *path, const char *extension);

/* XXH3. Pass one result as the next seed to cover several blocks. */
uint64_t checksum(const void *bytes, size_t size, uint64_t seed);
