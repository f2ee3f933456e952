/* The inference of class costs from trips. */
#include "unit.h"

#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/decide/path.h"
#include "opo/inverse/trip_fit.h"
#include "opo/solve/lp.h"

struct world {
    struct arena arena;
    struct trip_population *population;
    const struct trip_evidence *evidence;
};

static struct world world_of(int size, struct population_settings settings)
{
    struct world world = {0};
    struct error err;
    struct data_settings terrain;
    data_defaults(&terrain);
    terrain.size = size;
    terrain.maps = 200;
    terrain.terrain_seed = settings.seed;
    struct dataset *data = dataset_open(&terrain, 0, &err);
    require_ok(data && (world.population = population_new(data, &settings, &err)), err);
    world.evidence =
        trip_evidence_gather(&world.population->trips, data, OPTION_AUTO, &world.arena, &err);
    require_ok(world.evidence, err);
    dataset_close(data);
    return world;
}

static void world_done(struct world *world)
{
    population_delete(world->population);
    arena_done(&world->arena);
}

/* Runs to the end, and checks at every stage that the loss does not rise. */
static void finish(struct trip_fit *fit)
{
    const struct trip_state *state = trip_fit_state(fit);
    struct error err;
    while (state->next != TRIP_DONE) {
        const double before = state->loss;
        require_ok(trip_fit_advance(fit, &err), err);
        assert_false(state->loss > before);
    }
}

static struct trip_fit *fitted(const struct world *world, struct trip_settings settings)
{
    struct error err;
    struct trip_fit *fit = trip_fit_new(world->evidence, &settings, &err);
    require_ok(fit, err);
    finish(fit);
    return fit;
}

static void finds_the_groups_and_their_costs(void **unused)
{
    (void)unused;
    for (int objectives = 2; objectives <= 3; objectives++) {
        struct world world =
            world_of(12, (struct population_settings){60, 3, objectives, 10, 0.05, 7});
        struct trip_fit *fit =
            fitted(&world, (struct trip_settings){3, OPTION_AUTO, .restarts = 3});
        const struct trip_state *state = trip_fit_state(fit);
        assert_int_equal(state->model.objectives, objectives);
        for (int truth = 0; truth < 3; truth++) {
            int votes[3] = {0}, found = 0;
            for (int i = 0; i < 60; i++)
                if (world.population->group_of[i] == truth &&
                    ++votes[state->group_of[i]] > votes[found])
                    found = state->group_of[i];
            assert_true(votes[found] >= 19 && state->sizes[found] <= 22);
            double costs[TRIP_MAX_CLASSES];
            const double *true_costs = world.population->truth.costs[truth];
            trip_model_costs(&state->model, found, costs);
            assert_near(costs[1] / costs[0] / (true_costs[1] / true_costs[0]), 1, 0.15);
        }
        trip_fit_delete(fit);
        world_done(&world);
    }
}

static void add_edge_row(glp_prob *lp, int from, int to, int class, double margin)
{
    const int row = glp_add_rows(lp, 1);
    glp_set_mat_row(lp, row, 3, (int[]){0, to, from, 1 + class}, (double[]){0, 1, -1, -1});
    glp_set_row_bnds(lp, row, GLP_UP, 0, -margin);
}

/* The loss of one trip by duality: a potential for each tile, and a row for each move. */
static void add_trip(glp_prob *lp, const struct trip_evidence *evidence, const struct trip *trip)
{
    const struct grid grid = evidence->shape.grid;
    const int *walked = evidence->steps + trip->first, first = glp_add_cols(lp, grid_size(grid));
    const uint8_t *terrain = evidence->terrain[trip->map];
    for (int to = 0; to < grid_size(grid); to++) {
        double margin = 1;
        for (int i = 0; i < trip->length; i++)
            margin -= walked[i] == to;
        glp_set_col_bnds(lp, first + to, to == walked[0] ? GLP_FX : GLP_LO, 0, 0);
        for (int from = 0; from < grid_size(grid); from++) {
            const struct tile a = grid_tile(grid, from), b = grid_tile(grid, to);
            if (MAX(abs(a.row - b.row), abs(a.col - b.col)) == 1)
                add_edge_row(lp, first + from, first + to, terrain[to], margin);
        }
    }
    glp_set_obj_coef(lp, first + walked[trip->length - 1], -1);
    for (int i = 1; i < trip->length; i++)
        glp_set_obj_coef(lp, 1 + terrain[walked[i]],
                         glp_get_obj_coef(lp, 1 + terrain[walked[i]]) + 1);
}

struct whole_lp {
    const struct trip_evidence *evidence;
    double optimum;
};

static bool solve_whole_lp(void *context, struct error *err)
{
    struct whole_lp *whole = context;
    glp_prob *lp = glp_create_prob();
    glp_add_cols(lp, whole->evidence->classes);
    for (int j = 1; j <= whole->evidence->classes; j++)
        glp_set_col_bnds(lp, j, GLP_DB, 1.25, 2000);
    for (int i = 0; i < whole->evidence->count; i++)
        add_trip(lp, whole->evidence, &whole->evidence->list[i]);
    glp_simplex(lp, NULL);
    whole->optimum = glp_get_obj_val(lp);
    return glp_get_status(lp) == GLP_OPT || FAIL(err, "no optimum");
}

static void reaches_the_optimum_of_the_lp_with_every_path(void **unused)
{
    (void)unused;
    for (int seed = 0; seed < 3; seed++) {
        struct world world = world_of(5, (struct population_settings){4, 2, 2, 4, 0.2, seed});
        struct trip_fit *fit =
            fitted(&world, (struct trip_settings){1, OPTION_AUTO, .restarts = 0});
        struct whole_lp whole = {world.evidence, NAN};
        struct error err;
        require_ok(lp_run(solve_whole_lp, &whole, &err), err);
        assert_true(whole.optimum > 1);
        assert_near(trip_fit_state(fit)->loss * world.evidence->count, whole.optimum + 0.1, 0.1001);
        trip_fit_delete(fit);
        world_done(&world);
    }
}

static void a_copied_state_goes_on_alike_on_any_threads(void **unused)
{
    (void)unused;
    struct error err;
    struct world world = world_of(8, (struct population_settings){40, 3, 2, 8, 0.1, 3});
    atomic_bool cancel = false;
    struct trip_settings settings = {3, 2, .cancel = &cancel};
    struct trip_fit *alone = trip_fit_new(world.evidence, &settings, &err);
    require_ok(alone && (settings.pool = pool_new(3, &err)), err);
    struct trip_fit *shared = trip_fit_new(world.evidence, &settings, &err);
    require_ok(shared, err);
    while (trip_fit_state(alone)->next != TRIP_UPDATE)
        require_ok(trip_fit_advance(alone, &err), err);
    trip_fit_restore(shared, trip_fit_state(alone));
    cancel = true;
    assert_false(trip_fit_advance(shared, &err));
    cancel = false;
    finish(alone);
    finish(shared);
    assert_memory_equal(trip_fit_state(alone), trip_fit_state(shared), trip_fit_state_size(alone));
    trip_fit_delete(alone);
    trip_fit_delete(shared);
    pool_delete(settings.pool);
    world_done(&world);
}

/* Everybody goes from the left of a 3×3 map to its right, round a middle tile of class 1. Class 2
 * lies only where the trips start. */
static void a_class_that_is_only_avoided_gets_a_bound(void **unused)
{
    (void)unused;
    enum { TRIPS = 20 };
    static const uint8_t terrain[9] = {0, 0, 0, 2, 1, 0, 1, 1, 1};
    static const int tiles[] = {3, 1, 5};
    struct trip list[TRIPS];
    for (int i = 0; i < TRIPS; i++)
        list[i] = (struct trip){.length = COUNT_OF(tiles)};
    const struct trip_evidence evidence = {.drawing = {DRAWING_GRID, 9},
                                           .shape.grid = {3, 3},
                                           .lengths = (float[]){1, 1, 1, 1, 1, 1, 1, 1, 1},
                                           .classes = 3,
                                           .legend = {{.share = 2.0 / 3}, {0}, {.share = 1.0 / 3}},
                                           .maps = 1,
                                           .terrain = (const uint8_t *const[]){terrain},
                                           .travellers = 1,
                                           .count = TRIPS,
                                           .first_trip = (int[]){0, TRIPS},
                                           .list = list,
                                           .steps = tiles};
    struct trip_fit *fit = fitted(&(struct world){.evidence = &evidence},
                                  (struct trip_settings){1, OPTION_AUTO, .restarts = 1});
    struct cost_range ranges[3];
    struct error err;
    require_ok(trip_fit_ranges(fit, ranges, &err), err);
    struct trip_model model = trip_fit_state(fit)->model;
    assert_near(trip_fit_state(fit)->loss, 0, 1e-6);
    trip_model_normalise(&model, &evidence);
    const double *costs = model.objective_costs[0];
    assert_true(isinf(ranges[1].high) && !ranges[1].walked && ranges[1].low > costs[0]);
    assert_true(costs[1] > 1.4 * ranges[1].low && costs[1] < 2 * ranges[1].low);
    assert_true(ranges[2].low == 0 && isinf(ranges[2].high));
    trip_fit_delete(fit);
}

static void maps_with_their_own_ends_are_solved_together(void **unused)
{
    (void)unused;
    enum { TILES = 7 * 9, MAPS = PATH_LANES - 1 };
    const struct grid grid = {7, 9};
    struct error err;
    struct rng rng = rng_from(1);
    struct path_solver *solver = path_solver_new(grid, PATH_SWEEP, &err);
    require_ok(solver, err);
    struct path_ends ends[MAPS];
    float costs[MAPS][TILES];
    int steps[MAPS][TILES], lengths[MAPS], alone[TILES], length;
    for (int map = 0; map < MAPS; map++) {
        ends[map].start = grid_tile(grid, rng_below(&rng, TILES));
        ends[map].goal = map ? grid_tile(grid, rng_below(&rng, TILES)) : ends[map].start;
        for (int tile = 0; tile < TILES; tile++)
            costs[map][tile] = (float)(map % 2 + rng_below(&rng, 5));
    }
    path_solve_each(solver, ends, (float *)costs, MAPS, (int *)steps, lengths);
    for (int map = 0; map < MAPS; map++) {
        require_ok(
            path_solve(solver, ends[map].start, ends[map].goal, costs[map], alone, &length, &err),
            err);
        assert_int_equal(lengths[map], length);
        assert_memory_equal(steps[map], alone, length * sizeof *alone);
    }
    path_solver_delete(solver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_groups_and_their_costs),
        cmocka_unit_test(reaches_the_optimum_of_the_lp_with_every_path),
        cmocka_unit_test(a_copied_state_goes_on_alike_on_any_threads),
        cmocka_unit_test(a_class_that_is_only_avoided_gets_a_bound),
        cmocka_unit_test(maps_with_their_own_ends_are_solved_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
