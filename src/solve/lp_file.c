/* GLPK insists on an objective, on a constraint and on keywords in the first column, and takes
 * neither a comment after a constraint nor square brackets in a name. So it is given a mended copy.
 */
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
    "^\\s*(bounds?|bin|binary|binaries|gen|generals?|integers?|end)\\s*:?\\s*$";

static char *take_line(char **text)
{
    char *line = strsep(text, "\n");
    line[strcspn(line, "\\")] = '\0';
    for (char *bracket = line; (bracket = strpbrk(bracket, "[]"));)
        *bracket = *bracket == '[' ? '(' : ')';
    return line;
}

static bool copy_lines(struct lp_file *file, char *text, const regex_t *start,
                       const regex_t *keyword, FILE *copy, struct error *err)
{
    bool started = false, ended = false;
    int stray = 0; /* the line of a constraint that would be passed over */
    fputs(opening, copy);
    for (int number = 1; text; number++) {
        const char *line = take_line(&text);
        regmatch_t match[2];
        if (!started && regexec(start, line, 1, match, 0) == 0) {
            started = true;
            file->line_shift = number - 1 - OPENING_LINES;
            fprintf(copy, " %s\n", line + match[0].rm_eo);
        } else if (!started || ended) {
            stray = !stray && strpbrk(line, "<=>") ? number : stray;
        } else if (regexec(keyword, line, 2, match, 0) == 0) {
            fprintf(copy, "%.*s\n", match[1].rm_eo - match[1].rm_so, line + match[1].rm_so);
            ended = strncasecmp(line + match[1].rm_so, "end", 3) == 0;
        } else {
            fprintf(copy, "%s\n", line);
        }
    }
    if (!ended)
        return FAIL(err, started ? "no line says End; the file may be cut off"
                                 : "no line says Subject To; this is not a CPLEX LP file in UTF-8");
    return !stray ||
           FAIL(err, "line %d has a constraint, but is not between Subject To and End", stray);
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
    const bool misshapen = strstr(what, "right-hand") || strstr(what, "missing");
    return FAIL(err, "%s:%ld%s%s", file->path, line + file->line_shift, what,
                misshapen ? "; write variables on the left and one number on the right, as in "
                            "s_0_1 - 2 s_0_2 <= 0"
                          : "");
}
