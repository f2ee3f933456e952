#include "opo/inverse/observations.h"

#include <strings.h>

#include "opo/base/macros.h"
#include "opo/solve/dense.h"

/* How far, as a share, a total may be from the sum of rounded cells. */
static const double TOTAL_ROUNDING = 0.01;

static bool find_columns(struct observation_reader *reader, const struct problem *problem,
                         const char *path, struct error *err)
{
    const int n = reader->variable_count;
    bool *taken = ARENA_ARRAY(&reader->arena, bool, csv_columns(reader->csv));
    if (!taken)
        return FAIL_MEMORY(err);
    for (int i = 0; i < n + problem->signal_count; i++) {
        int *column = &reader->columns[i];
        if (i >= n && (*column = csv_column(reader->csv, problem->signals[i - n])) < 0)
            return FAIL(err, "%s: %s: '%s' is neither an unknown nor a column of %s",
                        problem->source, problem->signal_places[i - n], problem->signals[i - n],
                        path);
        /* Headers match whatever their letter case, so x and X could share a column. */
        if (taken[*column])
            return FAIL(err, "%s: two names of the problem match the column '%s'", path,
                        csv_column_name(reader->csv, *column));
        taken[*column] = true;
    }
    return true;
}

bool observation_reader_init(struct observation_reader *reader, const struct problem *problem,
                             const char *path, bool decisions, struct error *err)
{
    const int n = decisions ? problem->variable_count : 0, s = problem->signal_count;
    *reader = (struct observation_reader){.variable_count = n, .signal_count = s};
    reader->columns = ARENA_ARRAY(&reader->arena, int, n + s);
    reader->decision = ARENA_ARRAY(&reader->arena, double, n + s);
    reader->sums = ARENA_ARRAY(&reader->arena, double, n + s);
    if (!reader->arena.failed || FAIL_MEMORY(err)) {
        reader->signals = reader->decision + n;
        reader->csv = csv_open(path, decisions ? problem->variables : problem->signals,
                               decisions ? n : s, reader->columns, err);
    }
    if (reader->csv && find_columns(reader, problem, path, err))
        return true;
    observation_reader_done(reader);
    return false;
}

bool observation_check_total(const struct csv_reader *csv, double value, double sum_above,
                             long rows_above, struct error *err)
{
    static const char *const labels[] = {"total", "total:", "totals", "grand total", "sum"};
    if (rows_above < 2 || fabs(value - sum_above) >= TOTAL_ROUNDING * fabs(sum_above))
        return true;
    for (int c = 0; c < csv_cells(csv); c++)
        for (int i = 0; i < COUNT_OF(labels); i++)
            if (strcasecmp(csv_text(csv, c), labels[i]) == 0) {
                error_set(err, "this row is the total of those above; remove it");
                return csv_locate(csv, err);
            }
    return true;
}

static bool read_cell(struct observation_reader *reader, int index, struct error *err)
{
    double *value = &reader->decision[index];
    if (!csv_real(reader->csv, reader->columns[index], value, err) ||
        !observation_check_total(reader->csv, *value, reader->sums[index], reader->rows, err))
        return false;
    reader->sums[index] += *value;
    if (fabs(*value) <= PROBLEM_LARGEST)
        return true;
    error_set(err, "column '%s': %g is too large; the limit is %g",
              csv_column_name(reader->csv, reader->columns[index]), *value, PROBLEM_LARGEST);
    return csv_locate(reader->csv, err);
}

enum csv_status observation_reader_next(struct observation_reader *reader, struct error *err)
{
    const enum csv_status status = csv_next(reader->csv, err);
    for (int i = 0; status == CSV_ROW && i < reader->variable_count + reader->signal_count; i++)
        if (!read_cell(reader, i, err))
            return CSV_FAILED;
    reader->rows++;
    return status;
}

void observation_reader_done(struct observation_reader *reader)
{
    csv_close(reader->csv);
    arena_done(&reader->arena);
    *reader = (struct observation_reader){0};
}

bool observations_init(struct observations *data, const struct problem *problem, int count,
                       struct error *err)
{
    *data = (struct observations){problem->source, count, problem->variable_count,
                                  .signal_count = problem->signal_count};
    data->decisions = calloc((size_t)count * data->variable_count + 1, sizeof(double));
    data->signals = calloc((size_t)count * data->signal_count + 1, sizeof(double));
    return (data->decisions && data->signals) || FAIL_MEMORY(err);
}

void observations_done(struct observations *data)
{
    for (int g = 0; g < data->group_count; g++)
        free(data->group_names[g]);
    free(data->group_names);
    free(data->groups);
    free(data->scales);
    free(data->lines);
    free(data->signals);
    free(data->decisions);
    *data = (struct observations){0};
}

/* Gives the resized array, or the old one and *ok = false. */
static void *resized(void *array, size_t count, size_t size, bool *ok)
{
    void *larger = reallocarray(array, count + 1, size);
    *ok = *ok && larger;
    return larger ? larger : array;
}

static bool make_room(struct observations *data, size_t rows, bool grouped, struct error *err)
{
    bool ok = true;
    data->decisions = resized(data->decisions, rows * data->variable_count, sizeof(double), &ok);
    data->signals = resized(data->signals, rows * data->signal_count, sizeof(double), &ok);
    data->lines = resized(data->lines, rows, sizeof(int), &ok);
    if (grouped) {
        data->groups = resized(data->groups, rows, sizeof(int), &ok);
        data->group_names = resized(data->group_names, rows, sizeof(char *), &ok);
    }
    return ok || FAIL_MEMORY(err);
}

/* `numbers` maps the names seen so far to their groups. */
static bool read_group(struct observations *data, struct csv_reader *csv, int column,
                       json_t *numbers, struct error *err)
{
    const char *name = csv_text(csv, column);
    const json_t *known = json_object_get(numbers, name);
    data->groups[data->count] = known ? (int)json_integer_value(known) : data->group_count;
    if (known)
        return true;
    if (!*name || json_object_set_new(numbers, name, json_integer(data->group_count)) != 0) {
        error_set(err, "column '%s' is %s", csv_column_name(csv, column),
                  *name ? "not UTF-8 text" : "empty");
        return csv_locate(csv, err);
    }
    data->group_names[data->group_count] = strdup(name);
    return data->group_names[data->group_count++] || FAIL_MEMORY(err);
}

bool observations_load(struct observations *data, const struct problem *problem, const char *path,
                       const char *by, struct error *err)
{
    const int n = problem->variable_count, s = problem->signal_count;
    *data = (struct observations){path, 0, n, .signal_count = s};
    SCOPED(observation_reader_done) struct observation_reader reader = {0};
    json_auto_t *numbers = json_object();
    if (!observation_reader_init(&reader, problem, path, true, err))
        return false;
    const int column = by ? csv_column(reader.csv, by) : -1;
    if (by && column < 0)
        return FAIL(err, "%s: no column '%s' to group by", path, by);
    enum csv_status status;
    for (int capacity = 0; (status = observation_reader_next(&reader, err)) == CSV_ROW;) {
        if (data->count == OBSERVATIONS_MAX_ROWS)
            return FAIL(err, "%s: more than %d rows", path, OBSERVATIONS_MAX_ROWS);
        if (data->count == capacity && !make_room(data, capacity = 2 * capacity + 64, by, err))
            return false;
        if (by && !read_group(data, reader.csv, column, numbers, err))
            return false;
        dense_copy(data->decisions + (size_t)data->count * n, reader.decision, n);
        dense_copy(data->signals + (size_t)data->count * s, reader.signals, s);
        data->lines[data->count++] = (int)csv_line(reader.csv);
    }
    return status == CSV_END &&
           (data->count > 0 || FAIL(err, "%s: no rows below the header", path));
}

bool observations_scale(struct observations *data, struct error *err)
{
    const size_t n = data->variable_count;
    free(data->scales);
    data->scales = calloc(n, sizeof(double));
    if (!data->scales)
        return FAIL_MEMORY(err);
    for (size_t j = 0; j < n; j++) {
        double mean = 0, squares = 0;
        for (int i = 0; i < data->count; i++) {
            const double value = data->decisions[i * n + j], before = value - mean;
            mean += before / (i + 1);
            squares += before * (value - mean);
        }
        data->scales[j] = squares > 0 ? sqrt(squares / data->count) : 1;
    }
    return true;
}
