#include <math.h>
#include <string.h>

#include "csv_number.h"
#include "opo/base/text.h"
#include "opo/io/csv.h"

static void put_cell(struct csv_writer *writer, const char *text, bool defuse)
{
    const char separator = writer->separator ? writer->separator : ',';
    if (writer->in_row)
        putc_unlocked(separator, writer->stream);
    writer->in_row = true;
    /* A spreadsheet may split at another separator than ours, which would bare a formula. */
    const bool quote = strpbrk(text, "\"\n\r;\t") || strchr(text, separator) ||
                       (strchr(text, ',') && strpbrk(text, "=+@")) || strstr(text, ",-");
    if (quote)
        putc_unlocked('"', writer->stream);
    if (defuse)
        putc_unlocked('\'', writer->stream);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', writer->stream);
        putc_unlocked(*text, writer->stream);
    }
    if (quote)
        putc_unlocked('"', writer->stream);
}

void csv_put_text(struct csv_writer *writer, const char *text)
{
    struct written_number number;
    const char first = text[strspn(text, " \n")];
    const bool formula = first && strchr("=+-@\t\r", first) &&
                         !(written_number_parse(text, &number) && isfinite(number.value));
    put_cell(writer, text, formula);
}

void csv_put_real(struct csv_writer *writer, double value)
{
    char text[32] = "";
    if (!isnan(value))
        text_from_real(text, sizeof text, value);
    char *point = strchr(text, '.');
    if (point && writer->decimal_comma)
        *point = ',';
    put_cell(writer, text, false);
}

void csv_put_int(struct csv_writer *writer, long value)
{
    char text[24];
    snprintf(text, sizeof text, "%ld", value);
    put_cell(writer, text, false);
}

void csv_end_row(struct csv_writer *writer)
{
    putc_unlocked('\n', writer->stream);
    writer->in_row = false;
}

void csv_put_header(struct csv_writer *writer, const struct csv_reader *reader)
{
    for (int column = 0; column < csv_columns(reader); column++)
        csv_put_text(writer, csv_column_name(reader, column));
}

void csv_put_row(struct csv_writer *writer, const struct csv_reader *reader)
{
    for (int column = 0; column < csv_columns(reader); column++)
        csv_put_text(writer, csv_text(reader, column));
}
