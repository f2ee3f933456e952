#include "metrics.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "opo/base/macros.h"
#include "opo/io/csv.h"

#define COLUMN(field) #field, offsetof(struct step_record, field)

static const struct {
    const char *name;
    size_t offset;
} measures[] = {{COLUMN(loss)},          {COLUMN(val_regret)},       {COLUMN(val_mse)},
                {COLUMN(gradient_norm)}, {COLUMN(pi_gradient_norm)}, {COLUMN(route_changes)},
                {COLUMN(rate)},          {COLUMN(pi_rate)}};

/* The file is made anew, so that appending to it changes no other link to the old one. */
bool metrics_cut(const char *folder, int64_t last_step, struct error *err)
{
    char path[PATH_SIZE];
    FILE *file = fopen(path_join(path, folder, METRICS_FILE), "re");
    if (!file)
        return errno == ENOENT || FAIL(err, "cannot read %s: %s", path, strerror(errno));
    OWNED(free) char *line = NULL;
    size_t room = 0;
    SCOPED(file_writer_abandon) struct file_writer kept;
    bool ok = file_writer_open(&kept, path, err);
    for (ssize_t length; ok && (length = getline(&line, &room, file)) > 0; fputs(line, kept.stream))
        if (line[length - 1] != '\n' || strlen(line) != (size_t)length ||
            strtoll(line, NULL, 10) > last_step)
            break;
    ok = ok && (!ferror(file) || FAIL(err, "cannot read %s: %s", path, strerror(errno))) &&
         file_writer_commit(&kept, FILE_DURABLE, err);
    fclose(file);
    return ok;
}

static void print_rows(FILE *stream, bool header, const struct metric_row *rows, size_t count)
{
    struct csv_writer csv = {.stream = stream};
    if (header) {
        csv_put_text(&csv, "step");
        csv_put_text(&csv, "phase");
        for (int i = 0; i < COUNT_OF(measures); i++)
            csv_put_text(&csv, measures[i].name);
        csv_end_row(&csv);
    }
    for (size_t row = 0; row < count; row++) {
        csv_put_int(&csv, rows[row].step);
        csv_put_text(&csv, phase_words[rows[row].phase]);
        for (int i = 0; i < COUNT_OF(measures); i++) {
            double value;
            memcpy(&value, (const char *)&rows[row].record + measures[i].offset, sizeof value);
            csv_put_real(&csv, isfinite(value) ? value : NAN);
        }
        csv_end_row(&csv);
    }
}

bool metrics_append(const char *folder, const struct metric_row *rows, size_t count,
                    struct error *err)
{
    char path[PATH_SIZE];
    FILE *file = fopen(path_join(path, folder, METRICS_FILE), "ae");
    bool ok = file != NULL;
    if (file) {
        print_rows(file, ftello(file) == 0, rows, count);
        ok = fflush(file) == 0 && !ferror(file) && fdatasync(fileno(file)) == 0;
        ok = fclose(file) == 0 && ok;
    }
    return ok || FAIL(err, "cannot write %s: %s", path, strerror(errno));
}

static bool read_measures(struct csv_reader *csv, const int *columns, struct step_record *record,
                          struct error *err)
{
    for (int i = 0; i < COUNT_OF(measures); i++) {
        double value = NAN;
        if (columns[i] >= 0 && *csv_text(csv, columns[i]) &&
            !csv_real(csv, columns[i], &value, err))
            return false;
        memcpy((char *)record + measures[i].offset, &value, sizeof value);
    }
    return true;
}

/* Another process may be appending, so nothing past `last_step` is trusted. */
bool run_read_metrics(const char *folder, int64_t last_step, struct metric_row **rows,
                      size_t *count, struct error *err)
{
    *rows = NULL;
    *count = 0;
    char path[PATH_SIZE];
    if (last_step <= 0 || !file_exists(path_join(path, folder, METRICS_FILE)))
        return true;
    int keys[2], columns[COUNT_OF(measures)];
    OWNED(csv_close)
    struct csv_reader *csv = csv_open(path, (const char *const[]){"step", "phase"}, 2, keys, err);
    OWNED(free)
    struct metric_row *read = csv ? checked(calloc(last_step, sizeof *read), err) : NULL;
    if (!read)
        return false;
    for (int i = 0; i < COUNT_OF(measures); i++)
        columns[i] = csv_column(csv, measures[i].name);
    for (int before = 0, step; before < last_step; before = step) {
        const enum csv_status status = csv_next(csv, err);
        if (status == CSV_FAILED || (status == CSV_ROW && !csv_int(csv, keys[0], &step, err)))
            return false;
        if (status == CSV_END || step <= before || step > last_step)
            break;
        struct metric_row *row = &read[(*count)++];
        row->step = step;
        while (row->phase < PHASE_DONE &&
               strcmp(phase_words[row->phase], csv_text(csv, keys[1])) != 0)
            row->phase++;
        if (!read_measures(csv, columns, &row->record, err))
            return false;
    }
    *rows = TAKE(read);
    return true;
}
