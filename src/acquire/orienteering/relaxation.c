#include "relaxation.h"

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
static double *take_layers(const struct relaxation *table, size_t layers, double fill,
                           struct arena *arena)
{
    const size_t margin = whole_vectors(table->space->stride);
    const size_t count = layers * table->width + 2 * margin;
    double *values = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = fill;
    return values ? values + margin : NULL;
}

bool relaxation_init(struct relaxation *table, const struct airspace *space, int span, size_t bytes,
                     struct arena *arena)
{
    table->space = space;
    table->width = whole_vectors(space->cell_count / 2 + 1);
    size_t layers;
    do {
        if (span < 2)
            return false;
        ng_memory_init(&table->memory, span);
        layers = (size_t)(space->range + 1) * table->memory.state_count;
        span -= 2;
    } while (layers * table->width * sizeof(double) > bytes);

    table->values = take_layers(table, layers, -INFINITY, arena);
    for (int parity = 0; parity < 2; parity++) {
        table->multipliers[parity] = take_layers(table, 1, 0, arena);
        table->walls[parity] = take_layers(table, 1, -INFINITY, arena);
    }
    if (arena->failed)
        return false;
    for (int i = 0; i < space->open_count; i++)
        table->walls[space->open[i] & 1][space->open[i] >> 1] = 0;
    for (int state = 0; state < table->memory.state_count; state++)
        relaxation_layer(table, space->range, state)[space->base >> 1] = 0;
    return true;
}

ALWAYS_INLINE double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Fills the part of a layer that holds the cells from `low` to `high`. */
ALWAYS_INLINE void fill_layer(const struct relaxation *table, int moves, int low, int high)
{
    const struct airspace *space = table->space;
    const struct ng_memory *memory = &table->memory;
    const int parity = (space->base + moves) & 1;
    const double *walls = table->walls[parity];
    for (int state = 0; state < memory->state_count; state++) {
        const double *later[DIRECTIONS], *multipliers[DIRECTIONS];
        double fresh[DIRECTIONS];
#pragma GCC unroll 4
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const int shift = (parity + space->step[direction]) >> 1;
            later[direction] =
                relaxation_layer(table, moves + 1, memory->next[state][direction]) + shift;
            multipliers[direction] = table->multipliers[!parity] + shift;
            fresh[direction] = !memory->returns[state][direction];
        }
        double *now = relaxation_layer(table, moves, state);
        for (ptrdiff_t first = low / 2 & -LANES; first <= high / 2; first += LANES) {
#pragma omp simd
            for (ptrdiff_t i = first; i < first + LANES; i++) {
                const double right = later[0][i] + fresh[0] * multipliers[0][i];
                const double down = later[1][i] + fresh[1] * multipliers[1][i];
                const double left = later[2][i] + fresh[2] * multipliers[2][i];
                const double up = later[3][i] + fresh[3] * multipliers[3][i];
                now[i] = walls[i] + greater(greater(right, down), greater(left, up));
            }
        }
    }
}

/* Skips the rows that are too far from the start or from the base. */
ALWAYS_INLINE void fill_layers_body(const struct relaxation *table, struct walk_state from)
{
    const struct airspace *space = table->space;
    for (int moves = space->range - 1; moves >= from.moves; moves--) {
        const int out = (moves - from.moves) * space->stride;
        const int back = (space->range - moves) * space->stride;
        const int low = MAX(from.cell - out, space->base - back);
        const int high = MIN(from.cell + out, space->base + back);
        fill_layer(table, moves, MAX(low, space->stride),
                   MIN(high, space->cell_count - space->stride - 1));
    }
}
static VECTOR_FUNCTION(fill_layers, (const struct relaxation *table, struct walk_state from),
                       (table, from))

void relaxation_compute(struct relaxation *table, const double *multipliers, struct walk_state from)
{
    for (int cell = 0; cell < table->space->cell_count; cell++)
        table->multipliers[cell & 1][cell >> 1] = multipliers[cell];
    fill_layers(table, from);
}

void relaxation_follow(const struct relaxation *table, struct walk_state from, int16_t *counts)
{
    memset(counts, 0, table->space->cell_count * sizeof *counts);
    while (from.moves < table->space->range) {
        const bool *returns = table->memory.returns[from.state];
        double most = -INFINITY;
        int best = 0;
#pragma GCC unroll 4
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const struct walk_state to = relaxation_step(table, from, direction);
            const double value =
                relaxation_at(table, to) +
                !returns[direction] * table->multipliers[to.cell & 1][to.cell >> 1];
            best += (direction - best) & -(value > most);
            most = greater(value, most);
        }
        from = relaxation_step(table, from, best);
        counts[from.cell] += !returns[best];
    }
}
