/* Dijkstra's method from the goal. Costs sit on tiles, so the first offer that a tile gets is its
 * best, and it enters the heap once. */
#include <math.h>

#include "path_methods.h"

enum { UNREACHED = -1 };

struct dijkstra_entry {
    double cost;
    int tile;
    int arrival; /* breaks ties, so that free ground is crossed by the fewest moves */
};

void dijkstra_init(struct dijkstra *search, struct grid grid, struct arena *arena)
{
    search->grid = grid;
    search->heap = ARENA_ARRAY(arena, struct dijkstra_entry, grid_size(grid));
    search->next = ARENA_ARRAY(arena, int, grid_size(grid));
}

static bool precedes(struct dijkstra_entry a, struct dijkstra_entry b)
{
    return a.cost < b.cost || (a.cost == b.cost && a.arrival < b.arrival);
}

static void heap_push(struct dijkstra_entry *heap, int *size, struct dijkstra_entry entry)
{
    int at = (*size)++;
    for (; at > 0 && precedes(entry, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static struct dijkstra_entry heap_pop(struct dijkstra_entry *heap, int *size)
{
    const struct dijkstra_entry top = heap[0], last = heap[--*size];
    int at = 0;
    for (int child = 1; child < *size; at = child, child = 2 * at + 1) {
        child += child + 1 < *size && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

int dijkstra_solve(struct dijkstra *search, const double *costs, struct tile start,
                   struct tile goal, int *steps)
{
    const struct grid grid = search->grid;
    const int first = grid_index(grid, start), last = grid_index(grid, goal);
    for (int tile = 0; tile < grid_size(grid); tile++)
        search->next[tile] = UNREACHED;
    search->next[last] = last;

    int size = 0, arrivals = 0;
    heap_push(search->heap, &size, (struct dijkstra_entry){0, last, arrivals++});
    while (search->next[first] == UNREACHED) {
        if (size == 0)
            return 0;
        const struct dijkstra_entry nearest = heap_pop(search->heap, &size);
        const struct tile from = grid_tile(grid, nearest.tile);
        for (int move = 0; move < PATH_MOVE_COUNT; move++) {
            const struct tile to = path_move(from, move);
            const int tile = grid_index(grid, to);
            if (!grid_contains(grid, to) || search->next[tile] != UNREACHED || isinf(costs[tile]))
                continue;
            search->next[tile] = nearest.tile;
            heap_push(search->heap, &size,
                      (struct dijkstra_entry){nearest.cost + costs[tile], tile, arrivals++});
        }
    }

    int length = 0;
    for (int tile = first; tile != last; tile = search->next[tile])
        steps[length++] = tile;
    steps[length++] = last;
    return length;
}
