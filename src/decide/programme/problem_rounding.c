/* A matrix that was saved with few digits is symmetric and convex only up to their rounding. The
 * digits are read off its entries, and tell how far it may be from the matrix that was meant. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/solve/dense.h"
#include "problem_entries.h"

/* An entry's error, relative to the geometric mean of its two diagonal entries, is taken to be at
 * least that of a sum in single precision, and at most that of a correlation with two decimals. */
static const double FINEST = 5e-7, COARSEST = 5e-3;

enum { ALL_DIGITS = 17, TYPED_DIGITS = 3 };

struct rounding {
    const double *matrix;
    int n;
    int digits, decimals; /* the most that any entry has */
};

static struct rounding find_rounding(const double *matrix, int n)
{
    struct rounding found = {matrix, n, 1, -ALL_DIGITS};
    for (const double *entry = matrix; entry < matrix + n * n; entry++) {
        char text[32];
        do
            snprintf(text, sizeof text, "%.*e", found.digits - 1, *entry);
        while (strtod(text, NULL) != *entry && ++found.digits < ALL_DIGITS);
        if (found.digits == ALL_DIGITS)
            return (struct rounding){matrix, n, ALL_DIGITS, INT16_MAX};
        const char *exponent = strchr(text, 'e');
        int digits = found.digits;
        for (const char *digit = exponent - 1; *digit == '0' && digits > 1; digit--)
            digits--;
        if (*entry != 0)
            found.decimals = MAX(found.decimals, digits - 1 - (int)strtol(exponent + 1, NULL, 10));
    }
    return found;
}

static double diagonal_mean(const struct rounding *rounding, int i, int j)
{
    const int n = rounding->n;
    return sqrt(fabs(rounding->matrix[i * n + i]) * fabs(rounding->matrix[j * n + j]));
}

/* Half a unit in the last place, whether the file fixed its digits or its decimals. */
static double entry_error(const struct rounding *rounding, int i, int j)
{
    const double entry = fabs(rounding->matrix[i * rounding->n + j]);
    const double mean = diagonal_mean(rounding, i, j);
    if (rounding->decimals <= 0 && rounding->digits <= TYPED_DIGITS)
        return 0;
    const double place = fmax(floor(log10(entry)) + 1 - rounding->digits, -rounding->decimals);
    return fmax(FINEST * fmax(mean, entry), fmin(pow(10, place) / 2, COARSEST * mean));
}

bool rounding_is_symmetric(const double *matrix, int n, int *row, int *column)
{
    struct rounding rounding = {0};
    for (*row = 0; *row < n; ++*row) {
        for (*column = 0; *column < *row; ++*column) {
            const double gap = matrix[*row * n + *column] - matrix[*column * n + *row];
            if (gap == 0)
                continue;
            rounding = rounding.matrix ? rounding : find_rounding(matrix, n);
            if (fabs(gap) > 2.001 * entry_error(&rounding, *row, *column))
                return false;
        }
    }
    return true;
}

/* How far rounding can move an eigenvalue of the matrix scaled to a unit diagonal: a row's sum of
 * errors (Gershgorin), or for long rows twice their length, as for random ones (Wigner). */
static double eigenvalue_error(const double *matrix, int n)
{
    const struct rounding rounding = find_rounding(matrix, n);
    double largest = 0;
    for (int i = 0; i < n; i++) {
        double sum = 0, squares = 0;
        for (int j = 0; j < n; j++) {
            const double mean = diagonal_mean(&rounding, i, j);
            const double error = mean > 0 ? entry_error(&rounding, i, j) / mean : 0;
            sum += error;
            squares += error * error;
        }
        largest = fmax(largest, fmin(sum, 2 * sqrt(squares)));
    }
    return 0.99 * largest;
}

static double find_ridge(const struct objective *objective, struct qp *qp, struct qp_solver *solver)
{
    const int n = qp->variables;
    const double *matrix = objective->quadratic;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            const double mean = diagonal_mean(&(struct rounding){matrix, n}, i, j);
            const double entry = (matrix[i * n + j] + matrix[j * n + i]) / 2;
            if (mean == 0 && entry != 0)
                return 0;
            qp->quadratic[i * n + j] = mean > 0 ? (objective->maximise ? -entry : entry) / mean : 0;
        }
    }
    if (qp_is_convex(solver, qp))
        return 0;
    const double ridge = -qp_least_eigenvalue(solver, qp);
    return ridge <= eigenvalue_error(matrix, n) ? ridge : 0;
}

bool rounding_settle(struct objective *objective, int n, bool whole, struct error *err)
{
    struct arena scratch = {0};
    struct qp qp;
    struct qp_solver solver;
    qp_init(&qp, whole ? n : 0, 0, &scratch);
    qp_solver_init(&solver, qp.variables, 0, &scratch);
    const bool ok = !scratch.failed || FAIL_MEMORY(err);
    objective->ridge = ok && whole ? find_ridge(objective, &qp, &solver) : 0;
    arena_done(&scratch);
    double *matrix = objective->quadratic;
    for (int i = 0; i < n; i++) {
        matrix[i * n + i] *= 1 + objective->ridge;
        for (int j = 0; j < i; j++)
            matrix[i * n + j] = matrix[j * n + i] = (matrix[i * n + j] + matrix[j * n + i]) / 2;
    }
    return ok;
}
