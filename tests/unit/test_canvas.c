/* The drawing toolkit, read back from its cells. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "../../src/ui/terminal/display.h"
#include "../../src/ui/views/dashboard_layout.h"
#include "../../src/ui/widgets/plot.h"
#include "../../src/ui/widgets/widgets.h"
#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/train/trainer.h"
#include "unit.h"

static struct canvas canvas;

static struct area fresh(int width, int height)
{
    struct error err;
    require_ok(canvas_reset(&canvas, width, height, &err), err);
    return canvas_area(&canvas);
}

static const struct cell *cell_at(int x, int y)
{
    const struct cell *cell = area_cell(canvas_area(&canvas), x, y);
    require(cell);
    return cell;
}

static const char *row_text(int y)
{
    static char text[2048];
    int length = 0;
    for (int x = 0; x < canvas.width; x++)
        if (cell_at(x, y)->glyph)
            length += sprintf(text + length, "%lc", cell_at(x, y)->glyph);
    return text;
}

static void text_is_safe_and_clipped(void **state)
{
    (void)state;
    const struct area area = fresh(8, 4);
    draw_text(area, 0, 0, INK_PLAIN, "a\033[2J\xff\xc2\x9b");
    assert_string_equal(row_text(0), "a?[2J?? ");
    draw_text(area, 0, 1, INK_PLAIN, "地図地図地図");
    assert_string_equal(row_text(1), "地図地… ");
    draw_glyph(area, 1, 1, INK_PLAIN, 'x');
    assert_string_equal(row_text(1), " x図地… ");
    draw_text(area, 0, 2, INK_PLAIN, "θ\u0302=1");
    assert_string_equal(row_text(2), "θ=1     ");
    assert_int_equal(cell_at(0, 2)->accent, 0x302);
    text_use_ascii(true);
    draw_text(area, 0, 3, INK_PLAIN, "π ≤ 1");
    text_use_ascii(false);
    assert_string_equal(row_text(3), "pi <= 1 ");
}

static void formulas_have_an_ascii_spelling(void **state)
{
    (void)state;
    const struct area area = fresh(80, 1);
    text_use_ascii(true);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        draw_text(area, 0, 0, INK_PLAIN, "%s", stage_table[stage].formula);
        assert_null(strchr(row_text(0), '?'));
    }
    text_use_ascii(false);
}

static void paragraphs_wrap(void **state)
{
    (void)state;
    struct area area = fresh(9, 3);
    assert_int_equal(paragraph_height("one two three\nfour", 9), 3);
    draw_paragraph(&area, INK_PLAIN, "one two three\nfour five six");
    assert_string_equal(row_text(0), "one two  ");
    assert_string_equal(row_text(1), "three    ");
    assert_string_equal(row_text(2), "four fiv…");
    assert_true(area_empty(area));
}

static void numbers_are_short(void **state)
{
    (void)state;
    assert_string_equal(number_label(9.996, 3).text, "10.0");
    assert_string_equal(number_label(-0.012345, 2).text, "-0.012");
    assert_string_equal(number_label(3e-7, 2).text, "3.0e-7");
    assert_string_equal(number_label(NAN, 2).text, "–");
    assert_string_equal(count_label(-123456).text, "-123,456");
    assert_string_equal(count_label(1204).text, "1,204");
}

static uint32_t shown_in_256(uint32_t colour)
{
    const struct cell cell = {.glyph = U'▀', .ink = colour, .paper = colour, .flags = CELL_PICTURE};
    const int index = display_cell(&(struct display){.colours = COLOURS_256}, &cell).paper;
    assert_in_range(index, 16, 255);
    return display_palette(index);
}

/* Relative luminance, as WCAG defines it. */
static double luminance(uint32_t colour)
{
    static const double weights[] = {0.2126, 0.7152, 0.0722};
    double sum = 0;
    for (int c = 0; c < 3; c++) {
        const double level = colour_channel(colour, c) / 255.0;
        sum += weights[c] * (level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4));
    }
    return sum;
}

/* A colour-blind viewer, or one with a grey projector, reads a ramp by its lightness. */
static void ramps_rise_in_256_colours(void **state)
{
    (void)state;
    for (enum ramp ramp = RAMP_VIRIDIS; ramp <= RAMP_HEAT; ramp++) {
        double before = 0;
        for (int i = 0; i <= 200; i++) {
            const double now =
                luminance(shown_in_256(scale_colour((struct scale){ramp, 0, 200}, i)));
            assert_true(now >= before);
            before = now;
        }
        assert_true(before > 0.9);
    }
    for (int index = 16; index < 256; index++)
        assert_int_equal(shown_in_256(display_palette(index)), display_palette(index));
}

static void roles_can_be_read_on_their_backgrounds(void **state)
{
    (void)state;
    for (enum theme theme = THEME_AUTO; theme <= THEME_LIGHT; theme++) {
        for (uint32_t role = INK_FAINT; role < INK_SERIES + SERIES_COUNT; role++) {
            const struct cell cell = {.glyph = 'a', .ink = role, .paper = INK_PLAIN};
            const struct shown_cell shown =
                display_cell(&(struct display){COLOURS_256, theme, false}, &cell);
            const double light = luminance(display_palette(shown.ink)) + 0.05;
            const double least = role == INK_BORDER ? 2.5 : theme == THEME_AUTO ? 2.75 : 3;
            assert_int_equal(shown.paper, DISPLAY_DEFAULT);
            assert_true(theme == THEME_LIGHT || light / 0.05 >= least);
            assert_true(theme == THEME_DARK || 1.05 / light >= least);
        }
    }
}

static void signs_survive_without_colour(void **state)
{
    (void)state;
    const struct area area = fresh(2, 1);
    for (int x = 0; x < 2; x++) {
        const uint32_t colour = scale_colour((struct scale){RAMP_DIVERGING, -1, 1}, 2 * x - 1);
        draw_pixels(area, x, 0, colour, colour);
    }
    const struct display plain = {.colours = COLOURS_NONE, .ascii = true};
    assert_int_equal(display_cell(&plain, cell_at(0, 0)).glyph, '=');
    assert_int_equal(display_cell(&plain, cell_at(1, 0)).glyph, '@');
}

static uint32_t index_as_colour(const void *context, struct half_cell at)
{
    const int tile = at.tile;
    (void)context;
    return (uint32_t)tile;
}

/* At any size the cursor is in sight, each shown tile has its own colour, and a click finds it. */
static void tilemaps_show_and_find_their_tiles(void **state)
{
    (void)state;
    struct rng rng = rng_from(1);
    for (int trial = 0; trial < 400; trial++) {
        const struct grid grid = {1 + rng_below(&rng, 32), 1 + rng_below(&rng, 32)};
        const struct tile cursor = grid_tile(grid, rng_below(&rng, grid_size(grid)));
        const struct tilemap tilemap =
            tilemap_place(fresh(1 + rng_below(&rng, 90), 1 + rng_below(&rng, 40)), grid, cursor);
        tilemap_paint(&tilemap, index_as_colour, NULL);
        tilemap_cursor(&tilemap, (struct tile){-1, -1});
        bool painted[32 * 32] = {0};
        for (int i = 0; i < canvas.width * canvas.height; i++) {
            const struct cell *cell = &canvas.cells[i];
            if (cell->flags & CELL_PICTURE) {
                assert_int_equal(cell->hit, cell->ink);
                painted[cell->ink] = painted[cell->paper] = true;
            }
        }
        int count = 0;
        for (int i = 0; i < grid_size(grid); i++)
            count += painted[i];
        assert_int_equal(count, grid_size(tilemap.shown));
        assert_true(painted[grid_index(grid, cursor)]);
    }
}

static void routes_and_paths_have_glyphs(void **state)
{
    (void)state;
    const struct tilemap tilemap =
        tilemap_place(fresh(6, 2), (struct grid){2, 3}, (struct tile){0});
    tilemap_walk(&tilemap, (int32_t[]){0, 1, 2, 1, 4, 3, 0}, 7, COLOUR_ROUTE);
    assert_string_equal(row_text(0), "┏━┳━╸ ");
    assert_string_equal(row_text(1), "┗━┛   ");
    fresh(6, 2);
    tilemap_decisions(&tilemap, (float[]){1, 1, 0, 0, 0, 1}, (float[]){1, 0, 0, 0, 1, 1}, true);
    assert_string_equal(row_text(0), "●○●   ");
    assert_string_equal(row_text(1), "   ○●○");
}

static void plots_put_points_at_their_ticks(void **state)
{
    (void)state;
    struct plot plot = {0};
    const double corners[] = {0, 10};
    axis_include_all(&plot.x, corners, 2);
    axis_include_all(&plot.y, corners, 2);
    plot_begin(&plot, fresh(24, 6));
    plot_point(&plot, 5, 5, INK_PLAIN, '*');
    plot_point(&plot, 10, 10, INK_PLAIN, '+');
    plot_point(&plot, 11, 5, INK_PLAIN, '!');
    assert_string_equal(row_text(0), "10┤                    +");
    assert_string_equal(row_text(2), " 5┤          *          ");
    assert_string_equal(row_text(5), "  ╰0─────────5────────10");

    plot.x = (struct axis){.name = "range, in moves", .ranged = true, .high = 36};
    plot_begin(&plot, fresh(37, 2));
    assert_contains(row_text(1), "─10─");
}

static void plots_take_any_numbers(void **state)
{
    (void)state;
    static const double odd[] = {0,    1,     -1,     1 + 1e-15, 5e-324,  1e-299,
                                 1e18, 1e299, -1e308, NAN,       INFINITY};
    struct rng rng = rng_from(2);
    for (int trial = 0; trial < 2000; trial++) {
        double values[4];
        for (int i = 0; i < COUNT_OF(values); i++)
            values[i] = odd[rng_below(&rng, COUNT_OF(odd))];
        struct plot plot = {.x.whole = trial & 1, .y = {"name", .logarithmic = trial & 2}};
        axis_include_all(&plot.x, values, 2);
        axis_include_all(&plot.y, values + 1, 2);
        const struct area area =
            area_inset(fresh(2 + rng_below(&rng, 30), 2 + rng_below(&rng, 12)), 1, 1);
        plot_begin(&plot, area);
        plot_line(&plot, (struct series){3, values, values + 1}, INK_PLAIN);
        plot_bar(&plot, values[0], values[1], values[2], INK_PLAIN);
        plot_set_hits(&plot);
        draw_histogram(area, "x", values, 4, values[0], values[3], INK_PLAIN);
        draw_sparkline(area, values, 4, INK_PLAIN);
        draw_scale(area, scale_fit(RAMP_DIVERGING, values, 4));
        for (int y = 0; y < canvas.height; y++)
            assert_true(cell_at(0, y)->glyph == ' ' && cell_at(canvas.width - 1, y)->glyph == ' ');
    }
}

static void a_zoomed_panel_fills_the_body(void **state)
{
    (void)state;
    const struct area body = fresh(20, 4);
    struct panels panels = {.body = body, .focus = 1, .zoomed = true};
    assert_true(area_empty(panel_open(&panels, area_column_of(body, 0, 2), "One").inside));
    assert_int_equal(panel_open(&panels, area_column_of(body, 1, 2), "A title that is too long|Two")
                         .inside.width,
                     18);
    assert_string_equal(row_text(0), "╭ Two ─────────────╮");
    assert_int_equal(panels_find(&panels, "two"), 1);
}

static bool overlap(struct area a, struct area b)
{
    return MAX(a.x, b.x) < MIN(a.x + a.width, b.x + b.width) &&
           MAX(a.y, b.y) < MIN(a.y + a.height, b.y + b.height);
}

static void check_layout(int width, int height, struct grid grid)
{
    const struct dashboard_layout layout =
        dashboard_layout((struct area){NULL, 0, 0, width, height}, grid);
    struct area panels[FIGURE_1_PANELS + 3] = {layout.tile, layout.training, layout.inspector};
    memcpy(panels + 3, layout.maps, sizeof layout.maps);
    int covered = 0;
    for (int i = 0; i < 3 + layout.map_count; i++) {
        assert_true(i == 0 || (panels[i].width >= 15 && panels[i].height >= 6));
        assert_true(panels[i].x + panels[i].width <= width &&
                    panels[i].y + panels[i].height <= height);
        for (int j = 0; j < i; j++)
            assert_false(overlap(panels[i], panels[j]));
        covered += panels[i].width * panels[i].height;
    }
    assert_int_equal(covered, width * height);
    if (width >= 80 && height >= 21 && grid.rows <= 18 && grid.cols <= 18)
        assert_true(grid_equal(
            tilemap_place(area_inset(layout.maps[0], 1, 1), grid, (struct tile){0}).shown, grid));
}

static void the_dashboard_tiles_any_window(void **state)
{
    (void)state;
    static const struct grid grids[] = {{12, 12}, {18, 18}, {30, 30}, {6, 40}, {40, 6}, {2, 2}};
    for (int g = 0; g < COUNT_OF(grids); g++)
        for (int width = 60; width <= 400; width += 5)
            for (int height = 12; height <= 110; height += 3)
                check_layout(width, height, grids[g]);
    assert_int_equal(dashboard_layout((struct area){NULL, 0, 0, 200, 51}, grids[0]).map_count, 6);
    const struct dashboard_layout large =
        dashboard_layout((struct area){NULL, 0, 0, 120, 34}, grids[2]);
    assert_true(dashboard_shows_all(&large, grids[2]));
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_safe_and_clipped),
        cmocka_unit_test(formulas_have_an_ascii_spelling),
        cmocka_unit_test(paragraphs_wrap),
        cmocka_unit_test(numbers_are_short),
        cmocka_unit_test(ramps_rise_in_256_colours),
        cmocka_unit_test(roles_can_be_read_on_their_backgrounds),
        cmocka_unit_test(signs_survive_without_colour),
        cmocka_unit_test(tilemaps_show_and_find_their_tiles),
        cmocka_unit_test(routes_and_paths_have_glyphs),
        cmocka_unit_test(plots_put_points_at_their_ticks),
        cmocka_unit_test(plots_take_any_numbers),
        cmocka_unit_test(a_zoomed_panel_fills_the_body),
        cmocka_unit_test(the_dashboard_tiles_any_window),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    canvas_done(&canvas);
    return failed;
}
