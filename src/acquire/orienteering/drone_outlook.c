#include "drone_outlook.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/vector.h"

enum { LANES = 8 };

static int whole_vectors(int count)
{
    return (count + LANES - 1) / LANES * LANES;
}

/* With a margin at each end, as vectors of neighbours reach past a layer. */
static double *take_layers(const struct outlook *outlook, size_t layers, double fill,
                           struct arena *arena)
{
    const size_t margin = whole_vectors(outlook->space->stride);
    const size_t count = layers * outlook->width + 2 * margin;
    double *values = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = fill;
    return values ? values + margin : NULL;
}

bool outlook_init(struct outlook *outlook, const struct airspace *space, int span, size_t bytes,
                  struct arena *arena)
{
    outlook->space = space;
    outlook->width = whole_vectors(space->cell_count / 2 + 1);
    size_t layers;
    do {
        if (span < 2)
            return false;
        recall_init(&outlook->recall, span);
        layers = (size_t)(space->range + 1) * outlook->recall.state_count;
        span -= 2;
    } while (layers * outlook->width * sizeof(double) > bytes);

    outlook->values = take_layers(outlook, layers, -INFINITY, arena);
    for (int parity = 0; parity < 2; parity++) {
        outlook->pay[parity] = take_layers(outlook, 1, 0, arena);
        outlook->walls[parity] = take_layers(outlook, 1, -INFINITY, arena);
    }
    if (arena->failed)
        return false;
    for (int i = 0; i < space->open_count; i++)
        outlook->walls[space->open[i] & 1][space->open[i] >> 1] = 0;
    for (int state = 0; state < outlook->recall.state_count; state++)
        outlook_layer(outlook, space->range, state)[space->base >> 1] = 0;
    return true;
}

ALWAYS_INLINE double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Fills the part of a layer that holds the cells from `low` to `high`. */
ALWAYS_INLINE void fill_layer(const struct outlook *outlook, int moves, int low, int high)
{
    const struct airspace *space = outlook->space;
    const struct recall *recall = &outlook->recall;
    const int parity = (space->base + moves) & 1;
    const double *walls = outlook->walls[parity];
    for (int state = 0; state < recall->state_count; state++) {
        const double *later[DIRECTIONS], *pay[DIRECTIONS];
        double fresh[DIRECTIONS];
#pragma GCC unroll 4
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const int shift = (parity + space->step[direction]) >> 1;
            later[direction] =
                outlook_layer(outlook, moves + 1, recall->next[state][direction]) + shift;
            pay[direction] = outlook->pay[!parity] + shift;
            fresh[direction] = !recall->returns[state][direction];
        }
        double *now = outlook_layer(outlook, moves, state);
        for (ptrdiff_t first = low / 2 & -LANES; first <= high / 2; first += LANES) {
#pragma omp simd
            for (ptrdiff_t i = first; i < first + LANES; i++) {
                const double right = later[0][i] + fresh[0] * pay[0][i];
                const double down = later[1][i] + fresh[1] * pay[1][i];
                const double left = later[2][i] + fresh[2] * pay[2][i];
                const double up = later[3][i] + fresh[3] * pay[3][i];
                now[i] = walls[i] + greater(greater(right, down), greater(left, up));
            }
        }
    }
}

/* Skips the rows that are too far from the start or from the base. */
ALWAYS_INLINE void fill_layers_body(const struct outlook *outlook, struct position from)
{
    const struct airspace *space = outlook->space;
    for (int moves = space->range - 1; moves >= from.moves; moves--) {
        const int out = (moves - from.moves) * space->stride;
        const int back = (space->range - moves) * space->stride;
        const int low = MAX(from.cell - out, space->base - back);
        const int high = MIN(from.cell + out, space->base + back);
        fill_layer(outlook, moves, MAX(low, space->stride),
                   MIN(high, space->cell_count - space->stride - 1));
    }
}
static VECTOR_FUNCTION(fill_layers, (const struct outlook *outlook, struct position from),
                       (outlook, from))

    void outlook_compute(struct outlook *outlook, const double *pay, struct position from)
{
    for (int cell = 0; cell < outlook->space->cell_count; cell++)
        outlook->pay[cell & 1][cell >> 1] = pay[cell];
    fill_layers(outlook, from);
}

void outlook_follow(const struct outlook *outlook, struct position from, int16_t *paid)
{
    memset(paid, 0, outlook->space->cell_count * sizeof *paid);
    while (from.moves < outlook->space->range) {
        const bool *returns = outlook->recall.returns[from.state];
        double most = -INFINITY;
        int best = 0;
#pragma GCC unroll 4
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const struct position to = outlook_step(outlook, from, direction);
            const double value = outlook_at(outlook, to) +
                                 !returns[direction] * outlook->pay[to.cell & 1][to.cell >> 1];
            best += (direction - best) & -(value > most);
            most = greater(value, most);
        }
        from = outlook_step(outlook, from, best);
        paid[from.cell] += !returns[best];
    }
}
