/* Dijkstra's method (1959) from the goal. Costs sit on tiles, so the first offer that a tile gets
 * is its best, and it enters the heap once. */
#include <math.h>

#include "opo/solve/heap.h"
#include "path_methods.h"

enum { UNREACHED = -1 };

void dijkstra_init(struct dijkstra *search, struct grid grid, struct arena *arena)
{
    search->grid = grid;
    search->heap = ARENA_ARRAY(arena, struct heap_entry, grid_size(grid));
    search->next = ARENA_ARRAY(arena, int, grid_size(grid));
}

int dijkstra_solve(struct dijkstra *search, const double *costs, struct tile start,
                   struct tile goal, int *steps)
{
    const struct grid grid = search->grid;
    const int first = grid_index(grid, start), last = grid_index(grid, goal);
    for (int tile = 0; tile < grid_size(grid); tile++)
        search->next[tile] = UNREACHED;
    search->next[last] = last;

    int size = 0, arrivals = 0; /* these break ties, so free ground is crossed by fewest moves */
    heap_push(search->heap, &size, (struct heap_entry){0, last, arrivals++});
    while (search->next[first] == UNREACHED) {
        if (size == 0)
            return 0;
        const struct heap_entry nearest = heap_pop(search->heap, &size);
        const struct tile from = grid_tile(grid, nearest.item);
        for (int move = 0; move < PATH_MOVE_COUNT; move++) {
            const struct tile to = path_move(from, move);
            const int tile = grid_index(grid, to);
            if (!grid_contains(grid, to) || search->next[tile] != UNREACHED || isinf(costs[tile]))
                continue;
            search->next[tile] = nearest.item;
            heap_push(search->heap, &size,
                      (struct heap_entry){nearest.key + costs[tile], tile, arrivals++});
        }
    }

    int length = 0;
    for (int tile = first; tile != last; tile = search->next[tile])
        steps[length++] = tile;
    steps[length++] = last;
    return length;
}
