/* From a file to its text, and on to the reader of its format. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "formats.h"
#include "opo/base/scoped.h"
#include "opo/io/file.h"

enum { MAX_MEBIBYTES = 256, CHUNK = 1 << 16 };

/* zlib passes a file that is not gzipped as it is. */
static bool unpack(gzFile file, FILE *copy, struct error *err)
{
    char chunk[CHUNK];
    size_t total = 0;
    for (int size; (size = gzread(file, chunk, CHUNK)) > 0;) {
        if ((total += size) > (size_t)MAX_MEBIBYTES << 20)
            return FAIL(err, "larger than the limit of %d MiB", MAX_MEBIBYTES);
        if (memchr(chunk, '\0', size))
            return FAIL(err, "not UTF-8 text; save it as UTF-8");
        if (fwrite(chunk, size, 1, copy) != 1)
            return FAIL_MEMORY(err);
    }
    int code;
    gzerror(file, &code);
    return code == Z_OK ||
           FAIL(err, "%s",
                code == Z_ERRNO ? strerror(errno) : "the gzip data is cut off or damaged");
}

/* Drops a byte-order mark, and makes each line end \n. */
static void tidy(char *text)
{
    for (const char *from = text + (strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3); *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *text++ = (char)(*from == '\r' ? '\n' : *from);
    *text = '\0';
}

static bool read_text(const char *path, char **text, struct error *err)
{
    size_t size;
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return FAIL(err, "%s", strerror(errno));
    FILE *copy = open_memstream(text, &size);
    bool ok = copy ? unpack(file, copy, err) : FAIL_MEMORY(err);
    if (copy && fclose(copy) != 0)
        ok = FAIL_MEMORY(err);
    gzclose(file);
    if (ok)
        tidy(*text);
    return ok;
}

static bool is_mps(const char *path)
{
    return path_has_extension(path, ".mps") || path_has_extension(path, ".mps.gz") ||
           path_has_extension(path, ".qps") || path_has_extension(path, ".qps.gz");
}

bool milp_is_path(const char *path)
{
    return is_mps(path) || path_has_extension(path, ".lp") || path_has_extension(path, ".lp.gz");
}

bool milp_read(struct milp *milp, const char *path, bool with_objective, struct error *err)
{
    OWNED(free) char *text = NULL;
    int line = 0;
    const bool ok = read_text(path, &text, err) &&
                    (is_mps(path) ? mps_format_read(milp, text, &line, err)
                                  : lp_format_read(milp, text, with_objective, &line, err)) &&
                    milp_finish(milp, err);
    return ok || (line ? FAIL_AT(err, "%s:%d", path, line) : FAIL_AT(err, "%s", path));
}
