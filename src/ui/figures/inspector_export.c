#include "opo/ui/inspector_export.h"

#include <math.h>

#include "../panels/inspector_panel.h"
#include "figure.h"
#include "opo/io/csv.h"
#include "opo/io/file.h"

enum { FIGURE_WIDTH = 90, FIGURE_HEIGHT = 32, CELL_WIDTH = 10 };

static bool write_picture(const struct snapshot *snapshot, const struct chart *chart,
                          const struct inspector_display *display, const char *path,
                          struct error *err)
{
    SCOPED(canvas_done) struct canvas canvas = {0};
    if (!figure_canvas(&canvas, FIGURE_WIDTH, FIGURE_HEIGHT, err))
        return false;
    struct panel panel = inspector_chart_panel(NULL, chart, display, canvas_area(&canvas));
    panel_note(&panel.head, INK_FAINT, "%s, iteration %d", snapshot->subject, snapshot->iteration);
    return figure_write(&canvas, FIGURE_PAPER, CELL_WIDTH, path, err);
}

static void put_layer(struct csv_writer *csv, const struct layer *layer)
{
    const char *name = layer->role == LAYER_TRUTH  ? "truth"
                       : layer->role == LAYER_BARS ? "share"
                                                   : "observed";
    for (int i = 0; i < layer->points.count && layer->role != LAYER_EXTENT; i++) {
        const double *point = point_at(layer->points, i);
        if (isnan(*point))
            continue;
        csv_put_text(csv, layer->name ? layer->name : name);
        csv_put_real(csv, layer->groups && layer->groups[i] >= 0 ? (double)layer->groups[i] : NAN);
        for (int j = 0; j < layer->points.dims; j++)
            csv_put_real(csv, point[j]);
        csv_end_row(csv);
    }
}

static bool write_numbers(const struct chart *chart, const char *path, struct error *err)
{
    struct file_writer file;
    if (!file_writer_open(&file, path, err))
        return false;
    struct csv_writer csv = {.stream = file.stream};
    csv_put_text(&csv, "series");
    csv_put_text(&csv, "cluster");
    for (int j = 0; j < chart->dims; j++)
        csv_put_text(&csv, chart->axis_names[j]);
    csv_end_row(&csv);
    for (int i = 0; i < chart->layer_count; i++)
        put_layer(&csv, &chart->layers[i]);
    return file_writer_commit(&file, FILE_QUICK, err);
}

static bool write_estimate(const struct snapshot *snapshot, const char *path, struct error *err)
{
    struct file_writer file;
    if (!file_writer_open(&file, path, err))
        return false;
    struct csv_writer csv = {.stream = file.stream};
    fputs("unknown,value,truth\n", file.stream);
    for (int u = 0; u < snapshot->unknown_count; u++) {
        csv_put_text(&csv, snapshot->unknowns[u].name);
        csv_put_real(&csv, snapshot->unknowns[u].value);
        csv_put_real(&csv, snapshot->unknowns[u].truth);
        csv_end_row(&csv);
    }
    return file_writer_commit(&file, FILE_QUICK, err);
}

bool inspector_export(const struct snapshot *snapshot, const struct inspector_display *display,
                      const char *folder, struct error *err)
{
    char path[PATH_SIZE];
    for (int i = 0; i < snapshot->chart_count; i++) {
        const struct chart *chart = &snapshot->charts[i];
        if (!write_picture(snapshot, chart, display,
                           path_join(path, folder, "inspector-%s.png", chart->name), err) ||
            !write_numbers(chart, path_join(path, folder, "inspector-%s.csv", chart->name), err))
            return false;
    }
    return write_estimate(snapshot, path_join(path, folder, "inspector-estimate.csv"), err);
}
