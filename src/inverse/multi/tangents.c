/* Sensitivity analysis of the weighted problem (Fiacco 1976). With gₖ the gradient of objective k,
 * a change d of the weights tilts the objective by Σ dₖ gₖ. Within an active set, x and the
 * multipliers follow that tilt linearly. */
#include "tangents.h"

/* A tangent this much shorter than it was before orthogonalisation is rounding error. */
static const double NO_TANGENT = 1e-7;

struct projection *projection_new(const struct problem *problem, struct arena *arena)
{
    const int n = problem->variable_count, count = problem->objective_count;
    struct projection *self = ARENA_ARRAY(arena, struct projection, 1);
    struct qp *objectives = ARENA_ARRAY(arena, struct qp, count);
    double *unused = ARENA_ARRAY(arena, double, n *n);
    if (arena->failed)
        return NULL;
    *self = (struct projection){problem, n, count, .objectives = objectives};
    for (int k = 0; k < count; k++)
        objectives[k] = (struct qp){.variables = n,
                                    .quadratic = problem->objectives[k].quadratic
                                                     ? ARENA_ARRAY(arena, double, n *n)
                                                     : unused,
                                    .linear = ARENA_ARRAY(arena, double, n)};
    double **per_variable[] = {&self->metric, &self->residual, &self->tilt, &self->moved_target};
    double **per_objective[] = {&self->curvatures, &self->here,   &self->trial,
                                &self->step,       &self->centre, &self->solved};
    for (int i = 0; i < COUNT_OF(per_variable); i++)
        *per_variable[i] = ARENA_ARRAY(arena, double, n);
    for (int i = 0; i < COUNT_OF(per_objective); i++)
        *per_objective[i] = ARENA_ARRAY(arena, double, count);
    self->unknowns = ARENA_ARRAY(arena, double, problem->unknown_count);
    self->signals = ARENA_ARRAY(arena, double, problem->signal_count);
    self->gradients = ARENA_ARRAY(arena, double, count *n);
    self->tangents = ARENA_ARRAY(arena, double, count *n);
    self->basis = ARENA_ARRAY(arena, double, count *n);
    self->changes = ARENA_ARRAY(arena, double, count *count);
    self->flat_changes = ARENA_ARRAY(arena, double, count *count);
    self->held = ARENA_ARRAY(arena, bool, count);
    self->no_shift = ARENA_ARRAY(arena, double, n + problem->constraint_count);
    return arena->failed ? NULL : self;
}

static bool keep_if_new(double *kept, const double *values, int count)
{
    bool changed = false;
    for (int i = 0; i < count; i++) {
        changed |= kept[i] != values[i];
        kept[i] = values[i];
    }
    return changed;
}

void tangents_build_objectives(struct projection *self, struct situation situation)
{
    const struct problem *problem = self->problem;
    const bool new_unknowns =
        keep_if_new(self->unknowns, situation.unknowns, problem->unknown_count);
    if (!keep_if_new(self->signals, situation.signals, problem->signal_count) && !new_unknowns &&
        self->built)
        return;
    self->built = true;
    situation.weights = self->trial;
    for (int k = 0; k < self->count; k++) {
        dense_zero(self->trial, self->count);
        self->trial[k] = 1;
        problem_build_objective(problem, situation, &self->objectives[k]);
        self->curvatures[k] = 0;
        for (int i = 0; i < self->n; i++)
            self->curvatures[k] += self->objectives[k].quadratic[i * self->n + i];
    }
    const bool linear = dense_largest(self->curvatures, self->count) == 0;
    for (int k = 0; linear && k < self->count; k++)
        self->curvatures[k] = 1;
}

void tangents_move_weights(const struct projection *self, const double *from, double length,
                           const double *change, double *to)
{
    double total = 0;
    for (int k = 0; k < self->count; k++)
        total += to[k] = MAX(from[k] + length * change[k], 0);
    for (int k = 0; k < self->count; k++)
        to[k] = total > 0 ? MAX(to[k] / total, LEAST_WEIGHT) : 1.0 / self->count;
}

static void unit_change(const struct projection *self, int k, double *change)
{
    dense_zero(change, self->count);
    change[k] = 1;
    change[self->reference] = -self->curvatures[k] / self->curvatures[self->reference];
}

static void find_tilt(struct projection *self, const double *change)
{
    dense_zero(self->tilt, self->n);
    dense_add_rows(self->tilt, change, self->gradients, self->count, self->n);
}

void tangents_linearise(struct projection *self)
{
    const int n = self->n;
    struct qp_solver *solver = &self->forward->levels[0].solver;
    self->reference = 0;
    for (int k = 0; k < self->count; k++) {
        dense_copy(self->gradients + k * n, self->objectives[k].linear, n);
        if (self->problem->objectives[k].quadratic)
            dense_add_rows(self->gradients + k * n, solver->x, self->objectives[k].quadratic, n, n);
        forward_add_term_gradient(self->forward, k, self->gradients + k * n);
        if (self->here[k] * self->curvatures[k] >
            self->here[self->reference] * self->curvatures[self->reference])
            self->reference = k;
    }
    dense_zero(self->tangents, self->count * n);
    for (int k = 0; k < self->count; k++) {
        self->held[k] = false;
        if (k == self->reference)
            continue;
        unit_change(self, k, self->step);
        find_tilt(self, self->step);
        qp_sensitivity(solver, self->tilt, self->no_shift, self->tangents + k * n);
    }
    for (int i = 0; i < n; i++)
        self->residual[i] = self->target[i] - solver->x[i];
}

void tangents_orthonormalise(struct projection *self)
{
    const int n = self->n, count = self->count;
    const double *x = forward_decision(self->forward);
    const double noise = 1e-22 * inner(self, x, x);
    self->rank = self->flats = 0;
    for (int k = 0; k < count; k++) {
        if (k == self->reference || self->held[k])
            continue;
        double *vector = self->basis + self->rank * n, *change = self->changes + self->rank * count;
        dense_copy(vector, self->tangents + k * n, n);
        unit_change(self, k, change);
        const double whole = inner(self, vector, vector);
        for (int b = 0; b < self->rank; b++) {
            const double along = inner(self, vector, self->basis + b * n);
            dense_add(vector, -along, self->basis + b * n, n);
            dense_add(change, -along, self->changes + b * count, count);
        }
        const double left = inner(self, vector, vector);
        if (left <= NO_TANGENT * NO_TANGENT * whole + noise) {
            dense_copy(self->flat_changes + self->flats++ * count, change, count);
            continue;
        }
        const double factor = 1 / sqrt(left);
        for (int i = 0; i < n; i++)
            vector[i] *= factor;
        for (int j = 0; j < count; j++)
            change[j] *= factor;
        self->rank++;
    }
}

/* The longest move along `change` that leaves no weight below zero, and the weight that ends it. */
static double room_for(const struct projection *self, const double *change, int *blocker)
{
    double room = INFINITY;
    for (int k = 0; k < self->count; k++)
        if (change[k] < 0 && self->here[k] < room * -change[k]) {
            room = self->here[k] / -change[k];
            *blocker = k;
        }
    return room;
}

double tangents_find_step(struct projection *self)
{
    for (;;) {
        double gain = 0;
        int blocker = self->reference;
        tangents_orthonormalise(self);
        dense_zero(self->step, self->count);
        for (int b = 0; b < self->rank; b++) {
            const double along = inner(self, self->residual, self->basis + b * self->n);
            dense_add(self->step, along, self->changes + b * self->count, self->count);
            gain += along * along;
        }
        const double length = MIN(room_for(self, self->step, &blocker), 1);
        if (length == 1 || blocker == self->reference || self->here[blocker] > 2 * LEAST_WEIGHT) {
            for (int k = 0; k < self->count; k++)
                self->step[k] *= length;
            const bool stuck = length < 1 && self->here[blocker] <= 2 * LEAST_WEIGHT;
            return stuck ? 0 : gain * length * (2 - length);
        }
        self->held[blocker] = true;
    }
}

bool tangents_ratio_test(struct projection *self, const double *change, double *end, double *beyond)
{
    const struct level *level = self->forward->levels;
    const int n = self->n;
    int blocker, leaving = -1;
    const double room = room_for(self, change, &blocker);
    double length = MIN(room, 1 / LEAST_WEIGHT), speed = 0;
    find_tilt(self, change);
    for (int c = 0; c < n + level->qp.rows; c++) {
        const int8_t side = level->solver.sides[c];
        if (!side || level->qp.lower[c] == level->qp.upper[c])
            continue;
        const double fall = -side * dense_dot(qp_edge(&level->solver, c), self->tilt, n);
        const double multiplier = MAX(side * level->solver.multipliers[c], 0);
        if (fall > 0 && multiplier < length * fall) {
            length = multiplier / fall;
            speed = fall;
            leaving = c;
        }
    }
    tangents_move_weights(self, self->here, length, change, end);
    if (leaving < 0)
        return false;
    const double *edge = qp_edge(&level->solver, leaving);
    const double slide =
        level->solver.sides[leaving] * inner(self, edge, self->residual) / inner(self, edge, edge);
    dense_zero(self->tilt, n);
    dense_add_rows(self->tilt, edge, level->qp.quadratic, n, n);
    const double extra = MAX(slide, 0) * dense_dot(self->tilt, edge, n) / speed;
    const double rest = isfinite(room) ? room - length : length + 1;
    tangents_move_weights(self, self->here,
                          length + MIN(extra + 1e-5 * rest, isfinite(room) ? rest : INFINITY),
                          change, beyond);
    return true;
}

bool tangents_find_fold(struct projection *self, double limit)
{
    const struct level *level = self->forward->levels;
    const struct qp *qp = &level->qp;
    const int n = self->n;
    bool found = false;
    dense_zero(self->tangents, self->rank * n);
    for (int b = 0; b < self->rank; b++)
        dense_add_rows(self->tangents + b * n, self->changes + b * self->count, self->gradients,
                       self->count, n);
    for (int c = 0; c < n + qp->rows; c++) {
        const int8_t side = level->solver.sides[c];
        if (qp->lower[c] == qp->upper[c])
            continue;
        const double *edge = side ? qp_edge(&level->solver, c) : NULL;
        const double value = qp_activity(qp, c, level->solver.x);
        const double end =
            value - qp->lower[c] < qp->upper[c] - value ? qp->lower[c] : qp->upper[c];
        const double gap = side ? -level->solver.multipliers[c] : end - value;
        double rates[PROBLEM_MAX_OBJECTIVES];
        for (int b = 0; b < self->rank; b++)
            rates[b] = side ? dense_dot(edge, self->tangents + b * n, n)
                            : qp_activity(qp, c, self->basis + b * n);
        const double speed = dense_dot(rates, rates, self->rank);
        if (!(gap * gap < limit * speed))
            continue;
        const double slide = side ? side * inner(self, edge, self->residual) : 0;
        if (side && (slide <= 0 || gap * gap * inner(self, edge, edge) >= slide * slide * speed))
            continue;
        limit = gap * gap / speed;
        dense_zero(self->step, self->count);
        for (int b = 0; b < self->rank; b++)
            dense_add(self->step, 1.001 * gap * rates[b] / speed, self->changes + b * self->count,
                      self->count);
        found = true;
    }
    return found;
}

void projection_remove_tangents(const struct projection *self, double *motion)
{
    for (int b = 0; b < self->rank; b++) {
        const double *tangent = self->basis + b * self->n;
        dense_add(motion, -inner(self, motion, tangent), tangent, self->n);
    }
}
