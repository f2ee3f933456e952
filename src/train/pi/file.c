#include <math.h>
#include <string.h>

#include "opo/data/table.h"
#include "opo/io/csv.h"
#include "opo/io/grids.h"
#include "opo/train/trainer.h"

bool pi_read(const char *path, const struct dataset *data, double *pi, struct error *err)
{
    if (dataset_shape(data))
        return grid_read(path, dataset_shape(data)->grid, pi, err);
    const struct drawing *sensors = &dataset_table(data)->sensors;
    int columns[2];
    OWNED(csv_close)
    struct csv_reader *reader =
        csv_open(path, (const char *const[]){"sensor", "pi"}, 2, columns, err);
    struct error unnamed;
    if (!reader) /* as :save writes it */
        return grid_read(path, (struct grid){1, sensors->count}, pi, &unnamed);
    for (int i = 0; i < sensors->count; i++)
        pi[i] = NAN;
    enum csv_status status;
    bool listed = false;
    while ((status = csv_next(reader, err)) == CSV_ROW) {
        const char *name = csv_text(reader, columns[0]);
        const int sensor = csv_find_name(sensors->names, sensors->count, name);
        if (sensor < 0 || !isnan(pi[sensor]))
            return FAIL(err, "%s:%ld: '%s' is %s", path, csv_line(reader), name,
                        sensor < 0 ? "no sensor" : "listed twice");
        if (!csv_real(reader, columns[1], &pi[sensor], err))
            return false;
        listed = true;
    }
    for (int i = 0; i < sensors->count; i++)
        pi[i] = isnan(pi[i]) ? -1 : pi[i];
    return status == CSV_END && (listed || FAIL(err, "%s lists no sensor", path));
}
