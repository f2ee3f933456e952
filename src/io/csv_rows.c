#include "csv_rows.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 16, BUFFER_SIZE = CSV_MAX_ROW_BYTES + READ_SIZE };

/* Sized for the longest row; only the pages that a row reaches are ever touched. */
bool csv_row_init(struct csv_row *row)
{
    *row = (struct csv_row){.text = malloc(BUFFER_SIZE + 2),
                            .starts = malloc((BUFFER_SIZE + 2) * sizeof *row->starts)};
    return row->text && row->starts;
}

void csv_row_done(struct csv_row *row)
{
    free(row->text);
    free(row->starts);
}

bool csv_rows_init(struct csv_rows *rows, const char *path, struct error *err)
{
    const bool standard = !strcmp(path, "-");
    *rows = (struct csv_rows){.row_start.line = 1, .place.line = 1, .separator = ','};
    snprintf(rows->name, sizeof rows->name, "%s", standard ? "standard input" : path);
    csv_init(&rows->parser, CSV_REPALL_NL);
    rows->descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (rows->descriptor < 0)
        return FAIL(err, "%s: %s", rows->name, strerror(errno));
    rows->buffer = malloc(BUFFER_SIZE);
    return (rows->buffer && csv_row_init(&rows->row)) || FAIL_MEMORY(err);
}

void csv_rows_done(struct csv_rows *rows)
{
    if (rows->descriptor >= 0)
        close(rows->descriptor);
    csv_free(&rows->parser);
    csv_row_done(&rows->row);
    free(rows->buffer);
}

/* Takes what is there without waiting for more, so that a pipe's rows are not held back. */
static bool read_more(struct csv_rows *rows, struct error *err)
{
    const size_t finished = rows->row_start.offset;
    rows->buffered -= finished;
    rows->place.offset -= finished;
    rows->row_start.offset = 0;
    memmove(rows->buffer, rows->buffer + finished, finished ? rows->buffered : 0);
    if (rows->buffered > CSV_MAX_ROW_BYTES)
        return FAIL(err, "%s:%ld: the row is longer than 1 MB; is a closing quote missing?",
                    rows->name, rows->row_start.line);
    char *fresh = rows->buffer + rows->buffered;
    const ssize_t got = read(rows->descriptor, fresh, READ_SIZE);
    if (got < 0)
        return FAIL(err, "%s: %s", rows->name, strerror(errno));
    if (memchr(fresh, '\0', (size_t)got))
        return FAIL(err, "%s: not a text file in UTF-8; save it as CSV in UTF-8", rows->name);
    rows->buffered += (size_t)got;
    rows->input_ended = got == 0;
    return true;
}

/* Gives the next line without its ending, if all of it is in the buffer. */
static bool take_line(struct csv_rows *rows, const char **line, size_t *length)
{
    struct csv_place *place = &rows->place;
    if (place->after_return && place->offset < rows->buffered) {
        place->offset += rows->buffer[place->offset] == '\n';
        place->after_return = false;
    }
    const char *start = rows->buffer + place->offset, *limit = rows->buffer + rows->buffered;
    const char *end = start;
    while (end < limit && *end != '\n' && *end != '\r')
        end++;
    if (end == limit && (!rows->input_ended || start == limit))
        return false;
    place->offset += (size_t)(end - start) + (end < limit);
    place->after_return = end < limit && *end == '\r';
    if (place->line++ == 1 && end - start >= 3 && !memcmp(start, "\xef\xbb\xbf", 3))
        start += 3;
    *line = start;
    *length = (size_t)(end - start);
    return true;
}

/* The length of a space, a tab or a no-break space at `text`; else 0. */
static size_t space_at(const char *text, size_t size)
{
    if (size >= 1 && (*text == ' ' || *text == '\t'))
        return 1;
    return size >= 2 && text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

static void on_cell(void *bytes, size_t size, void *context)
{
    struct csv_rows *rows = context;
    struct csv_row *row = &rows->row;
    const char *text = size ? bytes : "";
    for (size_t space; (space = space_at(text, size)); size -= space)
        text += space;
    while (size &&
           (space_at(text + size - 1, 1) || (size > 1 && space_at(text + size - 2, 2) == 2)))
        size -= space_at(text + size - 1, 1) ? 1 : 2;
    if (!size && rows->separator == ' ')
        return;
    row->starts[row->count++] = row->used;
    memcpy(row->text + row->used, text, size);
    row->used += (int)size;
    row->text[row->used++] = '\0';
    if (size)
        row->filled = row->count;
}

static void on_row_end(int ending, void *context)
{
    (void)ending;
    ((struct csv_rows *)context)->row_ended = true;
}

static bool parse(struct csv_rows *rows, const char *text, size_t length)
{
    return csv_parse(&rows->parser, text, length, on_cell, on_row_end, rows) == length;
}

/* Split at semicolons, "1",5,6 leaves libcsv within a quote, though every quote has its pair. */
static void end_row_if_paired(struct csv_rows *rows, const char *line, size_t length, bool *paired)
{
    for (size_t at = 0; at < length; at++)
        *paired ^= line[at] == '"';
    if (*paired)
        csv_fini(&rows->parser, on_cell, on_row_end, rows);
}

enum csv_status csv_rows_next(struct csv_rows *rows, struct error *err)
{
    struct csv_row *row = &rows->row;
    rows->row_start = rows->place;
    rows->row_ended = false;
    row->used = row->count = row->filled = 0;
    row->line = rows->place.line;
    for (bool paired = true; !rows->row_ended;) {
        const char *line;
        size_t length;
        if (take_line(rows, &line, &length)) {
            if (!parse(rows, line, length) || !parse(rows, "\n", 1)) {
                error_set(err, "%s:%ld: out of memory", rows->name, row->line);
                return CSV_FAILED;
            }
            if (!rows->row_ended)
                end_row_if_paired(rows, line, length, &paired);
        } else if (!rows->input_ended) {
            if (!read_more(rows, err))
                return CSV_FAILED;
        } else if (rows->place.line == row->line) {
            return CSV_END;
        } else {
            error_set(err, "%s:%ld: a quote is never closed", rows->name, row->line);
            return CSV_FAILED;
        }
    }
    return CSV_ROW;
}

void csv_rows_rewind(struct csv_rows *rows, char separator)
{
    csv_fini(&rows->parser, NULL, NULL, NULL);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    rows->separator = separator;
    rows->place = rows->row_start;
}

void csv_rows_skip_line(struct csv_rows *rows)
{
    const char *line;
    size_t length;
    csv_rows_rewind(rows, rows->separator);
    take_line(rows, &line, &length);
    rows->row_start = rows->place;
}
