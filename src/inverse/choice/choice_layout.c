/* Which columns of a table of choices say what was chosen, of what, and in which case. */
#include "choice_layout.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "opo/base/macros.h"

enum { MOST_SEARCHED = 24 };

static const char *const chosen_names[] = {"choice", "chosen", "selected", "chose", "picked"};

bool choice_find_stem(const char *name, const char *alternative, char *stem)
{
    const int size = (int)strlen(alternative), rest = (int)strlen(name) - size;
    if (size == 0 || rest < 1)
        return false;
    const bool parted = strchr(CHOICE_SEPARATORS, name[rest - 1]);
    const bool changes =
        isalpha((unsigned char)name[rest - 1]) &&
        (isdigit((unsigned char)name[rest]) ||
         (islower((unsigned char)name[rest - 1]) && isupper((unsigned char)name[rest])));
    if (strcasecmp(name + rest, alternative) == 0 && (parted || changes))
        return snprintf(stem, CHOICE_NAME_SIZE, "%.*s", rest - parted, name) > 0;
    const bool separated = strchr(CHOICE_SEPARATORS, name[size]);
    return strncasecmp(name, alternative, size) == 0 &&
           (separated ||
            (islower((unsigned char)name[size - 1]) && isupper((unsigned char)name[size]))) &&
           snprintf(stem, CHOICE_NAME_SIZE, "%s", name + size + separated) > 0;
}

/* Whether the first rows' cells in this column all stand in the names of other columns. */
static bool names_alternatives(const struct choice_rows *table, int column)
{
    char stem[CHOICE_NAME_SIZE];
    int found = 0, rows = MIN(table->rows, 50);
    for (int r = 0; r < rows; r++) {
        int c = 0;
        while (c < table->columns &&
               !choice_find_stem(choice_rows_name(table, c), table->row[r].cells[column], stem))
            c++;
        found += c < table->columns && isnan(table->row[r].values[column]);
    }
    return 2 * found > rows;
}

/* Whether these columns group the rows into cases with one choice each. */
static bool are_keys(const struct choice_rows *table, int chosen, int named, const int *keys,
                     int count, int *cases, int *tallies)
{
    const int total = choice_rows_number(table, keys, count, cases);
    int right = 0;
    memset(tallies, 0, table->rows * sizeof *tallies);
    for (int r = 0; total > 0 && r < table->rows; r++)
        tallies[cases[r]] += choice_rows_marked(table, r, chosen, named) == 1;
    for (int i = 0; i < total; i++)
        right += tallies[i] == 1;
    return total < table->rows && right > 0.95 * total; /* the conversion names the others */
}

/* The first column, or else pair of columns, that makes cases. */
static void find_keys(const struct choice_rows *table, struct choice_layout *layout, int chosen,
                      int named, int *cases, int *tallies)
{
    const int columns = MIN(table->columns, MOST_SEARCHED);
    for (int first = -1; first < columns; first++)
        for (int second = first + 1; second < columns; second++) {
            const int keys[] = {first < 0 ? second : first, second}, count = first < 0 ? 1 : 2;
            if (first == chosen || second == chosen ||
                !are_keys(table, chosen, named, keys, count, cases, tallies))
                continue;
            for (int i = 0; i < count; i++)
                layout->keys[layout->key_count++] = choice_rows_name(table, keys[i]);
            return;
        }
}

/* Of the columns that tell the rows of every case apart, the one with the fewest values. Words win
 * over numbers, which could as well be an attribute's unless they are few. */
static void find_alternative(const struct choice_rows *table, struct choice_layout *layout,
                             int chosen, int *numbers)
{
    const int count = layout->key_count;
    int keys[CHOICE_MAX_KEYS + 1], best = 2 * PROBLEM_MAX_VARIABLES;
    for (int i = 0; i < count; i++)
        keys[i] = csv_column(table->csv, layout->keys[i]);
    const int rows_in_case = table->rows / MAX(choice_rows_number(table, keys, count, numbers), 1);
    for (int c = 0; c < MIN(table->columns, MOST_SEARCHED); c++) {
        keys[count] = c;
        const bool numeric = !isnan(table->row->values[c]);
        const int values = choice_rows_number(table, &c, 1, numbers), rank = 2 * values + numeric;
        if (c != chosen && rank < best && (!numeric || values <= 2 * rows_in_case) &&
            choice_rows_number(table, keys, count + 1, numbers) > 0.95 * table->rows) {
            best = rank;
            layout->alternative = choice_rows_name(table, c);
        }
    }
}

/* In a long table that names the choice on every row, that name stays for a run of rows, of which
 * one has it in this column too. */
static bool may_name_rows(const struct choice_rows *table, int chosen, int column)
{
    int same = 0, changes = 1;
    for (int r = 0; r < table->rows; r++) {
        same += choice_rows_marked(table, r, chosen, column);
        changes +=
            r > 0 && strcmp(table->row[r].cells[chosen], table->row[r - 1].cells[chosen]) != 0;
    }
    return same >= changes && 2 * same <= table->rows;
}

bool choice_layout_find(const struct choice_rows *table, const struct template_request *request,
                        struct choice_layout *layout, struct error *err)
{
    SCOPED(arena_done) struct arena arena = {0};
    int chosen = -1, alternative = -1, keys[CHOICE_MAX_KEYS];
    int *scratch = ARENA_ARRAY(&arena, int, 2 * (size_t)table->rows);
    if (!scratch)
        return FAIL_MEMORY(err);
    if (!choice_rows_find(table, request->chosen, &chosen, 1, &(int){0}, err) ||
        !choice_rows_find(table, request->alternative, &alternative, 1, &(int){0}, err) ||
        !choice_rows_find(table, request->cases, keys, CHOICE_MAX_KEYS, &layout->key_count, err))
        return false;
    for (int i = 0; i < layout->key_count; i++)
        layout->keys[i] = choice_rows_name(table, keys[i]);
    layout->alternative = alternative < 0 ? NULL : choice_rows_name(table, alternative);
    for (int i = 0; chosen < 0 && i < COUNT_OF(chosen_names); i++)
        chosen = csv_column(table->csv, chosen_names[i]);
    for (int c = 0; chosen < 0 && c < table->columns; c++)
        chosen = names_alternatives(table, c) ? c : -1;
    layout->chosen = chosen < 0 ? NULL : choice_rows_name(table, chosen);
    const bool told = layout->alternative || layout->key_count;
    if (chosen < 0)
        return !told || FAIL(err, "%s: name the column of choices with --chosen", table->path);
    const bool marks = choice_rows_truth(table, 0, chosen) >= 0 &&
                       (isnan(table->row->values[chosen]) || choice_rows_is_binary(table, chosen));
    if (marks && !layout->key_count)
        find_keys(table, layout, chosen, -1, scratch, scratch + table->rows);
    for (int c = 0; !marks && !layout->key_count && c < MIN(table->columns, MOST_SEARCHED); c++) {
        if (c == chosen || (alternative >= 0 && c != alternative) ||
            !may_name_rows(table, chosen, c))
            continue;
        find_keys(table, layout, chosen, c, scratch, scratch + table->rows);
        layout->alternative = layout->key_count ? choice_rows_name(table, c) : layout->alternative;
    }
    if (layout->key_count && !layout->alternative)
        find_alternative(table, layout, chosen, scratch);
    if (layout->key_count && !layout->alternative)
        return FAIL(err,
                    "%s: no column says which alternative each row of this long table is; add one, "
                    "or name it with --alternative",
                    table->path);
    return layout->key_count || !told ||
           FAIL(err, "%s: name the columns that a case's rows share with --case", table->path);
}

/* A long table may have too few numbers for its header to be found without a name. */
struct csv_reader *choice_layout_open(const struct template_request *request, struct error *err)
{
    const char *path = request->path;
    int columns[COUNT_OF(chosen_names)];
    if (*request->chosen)
        return csv_open(path, &request->chosen, 1, columns, err);
    struct csv_reader *csv =
        strcmp(path, "-") != 0
            ? csv_open_some(path, chosen_names, COUNT_OF(chosen_names), columns, err)
            : NULL;
    return csv ? csv : csv_open(path, NULL, 0, NULL, err);
}
