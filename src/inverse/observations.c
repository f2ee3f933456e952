#include "opo/inverse/observations.h"

#include <strings.h>

#include "choice/availability.h"
#include "choice/choice_table.h"
#include "opo/base/macros.h"
#include "opo/solve/dense.h"

/* How far, as a share, a total may be from the sum of rounded cells. */
static const double TOTAL_ROUNDING = 0.01;

/* Solvers write whole numbers to about this precision. */
static const double WHOLE_ROUNDING = 1e-5;

static bool find_columns(struct observation_reader *reader, const struct problem *problem,
                         const char *path, struct error *err)
{
    const int n = reader->variable_count, s = reader->signal_count = problem->signal_count;
    reader->columns = ARENA_ARRAY(&reader->arena, int, n + s);
    reader->decision = ARENA_ARRAY(&reader->arena, double, n + s);
    reader->sums = ARENA_ARRAY(&reader->arena, double, n + s);
    bool *taken = ARENA_ARRAY(&reader->arena, bool, csv_columns(reader->csv));
    if (reader->arena.failed)
        return FAIL_MEMORY(err);
    reader->signals = reader->decision + n;
    reader->problem = problem;
    for (int i = 0; i < n + s; i++) {
        int *column = &reader->columns[i];
        *column = csv_column(reader->csv, i < n ? problem->variables[i] : problem->signals[i - n]);
        if (i >= n && *column < 0 && problem_available_variable(problem, i - n) >= 0)
            continue;
        if (i >= n && *column < 0)
            return problem_check_signal(problem, i - n, err) &&
                   FAIL(err, "%s: %s: '%s' is neither an unknown nor a column of %s",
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

/* Finds the header by the variables, or else by the signals. Which of those it must have is not
 * known while a formula's text may be a column's name, or a name a faulty formula. */
static struct csv_reader *open_rows(const struct problem *problem, const char *path, bool decisions,
                                    struct error *err)
{
    if (decisions ? problem->layout.chosen : problem->layout.alternative)
        return choice_table_open(problem, path, decisions, err);
    const int s = problem->signal_count, count = s + problem->formula_count;
    SCOPED(arena_done) struct arena arena = {0};
    const char **names = ARENA_ARRAY(&arena, const char *, count + 1);
    int *columns = ARENA_ARRAY(&arena, int, problem->variable_count + count + 1);
    if (arena.failed)
        return checked(NULL, err);
    if (decisions)
        return csv_open(path, problem->variables, problem->variable_count, columns, err);
    bool sure = true;
    for (int i = 0; i < count; i++) {
        names[i] = i < s ? problem->signals[i] : problem->formulas[i - s]->text;
        sure &= i < s && !problem->signal_faults[i] && problem_available_variable(problem, i) < 0;
    }
    names[count] = problem->by;
    return sure ? csv_open(path, names, count, columns, err)
                : csv_open_some(path, names, count + (problem->by != NULL), columns, err);
}

static bool prefer_columns(struct problem *problem, const struct csv_reader *csv, struct error *err)
{
    OWNED(free)
    const char **names = checked(calloc((size_t)csv_columns(csv) + 1, sizeof *names), err);
    for (int c = 0; names && c < csv_columns(csv); c++)
        names[c] = csv_column_name(csv, c);
    return names && problem_prefer_names(problem, names, csv_columns(csv), err);
}

bool observation_reader_init(struct observation_reader *reader, struct problem *problem,
                             const char *path, bool decisions, struct error *err)
{
    *reader =
        (struct observation_reader){open_rows(problem, path, decisions, err),
                                    .variable_count = decisions ? problem->variable_count : 0};
    return reader->csv && prefer_columns(problem, reader->csv, err) &&
           find_columns(reader, problem, path, err);
}

bool observation_reader_reopen(struct observation_reader *reader, const struct problem *problem,
                               const char *path, struct error *err)
{
    observation_reader_done(reader);
    reader->variable_count = problem->variable_count;
    return (reader->csv = open_rows(problem, path, true, err)) &&
           find_columns(reader, problem, path, err);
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
    const bool *integer = reader->problem->integer;
    *value = NAN;
    if (index >= reader->variable_count && integer &&
        (reader->columns[index] < 0 ||
         csv_is_missing(csv_text(reader->csv, reader->columns[index]))))
        return true; /* for availability_fill() */
    if (!csv_real(reader->csv, reader->columns[index], value, err) ||
        !observation_check_total(reader->csv, *value, reader->sums[index], reader->rows, err))
        return false;
    reader->sums[index] += *value;
    if (index < reader->variable_count && integer && integer[index]) {
        if (fabs(*value - round(*value)) > WHOLE_ROUNDING)
            return FAIL(err, "column '%s': %.10g is not a whole number",
                        csv_column_name(reader->csv, reader->columns[index]), *value) ||
                   csv_locate(reader->csv, err);
        *value = round(*value);
    }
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
    return status == CSV_ROW && reader->problem->integer && !availability_fill(reader, err)
               ? CSV_FAILED
               : status;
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

bool observations_load(struct observations *data, struct problem *problem, const char *path,
                       const char *by, struct error *err)
{
    *data = (struct observations){path, .variable_count = problem->variable_count};
    SCOPED(observation_reader_done) struct observation_reader reader = {0};
    json_auto_t *numbers = json_object();
    if (!observation_reader_init(&reader, problem, path, true, err))
        return false;
    const int n = problem->variable_count, s = data->signal_count = problem->signal_count;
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
