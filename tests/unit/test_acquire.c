#include "unit.h"

#include <stdio.h>
#include <unistd.h>

#include "../../src/acquire/orienteering/lagrangian.h"
#include "opo/acquire/acquire.h"
#include "opo/base/macros.h"
#include "opo/base/random.h"

enum { MAX_TILES = 900, KINDS = 8 };

static struct error err;

struct puzzle {
    struct grid grid;
    struct acquire_settings settings;
    uint8_t closed[MAX_TILES];
    double rewards[MAX_TILES];
    struct acquirer *acquirer;
    struct route *route;
    struct acquire_proof proof;
};

static double random_reward(struct rng *rng, int kind)
{
    switch (kind % KINDS) {
    case 0:
        return 495 + rng_below(rng, 11);
    case 1:
        return rng_uniform(rng);
    case 2:
        return floor(1000 * pow(rng_uniform(rng), 6));
    case 3:
        return rng_normal(rng);
    case 4:
        return rng_below(rng, 4) == 0;
    case 5:
        return rng_below(rng, 5) == 0 ? 5 : -1;
    case 6:
        return 1e9 + rng_below(rng, 3);
    default:
        return rng_below(rng, 8) == 0 ? rng_normal(rng) * 1e8 : rng_uniform(rng);
    }
}

static void puzzle_init(struct puzzle *puzzle, struct grid grid, int range, int kind, int seed)
{
    struct rng rng = rng_from(seed);
    *puzzle = (struct puzzle){.grid = grid, .route = malloc(route_size(grid_size(grid)))};
    acquire_defaults(&puzzle->settings);
    puzzle->settings.range = range;
    for (int tile = 0; tile < grid_size(grid); tile++)
        puzzle->rewards[tile] = random_reward(&rng, kind);
}

static void puzzle_done(struct puzzle *puzzle)
{
    acquirer_delete(puzzle->acquirer);
    free(puzzle->route);
}

static bool puzzle_pose(struct puzzle *puzzle)
{
    acquirer_delete(puzzle->acquirer);
    const struct candidates tiles = {{DRAWING_GRID, grid_size(puzzle->grid), .grid = puzzle->grid},
                                     puzzle->closed};
    puzzle->acquirer = acquirer_open(&puzzle->settings, &tiles, &err);
    return puzzle->acquirer;
}

static void check_walk(const struct puzzle *puzzle)
{
    const struct route *route = puzzle->route;
    const int base = grid_index(puzzle->grid, puzzle->settings.base);
    uint8_t seen[MAX_TILES] = {0};
    require(route->length >= 1 && route->length <= puzzle->settings.range + 1);
    require(route->walk[0] == base && route->walk[route->length - 1] == base);
    seen[base] = 1;
    for (int i = 1; i < route->length; i++) {
        const struct tile a = grid_tile(puzzle->grid, route->walk[i - 1]);
        const struct tile b = grid_tile(puzzle->grid, route->walk[i]);
        require(grid_contains(puzzle->grid, b) && abs(a.row - b.row) + abs(a.col - b.col) == 1);
        assert_false(puzzle->closed[route->walk[i]]);
        seen[route->walk[i]] = 1;
    }
    assert_memory_equal(seen, route->seen, grid_size(puzzle->grid));
}

static double solve_with(struct puzzle *puzzle, struct acquire_request request, double seconds)
{
    if (!puzzle->acquirer)
        require_ok(puzzle_pose(puzzle), err);
    request.rewards = puzzle->rewards;
    require_ok(
        acquirer_prove(puzzle->acquirer, &request, seconds, puzzle->route, &puzzle->proof, &err),
        err);
    if (acquire_has_drone(&puzzle->settings))
        check_walk(puzzle);
    return route_total(puzzle->route, puzzle->rewards, grid_size(puzzle->grid));
}

static double solve(struct puzzle *puzzle, double seconds)
{
    return solve_with(puzzle, (struct acquire_request){0}, seconds);
}

/* Tries every walk. */
static double brute_force(struct puzzle *puzzle, struct tile at, int left)
{
    static const struct tile moves[] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
    const struct tile base = puzzle->settings.base;
    const int tile = grid_index(puzzle->grid, at);
    if (!grid_contains(puzzle->grid, at) || puzzle->closed[tile] ||
        abs(at.row - base.row) + abs(at.col - base.col) > left)
        return -INFINITY;
    const double reward = puzzle->rewards[tile];
    double best = tile_equal(at, base) ? 0 : -INFINITY;
    puzzle->rewards[tile] = 0;
    for (int i = 0; i < 4; i++) {
        const struct tile next = {at.row + moves[i].row, at.col + moves[i].col};
        best = fmax(best, brute_force(puzzle, next, left - 1));
    }
    puzzle->rewards[tile] = reward;
    return reward + best;
}

static void the_exact_route_is_that_of_brute_force(void **state)
{
    (void)state;
    struct rng rng = rng_from(2);
    for (int trial = 0; trial < 200; trial++) {
        const struct grid grid = {1 + rng_below(&rng, 5), 1 + rng_below(&rng, 6)};
        struct puzzle puzzle;
        puzzle_init(&puzzle, grid, rng_below(&rng, 14), trial, trial);
        const int base = rng_below(&rng, grid_size(grid));
        puzzle.settings.base = grid_tile(grid, base);
        puzzle.settings.effort = 0.01; /* or the proof would only confirm a route */
        for (int tile = 0; trial % 3 == 0 && tile < grid_size(grid); tile++)
            puzzle.closed[tile] = tile != base && rng_below(&rng, 5) == 0;

        const double best = brute_force(&puzzle, puzzle.settings.base, puzzle.settings.range);
        const double tolerance = 1e-12 * (1 + fabs(best));
        assert_near(solve(&puzzle, INFINITY), best, tolerance);
        assert_true(puzzle.proof.optimal);
        const double quick = solve(&puzzle, 0);
        assert_true(puzzle.proof.bound >= best - tolerance);
        assert_true(!puzzle.proof.optimal || quick >= best - tolerance);
        puzzle_done(&puzzle);
    }
}

static void the_bound_holds_and_matches_its_multipliers_after_any_number_of_steps(void **state)
{
    (void)state;
    for (int trial = 0; trial < 240; trial++) {
        struct puzzle puzzle;
        puzzle_init(&puzzle, (struct grid){2 + trial % 3, 4}, 8, trial % 2 ? 4 : 5, trial);
        puzzle.rewards[0] = 0;
        struct arena arena = {0};
        struct airspace space;
        struct lagrangian lagrangian;
        airspace_init(&space, puzzle.grid, puzzle.closed, puzzle.settings.base, 8, &arena);
        require(lagrangian_init(&lagrangian, &space, trial % 4 < 2 ? 2 : 4, SIZE_MAX, &arena));
        double rewards[MAX_TILES] = {0}, multipliers[MAX_TILES] = {0};
        for (int i = 0; i < space.open_count; i++) {
            rewards[space.open[i]] = puzzle.rewards[airspace_tile(&space, space.open[i])];
            multipliers[space.open[i]] = fmax(0, rewards[space.open[i]]);
        }
        const struct bound_plan plan = {{.cell = space.base}, .steps = 1 + trial % 5};
        const double bound = lagrangian_tighten(&lagrangian, rewards, multipliers, plan);
        assert_true(bound >= brute_force(&puzzle, puzzle.settings.base, 8) - 1e-9);
        assert_near(relaxation_at(&lagrangian.table, plan.from) +
                        lagrangian_constant(&lagrangian, rewards, multipliers),
                    bound, 0);
        for (int cell = 0; cell < space.cell_count; cell++)
            assert_near(lagrangian.table.multipliers[cell % 2][cell / 2], multipliers[cell], 0);
        arena_done(&arena);
        puzzle_done(&puzzle);
    }
}

static void the_usual_search_nearly_always_finds_the_optimum(void **state)
{
    (void)state;
    int misses = 0;
    for (int trial = 0; trial < 15; trial++) {
        struct puzzle puzzle;
        puzzle_init(&puzzle, (struct grid){12, 12}, 36, trial % 5, 100 + trial);
        const double quick = solve(&puzzle, 0);
        puzzle.settings.effort = 0.01;
        require_ok(puzzle_pose(&puzzle), err);
        const double best = solve(&puzzle, INFINITY);
        assert_true(puzzle.proof.optimal && quick <= best + 1e-9 && quick >= 0.98 * best);
        misses += quick < best - 1e-9;
        puzzle_done(&puzzle);
    }
    assert_in_range(misses, 0, 1);
}

static void a_route_does_not_depend_on_the_rewards_unit(void **state)
{
    (void)state;
    const double scales[] = {1e-280, 0.001, 3.7, 1e280};
    for (int kind = 0; kind < KINDS; kind++) {
        struct puzzle plain, scaled;
        puzzle_init(&plain, (struct grid){9, 11}, 28, kind, kind);
        puzzle_init(&scaled, plain.grid, 28, kind, kind);
        solve(&plain, 0);
        for (int i = 0; i < COUNT_OF(scales); i++) {
            for (int tile = 0; tile < grid_size(plain.grid); tile++)
                scaled.rewards[tile] = plain.rewards[tile] * scales[i];
            solve(&scaled, 0);
            assert_memory_equal(plain.route, scaled.route, route_size(grid_size(plain.grid)));
        }
        puzzle_done(&plain);
        puzzle_done(&scaled);
    }
}

static void a_warm_start_is_kept_unless_it_is_beaten(void **state)
{
    (void)state;
    struct puzzle puzzle;
    puzzle_init(&puzzle, (struct grid){12, 12}, 36, 2, 7);
    const double best = solve(&puzzle, INFINITY);
    assert_near(solve_with(&puzzle, (struct acquire_request){.warm = puzzle.route}, 0), best, 0);

    puzzle.closed[puzzle.route->walk[9]] = 1;
    require_ok(puzzle_pose(&puzzle), err);
    assert_true(solve_with(&puzzle, (struct acquire_request){.warm = puzzle.route}, 0) > best / 2);
    puzzle_done(&puzzle);
}

static void ample_range_takes_every_gain_and_no_needless_move(void **state)
{
    (void)state;
    struct puzzle puzzle;
    puzzle_init(&puzzle, (struct grid){6, 6}, ROUTE_MAX_RANGE, 1, 3);
    solve(&puzzle, 0);
    assert_true(puzzle.proof.optimal);
    assert_null(memchr(puzzle.route->seen, 0, 36));
    assert_in_range(puzzle.route->length, 37, 41);

    memset(puzzle.rewards, 0, sizeof puzzle.rewards);
    solve(&puzzle, 0);
    assert_true(puzzle.proof.optimal && puzzle.route->length == 1);
    puzzle_done(&puzzle);
}

static void a_search_that_is_cut_short_gives_a_route_and_a_true_bound(void **state)
{
    (void)state;
    struct puzzle puzzle;
    puzzle_init(&puzzle, (struct grid){12, 12}, 36, 3, 5);
    const double best = solve(&puzzle, INFINITY);
    const atomic_bool cancel = true;
    assert_true(solve_with(&puzzle, (struct acquire_request){.cancel = &cancel}, 60) < best);
    assert_true(!puzzle.proof.optimal && puzzle.proof.bound >= best);
    solve(&puzzle, 1e-9);
    assert_true(!puzzle.proof.optimal && puzzle.proof.bound >= best &&
                puzzle.proof.bound < 2 * best);
    puzzle_done(&puzzle);
}

static void a_long_route_on_a_large_map_finds_a_far_field(void **state)
{
    (void)state;
    struct puzzle puzzle;
    puzzle_init(&puzzle, (struct grid){30, 30}, 600, 1, 1);
    puzzle.settings.effort = 0.3;
    for (int tile = 0; tile < 900; tile++)
        puzzle.rewards[tile] += tile / 30 >= 20 && tile % 30 >= 20 ? 100 : 0;
    assert_true(solve(&puzzle, 0) > 100 * 100 + 300);
    puzzle_done(&puzzle);
}

static void assert_refused(struct puzzle *puzzle, const int32_t *tiles, int count, const char *why)
{
    assert_false(acquirer_adopt(puzzle->acquirer, tiles, count, puzzle->route, &err));
    assert_contains(err.message, why);
}

static void a_drawn_walk_is_checked_and_led_home(void **state)
{
    (void)state;
    struct puzzle puzzle;
    puzzle_init(&puzzle, (struct grid){4, 4}, 7, 0, 0);
    puzzle.closed[4] = 1;
    require_ok(puzzle_pose(&puzzle), err);
    require_ok(acquirer_adopt(puzzle.acquirer, (int32_t[]){0, 1, 5, 6}, 4, puzzle.route, &err),
               err);
    check_walk(&puzzle);
    assert_int_equal(puzzle.route->length, 7);
    assert_refused(&puzzle, (int32_t[]){1, 0}, 2, "start at the base, 0,0");
    assert_refused(&puzzle, (int32_t[]){0, 4}, 2, "1,0 is a no-fly");
    assert_refused(&puzzle, (int32_t[]){0, 5}, 2, "0,0 to 1,1 is not one move");
    assert_refused(&puzzle, (int32_t[]){0, 1, 2, 3, 7}, 5, "after move 4, to 1,3");
    assert_refused(&puzzle, (int32_t[]){0, 16}, 2, "leaves the grid");
    puzzle_done(&puzzle);
}

/* At most three tiles of the 3×4 grid, and a fourth if tile 0,0 is left out. */
static void write_constraints(char *path)
{
    FILE *file = fdopen(mkstemp(path), "w");
    require(file);
    fputs("Minimize\n cost: s_0_1\nSubject To\n count: - bonus", file);
    for (int tile = 0; tile < 12; tile++)
        fprintf(file, " + s_%d_%d", tile / 4, tile % 4);
    fputs(" <= 3\n either: bonus + s_0_0 <= 1\nEnd\n", file);
    require(fclose(file) == 0);
}

static void sensors_and_constraints_match_every_subset(void **state)
{
    (void)state;
    char path[] = P_tmpdir "/opo-XXXXXX";
    write_constraints(path);
    for (int trial = 0; trial < 2 * KINDS; trial++) {
        const bool sensors = trial < KINDS;
        struct puzzle puzzle;
        puzzle_init(&puzzle, (struct grid){3, 4}, OPTION_AUTO, trial, trial);
        puzzle.closed[5] = 1;
        puzzle.settings.sensors = sensors ? 4 : OPTION_AUTO;
        snprintf(puzzle.settings.constraints, OPTION_TEXT_SIZE, "%s", sensors ? "" : path);
        double best = -INFINITY;
        for (unsigned set = 0; set < 1 << 12; set++) {
            const int count = __builtin_popcount(set);
            double sum = 0;
            for (int tile = 0; tile < 12; tile++)
                sum += (set >> tile & 1) * puzzle.rewards[tile];
            if (!(set >> 5 & 1) && (sensors ? count == 4 : count <= (set & 1 ? 3 : 4)))
                best = fmax(best, sum);
        }
        assert_near(solve(&puzzle, 0), best, 1e-9 * fabs(best));
        assert_true(puzzle.proof.optimal && puzzle.route->length == 0);
        assert_true(
            acquirer_adopt(puzzle.acquirer, (int32_t[]){1, 2, 3, 4}, 4, puzzle.route, &err));
        assert_refused(&puzzle, (int32_t[]){0, 1, 2, 3, 4}, 5, sensors ? "4 sensors" : "break");
        puzzle_done(&puzzle);
    }
    unlink(path);
}

static const double *prices;

/* Chooses among four named sensors under these constraints, and gives the set as bits, or -1. */
static int choose_by_name(struct acquire_settings settings, const char *constraints)
{
    static const char *const names[] = {"north", "x[1,2]", "77 east", "end"};
    const struct candidates sensors = {{DRAWING_LIST, 4, names}, .prices = prices};
    char path[] = P_tmpdir "/opo-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    require(file && fprintf(file, "Subject To\n%s\nEnd\n", constraints) > 0 && fclose(file) == 0);
    snprintf(settings.constraints, OPTION_TEXT_SIZE, "%s", *constraints ? path : "");
    struct acquirer *acquirer = acquirer_open(&settings, &sensors, &err);
    unlink(path);
    if (!acquirer)
        return -1;
    struct route *route = malloc(route_size(4));
    const struct acquire_request request = {(double[]){4, 3, 2, 1.5}};
    require_ok(route && acquirer_solve(acquirer, &request, route, &err), err);
    const int set =
        route->seen[0] | route->seen[1] << 1 | route->seen[2] << 2 | route->seen[3] << 3;
    free(route);
    acquirer_delete(acquirer);
    return set;
}

static void sensors_need_no_grid(void **state)
{
    (void)state;
    struct acquire_settings any;
    acquire_defaults(&any);
    assert_int_equal(choose_by_name(any, "3 north + 2 x[1,2] + _77_east +\n end <= 4"), 14);
    assert_int_equal(choose_by_name(any, "north + end - y <= 0\nBounds\n y <= 1"), 7);
    assert_int_equal(choose_by_name(any, "north + south <= 1"), -1);
    assert_contains(err.message, "there is no sensor 'south'");
    assert_int_equal(choose_by_name(any, "north + south <= 1\nBinary\n north south"), -1);
    any.sensors = 2;
    assert_int_equal(choose_by_name(any, ""), 3);
}

static void a_sum_buys_the_best_sensors_and_free_ones_come_anyway(void **state)
{
    (void)state;
    struct acquire_settings any;
    acquire_defaults(&any);
    prices = (const double[]){0.25, 0.1, 0.2, 0};
    assert_int_equal(choose_by_name(any, ""), 15);
    assert_int_equal(choose_by_name(any, "north + x[1,2] + _77_east + end <= 1"), 9);
    any.spend = 0.3; /* less than 0.1 + 0.2, in binary */
    assert_int_equal(choose_by_name(any, ""), 14);
    any.spend = 0.29;
    assert_int_equal(choose_by_name(any, ""), 9);
    any.spend = 0;
    assert_int_equal(choose_by_name(any, ""), -1);
    assert_contains(err.message, "buys nothing: the cheapest of the sensors costs 0.1");
    any.sensors = 1;
    assert_int_equal(choose_by_name(any, ""), -1);
    assert_contains(err.message, "--sensors and --spend exclude each other");
    any.spend = OPTION_AUTO;
    assert_int_equal(choose_by_name(any, ""), 9);
    prices = NULL;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_exact_route_is_that_of_brute_force),
        cmocka_unit_test(the_bound_holds_and_matches_its_multipliers_after_any_number_of_steps),
        cmocka_unit_test(the_usual_search_nearly_always_finds_the_optimum),
        cmocka_unit_test(a_route_does_not_depend_on_the_rewards_unit),
        cmocka_unit_test(a_warm_start_is_kept_unless_it_is_beaten),
        cmocka_unit_test(ample_range_takes_every_gain_and_no_needless_move),
        cmocka_unit_test(a_search_that_is_cut_short_gives_a_route_and_a_true_bound),
        cmocka_unit_test(a_long_route_on_a_large_map_finds_a_far_field),
        cmocka_unit_test(a_drawn_walk_is_checked_and_led_home),
        cmocka_unit_test(sensors_and_constraints_match_every_subset),
        cmocka_unit_test(sensors_need_no_grid),
        cmocka_unit_test(a_sum_buys_the_best_sensors_and_free_ones_come_anyway),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
