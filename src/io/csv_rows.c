#include "csv_rows.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool csv_rows_init(struct csv_rows *rows, const char *path, struct error *err)
{
    const bool standard = !strcmp(path, "-");
    rows->next_line = 1;
    memcpy(rows->separators, ";,\t|", sizeof rows->separators);
    snprintf(rows->name, sizeof rows->name, "%s", standard ? "standard input" : path);
    csv_init(&rows->parser, 0);
    rows->descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    return rows->descriptor >= 0 || FAIL(err, "%s: %s", rows->name, strerror(errno));
}

void csv_rows_done(struct csv_rows *rows)
{
    if (rows->descriptor >= 0)
        close(rows->descriptor);
    csv_free(&rows->parser);
}

/* Takes what is there without waiting for more, so that a pipe's rows are not held back. */
static bool read_more(struct csv_rows *rows, struct error *err)
{
    rows->buffered -= rows->next;
    memmove(rows->buffer, rows->buffer + rows->next, rows->buffered);
    rows->next = 0;
    if (rows->buffered > CSV_MAX_ROW_BYTES)
        return FAIL(err, "%s:%ld: the row is longer than 1 MB; is a closing quote missing?",
                    rows->name, rows->next_line);
    char *fresh = rows->buffer + rows->buffered;
    const ssize_t got = read(rows->descriptor, fresh, READ_SIZE);
    if (got < 0)
        return FAIL(err, "%s: %s", rows->name, strerror(errno));
    if (memchr(fresh, '\0', (size_t)got))
        return FAIL(err, "%s: not CSV or other text in UTF-8", rows->name);
    rows->buffered += (size_t)got;
    rows->buffer[rows->buffered] = '\0';
    rows->input_ended = got == 0;
    return true;
}

/* The first line end outside quotes, or else the end of the text. Counts the lines. */
static const char *find_row_end(const char *start, const char *separators, long *lines,
                                bool *quoted)
{
    const char *at = start;
    for (; *(at += strcspn(at, "\"\r\n")) == '"' || (*at && *quoted); at++) {
        const char *before = at;
        while (before > start && before[-1] == ' ')
            before--;
        if (*at != '"')
            *lines += *at == '\n' || at[1] != '\n';
        else if (!*quoted)
            *quoted = before == start || strchr(separators, before[-1]);
        else if (at[1] == '"')
            at++;
        else
            *quoted = false;
    }
    return at;
}

enum csv_status csv_rows_next(struct csv_rows *rows, struct error *err)
{
    do {
        if (rows->after_return && rows->next < rows->buffered) {
            rows->next += rows->buffer[rows->next] == '\n';
            rows->after_return = false;
        }
        if (rows->next_line == 1 && !strncmp(rows->buffer + rows->next, "\ufeff", 3))
            rows->next += 3;
        long lines = 1;
        bool quoted = false;
        const char *end =
            find_row_end(rows->buffer + rows->next, rows->separators, &lines, &quoted);
        if (!*end && !rows->input_ended)
            continue;
        if (rows->next == rows->buffered)
            return CSV_END;
        rows->line = rows->next_line;
        rows->next_line += lines;
        rows->start = rows->next;
        rows->end = (size_t)(end - rows->buffer);
        rows->next = rows->end + (*end != '\0');
        rows->after_return = *end == '\r';
        if (!quoted)
            return CSV_ROW;
        error_set(err, "%s:%ld: a quote is never closed", rows->name, rows->line);
        break;
    } while (read_more(rows, err));
    return CSV_FAILED;
}

/* The length of a space, a tab or a no-break space that starts, or ends, at `at`; else 0. */
static size_t space_at(const char *at, size_t room, bool ends)
{
    if (room >= 1 && (*at == ' ' || *at == '\t'))
        return 1;
    return room >= 2 && !memcmp(at - ends, "\u00a0", 2) ? 2 : 0;
}

static inline void add_cell(void *bytes, size_t size, void *context)
{
    struct csv_row *row = context;
    const char *text = size ? bytes : "";
    for (size_t space; (space = space_at(text, size, false)); size -= space)
        text += space;
    for (size_t space; size && (space = space_at(text + size - 1, size, true));)
        size -= space;
    if (!size && row->separator == ' ')
        return;
    row->starts[row->count++] = row->used;
    *(char *)mempcpy(row->text + row->used, text, size) = '\0';
    row->used += (int)size + 1;
    if (size)
        row->filled = row->count;
}

bool csv_rows_split(struct csv_rows *rows, char separator, struct csv_row *row, struct error *err)
{
    char *text = rows->buffer + rows->start, *end = rows->buffer + rows->end;
    const size_t length = rows->end - rows->start;
    row->used = row->count = row->filled = 0;
    row->separator = separator;
    if (!memchr(text, '"', length)) { /* libcsv would take several times as long */
        for (char *next; (next = memchr(text, separator, (size_t)(end - text))); text = next + 1)
            add_cell(text, (size_t)(next - text), row);
        add_cell(text, (size_t)(end - text), row);
        return true;
    }
    csv_set_delim(&rows->parser, (unsigned char)separator);
    const bool whole = csv_parse(&rows->parser, text, length, add_cell, NULL, row) == length;
    csv_fini(&rows->parser, add_cell, NULL, row);
    return whole || FAIL_MEMORY(err);
}
