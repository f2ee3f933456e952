#include "qp_basis.h"

#include "opo/base/macros.h"
#include "opo/solve/dense.h"

/* Curvatures, relative to what Q's diagonal alone would give. */
static const double FLAT_BELOW = 1e-12, CONCAVE_BELOW = -1e-6;

/* The square of the relative error that a direction's entries may carry. */
static const double DIRECTION_NOISE = 1e-21;

/* The row of a variable at its bound is 1 in that bound's direction, and 0 elsewhere. */
static bool is_bound(const struct qp_work *work, int direction)
{
    return work->roles[direction] >= 0 && work->roles[direction] < work->n;
}

const double *basis_lengths(struct qp_work *work)
{
    const int n = work->n;
    double *restrict lengths = work->lengths;
    if (work->lengths_known)
        return lengths;
    dense_zero(lengths, n);
    for (int i = 0; i < n; i++) {
        if (is_bound(work, i))
            lengths[i] += work->weights[work->roles[i]] * work->weights[work->roles[i]];
        if (work->sides[i])
            continue;
        const double *row = work->directions + i * n, weight = work->weights[i];
#pragma omp simd
        for (int j = 0; j < n; j++)
            lengths[j] += (weight * row[j]) * (weight * row[j]);
    }
#pragma omp simd
    for (int j = 0; j < n; j++)
        lengths[j] = sqrt(lengths[j]);
    work->lengths_known = true;
    return lengths;
}

const double *basis_column(struct qp_work *work, int direction)
{
    for (int i = 0; i < work->n; i++)
        work->column[i] = work->directions[i * work->n + direction];
    return work->column;
}

void basis_project(const struct qp_work *work, const double *vector, double *along)
{
    const int n = work->n;
    for (int j = 0; j < n; j++)
        along[j] = is_bound(work, j) ? vector[work->roles[j]] : 0;
    for (int i = 0; i < n; i++)
        if (!work->sides[i])
            dense_add(along, vector[i], work->directions + i * n, n);
}

void basis_combine(const struct qp_work *work, const double *factors, double *sum)
{
    const int n = work->n;
    for (int i = 0; i < n; i++) {
        if (!work->sides[i])
            sum[i] += dense_dot(work->directions + i * n, factors, n);
        if (is_bound(work, i))
            sum[work->roles[i]] += factors[i];
    }
}

void basis_rates(struct qp_work *work, int constraint)
{
    const int n = work->n;
    if (constraint < n)
        dense_copy(work->rates, work->directions + constraint * n, n);
    else
        basis_project(work, work->qp->matrix + (constraint - n) * n, work->rates);
}

/* Gives a linear form with these rates the rate `wanted` along one direction and zero along the
 * others. */
static void pivot(struct qp_work *work, int direction, const double *rates, double wanted)
{
    const int n = work->n;
    const double inverse = 1 / rates[direction];
    for (int i = 0; i < n; i++) {
        double *row = work->directions + i * n;
        const double entry = row[direction] * inverse;
        dense_add(row, -entry, rates, n);
        row[direction] = entry * wanted;
    }
    work->lengths_known = false;
    work->updates++;
}

static double one_length(const struct qp_work *work, int direction)
{
    double sum = 0;
    for (int i = 0; i < work->n; i++) {
        const double entry = work->weights[i] * work->directions[i * work->n + direction];
        sum += entry * entry;
    }
    return sqrt(sum);
}

int basis_steepest(struct qp_work *work, int constraint, int role)
{
    int best = -1, singly = work->lengths_known ? 0 : 1 + work->n / 3; /* often few are needed */
    double steepest = QP_PIVOT_TOLERANCE * work->norms[constraint];
    for (int j = 0; j < work->n; j++) {
        if (work->roles[j] != role || work->rates[j] == 0)
            continue;
        const double length = singly-- > 0 ? one_length(work, j) : basis_lengths(work)[j];
        const double steepness = fabs(work->rates[j]) / length;
        if (steepness > steepest) {
            steepest = steepness;
            best = j;
        }
    }
    return best;
}

/* Reflects the curved directions among themselves so that only one has a rate. */
static void gather_rate(struct qp_work *work, int direction)
{
    const int n = work->n;
    double *mirror = work->mix;
    for (int j = 0; j < n; j++) {
        const bool curved = work->roles[j] == ROLE_CURVED;
        mirror[j] = curved ? work->rates[j] : 0;
        work->rates[j] = curved ? 0 : work->rates[j];
    }
    const double rate = copysign(sqrt(dense_dot(mirror, mirror, n)), mirror[direction]);
    mirror[direction] += rate;
    work->rates[direction] = -rate;
    const double factor = -1 / (rate * mirror[direction]);
    for (int i = 0; i < n; i++) {
        double *row = work->directions + i * n;
        if (!work->sides[i])
            dense_add(row, factor * dense_dot(row, mirror, n), mirror, n);
    }
}

int basis_add(struct qp_work *work, int constraint, int side)
{
    /* Flat first: spending a curved direction would bend the flat ones. */
    int direction = basis_steepest(work, constraint, ROLE_FLAT);
    if (direction < 0) {
        direction = basis_steepest(work, constraint, ROLE_CURVED);
        if (direction < 0)
            return -1;
        gather_rate(work, direction);
    }
    pivot(work, direction, work->rates, 1);
    if (constraint < work->n) {
        double *row = work->directions + constraint * work->n;
        dense_zero(row, work->n);
        row[direction] = 1;
    }
    work->roles[direction] = constraint;
    work->sides[constraint] = (int8_t)side;
    return direction;
}

void basis_release(struct qp_work *work, int direction)
{
    const int n = work->n;
    if (work->roles[direction] >= 0)
        work->sides[work->roles[direction]] = QP_INACTIVE;
    work->roles[direction] = ROLE_FLAT;
    if (work->stiffness == 0)
        return;
    const double *quadratic = work->qp->quadratic;
    double diagonal = 0, length = 0;
    dense_zero(work->product, n);
    for (int i = 0; i < n; i++) {
        const double entry = work->directions[i * n + direction];
        if (entry == 0)
            continue;
        dense_add(work->product, entry, quadratic + i * n, n);
        diagonal += fabs(quadratic[i * n + i]) * entry * entry;
        length += entry * entry * work->weights[i] * work->weights[i];
    }
    basis_project(work, work->product, work->mix);
    const double curvature = work->mix[direction];
    const double noise = DIRECTION_NOISE * work->stiffness * length;
    if (curvature < CONCAVE_BELOW * diagonal - noise)
        work->concave = true;
    if (curvature <= FLAT_BELOW * diagonal + noise)
        return;
    pivot(work, direction, work->mix, sqrt(curvature));
    work->roles[direction] = ROLE_CURVED;
}

static int wanted_side(const struct qp *qp, int constraint, int guess)
{
    if (qp_is_equation(qp, constraint))
        return QP_AT_LOWER;
    return guess && isfinite(qp_end(qp, constraint, guess)) ? guess : QP_INACTIVE;
}

static void add_rows(struct qp_work *work, bool equations)
{
    const struct qp *qp = work->qp;
    for (int i = work->n; i < work->n + qp->rows; i++) {
        if (qp_is_equation(qp, i) != equations)
            continue;
        const int side = wanted_side(qp, i, work->sides[i]);
        work->sides[i] = QP_INACTIVE;
        if (side) {
            basis_rates(work, i);
            basis_add(work, i, side);
        }
    }
}

void basis_rebuild(struct qp_work *work)
{
    const struct qp *qp = work->qp;
    const int n = work->n;
    dense_zero(work->directions, n * n);
    work->stiffness = 0;
    work->concave = false;
    for (int i = 0; i < n; i++) {
        const double unit = work->norms[i] = work->scaled ? work->natural[i] : 1;
        work->directions[i * n + i] = 1;
        work->lengths[i] = work->weights[i] = work->scaled ? 1 / unit : 1;
        work->sides[i] = (int8_t)wanted_side(qp, i, work->sides[i]);
        work->roles[i] = work->sides[i] ? i : ROLE_FLAT;
        work->stiffness = MAX(work->stiffness, fabs(qp->quadratic[i * n + i]) * unit * unit);
    }
    work->lengths_known = true;
    for (int r = 0; r < qp->rows; r++)
        work->norms[n + r] = dense_length(qp->matrix + r * n, work->norms, n);
    add_rows(work, true);
    add_rows(work, false);
    for (int j = 0; j < n; j++)
        if (work->roles[j] == ROLE_FLAT)
            basis_release(work, j);
    work->updates = 0;
}

double basis_slope_size(const struct qp_work *work, int direction)
{
    double size = is_bound(work, direction) ? work->magnitudes[work->roles[direction]] : 0;
    for (int i = 0; i < work->n; i++)
        if (!work->sides[i])
            size += fabs(work->directions[i * work->n + direction]) * work->magnitudes[i];
    return size;
}

const double *basis_slope_sizes(struct qp_work *work)
{
    const int n = work->n;
    double *restrict sizes = work->product;
    for (int j = 0; j < n; j++)
        sizes[j] = is_bound(work, j) ? work->magnitudes[work->roles[j]] : 0;
    for (int i = 0; i < n; i++) {
        if (work->sides[i])
            continue;
        const double *row = work->directions + i * n, magnitude = work->magnitudes[i];
#pragma omp simd
        for (int j = 0; j < n; j++)
            sizes[j] += fabs(row[j]) * magnitude;
    }
    return sizes;
}
