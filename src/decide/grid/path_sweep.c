/* Bellman-Ford in raster order (Yen 1970), down and up in turn, with a map in each vector lane. A
 * sweep settles every stretch of path that runs its way, so ordinary terrain needs only a few. */
#include <math.h>

#include "opo/base/vector.h"
#include "path_methods.h"

/* Beyond this, a heap for each unsettled map is cheaper than sweeping on. */
enum { MAX_SWEEPS = 64 };

static int padded_index(struct grid grid, struct tile tile)
{
    return (tile.row + 1) * (grid.cols + 2) + tile.col + 1;
}

static int padded_size(struct grid grid)
{
    return (grid.rows + 2) * (grid.cols + 2);
}

void sweeper_init(struct sweeper *sweeper, struct grid grid, struct arena *arena)
{
    sweeper->grid = grid;
    sweeper->costs = arena_take(arena, padded_size(grid), sizeof *sweeper->costs);
    sweeper->to_goal = arena_take(arena, padded_size(grid), sizeof *sweeper->to_goal);
}

ALWAYS_INLINE float lesser(float a, float b)
{
    return a < b ? a : b;
}

/* Spare lanes repeat the first map. */
ALWAYS_INLINE void load_maps(struct sweeper *sweeper, const float *costs, int count)
{
    const struct grid grid = sweeper->grid;
    for (int lane = 0; lane < PATH_LANES; lane++) {
        const float *map = costs + (lane < count ? lane : 0) * grid_size(grid);
        for (int row = 0; row < grid.rows; row++) {
            float(*line)[PATH_LANES] = sweeper->costs + padded_index(grid, (struct tile){row, 0});
#pragma GCC unroll 4
            for (int col = 0; col < grid.cols; col++)
                line[col][lane] = *map++;
        }
    }
}

/* `way` is 1 for down and rightwards, -1 for back. Returns whether anything changed. */
ALWAYS_INLINE bool sweep(struct sweeper *sweeper, int way)
{
    const struct grid grid = sweeper->grid;
    float(*const costs)[PATH_LANES] = sweeper->costs;
    float(*const to_goal)[PATH_LANES] = sweeper->to_goal;
    const int line = way * (grid.cols + 2);
    int first = padded_index(grid, way > 0 ? (struct tile){0, 0}
                                           : (struct tile){grid.rows - 1, grid.cols - 1});
    int32_t changed[PATH_LANES] = {0};
    for (int row = 0; row < grid.rows; row++, first += line) {
        for (int col = 0, at = first; col < grid.cols; col++, at += way) {
            float(*const above)[PATH_LANES] = to_goal + at - line;
#pragma omp simd
            for (int lane = 0; lane < PATH_LANES; lane++) {
                const float upper = lesser(lesser(above[-1][lane], above[0][lane]), above[1][lane]);
                const float offer = costs[at][lane] + lesser(upper, to_goal[at - way][lane]);
                changed[lane] |= offer < to_goal[at][lane];
                to_goal[at][lane] = lesser(offer, to_goal[at][lane]);
            }
        }
    }
    int32_t any = 0;
    for (int lane = 0; lane < PATH_LANES; lane++)
        any |= sweeper->unsettled[lane] = changed[lane];
    return any;
}

ALWAYS_INLINE void sweeper_run_body(struct sweeper *sweeper, const float *costs, int count,
                                    const struct tile *goals)
{
    load_maps(sweeper, costs, count);
    for (int at = 0; at < padded_size(sweeper->grid); at++)
#pragma omp simd
        for (int lane = 0; lane < PATH_LANES; lane++)
            sweeper->to_goal[at][lane] = INFINITY;
    for (int lane = 0; lane < PATH_LANES; lane++) {
        const int goal = padded_index(sweeper->grid, goals[lane < count ? lane : 0]);
        sweeper->to_goal[goal][lane] = sweeper->costs[goal][lane];
    }

    sweep(sweeper, -1);
    for (int done = 1; done < MAX_SWEEPS; done++)
        if (!sweep(sweeper, done % 2 ? 1 : -1))
            break;
}
VECTOR_FUNCTION(sweeper_run,
                (struct sweeper * sweeper, const float *costs, int count, const struct tile *goals),
                (sweeper, costs, count, goals))

int sweeper_trace(const struct sweeper *sweeper, int lane, struct tile start, struct tile goal,
                  int *steps)
{
    if (sweeper->unsettled[lane])
        return 0;
    const struct grid grid = sweeper->grid;
    int length = 0;
    steps[length++] = grid_index(grid, start);
    for (struct tile tile = start; !tile_equal(tile, goal);) {
        const float here = sweeper->to_goal[padded_index(grid, tile)][lane];
        float least = here;
        int best = 0;
#pragma GCC unroll 8
        for (int move = 0; move < PATH_MOVE_COUNT; move++) {
            const float there = sweeper->to_goal[padded_index(grid, path_move(tile, move))][lane];
            best += (move - best) & -(there < least);
            least = lesser(there, least);
        }
        if (!(least < here))
            return 0;
        tile = path_move(tile, best);
        steps[length++] = grid_index(grid, tile);
    }
    return length;
}
