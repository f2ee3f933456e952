/* A scratch folder, as the working directory of a group of tests, and small files in it. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "opo/io/file.h"
#include "unit.h"

static inline int scratch_enter(void **state)
{
    static char folder[PATH_SIZE];
    const char *parent = getenv("TMPDIR");
    *state = mkdtemp(path_join(folder, parent ? parent : "/tmp", "opo-test-XXXXXX"));
    return *state ? chdir(folder) : -1;
}

static inline int scratch_remove(const char *path, const struct stat *status, int kind,
                                 struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static inline int scratch_leave(void **state)
{
    return nftw(*state, scratch_remove, 8, FTW_DEPTH | FTW_PHYS);
}

/* Returns `path`. */
static inline const char *scratch_text(const char *path, const char *text)
{
    struct error err;
    require_ok(file_write(path, text, strlen(text), FILE_QUICK, &err), err);
    return path;
}

static inline void assert_file_holds(const char *path, const char *expected)
{
    struct error err;
    char *text = file_read(path, 1 << 20, NULL, &err);
    require_ok(text, err);
    assert_string_equal(text, expected);
    free(text);
}

#define assert_fails(call, err, part)                                                              \
    do {                                                                                           \
        require(!(call));                                                                          \
        assert_contains((err).message, part);                                                      \
    } while (0)
