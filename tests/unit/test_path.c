#include "unit.h"

#include "opo/base/random.h"
#include "opo/decide/decision.h"
#include "opo/decide/path.h"
#include "opo/solve/lp.h"

enum { MAX_TILES = 100, MAPS = 19 };

static struct error err;

static double path_cost(const float *costs, const uint8_t *on_path, int tiles)
{
    double sum = 0;
    for (int tile = 0; tile < tiles; tile++)
        sum += costs[tile] * (float)on_path[tile];
    return sum;
}

static float random_cost(struct rng *rng, int kind)
{
    switch (kind % 4) {
    case 0:
        return (float)rng_between(rng, 0.1, 10);
    case 1:
        return (float)rng_below(rng, 3); /* ties and free tiles */
    case 2:
        return rng_below(rng, 2) ? 100 : 1;
    default:
        return 0;
    }
}

static struct tile random_tile(struct rng *rng, struct grid grid)
{
    return grid_tile(grid, rng_below(rng, grid_size(grid)));
}

static void check_steps(struct grid grid, const int *steps, int length, struct tile start,
                        struct tile goal, const uint8_t *on_path)
{
    assert_int_equal(steps[0], grid_index(grid, start));
    assert_int_equal(steps[length - 1], grid_index(grid, goal));
    for (int i = 1; i < length; i++) {
        const struct tile a = grid_tile(grid, steps[i - 1]), b = grid_tile(grid, steps[i]);
        assert_true(abs(a.row - b.row) <= 1 && abs(a.col - b.col) <= 1);
        assert_true(on_path[steps[i]]);
    }
    for (int tile = 0; tile < grid_size(grid); tile++)
        length -= on_path[tile];
    assert_int_equal(length, 0);
}

static void sweeps_agree_with_the_linear_programme(void **state)
{
    (void)state;
    struct rng rng = rng_from(1);
    for (int trial = 0; trial < 24; trial++) {
        const struct grid grid = {1 + trial % 8, 1 + trial * 7 % 10};
        const int tiles = grid_size(grid);
        const struct tile start = random_tile(&rng, grid), goal = random_tile(&rng, grid);
        float costs[MAPS * MAX_TILES];
        uint8_t swept[MAPS * MAX_TILES], reference[MAPS * MAX_TILES];
        for (int i = 0; i < MAPS * tiles; i++)
            costs[i] = random_cost(&rng, i / tiles);

        struct path_solver *sweeps = path_solver_new(grid, PATH_SWEEP, &err);
        struct path_solver *lp = path_solver_new(grid, PATH_LP, &err);
        require_ok(path_solve_batch(sweeps, start, goal, costs, MAPS, swept, &err), err);
        require_ok(path_solve_batch(lp, start, goal, costs, MAPS, reference, &err), err);
        for (int at = 0; at < MAPS * tiles; at += tiles) {
            assert_near(path_cost(costs + at, swept + at, tiles),
                        path_cost(costs + at, reference + at, tiles), 1e-4);
            int steps[MAX_TILES], length;
            require_ok(path_solve(sweeps, start, goal, costs + at, steps, &length, &err), err);
            check_steps(grid, steps, length, start, goal, swept + at);
        }
        path_solver_delete(sweeps);
        path_solver_delete(lp);
    }
}

static void a_maze_with_more_turns_than_sweeps_is_solved(void **state)
{
    (void)state;
    enum { ROWS = 5, COLS = 201 };
    float costs[ROWS * COLS];
    uint8_t on_path[ROWS * COLS];
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < COLS; col++)
            costs[row * COLS + col] = col % 2 && row != (col % 4 == 1 ? ROWS - 1 : 0) ? 1e6f : 1;
    struct path_solver *solver = path_solver_new((struct grid){ROWS, COLS}, PATH_SWEEP, &err);
    require_ok(path_solve_batch(solver, (struct tile){0, 0}, (struct tile){ROWS - 1, COLS - 1},
                                costs, 1, on_path, &err),
               err);
    assert_near(path_cost(costs, on_path, ROWS * COLS), 101 * 3 + 100 + 2, 0);
    path_solver_delete(solver);
}

static void doubles_keep_differences_that_floats_lose(void **state)
{
    (void)state;
    const double costs[] = {9, 1 + 1e-12, 9, 1, 5, 1, 9, 1, 9};
    int steps[9], length;
    struct path_solver *solver = path_solver_new((struct grid){3, 3}, PATH_SWEEP, &err);
    require_ok(path_solve_precise(solver, (struct tile){1, 0}, (struct tile){1, 2}, costs, steps,
                                  &length, &err),
               err);
    assert_int_equal(length, 3);
    assert_int_equal(steps[1], 7);
    path_solver_delete(solver);
}

static void bad_costs_and_ends_are_refused_by_place(void **state)
{
    (void)state;
    const float bad[] = {-1, NAN, -INFINITY};
    const struct tile start = {0, 0}, goal = {1, 2};
    uint8_t on_path[6];
    struct path_solver *solver = path_solver_new((struct grid){2, 3}, PATH_SWEEP, &err);
    for (int i = 0; i < 3; i++) {
        const float costs[] = {1, 1, 1, bad[i], 1, 1};
        assert_false(path_solve_batch(solver, start, goal, costs, 1, on_path, &err));
        assert_contains(err.message, "tile 1,0");
    }
    assert_false(path_solve_batch(solver, start, (struct tile){2, 0}, bad, 0, on_path, &err));
    assert_contains(err.message, "goal 2,0");
    path_solver_delete(solver);
}

static void the_grid_is_a_decision_problem(void **state)
{
    (void)state;
    struct rng rng = rng_from(2);
    const struct grid grid = {4, 5};
    const struct tile start = {3, 0}, goal = {0, 4};
    float costs[MAPS * 20], decisions[MAPS * 20];
    uint8_t on_path[MAPS * 20];
    for (int i = 0; i < MAPS * 20; i++)
        costs[i] = i == 7 ? NAN : (float)rng_normal(&rng);
    struct decision_problem *problem = decision_grid_path(grid, start, goal, false, &err);
    struct decision_solver *solver = decision_solver_new(problem, &err);
    struct path_solver *lp = path_solver_new(grid, PATH_LP, &err);
    assert_false(decision_solve_batch(solver, costs, MAPS, decisions, &err));
    decision_clamp(problem, 0.25f, costs, MAPS);
    assert_near(costs[7], 0.25, 0);
    require_ok(decision_solve_batch(solver, costs, MAPS, decisions, &err), err);
    require_ok(path_solve_batch(lp, start, goal, costs, MAPS, on_path, &err), err);
    for (int at = 0; at < MAPS * 20; at += 20)
        assert_near(decision_value(costs + at, decisions + at, 20),
                    path_cost(costs + at, on_path + at, 20), 1e-5);
    path_solver_delete(lp);
    decision_solver_delete(solver);
    decision_delete(problem);
}

static bool add_rows(void *count, struct error *unused)
{
    (void)unused;
    return glp_add_rows(glp_create_prob(), *(int *)count) == 1;
}

static void a_fatal_error_in_glpk_is_survived(void **state)
{
    (void)state;
    assert_false(lp_run(add_rows, &(int){-1}, &err));
    assert_contains(err.message, "invalid number of rows");
    assert_true(lp_run(add_rows, &(int){1}, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweeps_agree_with_the_linear_programme),
        cmocka_unit_test(a_maze_with_more_turns_than_sweeps_is_solved),
        cmocka_unit_test(doubles_keep_differences_that_floats_lose),
        cmocka_unit_test(bad_costs_and_ends_are_refused_by_place),
        cmocka_unit_test(the_grid_is_a_decision_problem),
        cmocka_unit_test(a_fatal_error_in_glpk_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
