#include "opo/ui/figures.h"

#include <limits.h>
#include <wchar.h>

#include "../panels/value_panels.h"
#include "../terminal/ascii.h"
#include "../widgets/plot.h"
#include "figure.h"
#include "opo/base/macros.h"
#include "opo/io/file.h"

enum { CELL_PIXELS = 16, PLOT_HEIGHT = 20, PAGE_WIDTH = 104, TEXT_WIDTH = 78, MAX_HISTOGRAMS = 16 };

static bool draw_spreads(struct canvas *canvas, const struct report *report, enum score measure,
                         struct error *err)
{
    static const char *const axis_names[] = {"validation regret", "mean validation path cost",
                                             "validation squared error"};
    int jobs[MAX_HISTOGRAMS], count = 0;
    for (int job = 0; job < sweep_grid_size(&report->sweep) && count < MAX_HISTOGRAMS; job++)
        if (report->results[job].search)
            jobs[count++] = job;
    if (count == 0)
        return FAIL(err, "--figure needs the results of a figure2 sweep");
    const int columns = MIN(count, 2), rows = (count + 1) / 2;
    if (!figure_canvas(canvas, columns * PAGE_WIDTH / 2, rows * PLOT_HEIGHT, err))
        return false;
    for (int i = 0; i < count; i++) {
        struct spread spread;
        if (!report_spread(&report->results[jobs[i]], measure, &spread, err))
            return false;
        char label[PANEL_TITLE_SIZE];
        sweep_job_label(&report->sweep, jobs[i], label, sizeof label);
        const struct area row = area_row_of(canvas_area(canvas), i / columns, rows);
        struct panel panel =
            panel_open(NULL, area_column_of(row, i % columns, columns), "%s", label);
        draw_histogram(panel.inside, axis_names[measure], spread.bins, SPREAD_BINS, spread.minimum,
                       spread.maximum, series_ink(i));
        panel_note(&panel.foot, INK_FAINT, "%d random routes, the best %.4g", spread.count,
                   spread.minimum);
    }
    return true;
}

bool spread_figure_write(const struct report *report, enum score measure, const char *path,
                         struct error *err)
{
    if (!path_has_extension(path, ".png"))
        return FAIL_USAGE(err, "a figure's name must end in .png, unlike '%s'", path);
    struct canvas canvas = {0};
    const bool ok = draw_spreads(&canvas, report, measure, err) &&
                    figure_write(&canvas, FIGURE_PAPER, CELL_PIXELS, path, err);
    canvas_done(&canvas);
    return ok;
}

/* Routes stand in rows below the plots, two cells to a tile where the page allows. */
struct route_rows {
    int width, height, across, rows;
};

static struct route_rows route_rows(const struct value_curve *curve, int page_width)
{
    struct route_rows rows = {.width = MAX(2 * curve->grid.cols + 2, 16),
                              .height = curve->grid.rows + 2};
    rows.across = MAX(page_width / rows.width, 1);
    rows.rows = (curve->done - 2 + rows.across) / rows.across;
    return rows;
}

static void draw_routes(struct area area, const struct value_curve *curve, struct route_rows rows)
{
    for (int i = 0; i + 1 < curve->done; i++)
        value_route_draw(NULL,
                         area_part(area, i % rows.across * rows.width,
                                   i / rows.across * rows.height, rows.width, rows.height),
                         curve, i + 1);
}

static bool write_value_figure(const struct value_curve *curve, double price, const char *path,
                               struct error *err)
{
    const struct value_picture picture = {curve, price, -1};
    const struct route_rows rows = route_rows(curve, MAX(PAGE_WIDTH, 4 * curve->grid.cols + 4));
    const int width = rows.across * rows.width;
    struct canvas canvas = {0};
    if (!figure_canvas(&canvas, width, PLOT_HEIGHT + rows.rows * rows.height, err))
        return false;
    struct area area = canvas_area(&canvas);
    const struct area plots = area_cut_top(&area, PLOT_HEIGHT);
    value_regret_draw(NULL, area_column_of(plots, 0, 2), &picture);
    value_saving_draw(NULL, area_column_of(plots, 1, 2), &picture);
    draw_routes(area, curve, rows);
    const int cell_pixels = CLAMP(CELL_PIXELS * PAGE_WIDTH / width, 4, CELL_PIXELS);
    const bool ok = figure_write(&canvas, FIGURE_PAPER, cell_pixels, path, err);
    canvas_done(&canvas);
    return ok;
}

bool value_export(const struct value_curve *curve, double price, const char *folder,
                  struct error *err)
{
    char path[PATH_SIZE];
    struct file_writer table;
    if (!file_writer_open(&table, path_join(path, folder, VALUE_TABLE_FILE), err))
        return false;
    value_print_csv(curve, table.stream);
    return file_writer_commit(&table, FILE_QUICK, err) &&
           write_value_figure(curve, price, path_join(path, folder, VALUE_FIGURE_FILE), err);
}

/* Without its colours, a picture is blank. */
static void print_canvas(const struct canvas *canvas, FILE *stream)
{
    for (int y = 0; y < canvas->height; y++) {
        int owed = 0;
        for (int x = 0; x < canvas->width; x++) {
            const struct cell *cell = &canvas->cells[y * canvas->width + x];
            if (cell->glyph <= ' ' || cell->flags & CELL_PICTURE) {
                owed++;
                continue;
            }
            char bytes[MB_LEN_MAX + 1] = "";
            if (wcrtomb(bytes, (wchar_t)cell->glyph, &(mbstate_t){0}) == (size_t)-1)
                bytes[0] = *ascii_spelling(cell->glyph);
            fprintf(stream, "%*s%s", owed, "", bytes);
            owed = 0;
        }
        fputc('\n', stream);
    }
}

bool value_figure_print(const struct value_curve *curve, double price, FILE *stream,
                        struct error *err)
{
    const struct route_rows rows = route_rows(curve, TEXT_WIDTH);
    struct canvas canvas = {0};
    if (!canvas_reset(&canvas, MAX(TEXT_WIDTH, rows.width), PLOT_HEIGHT + rows.rows * rows.height,
                      err))
        return false;
    struct area area = canvas_area(&canvas);
    value_regret_draw(NULL, area_cut_top(&area, PLOT_HEIGHT),
                      &(struct value_picture){curve, price, -1});
    draw_routes(area, curve, rows);
    print_canvas(&canvas, stream);
    canvas_done(&canvas);
    return true;
}
