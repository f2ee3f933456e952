#include "sheet.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/csv.h"
#include "output.h"

const char *const sheet_format_names[] = {"text", "csv", "markdown", NULL};

struct sheet_row {
    struct sheet_row *next;
    int count;
    const char *texts[SHEET_MAX_COLUMNS];
    double numbers[SHEET_MAX_COLUMNS]; /* NaN for text */
};

void sheet_row(struct sheet *sheet)
{
    struct sheet_row *row = ARENA_ARRAY(&sheet->arena, struct sheet_row, 1);
    if (row) {
        *(sheet->last ? &sheet->last->next : &sheet->first) = row;
        sheet->last = row;
    }
}

void sheet_figure(struct sheet *sheet, const char *text, double number)
{
    char *copy = arena_copy_text(&sheet->arena, text);
    struct sheet_row *row = sheet->last;
    if (sheet->arena.failed || row->count == SHEET_MAX_COLUMNS)
        return;
    text_make_printable(copy);
    const int column = row->count++;
    row->texts[column] = copy;
    row->numbers[column] = number;
    sheet->widths[column] = MAX(sheet->widths[column], printed_width(copy));
    sheet->numeric[column] |= !isnan(number);
}

void sheet_text(struct sheet *sheet, const char *text)
{
    sheet_figure(sheet, text, NAN);
}

void sheet_printf(struct sheet *sheet, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sheet_text(sheet, text);
}

void sheet_titles(struct sheet *sheet, const char *const *titles)
{
    for (; *titles; titles++)
        sheet_text(sheet, *titles);
}

void sheet_number(struct sheet *sheet, double value, int decimals)
{
    char text[64] = "";
    if (!isnan(value))
        snprintf(text, sizeof text, fabs(value) < 1e9 ? "%.*f" : "%.*e", decimals, value);
    sheet_figure(sheet, text, value);
}

static void print_csv(const struct sheet_row *row, FILE *stream)
{
    struct csv_writer csv = {.stream = stream};
    for (int i = 0; i < row->count; i++) {
        if (isnan(row->numbers[i]))
            csv_put_text(&csv, row->texts[i]);
        else
            csv_put_real(&csv, row->numbers[i]);
    }
    csv_end_row(&csv);
}

static void print_text(const struct sheet *sheet, const struct sheet_row *row, FILE *stream)
{
    int owed = 0; /* spaces, which are left out at the end of a line */
    for (int i = 0; i < row->count; i++) {
        const int padding = sheet->widths[i] - printed_width(row->texts[i]);
        owed += sheet->numeric[i] ? padding : 0;
        if (*row->texts[i]) {
            fprintf(stream, "%*s%s", owed, "", row->texts[i]);
            owed = 0;
        }
        owed += 2 + (sheet->numeric[i] ? 0 : padding);
    }
    fputc('\n', stream);
}

static void print_markdown(const struct sheet *sheet, const struct sheet_row *row, FILE *stream)
{
    for (int i = 0; i < row->count; i++) {
        fputs("| ", stream);
        for (const char *next = row->texts[i]; *next; next++)
            fprintf(stream, "%s%c", strchr("\\|*_`<[&~", *next) ? "\\" : "", *next);
        fputc(' ', stream);
    }
    fputs("|\n", stream);
    if (row != sheet->first)
        return;
    for (int i = 0; i < row->count; i++)
        fputs(sheet->numeric[i] ? "|--:" : "|---", stream);
    fputs("|\n", stream);
}

bool sheet_print(struct sheet *sheet, enum sheet_format format, FILE *stream, struct error *err)
{
    const bool ok = !sheet->arena.failed || FAIL_MEMORY(err);
    progress_clear();
    for (const struct sheet_row *row = sheet->first; ok && row; row = row->next) {
        if (format == SHEET_CSV)
            print_csv(row, stream);
        else if (format == SHEET_MARKDOWN)
            print_markdown(sheet, row, stream);
        else
            print_text(sheet, row, stream);
    }
    arena_done(&sheet->arena);
    *sheet = (struct sheet){0};
    return ok;
}
