#include "airspace.h"

#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/random.h"

int airspace_cell(const struct airspace *space, int tile)
{
    const struct tile place = grid_tile(space->grid, tile);
    const struct tile inside = {place.row - space->corner.row, place.col - space->corner.col};
    return grid_contains(space->window, inside) ? (inside.row + 1) * space->stride + inside.col : 0;
}

int airspace_tile(const struct airspace *space, int cell)
{
    return grid_index(space->grid, (struct tile){space->corner.row + cell / space->stride - 1,
                                                 space->corner.col + cell % space->stride});
}

static bool may_fly_over(const struct airspace *space, const uint8_t *closed, int cell)
{
    const struct tile inside = {cell / space->stride - 1, cell % space->stride};
    return grid_contains(space->window, inside) && !closed[airspace_tile(space, cell)];
}

static void explore(struct airspace *space, const uint8_t *closed, int reach)
{
    for (int cell = 0; cell < space->cell_count; cell++)
        space->home[cell] = AIRSPACE_CLOSED;
    space->home[space->base] = 0;
    space->open[space->open_count++] = space->base;
    for (int i = 0; i < space->open_count && space->home[space->open[i]] < reach; i++) {
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const int cell = space->open[i] + space->step[direction];
            if (airspace_is_open(space, cell) || !may_fly_over(space, closed, cell))
                continue;
            space->home[cell] = space->home[space->open[i]] + 1;
            space->open[space->open_count++] = cell;
        }
    }
}

void airspace_init(struct airspace *space, struct grid grid, const uint8_t *closed,
                   struct tile base, int range, struct arena *arena)
{
    const int reach = range / 2;
    const struct tile corner = {MAX(0, base.row - reach), MAX(0, base.col - reach)};
    const struct grid window = {MIN(grid.rows, base.row + reach + 1) - corner.row,
                                MIN(grid.cols, base.col + reach + 1) - corner.col};
    const int stride = (window.cols + 1) | 1;
    *space = (struct airspace){
        .grid = grid,
        .corner = corner,
        .window = window,
        .stride = stride,
        .cell_count = (window.rows + 2) * stride,
        .step = {1, stride, -1, -stride},
    };
    space->base = airspace_cell(space, grid_index(grid, base));
    space->home = ARENA_ARRAY(arena, int, space->cell_count);
    space->open = ARENA_ARRAY(arena, int, grid_size(window));
    space->keys = ARENA_ARRAY(arena, uint64_t, space->cell_count);
    if (arena->failed)
        return;
    struct rng rng = rng_from(0);
    for (int cell = 0; cell < space->cell_count; cell++)
        space->keys[cell] = rng_next(&rng);
    explore(space, closed, reach);
    /* Going round a spanning tree passes every cell of any connected set. */
    space->range = 2 * MIN(reach, space->open_count - 1);
}

void walk_go_home(struct closed_walk *walk, const struct airspace *space)
{
    for (int cell = walk->cells[walk->moves]; cell != space->base;) {
        int direction = 0;
        while (space->home[cell + space->step[direction]] >= space->home[cell])
            direction++;
        cell += space->step[direction];
        walk->cells[++walk->moves] = cell;
    }
}

void walk_reverse(struct closed_walk *walk, int first, int last)
{
    for (; first < last; first++, last--) {
        const int32_t cell = walk->cells[first];
        walk->cells[first] = walk->cells[last];
        walk->cells[last] = cell;
    }
}

void walk_copy(struct closed_walk *to, const struct closed_walk *from)
{
    to->moves = from->moves;
    to->reward = from->reward;
    memcpy(to->cells, from->cells, (from->moves + 1) * sizeof *from->cells);
}

void walk_tally(struct closed_walk *walk, const struct airspace *space, const double *rewards,
                int16_t *visits)
{
    memset(visits, 0, space->cell_count * sizeof *visits);
    visits[space->base] = 1;
    walk->reward = rewards[space->base];
    for (int i = 1; i < walk->moves; i++)
        if (visits[walk->cells[i]]++ == 0)
            walk->reward += rewards[walk->cells[i]];
}

void walk_resize_after(struct closed_walk *walk, int at, int count)
{
    const int kept = at + 1 + MAX(0, -count);
    memmove(walk->cells + kept + count, walk->cells + kept,
            (walk->moves + 1 - kept) * sizeof *walk->cells);
    walk->moves += count;
}
