/* A table as a kind of data set. */
#include <math.h>
#include <stdarg.h>

#include "opo/base/text.h"
#include "opo/io/file.h"
#include "table_set.h"

static const struct table_set *table_of(const struct dataset *data)
{
    return (const struct table_set *)data;
}

static void read_readings(const struct dataset *data, enum split split, int row,
                          const uint8_t *wanted, float *readings)
{
    const struct table_set *set = table_of(data);
    const float *cells = cells_row(&set->cells, set->rows[split][row]);
    const int sensors = data->counts.sensors, width = data->counts.readings;
    const int *first = set->schema.first_column;
    for (int sensor = 0; sensor < sensors; sensor++, readings += width) {
        if (wanted && !wanted[sensor])
            continue;
        if (set->plain_slots) {
            *readings = cells[set->plain_slots[sensor]];
            continue;
        }
        int used = 0;
        for (int column = first[sensor]; column < first[sensor + 1]; column++) {
            column_read(&set->readers[column], cells, readings + used);
            used += set->readers[column].width;
        }
        memset(readings + used, 0, (size_t)(width - used) * sizeof *readings);
    }
}

static void read_costs(const struct dataset *data, enum split split, int row, float *costs)
{
    const struct table_set *set = table_of(data);
    const float *cells = cells_row(&set->cells, set->rows[split][row]);
    for (int i = 0; i < data->counts.costs; i++) {
        const float cost = set->cost_slots[i] == NO_SLOT ? NAN : cells[set->cost_slots[i]];
        costs[i] = isnan(cost) ? set->usual_costs[i] : cost;
    }
}

static int add_text(const char *text, size_t size, void *sum)
{
    *(uint64_t *)sum = checksum(text, size, *(uint64_t *)sum);
    return 0;
}

static uint64_t shared_identity(const struct dataset *data)
{
    const struct table_set *set = table_of(data);
    const struct decision_problem *problem = data->problem;
    const int facts[] = {problem->maximise, problem->drawing.start, problem->drawing.goal};
    uint64_t sum = checksum(facts, sizeof facts, 0);
    json_dump_callback(set->schema.stored, add_text, &sum, JSON_COMPACT);
    return checksum(set->usual_costs, (size_t)data->counts.costs * sizeof *set->usual_costs, sum);
}

/* Of readings and costs, and not of the file, whose labels, other columns and dialect may change.
 */
static uint64_t checksum_rows(const struct table_set *set, enum split split)
{
    enum { BLOCK = 1024 };
    const int columns = set->schema.first_column[set->base.counts.sensors];
    float block[BLOCK + TABLE_MAX_LEVELS];
    uint64_t sum = 1;
    for (int row = 0; row < set->base.rows[split]; row++) {
        const float *cells = cells_row(&set->cells, set->rows[split][row]);
        const int items = columns + set->base.counts.costs;
        for (int i = 0, used = 0; i < items; i++) {
            if (i < columns)
                column_read(&set->readers[i], cells, block + used);
            else
                block[used] = set->cost_slots[i - columns] == NO_SLOT
                                  ? 0
                                  : cells[set->cost_slots[i - columns]];
            used += i < columns ? set->readers[i].width : 1;
            if (used >= BLOCK || i == items - 1) {
                sum = checksum(block, (size_t)used * sizeof *block, sum);
                used = 0;
            }
        }
    }
    return sum;
}

static uint64_t add_split(const struct dataset *data, enum split split, uint64_t identity)
{
    const struct table_set *set = table_of(data);
    uint64_t sum = set->checksums[split];
    if (!sum)
        set->checksums[split] = sum = checksum_rows(set, split);
    return checksum(&sum, sizeof sum, identity);
}

static void close_set(struct dataset *data)
{
    struct table_set *set = (struct table_set *)data;
    cells_done(&set->cells);
    json_decref(set->schema.stored);
    json_decref(set->notes);
}

const struct dataset_kind table_kind = {read_readings, read_costs, shared_identity, add_split,
                                        close_set};

const struct table_schema *dataset_table(const struct dataset *data)
{
    return data->kind == &table_kind ? &table_of(data)->schema : NULL;
}

long table_row_line(const struct dataset *data, enum split split, int row)
{
    return table_of(data)->cells.origins[table_of(data)->rows[split][row]].line;
}

bool table_locate_unsolved(const struct dataset *data, enum split split, struct error *err)
{
    if (!dataset_table(data))
        return false;
    struct error why;
    const size_t count = (size_t)data->counts.costs;
    OWNED(decision_solver_delete)
    struct decision_solver *solver = decision_solver_new(data->problem, &why);
    SCOPED(arena_done) struct arena scratch = {0};
    float *costs = ARENA_ARRAY(&scratch, float, 2 * count);
    for (int row = 0; solver && costs && row < data->rows[split]; row++) {
        read_costs(data, split, row, costs);
        if (!decision_solve_batch(solver, costs, 1, costs + count, &why))
            return FAIL(err, "%s: line %ld: with these costs, %s", table_of(data)->cells.path,
                        table_row_line(data, split, row), why.message);
    }
    return false;
}

const char *table_label_column(const struct dataset *data)
{
    const struct cells *cells = &table_of(data)->cells;
    if (!cells->csv || cells->label_column < 0)
        return NULL;
    const char *name = csv_column_name(cells->csv, cells->label_column);
    return *name ? name : "index";
}

const char *table_row_label(const struct dataset *data, enum split split, int row)
{
    const struct table_set *set = table_of(data);
    return table_label_column(data)
               ? set->cells.labels + set->cells.origins[set->rows[split][row]].label
               : NULL;
}

void table_note(struct table_set *set, const char *format, ...)
{
    char text[PATH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_make_printable(text);
    json_array_append_new(set->notes, json_string(text));
}

const char *dataset_note(const struct dataset *data, int index)
{
    return dataset_table(data)
               ? json_string_value(json_array_get(table_of(data)->notes, (size_t)index))
               : NULL;
}
