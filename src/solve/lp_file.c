/* GLPK insists on an objective, on a constraint, and on keywords in the first column. Files for opo
 * need none of these, so it is given a copy that has them. */
#include "lp_file.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opo/io/file.h"

enum { MAX_FILE_BYTES = 64 << 20, OPENING_LINES = 4 };

static const char opening[] = "Minimize\n 0 ~spare\nSubject To\n 0 ~spare >= 0\n";
static const char start_pattern[] =
    "^(\xEF\xBB\xBF)?\\s*(subject\\s+to|such\\s+that|s\\.t\\.|st\\.?)(:|\\s|$)";
static const char keyword_pattern[] =
    "^\\s*(bounds?|bin|binary|binaries|gen|generals?|integers?|end)\\s*(\\\\.*)?$";

static bool copy_lines(struct lp_file *file, char *text, const regex_t *start,
                       const regex_t *keyword, FILE *copy, struct error *err)
{
    bool started = false;
    fputs(opening, copy);
    for (int number = 1; text; number++) {
        const char *line = strsep(&text, "\n");
        regmatch_t match[2];
        if (!started) {
            started = regexec(start, line, 1, match, 0) == 0;
            file->line_shift = number - 1 - OPENING_LINES;
            if (started)
                fprintf(copy, " %s\n", line + match[0].rm_eo);
            continue;
        }
        const bool is_keyword = regexec(keyword, line, 2, match, 0) == 0;
        line += is_keyword ? match[1].rm_so : 0;
        fprintf(copy, "%s\n", line);
        if (is_keyword && strncasecmp(line, "end", 3) == 0)
            return true;
    }
    return FAIL(err, started ? "no line says End; the file may be cut off"
                             : "no line says Subject To; this is not a CPLEX LP file in UTF-8");
}

static bool write_copy(struct lp_file *file, char *text, struct error *err)
{
    FILE *copy = fdopen(dup(file->descriptor), "w");
    if (!copy)
        return FAIL(err, "%s", strerror(errno));
    regex_t start = {0}, keyword = {0};
    bool ok = (regcomp(&start, start_pattern, REG_EXTENDED | REG_ICASE) == 0 &&
               regcomp(&keyword, keyword_pattern, REG_EXTENDED | REG_ICASE) == 0) ||
              FAIL_MEMORY(err);
    ok = ok && copy_lines(file, text, &start, &keyword, copy, err);
    regfree(&start);
    regfree(&keyword);
    return (fclose(copy) == 0 || FAIL(err, "%s", strerror(errno))) && ok;
}

bool lp_file_open(struct lp_file *file, const char *path, struct error *err)
{
    char *text = file_read(path, MAX_FILE_BYTES, NULL, err);
    if (!text)
        return false;
    *file = (struct lp_file){path, .descriptor = memfd_create("constraints", MFD_CLOEXEC)};
    const bool ok = write_copy(file, text, err);
    free(text);
    if (!ok)
        lp_file_close(file);
    return ok || FAIL_AT(err, "%s", path);
}

void lp_file_close(struct lp_file *file)
{
    close(file->descriptor);
}

bool lp_file_load(const struct lp_file *file, glp_prob *lp, struct error *err)
{
    char name[32];
    const size_t length = snprintf(name, sizeof name, "/dev/fd/%d", file->descriptor);
    if (glp_read_lp(lp, NULL, name) == 0)
        return true;
    const char *reason = lp_said(); /* NAME:LINE: WHAT */
    if (strncmp(reason, name, length) != 0 || reason[length] != ':')
        return FAIL(err, "%s: %s", file->path, reason);
    char *what;
    const long line = strtol(reason + length + 1, &what, 10);
    return FAIL(err, "%s:%ld%s", file->path, line + file->line_shift, what);
}
