/* The QP solver against GLPK, brute force and finite differences. Small whole numbers make most of
 * the random programs degenerate. */
#include "unit.h"

#include <lapacke.h>

#include "opo/base/random.h"
#include "opo/solve/dense.h"
#include "opo/solve/lp.h"
#include "opo/solve/qp.h"

#ifndef TRIALS
#define TRIALS 1500
#endif

enum { MOST = 24 };

struct bench {
    struct qp qp, face;
    struct qp_solver solver, face_solver;
    struct rng rng;
    struct arena arena;
};

static int set_up(void **state)
{
    struct bench *bench = calloc(1, sizeof *bench);
    require(bench);
    qp_init(&bench->qp, MOST, MOST, &bench->arena);
    qp_init(&bench->face, MOST, 2 * MOST, &bench->arena);
    qp_solver_init(&bench->solver, MOST, MOST, &bench->arena);
    qp_solver_init(&bench->face_solver, MOST, 2 * MOST, &bench->arena);
    bench->rng = rng_from(7);
    *state = bench;
    return bench->arena.failed;
}

static int tear_down(void **state)
{
    arena_done(&((struct bench *)*state)->arena);
    free(*state);
    return 0;
}

static double small(struct rng *rng)
{
    return rng_below(rng, 3) == 0 ? 0 : rng_below(rng, 7) - 3;
}

/* The ends lie around a point, often on it; `wild` ones need not admit any point. */
static void random_program(struct bench *bench, int n, int m, int rank, bool wild)
{
    struct qp *qp = &bench->qp;
    struct rng *rng = &bench->rng;
    qp->variables = n;
    qp->rows = m;
    qp_clear(qp);
    double point[MOST], factor[MOST];
    for (int r = 0; r < rank; r++) {
        for (int i = 0; i < n; i++)
            factor[i] = small(rng);
        for (int i = 0; i < n; i++)
            dense_add(qp->quadratic + i * n, factor[i], factor, n);
    }
    for (int i = 0; i < n; i++) {
        qp->linear[i] = small(rng);
        point[i] = small(rng);
    }
    for (int i = 0; i < m * n; i++)
        qp->matrix[i] = small(rng);
    for (int i = 0; i < n + m; i++) {
        const double value = qp_activity(qp, i, point) + (wild ? small(rng) : 0);
        if (rng_below(rng, 4) > 0)
            qp->lower[i] = value - rng_below(rng, 3);
        if (rng_below(rng, 2) > 0)
            qp->upper[i] = value + rng_below(rng, 3);
        bench->solver.sides[i] = (int8_t)(rng_below(rng, 3) - 1);
    }
}

static bool is_feasible(const struct qp *qp, const double *x)
{
    for (int i = 0; i < qp->variables + qp->rows; i++)
        if (qp_activity(qp, i, x) < qp->lower[i] - 1e-7 ||
            qp_activity(qp, i, x) > qp->upper[i] + 1e-7)
            return false;
    return true;
}

/* The optimality conditions, which for a convex program are a proof. */
static void assert_certified(const struct qp *qp, const struct qp_solver *solver)
{
    const int n = qp->variables;
    assert_true(is_feasible(qp, solver->x));
    for (int j = 0; j < n; j++) {
        double rest = qp->linear[j] + dense_dot(qp->quadratic + j * n, solver->x, n);
        for (int r = 0; r < qp->rows; r++)
            rest -= solver->multipliers[n + r] * qp->matrix[r * n + j];
        assert_near(rest, solver->multipliers[j], 1e-6);
    }
    for (int i = 0; i < n + qp->rows; i++)
        if (fabs(solver->multipliers[i]) > 1e-6)
            assert_near(qp_activity(qp, i, solver->x),
                        solver->multipliers[i] > 0 ? qp->lower[i] : qp->upper[i], 1e-7);
}

struct simplex {
    const struct qp *qp;
    enum qp_status status;
    double value;
};

static bool run_simplex(void *context, struct error *err)
{
    struct simplex *job = context;
    const struct qp *qp = job->qp;
    const int n = qp->variables;
    glp_prob *lp = glp_create_prob();
    glp_add_cols(lp, n);
    glp_add_rows(lp, qp->rows);
    int columns[MOST + 1];
    double row[MOST + 1];
    for (int i = 0; i < n + qp->rows; i++) {
        const double low = qp->lower[i], high = qp->upper[i];
        const int kind = low == high  ? GLP_FX
                         : isinf(low) ? (isinf(high) ? GLP_FR : GLP_UP)
                                      : (isinf(high) ? GLP_LO : GLP_DB);
        if (i < n) {
            columns[i + 1] = i + 1;
            glp_set_col_bnds(lp, i + 1, kind, low, high);
            glp_set_obj_coef(lp, i + 1, qp->linear[i]);
        } else {
            dense_copy(row + 1, qp->matrix + (i - n) * n, n);
            glp_set_row_bnds(lp, i - n + 1, kind, low, high);
            glp_set_mat_row(lp, i - n + 1, n, columns, row);
        }
    }
    if (glp_simplex(lp, NULL) != 0)
        return FAIL(err, "GLPK failed");
    const int status = glp_get_status(lp);
    job->status = status == GLP_OPT     ? QP_OPTIMAL
                  : status == GLP_UNBND ? QP_UNBOUNDED
                                        : QP_INFEASIBLE;
    job->value = glp_get_obj_val(lp);
    return true;
}

static struct simplex simplex(const struct qp *qp)
{
    struct simplex job = {.qp = qp};
    struct error err;
    require_ok(lp_run(run_simplex, &job, &err), err);
    return job;
}

static void linear_programs_match_glpk(void **state)
{
    struct bench *bench = *state;
    int seen[QP_STALLED + 1] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        random_program(bench, 1 + trial % MOST, 1 + rng_below(&bench->rng, MOST), 0,
                       trial % 5 == 0);
        const struct simplex truth = simplex(&bench->qp);
        assert_int_equal(qp_solve(&bench->solver, &bench->qp), truth.status);
        if (truth.status == QP_OPTIMAL)
            assert_near(qp_objective(&bench->qp, bench->solver.x), truth.value,
                        1e-8 * (1 + fabs(truth.value)));
        seen[truth.status]++;
    }
    assert_true(seen[QP_OPTIMAL] > 50 && seen[QP_INFEASIBLE] > 50 && seen[QP_UNBOUNDED] > 50);
}

/* A feasible convex program is unbounded if a feasible ray has Qd = 0 and c'd < 0. */
static bool has_falling_ray(struct bench *bench)
{
    const struct qp *qp = &bench->qp;
    struct qp *rays = &bench->face;
    const int n = qp->variables, m = qp->rows;
    rays->variables = n;
    rays->rows = m + n;
    dense_copy(rays->linear, qp->linear, n);
    dense_copy(rays->matrix, qp->matrix, m * n);
    dense_copy(rays->matrix + m * n, qp->quadratic, n * n);
    for (int i = 0; i < n + m + n; i++) {
        rays->lower[i] = i < n + m && isinf(qp->lower[i]) ? -INFINITY : 0;
        rays->upper[i] = i < n + m && isinf(qp->upper[i]) ? INFINITY : 0;
    }
    return simplex(rays).status == QP_UNBOUNDED;
}

static void assert_right(struct bench *bench, enum qp_status status)
{
    if (status == QP_OPTIMAL)
        assert_certified(&bench->qp, &bench->solver);
    else if (simplex(&bench->qp).status == QP_INFEASIBLE)
        assert_int_equal(status, QP_INFEASIBLE);
    else
        assert_true(status == QP_UNBOUNDED && has_falling_ray(bench));
}

static void semidefinite_programs_are_certified_also_after_changes(void **state)
{
    struct bench *bench = *state;
    struct rng *rng = &bench->rng;
    struct qp *qp = &bench->qp;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int n = 1 + trial % MOST;
        random_program(bench, n, 1 + rng_below(rng, MOST), 1 + rng_below(rng, n), trial % 5 == 0);
        assert_true(qp_is_convex(&bench->solver, qp));
        assert_right(bench, qp_solve(&bench->solver, qp));
        for (int change = 0; change < 3; change++) {
            qp->linear[rng_below(rng, n)] = small(rng);
            qp->lower[rng_below(rng, n + qp->rows)] = -INFINITY;
            const int i = rng_below(rng, n + qp->rows);
            qp->upper[i] = isinf(qp->lower[i]) ? small(rng) : qp->lower[i];
            assert_right(bench, qp_resolve(&bench->solver));
        }
    }
}

/* The least objective among the feasible optima of all active sets; Q is positive definite. */
static double brute_force(const struct qp *qp)
{
    enum { SIZE = 6 };
    const int n = qp->variables;
    double best = INFINITY;
    for (int code = 0; code < (int)lround(pow(3, n + qp->rows)); code++) {
        double kkt[2 * SIZE][2 * SIZE] = {0}, sides[2 * SIZE];
        int size = n, pivots[2 * SIZE];
        for (int i = 0; i < n; i++) {
            dense_copy(kkt[i], qp->quadratic + i * n, n);
            sides[i] = -qp->linear[i];
        }
        for (int i = 0, rest = code; i < n + qp->rows; i++, rest /= 3) {
            const double end = rest % 3 == 1 ? qp->lower[i] : qp->upper[i];
            if (rest % 3 == 0 || isinf(end))
                continue;
            for (int j = 0; j < n; j++)
                kkt[size][j] = kkt[j][size] = i < n ? i == j : qp->matrix[(i - n) * n + j];
            sides[size++] = end;
        }
        if (size <= 2 * n &&
            LAPACKE_dgesv(LAPACK_COL_MAJOR, size, 1, *kkt, 2 * SIZE, pivots, sides, size) == 0 &&
            is_feasible(qp, sides))
            best = fmin(best, qp_objective(qp, sides));
    }
    return best;
}

static void definite_programs_match_brute_force(void **state)
{
    struct bench *bench = *state;
    for (int trial = 0; trial < 60; trial++) {
        const int n = 1 + trial % 3;
        random_program(bench, n, 2, n, false);
        for (int i = 0; i < n; i++)
            bench->qp.quadratic[i * n + i] += 0.5;
        assert_int_equal(qp_solve(&bench->solver, &bench->qp), QP_OPTIMAL);
        assert_near(qp_objective(&bench->qp, bench->solver.x), brute_force(&bench->qp), 1e-7);
    }
}

/* Restates each variable, and with `rows` each row and the objective, in a unit of 1e-6 to 1e6. */
static void restate(struct bench *bench, bool rows, double *units)
{
    struct qp *qp = &bench->qp;
    const int n = qp->variables, m = qp->rows;
    for (int i = 0; i <= n + m; i++)
        units[i] = i < n || rows ? pow(10, rng_between(&bench->rng, -6, 6)) : 1;
    for (int i = 0; i < n + m; i++) {
        qp->lower[i] /= units[i];
        qp->upper[i] /= units[i];
    }
    for (int j = 0; j < n; j++) {
        qp->linear[j] *= units[j] / units[n + m];
        for (int i = 0; i < n; i++)
            qp->quadratic[i * n + j] *= units[i] * units[j] / units[n + m];
        for (int r = 0; r < m; r++)
            qp->matrix[r * n + j] *= units[j] / units[n + r];
    }
}

/* The truth is certified in the first units, where the answer must be feasible and as good. */
static void units_change_no_verdict(void **state)
{
    struct bench *bench = *state;
    struct qp *qp = &bench->qp, *face = &bench->face, plain;
    qp_init(&plain, MOST, MOST, &bench->arena);
    int stalled = 0;
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        const int n = 1 + trial % MOST, m = 1 + rng_below(&bench->rng, MOST);
        const int rank = rng_below(&bench->rng, 2) * rng_below(&bench->rng, n + 1);
        const struct rng before = bench->rng;
        random_program(bench, n, m, rank, trial % 5 == 0);
        const enum qp_status truth = qp_solve(&bench->solver, qp);
        assert_right(bench, truth);
        const double value = qp_objective(qp, bench->solver.x);
        const bool ties = truth == QP_OPTIMAL && qp_optimal_face(&bench->solver, face);
        const struct qp first = *qp;
        *qp = plain;
        plain = first;
        bench->rng = before;
        random_program(bench, n, m, rank, trial % 5 == 0);
        double units[2 * MOST + 1] = {0}, x[MOST];
        restate(bench, trial % 7 < 2, units);
        qp_guess(&bench->solver, qp, NULL);
        const enum qp_status status = qp_solve(&bench->solver, qp);
        stalled += status == QP_STALLED;
        if (status != QP_STALLED)
            assert_int_equal(status, truth);
        if (status != QP_OPTIMAL)
            continue;
        for (int i = 0; i < n; i++)
            x[i] = bench->solver.x[i] * units[i];
        assert_true(is_feasible(&plain, x));
        assert_near(qp_objective(&plain, x), value, 1e-7 * (1 + fabs(value)));
        if (ties || !qp_optimal_face(&bench->solver, face))
            continue;
        for (int i = 0; i < n; i++) /* a false tie would free a constraint that the optimum needs */
            assert_true(face->lower[i] == face->upper[i] ||
                        fabs(bench->solver.multipliers[i]) < 1e-7 * units[i] / units[n + m]);
    }
    assert_in_range(stalled, 0, TRIALS / 500);
}

/* Every point of the face is optimal, and the face holds the optimum of another start. */
static void the_face_is_the_set_of_optima(void **state)
{
    struct bench *bench = *state;
    struct qp *qp = &bench->qp, *face = &bench->face;
    int faces = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int n = 2 + trial % 6;
        random_program(bench, n, rng_below(&bench->rng, 5), rng_below(&bench->rng, 3), false);
        if (qp_solve(&bench->solver, qp) != QP_OPTIMAL)
            continue;
        double other[MOST];
        dense_copy(other, bench->solver.x, n);
        qp_guess(&bench->solver, qp, NULL);
        assert_int_equal(qp_solve(&bench->solver, qp), QP_OPTIMAL);
        if (!qp_optimal_face(&bench->solver, face)) {
            for (int i = 0; i < n; i++)
                assert_near(bench->solver.x[i], other[i], 1e-7);
            continue;
        }
        faces++;
        assert_true(is_feasible(face, other));
        dense_zero(face->quadratic, n * n);
        for (int i = 0; i < n; i++) {
            face->quadratic[i * n + i] = 1;
            face->linear[i] = 5 * rng_normal(&bench->rng);
        }
        assert_int_equal(qp_solve(&bench->face_solver, face), QP_OPTIMAL);
        assert_true(is_feasible(qp, bench->face_solver.x));
        assert_near(qp_objective(qp, bench->face_solver.x), qp_objective(qp, other), 1e-7);
    }
    assert_true(faces > 100);
}

static void negative_curvature_is_found(void **state)
{
    struct bench *bench = *state;
    static const double matrices[][4] = {
        {-1, 0, 0, 1}, {0, 1, 1, 0}, {1, 2, 2, 1}, {1e9, 0, 0, -1}};
    for (size_t i = 0; i < sizeof matrices / sizeof *matrices; i++) {
        random_program(bench, 2, 0, 0, false);
        dense_copy(bench->qp.quadratic, matrices[i], 4);
        assert_false(qp_is_convex(&bench->solver, &bench->qp));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_programs_match_glpk),
        cmocka_unit_test(semidefinite_programs_are_certified_also_after_changes),
        cmocka_unit_test(definite_programs_match_brute_force),
        cmocka_unit_test(units_change_no_verdict),
        cmocka_unit_test(the_face_is_the_set_of_optima),
        cmocka_unit_test(negative_curvature_is_found),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
