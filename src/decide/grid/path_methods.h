/* The three ways to a shortest path. Each writes tile indices from start to goal into `steps`. */
#pragma once

#include "opo/base/arena.h"
#include "opo/decide/path.h"

/* Raster sweeps over PATH_LANES maps at once. Arrays have a border of one tile all round. */
struct sweeper {
    struct grid grid;
    float (*costs)[PATH_LANES];
    float (*to_goal)[PATH_LANES];
    int32_t unsettled[PATH_LANES];
};

void sweeper_init(struct sweeper *sweeper, struct grid grid, struct arena *arena);
void sweeper_run(struct sweeper *sweeper, const float *costs, int count, const struct tile *goals);

/* The length of the path, or 0 for a map that sweeps do not suit: a long maze, or one whose path
 * crosses tiles that add nothing to its cost. */
int sweeper_trace(const struct sweeper *sweeper, int lane, struct tile start, struct tile goal,
                  int *steps);

struct dijkstra {
    struct grid grid;
    struct heap_entry *heap;
    int *next; /* (tiles), the way to the goal */
};

void dijkstra_init(struct dijkstra *search, struct grid grid, struct arena *arena);

/* The length of the path, or 0 if barriers leave none. */
int dijkstra_solve(struct dijkstra *search, const double *costs, struct tile start,
                   struct tile goal, int *steps);

bool path_lp_solve(struct grid grid, const double *costs, struct tile start, struct tile goal,
                   int *steps, int *length, struct error *err);

/* Diagonals first, so that of tied paths one with few tiles is likely. */
enum { PATH_MOVE_COUNT = 8 };
static const struct tile path_moves[PATH_MOVE_COUNT] = {{1, 1}, {1, -1}, {-1, 1}, {-1, -1},
                                                        {1, 0}, {0, 1},  {-1, 0}, {0, -1}};

static inline struct tile path_move(struct tile from, int move)
{
    return (struct tile){from.row + path_moves[move].row, from.col + path_moves[move].col};
}
