#include "opo/ui/figures.h"

#include <limits.h>
#include <wchar.h>

#include "../panels/value_panels.h"
#include "../widgets/plot.h"
#include "figure.h"
#include "opo/base/macros.h"
#include "opo/io/file.h"

enum { CELL_PIXELS = 16, PLOT_HEIGHT = 20, PAGE_WIDTH = 104, TEXT_WIDTH = 78, MAX_HISTOGRAMS = 16 };
enum { MOST_SENSORS = 40 };

bool spread_figure_write(const struct report *report, enum score measure, const char *path,
                         struct error *err)
{
    static const char *const axis_names[] = {"validation regret", "mean validation path cost",
                                             "validation squared error"};
    if (!path_has_extension(path, ".png"))
        return FAIL_USAGE(err, "a figure's name must end in .png, unlike '%s'", path);
    int jobs[MAX_HISTOGRAMS], count = 0;
    for (int job = 0; job < sweep_grid_size(&report->sweep) && count < MAX_HISTOGRAMS; job++)
        if (report->results[job].search)
            jobs[count++] = job;
    if (count == 0)
        return FAIL(err, "--figure needs the results of a figure2 sweep");
    const int columns = MIN(count, 2), rows = (count + 1) / 2;
    SCOPED(canvas_done) struct canvas canvas = {0};
    if (!figure_canvas(&canvas, columns * PAGE_WIDTH / 2, rows * PLOT_HEIGHT, err))
        return false;
    for (int i = 0; i < count; i++) {
        struct spread spread;
        if (!report_spread(&report->results[jobs[i]], measure, &spread, err))
            return false;
        char label[PANEL_TITLE_SIZE];
        sweep_job_label(&report->sweep, jobs[i], label, sizeof label);
        const struct area row = area_row_of(canvas_area(&canvas), i / columns, rows);
        struct panel panel =
            panel_open(NULL, area_column_of(row, i % columns, columns), "%s", label);
        draw_histogram(panel.inside, axis_names[measure], spread.bins, SPREAD_BINS, spread.minimum,
                       spread.maximum, series_ink(i));
        panel_note(&panel.foot, INK_FAINT, "%d random routes, the best %.4g", spread.count,
                   spread.minimum);
    }
    return figure_write(&canvas, FIGURE_PAPER, CELL_PIXELS, path, err);
}

/* The plots, over the sensors' worth or rows of routes. Text has room for one plot. */
static bool draw_value_page(struct canvas *canvas, const struct value_curve *curve, double price,
                            bool text, struct error *err)
{
    const struct value_picture picture = {curve, price, -1};
    const int width = MAX(2 * curve->grid.cols + 2, 16);
    const int height =
        curve->sensors ? MIN(curve->worth_count, MOST_SENSORS) + 2 : curve->grid.rows + 2;
    const int page = text ? MAX(TEXT_WIDTH, width) : MAX(PAGE_WIDTH, 2 * width) / width * width;
    const int across = page / width, rows = curve->sensors ? !text && curve->worth_count > 0
                                                           : (curve->done - 2 + across) / across;
    if (!(text ? canvas_reset : figure_canvas)(canvas, page, PLOT_HEIGHT + rows * height, err))
        return false;
    struct area area = canvas_area(canvas), plots = area_cut_top(&area, PLOT_HEIGHT);
    value_regret_draw(NULL, area_cut_left(&plots, text ? page : page / 2), &picture);
    value_saving_draw(NULL, plots, &picture);
    if (curve->sensors)
        value_worth_draw(NULL, area, curve);
    for (int i = 0; !curve->sensors && i + 1 < curve->done; i++)
        value_route_draw(NULL,
                         area_part(area, i % across * width, i / across * height, width, height),
                         curve, i + 1);
    return true;
}

bool value_export(const struct value_curve *curve, double price, const char *folder,
                  struct error *err)
{
    char path[PATH_SIZE];
    struct file_writer table;
    if (!file_writer_open(&table, path_join(path, folder, VALUE_TABLE_FILE), err))
        return false;
    value_print_csv(curve, table.stream);
    SCOPED(canvas_done) struct canvas canvas = {0};
    return file_writer_commit(&table, FILE_QUICK, err) &&
           draw_value_page(&canvas, curve, price, false, err) &&
           figure_write(&canvas, FIGURE_PAPER,
                        CLAMP(CELL_PIXELS * PAGE_WIDTH / canvas.width, 4, CELL_PIXELS),
                        path_join(path, folder, VALUE_FIGURE_FILE), err);
}

/* Without its colours, a picture is blank. */
bool value_figure_print(const struct value_curve *curve, double price, FILE *stream,
                        struct error *err)
{
    SCOPED(canvas_done) struct canvas canvas = {0};
    if (!draw_value_page(&canvas, curve, price, true, err))
        return false;
    for (int y = 0; y < canvas.height; y++) {
        int owed = 0;
        for (int x = 0; x < canvas.width; x++) {
            const struct cell *cell = &canvas.cells[y * canvas.width + x];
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
    return true;
}
