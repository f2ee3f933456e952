/* Matching names as people write them. */
#include <ctype.h>
#include <string.h>

#include "csv_rows.h"

/* The next letter or digit in lower case, '_' for a gap between digits, or 0 at the end. */
static int next_letter(const char **text, int last)
{
    const char *start = *text;
    while (**text && isascii(**text) && !isalnum(**text))
        ++*text;
    const unsigned char letter = (unsigned char)**text;
    if (*text > start && isdigit(last) && isdigit(letter))
        return '_';
    *text += letter != 0;
    return isascii(letter) ? tolower(letter) : letter;
}

bool csv_same_name(const char *a, const char *b)
{
    int last = 0;
    for (int letter; (letter = next_letter(&a, last)) == next_letter(&b, last); last = letter)
        if (!letter)
            return last != 0;
    return false;
}

int csv_find_name(const char *const *names, int count, const char *name)
{
    int found = -1;
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0 || (found < 0 && csv_same_name(names[i], name)))
            found = i;
    return found;
}

uint32_t csv_name_key(const char *name)
{
    uint32_t key = 0;
    for (int letter = 0; (letter = next_letter(&name, letter));)
        key = 131 * key + (uint32_t)letter;
    return key;
}

int csv_find_column(const struct csv_row *header, const char *name)
{
    int exact = CSV_NAME_MISSING, loose = CSV_NAME_MISSING;
    const uint32_t key = csv_name_key(name);
    for (int column = 0; column < header->filled; column++) {
        if (header->keys[column] != key)
            continue;
        const char *cell = csv_row_cell(header, column);
        int *match = !strcmp(cell, name) ? &exact : csv_same_name(cell, name) ? &loose : NULL;
        if (match)
            *match = *match == CSV_NAME_MISSING ? column : CSV_NAME_REPEATED;
    }
    return exact != CSV_NAME_MISSING ? exact : loose;
}

int csv_find_columns(const struct csv_row *row, const char *const *names, int count, int *columns)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        columns[i] = csv_find_column(row, names[i]);
    for (int i = 0; i < count; i++) {
        const bool loose = columns[i] >= 0 && strcmp(csv_row_cell(row, columns[i]), names[i]) != 0;
        for (int other = 0; loose && other < count; other++)
            if (other != i && columns[other] == columns[i])
                columns[i] = CSV_NAME_MISSING;
        found += columns[i] != CSV_NAME_MISSING;
    }
    return found;
}
