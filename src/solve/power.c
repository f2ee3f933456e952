/* Newton's method under linear constraints, or sequential quadratic programming (Nocedal and
 * Wright, chapter 18), with a line search:
 *
 *     d = argmin ∇f(x)'d + d'∇²f(x)d/2  subject to the constraints at x + d.
 *
 * A term's slope can be infinite at its origin. So very near it the term goes on as a straight
 * line, which keeps it convex, and lets a variable rest on that bound. */
#include "opo/solve/power.h"

#include "opo/base/macros.h"
#include "opo/solve/dense.h"

/* As shares of the reach: where terms turn straight, and a step that is rounding error. */
static const double STRAIGHT = 1e-10, NO_STEP = 1e-14;

/* Relative changes of the terms' slopes: of the last step, and of one that needs no line search. */
static const double SETTLED = 1e-7, NEWTON_REGION = 0.1;

/* The share of its distance from a steep term's origin that a Newton step must keep. */
static const double KEPT = 0.05;

static const double LONGEST_STEP = 1024, FAR_OUT = 1e60, UNDERFLOW = 1e-200;

enum { MAX_ITERATIONS = 300, BISECTIONS = 5, MAX_HALVINGS = 60, DUAL_ITERATIONS = 30 };

void power_solver_init(struct power_solver *power, int variables, int terms, struct arena *arena)
{
    *power = (struct power_solver){terms, .terms = ARENA_ARRAY(arena, struct power_term, terms)};
    double **vectors[] = {&power->point,    &power->step,  &power->linear,
                          &power->diagonal, &power->lower, &power->upper};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = ARENA_ARRAY(arena, double, variables);
}

static bool is_curved(const struct power_term *term)
{
    return term->scale != 0 && term->exponent != 1;
}

static double power_at(const struct power_term *term, double distance)
{
    return term->exponent == 0 ? 1 / distance : pow(distance, term->exponent - 1);
}

/* Whether the program is a consumer's: one steep term for each variable, and one budget. */
static bool is_allocation(const struct power_solver *power, const struct qp *qp)
{
    const int n = qp->variables;
    if (qp->rows != 1 || power->count != n || dense_largest(qp->linear, n) > 0 ||
        dense_largest(power->diagonal, n) > 0)
        return false;
    for (int j = 0; j < n; j++)
        if (power->terms[j].variable != j || power->terms[j].exponent >= 1 || qp->matrix[j] <= 0)
            return false;
    return isfinite(qp->upper[n]);
}

/* Such a program starts at its optimum, by Newton's method on the logarithm of the budget's
 * multiplier λ (Patriksson 2008): zⱼ = (λ pⱼ / −scaleⱼ)^(1/(exponentⱼ − 1)), within the bounds. */
static bool allocate_budget(struct power_solver *power, const struct qp *qp)
{
    const int n = qp->variables;
    const struct power_term *terms = power->terms;
    const double *prices = qp->matrix;
    double surplus = qp->upper[n], level = -INFINITY;
    for (int j = 0; j < n; j++)
        surplus -= prices[j] * terms[j].origin;
    if (!(surplus > 0))
        return false;
    double *levels = power->step; /* log λ at which each variable alone takes the surplus */
    for (int j = 0; j < n; j++) {
        levels[j] = log(fabs(terms[j].scale) / prices[j]) +
                    (terms[j].exponent - 1) * log(surplus / prices[j]);
        level = MAX(level, levels[j]);
    }
    for (int iteration = 0; iteration < DUAL_ITERATIONS && isfinite(level); iteration++) {
        double spent = 0, left = 1, slope = 0; /* in shares of the surplus */
        for (int j = 0; j < n; j++) {
            const double elasticity = 1 / (terms[j].exponent - 1), most = surplus / prices[j];
            const double share = level == levels[j] ? 1 : exp((level - levels[j]) * elasticity);
            const double x = terms[j].origin + share * most;
            power->point[j] = CLAMP(x, qp->lower[j], qp->upper[j]);
            if (power->point[j] == x) {
                spent += share;
                slope += share * elasticity;
            } else {
                left -= (power->point[j] - terms[j].origin) / most;
            }
        }
        if (fabs(spent - left) <= 1e-10)
            return true;
        level += log(left / spent) * spent / slope;
    }
    return false;
}

static void restore_program(const struct power_solver *power, struct qp *qp)
{
    const int n = qp->variables;
    for (int j = 0; j < n; j++) {
        qp->linear[j] = power->linear[j];
        qp->quadratic[j * n + j] = power->diagonal[j];
        qp->lower[j] = power->lower[j];
        qp->upper[j] = power->upper[j];
    }
}

/* Makes the program the model at the point. With `kept` above zero, its bounds keep the step where
 * the model can be trusted. False if a term is too far out to have a slope. */
static bool build_model(struct power_solver *power, struct qp *qp, double kept)
{
    const double straight = STRAIGHT * power->reach;
    restore_program(power, qp);
    for (struct power_term *term = power->terms; term < power->terms + power->count; term++) {
        const int j = term->variable;
        const double x = power->point[j], z = x - term->origin;
        term->distance = MAX(z, straight);
        term->power = power_at(term, term->distance);
        const double slope = term->scale * term->power;
        term->curvature = z > straight ? slope * (term->exponent - 1) / z : 0;
        qp->quadratic[j * qp->variables + j] += term->curvature;
        qp->linear[j] += slope - term->curvature * x;
        if (!is_curved(term))
            continue;
        if (z > FAR_OUT || (z > 1 && term->power < UNDERFLOW))
            return false;
        if (kept > 0 && z <= straight)
            qp->upper[j] = MIN(qp->upper[j], x + power->reach);
        else if (kept > 0 && term->exponent < 1)
            qp->lower[j] = MAX(qp->lower[j], term->origin + kept * z);
    }
    return true;
}

/* About the largest relative change that the step makes to a term's distance or its slope. */
static double step_size(const struct power_solver *power)
{
    double size = 0;
    for (const struct power_term *term = power->terms; term < power->terms + power->count; term++) {
        const double step = fabs(power->step[term->variable]);
        if (is_curved(term) && step > NO_STEP * power->reach)
            size = MAX(size, step / term->distance * MAX(1, fabs(term->exponent - 1)));
    }
    return size;
}

/* How many times the step fits within the constraints. */
static double longest_step(const struct power_solver *power, const struct qp_solver *solver,
                           const struct qp *qp)
{
    double longest = LONGEST_STEP;
    for (int i = 0; i < qp->variables + qp->rows; i++) {
        const double value = qp_activity(qp, i, power->point),
                     speed = qp_activity(qp, i, power->step);
        const double room = (speed < 0 ? qp->lower[i] : qp->upper[i]) - value;
        const bool slides =
            solver->sides[i] && fabs(speed) <= 1e-12 * (fabs(value) + power->reach * (value == 0));
        if (speed != 0 && !slides)
            longest = MIN(longest, room / speed);
    }
    return MAX(longest, 1);
}

/* The objective along the step; the quadratic part's slope is start + length * growth. */
struct power_line {
    const struct power_solver *power;
    double start, growth;
};

static bool is_falling(const struct power_line *line, double length)
{
    const struct power_solver *power = line->power;
    double slope = line->start + length * line->growth;
    for (const struct power_term *term = power->terms; term < power->terms + power->count; term++) {
        const double step = power->step[term->variable];
        const double z = power->point[term->variable] + length * step - term->origin;
        if (step != 0 && term->scale != 0)
            slope += step * term->scale * power_at(term, MAX(z, STRAIGHT * power->reach));
    }
    return slope < 0;
}

/* Doubling and bisection, on the sign of the slope. A Newton step is far too short for a high
 * power. */
static double search_line(const struct power_solver *power, const struct qp_solver *solver,
                          struct qp *qp)
{
    const int n = qp->variables;
    restore_program(power, qp);
    struct power_line line = {power, .start = dense_dot(qp->linear, power->step, n)};
    for (int j = 0; j < n; j++) {
        const double bend = dense_dot(qp->quadratic + j * n, power->step, n);
        line.start += bend * power->point[j];
        line.growth += bend * power->step[j];
    }
    const double longest = longest_step(power, solver, qp);
    double low = 0, high = 1;
    while (is_falling(&line, high)) {
        if (high == longest)
            return high;
        low = high;
        high = MIN(2 * high, longest);
    }
    for (int halving = 0; halving < (low > 0 ? BISECTIONS : MAX_HALVINGS); halving++) {
        const double middle = (low + high) / 2;
        *(is_falling(&line, middle) ? &low : &high) = middle;
    }
    return low > 0 ? low : 1; /* no fall at all is rounding, which the model sees past */
}

/* The first model, whose optimum is the first point that is sure to be feasible. */
static enum qp_status solve_first(struct power_solver *power, struct qp_solver *solver,
                                  struct qp *qp, bool allocated)
{
    const int n = qp->variables;
    for (int j = 0; !allocated && j < n; j++)
        power->point[j] =
            isfinite(qp->lower[j]) ? MIN(qp->lower[j] + 1 + fabs(qp->lower[j]), qp->upper[j]) : 0;
    const double largest = dense_largest(power->point, n);
    power->reach = largest > 0 ? largest : 1;
    if (allocated) {
        qp_guess(solver, qp, power->point);
        solver->sides[n] = QP_AT_UPPER;
    }
    static const double shares[] = {KEPT, 1e-3, 1e-5, 1e-7, 1e-9, 0};
    enum qp_status status = QP_INFEASIBLE;
    for (int i = 0; i < COUNT_OF(shares) && status == QP_INFEASIBLE; i++)
        status = build_model(power, qp, shares[i]) ? qp_solve(solver, qp) : QP_STALLED;
    return status;
}

enum qp_status power_solve(struct power_solver *power, struct qp_solver *solver, struct qp *qp)
{
    const int n = qp->variables;
    for (int j = 0; j < n; j++) {
        power->linear[j] = qp->linear[j];
        power->diagonal[j] = qp->quadratic[j * n + j];
        power->lower[j] = qp->lower[j];
        power->upper[j] = qp->upper[j];
    }
    const bool allocated = is_allocation(power, qp) && allocate_budget(power, qp);
    enum qp_status status = solve_first(power, solver, qp, allocated);
    for (int iteration = 0; status == QP_OPTIMAL; iteration++) {
        for (int j = 0; j < n; j++)
            power->step[j] = solver->x[j] - power->point[j];
        const double size = step_size(power);
        if (size <= SETTLED)
            break;
        if (iteration == MAX_ITERATIONS)
            return QP_STALLED;
        const bool whole = iteration == 0 || size <= NEWTON_REGION;
        dense_add(power->point, whole ? 1 : search_line(power, solver, qp), power->step, n);
        const double largest = dense_largest(power->point, n);
        power->reach = iteration == 0 && largest > 0 ? largest : MAX(power->reach, largest);
        if (!build_model(power, qp, KEPT)) {
            for (solver->culprit = 0; fabs(power->point[solver->culprit]) < largest;)
                solver->culprit++;
            return QP_UNBOUNDED;
        }
        status = qp_solve(solver, qp);
    }
    dense_copy(qp->lower, power->lower, n);
    dense_copy(qp->upper, power->upper, n);
    return status;
}
