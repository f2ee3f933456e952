/* A table's sensors, costs and decisions, read back from the cells. */
#include <locale.h>
#include <math.h>
#include <string.h>

#include "../../src/ui/diagrams/graph_layout.h"
#include "../../src/ui/panels/loop_panels.h"
#include "../../src/ui/widgets/plot.h"
#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "unit.h"

/* A made-up table in which each sensor reads one cost, and one row of it. */
struct sample {
    struct arena arena;
    struct decision_kind kind;
    struct decision_problem problem;
    struct table_schema table;
    struct prediction prediction;
    struct table_placement placed;
    struct loop_picture picture;
    struct canvas canvas;
    double *pi, *x, *y;
    float *costs, *chosen, *best;
    struct route *route;
};

static void sample_done(struct sample *sample)
{
    arena_done(&sample->arena);
    table_placement_done(&sample->placed);
    canvas_done(&sample->canvas);
}

static void sample_init(struct sample *sample, enum drawing_kind kind, int count, bool located,
                        struct rng *rng)
{
    struct arena *arena = &sample->arena;
    const int nodes = 2 + count / 3;
    const char **names = ARENA_ARRAY(arena, const char *, count);
    int *indices = ARENA_ARRAY(arena, int, 4 * count + 1), *from = indices + count + 1,
        *to = from + count;
    double *numbers = ARENA_ARRAY(arena, double, 4 * (count + 2));
    float *floats = ARENA_ARRAY(arena, float, 3 * count);
    struct table_column *columns = ARENA_ARRAY(arena, struct table_column, count);
    sample->route = arena_take(arena, route_size(count), 1);
    require(!arena->failed);
    sample->pi = numbers + count + 2;
    sample->x = sample->pi + count + 2;
    sample->y = sample->x + count + 2;
    sample->costs = floats;
    sample->chosen = floats + count;
    sample->best = floats + 2 * count;
    for (int i = 0; i < count + 2; i++) {
        sample->x[i] = rng_below(rng, 1000);
        sample->y[i] = rng_below(rng, 1000);
    }
    for (int i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, count > 100 ? "a|very long \033[2J地図 name s%d" : "s%d", i);
        names[i] = arena_copy_text(arena, name);
        columns[i] = (struct table_column){names[i], COLUMN_NUMBER, .width = 1};
        indices[i + 1] = i + 1;
        from[i] = rng_below(rng, nodes);
        to[i] = rng_below(rng, nodes);
        numbers[i] = 1;
        sample->pi[i] = i;
        sample->costs[i] = (float)rng_below(rng, 100) - 20;
    }
    sample->kind.noun = kind == DRAWING_GRAPH ? "path" : "decision";
    sample->problem = (struct decision_problem){&sample->kind, .variables = count, .binary = true,
                                                .drawing = {DRAWING_LIST, count, .names = names}};
    sample->table = (struct table_schema){
        {count, 1, count},  &sample->problem,        sample->problem.drawing, numbers,
        .columns = columns, .first_column = indices, .cost_reading = indices};
    *(kind == DRAWING_GRAPH ? &sample->problem.drawing : &sample->table.sensors) =
        (struct drawing){kind,
                         count,
                         names,
                         .x = located ? sample->x : NULL,
                         .y = located ? sample->y : NULL,
                         .nodes = nodes,
                         .from = from,
                         .to = to,
                         .goal = 1};
    sample->prediction =
        (struct prediction){.pi = sample->pi,
                            .route = sample->route,
                            .range = -1,
                            .problem = &sample->problem,
                            .sensors = &sample->table.sensors,
                            .table = &sample->table,
                            .row = {floats, sample->route->seen, floats, floats, floats,
                                    sample->chosen, sample->best, .regret = 0}};
}

/* In the middle of a canvas that is one cell larger all round. */
static void draw(struct sample *sample, enum loop_panel which, int width, int height, int cursor)
{
    struct error err;
    if (!sample->placed.sensors.counterparts)
        require_ok(table_place(&sample->placed, &sample->table, &err), err);
    require_ok(canvas_reset(&sample->canvas, width + 2, height + 2, &err), err);
    sample->picture = loop_picture_of(&sample->prediction, &sample->placed);
    sample->picture.sensors.cursor = sample->picture.costs.cursor = cursor;
    loop_panel_draw(NULL, area_inset(canvas_area(&sample->canvas), 1, 1), &sample->picture, which);
}

/* The first cell that a click on this item would hit, as an index; or -1. */
static int find_item(const struct canvas *canvas, int item)
{
    for (int i = 0; i < canvas->width * canvas->height; i++)
        if (canvas->cells[i].hit_kind != HIT_NOTHING && canvas->cells[i].hit == item)
            return i;
    return -1;
}

static void any_table_stays_inside_any_panel(void **state)
{
    (void)state;
    static const int counts[] = {1, 2, 6, 48, 207, 1000};
    static const double odd[] = {NAN, INFINITY, -1e300, 1e-300, 0};
    struct rng rng = rng_from(1);
    for (int trial = 0; trial < 240; trial++) {
        SCOPED(sample_done) struct sample sample = {0};
        const int count = counts[trial % COUNT_OF(counts)], kind = rng_below(&rng, 4);
        sample_init(&sample,
                    kind == 0   ? DRAWING_LIST
                    : kind == 1 ? DRAWING_POINTS
                                : DRAWING_GRAPH,
                    count, kind != 3, &rng);
        for (int i = 0; i < count; i++) {
            sample.route->seen[i] = rng_below(&rng, 5) == 0;
            sample.chosen[i] = (float)rng_below(&rng, 2 + trial % 2);
            sample.best[i] = (float)rng_below(&rng, 2);
        }
        sample.pi[rng_below(&rng, count)] = odd[rng_below(&rng, COUNT_OF(odd))];
        sample.costs[rng_below(&rng, count)] = trial % 5 ? 0 : INFINITY;
        sample.x[rng_below(&rng, count)] = trial % 7 ? 0 : NAN;
        for (int which = LOOP_PI; which <= LOOP_BEST_DECISION; which++) {
            draw(&sample, which, rng_below(&rng, 120), rng_below(&rng, 40), rng_below(&rng, count));
            const struct canvas *canvas = &sample.canvas;
            for (int i = 0; i < canvas->width * canvas->height; i++) {
                const int x = i % canvas->width, y = i / canvas->width;
                const uint32_t glyph = canvas->cells[i].glyph;
                assert_true(glyph == 0 || glyph >= ' ');
                if (x == 0 || y == 0 || x == canvas->width - 1 || y == canvas->height - 1)
                    assert_int_equal(glyph, ' ');
            }
        }
    }
}

static void bars_are_ranked_and_keep_the_cursor_in_sight(void **state)
{
    (void)state;
    struct rng rng = rng_from(2);
    SCOPED(sample_done) struct sample sample = {0};
    sample_init(&sample, DRAWING_LIST, 90, false, &rng);
    for (int cursor = 1; cursor < 89; cursor++) {
        draw(&sample, LOOP_PI, 27, 10, cursor);
        const int above = find_item(&sample.canvas, cursor + 1),
                  here = find_item(&sample.canvas, cursor);
        assert_in_range(find_item(&sample.canvas, 89), 0, above);
        assert_int_equal(here, above + sample.canvas.width);
        assert_int_equal(find_item(&sample.canvas, cursor - 1), here + sample.canvas.width);
    }
}

static void a_decision_lists_its_mistakes_first(void **state)
{
    (void)state;
    struct rng rng = rng_from(3);
    SCOPED(sample_done) struct sample sample = {0};
    sample_init(&sample, DRAWING_LIST, 48, false, &rng);
    for (int i = 0; i < 30; i++)
        sample.chosen[i] = sample.best[i] = 1;
    sample.chosen[40] = sample.best[45] = 1;
    draw(&sample, LOOP_DECISION, 27, 6, 47);
    assert_int_equal(sample.canvas.cells[MAX(find_item(&sample.canvas, 40), 0)].glyph, U'●');
    assert_int_equal(sample.canvas.cells[find_item(&sample.canvas, 45) + 1].glyph, U'○');
    assert_int_equal(find_item(&sample.canvas, 35), -1);
}

static void points_lie_on_their_coordinates(void **state)
{
    (void)state;
    struct rng rng = rng_from(4);
    SCOPED(sample_done) struct sample sample = {0};
    sample_init(&sample, DRAWING_POINTS, 3, true, &rng);
    memcpy(sample.x, (double[]){-118.5, -118.1, -118.3}, 3 * sizeof(double));
    memcpy(sample.y, (double[]){34, 34, 34.2}, 3 * sizeof(double));
    draw(&sample, LOOP_PI, 44, 14, -1);
    const int width = sample.canvas.width;
    const int west = find_item(&sample.canvas, 0), east = find_item(&sample.canvas, 1),
              north = find_item(&sample.canvas, 2);
    assert_int_equal(west / width, east / width);
    assert_true(east - west > 30 && west / width - north / width > 8);
    assert_in_range(2 * (north % width), west % width + east % width - 2,
                    west % width + east % width + 2);
}

/* Below and above the number of pivots. */
static void a_lattice_is_laid_out_as_one(void **state)
{
    (void)state;
    for (int rows = 4; rows <= 24; rows += 20) {
        enum { MOST = 24 * 48 };
        static int from[2 * MOST], to[2 * MOST];
        static double x[MOST], y[MOST];
        const int cols = 2 * rows, nodes = rows * cols;
        struct drawing graph = {DRAWING_GRAPH, .nodes = nodes, .from = from, .to = to,
                                .goal = nodes - 1};
        for (int n = 0; n < 2 * nodes; n++) {
            from[graph.count] = n / 2;
            to[graph.count] = n / 2 + (n % 2 ? cols : 1);
            graph.count += n % 2 ? to[graph.count] < nodes : to[graph.count] % cols != 0;
        }
        assert_true(graph_layout(&graph, x, y));
        for (int a = 0; a < graph.count; a++) {
            const double across = x[to[a]] - x[from[a]], up = y[to[a]] - y[from[a]];
            assert_true(hypot(across, up) > 0.5 && hypot(across, up) < 2);
            assert_true(to[a] == from[a] + 1 ? across > fabs(up) : fabs(up) > fabs(across));
        }
    }
}

static void names_keep_both_ends_and_words_suit_the_data(void **state)
{
    (void)state;
    const struct items items = {
        {DRAWING_LIST, 4,
         .names = (const char *[]){"speed at junction 12", "a|地図地図地図b",
                                   "flow in main 7 (litres)", "flow in main 8 (litres)"}},
        .cursor = -1};
    assert_string_equal(item_name(&items, 0, 11).text, "speed…on 12");
    assert_string_equal(item_name(&items, 0, 20).text, "speed at junction 12");
    assert_string_equal(item_name(&items, 2, 16).text, "flow …7 (litres)");
    assert_string_equal(item_name(&items, 3, 9).text, "flow i…8…");
    for (int width = 3; width < 18; width++)
        assert_in_range(drawn_width(item_name(&items, 1, width).text), 1, width);
    assert_null(strchr(item_name(&items, 1, 30).text, '|'));

    const struct decision_kind kind = {.noun = "decision"};
    const struct prediction prediction = {.problem =
                                              &(struct decision_problem){&kind, .maximise = true},
                                          .table = &(struct table_schema){0}};
    assert_string_equal(WORDS(&prediction, "Path on map 3|Tiles' costs, mapped by pi-maps"),
                        "Decision on row 3|Sensors' values, mapped by pi-maps");
}

static void late_gains_take_a_third_of_a_curve(void **state)
{
    (void)state;
    double steps[100], values[100];
    struct axis axis = {0};
    for (int i = 0; i < 100; i++) {
        steps[i] = i + 1;
        values[i] = 0.024 + 0.26 * exp(-i / 2.0) + 0.004 * (1 - i / 100.0);
    }
    axis_include_all(&axis, values, 100);
    assert_true(axis_share(&axis, values[50]) < 0.01);
    axis_stretch(&axis, (struct series){100, steps, values});
    assert_true(axis_share(&axis, values[50]) > 0.25 && axis_share(&axis, values[50]) < 0.5);
    assert_true(axis_share(&axis, values[0]) == 1 && axis_share(&axis, values[99]) == 0);
}

int main(void)
{
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        return 77;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_table_stays_inside_any_panel),
        cmocka_unit_test(bars_are_ranked_and_keep_the_cursor_in_sight),
        cmocka_unit_test(a_decision_lists_its_mistakes_first),
        cmocka_unit_test(points_lie_on_their_coordinates),
        cmocka_unit_test(a_lattice_is_laid_out_as_one),
        cmocka_unit_test(names_keep_both_ends_and_words_suit_the_data),
        cmocka_unit_test(late_gains_take_a_third_of_a_curve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
