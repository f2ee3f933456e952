#include "opo/base/option.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "opo/base/grid.h"
#include "opo/base/text.h"

static bool descend(const struct option_row *table, int *index, struct option_row *row)
{
    for (; table && table->name; table++) {
        if (table->type != OPTION_TABLE) {
            if ((*index)-- > 0)
                continue;
            *row = *table;
            return true;
        }
        if (descend(table->table, index, row)) {
            row->offset += table->offset;
            return true;
        }
    }
    return false;
}

bool option_at(const struct option_row *table, int index, struct option_row *row)
{
    return descend(table, &index, row);
}

bool option_find(const struct option_row *table, const char *name, struct option_row *row)
{
    for (int i = 0; option_at(table, i, row); i++)
        if (strcmp(row->name, name) == 0)
            return true;
    return false;
}

static int index_of(const char *const *words, const char *text)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

static bool set_flag(const struct option_row *row, bool *flag, const char *text, struct error *err)
{
    static const char *const words[] = {"no", "yes", "off", "on", "false", "true", "0", "1", NULL};
    const int index = index_of(words, text);
    if (index < 0)
        return FAIL_USAGE(err, "%s must be yes or no, not '%s'", row->name, text);
    *flag = index % 2;
    return true;
}

static bool set_choice(const struct option_row *row, int *choice, const char *text,
                       struct error *err)
{
    const int index = index_of(row->choices, text);
    if (index >= 0) {
        *choice = index;
        return true;
    }
    char list[512] = "";
    for (int i = 0; row->choices[i]; i++) {
        const char *joint = row->choices[i + 1] ? ", " : " or ";
        text_append(list, sizeof list, "%s%s", i ? joint : "", row->choices[i]);
    }
    return FAIL_USAGE(err, "%s must be %s, not '%s'", row->name, list, text);
}

static bool set_number(const struct option_row *row, void *field, const char *text, bool automatic,
                       struct error *err)
{
    const bool whole = row->type == OPTION_INT;
    double number = OPTION_AUTO;
    int integer = OPTION_AUTO;
    if (!automatic && (!text_to_real(text, &number) || number < row->min || number > row->max ||
                       (whole && !text_to_int(text, &integer))))
        return FAIL_USAGE(err, "%s must be a %snumber from %.10g to %.10g, not '%s'", row->name,
                          whole ? "whole " : "", row->min, row->max, text);
    if (whole)
        *(int *)field = integer;
    else
        *(double *)field = number;
    return true;
}

static bool set_tile(const struct option_row *row, struct tile *field, const char *text,
                     bool automatic, struct error *err)
{
    struct tile tile = {OPTION_AUTO, OPTION_AUTO};
    const char *comma = strchr(text, ',');
    char first[32];
    snprintf(first, sizeof first, "%.*s", comma ? (int)(comma - text) : 0, text);
    if (!automatic && (!comma || !text_to_int(first, &tile.row) ||
                       !text_to_int(comma + 1, &tile.col) || tile.row < 0 || tile.col < 0))
        return FAIL_USAGE(err, "%s must be ROW,COL, counted from 0, not '%s'", row->name, text);
    *field = tile;
    return true;
}

bool option_set(const struct option_row *row, void *values, const char *text, struct error *err)
{
    void *field = (char *)values + row->offset;
    const bool automatic = row->automatic && strcasecmp(text, "auto") == 0;
    switch (row->type) {
    case OPTION_FLAG:
        return set_flag(row, field, text, err);
    case OPTION_INT:
    case OPTION_REAL:
        return set_number(row, field, text, automatic, err);
    case OPTION_CHOICE:
        return set_choice(row, field, text, err);
    case OPTION_TILE:
        return set_tile(row, field, text, automatic, err);
    case OPTION_TEXT:
    case OPTION_PATH:
        if (strlen(text) >= OPTION_TEXT_SIZE)
            return FAIL_USAGE(err, "%s is longer than %d bytes", row->name, OPTION_TEXT_SIZE - 1);
        strncpy(field, text, OPTION_TEXT_SIZE);
        return true;
    default:
        return true;
    }
}

bool option_set_named(const struct option_row *table, void *values, const char *name,
                      const char *text, struct error *err)
{
    struct option_row row;
    if (!option_find(table, name, &row))
        return FAIL_USAGE(err, "there is no setting '%s'", name);
    return option_set(&row, values, text, err);
}

void option_format(const struct option_row *row, const void *values, char *text, size_t size)
{
    const void *field = (const char *)values + row->offset;
    const struct tile *tile = field;
    text[0] = '\0';
    if (row->type == OPTION_FLAG)
        snprintf(text, size, "%s", *(const bool *)field ? "yes" : "no");
    else if (row->type == OPTION_INT)
        snprintf(text, size, "%d", *(const int *)field);
    else if (row->type == OPTION_REAL)
        text_from_real(text, size, *(const double *)field);
    else if (row->type == OPTION_CHOICE)
        snprintf(text, size, "%s", row->choices[*(const int *)field]);
    else if (row->type == OPTION_TILE)
        snprintf(text, size, "%d,%d", tile->row, tile->col);
    else if (row->type == OPTION_TEXT || row->type == OPTION_PATH)
        snprintf(text, size, "%s", (const char *)field);
    if (row->automatic && (strcmp(text, "-1") == 0 || strcmp(text, "-1,-1") == 0))
        snprintf(text, size, "auto");
}
