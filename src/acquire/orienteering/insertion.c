#include "insertion.h"

#include "opo/base/macros.h"

/* On a large map, most detours are sought only this near to the walk. */
enum { NEAR = 3, CELLS_PER_FAR_LOOK = 1024 };

struct detour {
    double gain;
    int length, previous;
    bool found;
};

void insertion_init(struct insertion *insertion, const struct airspace *space, struct arena *arena)
{
    insertion->space = space;
    insertion->queue = ARENA_ARRAY(arena, int, space->open_count);
    insertion->detours = ARENA_ARRAY(arena, struct detour, space->cell_count);
}

/* The far end of the best detour, or 0 if none gains. */
static int best_detour(struct insertion *insertion, const double *rewards,
                       const struct closed_walk *walk, int reach)
{
    const struct airspace *space = insertion->space;
    struct detour *detours = insertion->detours;
    int count = 0, best = 0;
    double best_rate = 0;
    for (int i = 0; i <= walk->moves; i++) {
        if (!detours[walk->cells[i]].found)
            insertion->queue[count++] = walk->cells[i];
        detours[walk->cells[i]] = (struct detour){.found = true};
    }
    for (int i = 0; i < count; i++) {
        const int from = insertion->queue[i];
        const struct detour detour = detours[from];
        if (detour.gain > best_rate * detour.length) {
            best = from;
            best_rate = detour.gain / detour.length;
        }
        for (int direction = 0; direction < DIRECTIONS && detour.length < reach; direction++) {
            const int to = from + space->step[direction];
            const struct detour longer = {detour.gain + rewards[to], detour.length + 1, from, true};
            if (!detours[to].found && airspace_is_open(space, to))
                insertion->queue[count++] = to;
            else if (detours[to].length != longer.length || detours[to].gain >= longer.gain)
                continue;
            detours[to] = longer;
        }
    }
    for (int i = 0; i < count; i++)
        detours[insertion->queue[i]].found = false;
    return best;
}

static void add_detour(const struct insertion *insertion, int end, struct closed_walk *walk)
{
    const struct detour *detours = insertion->detours;
    int root = end, at = 0;
    while (detours[root].length > 0)
        root = detours[root].previous;
    while (walk->cells[at] != root)
        at++;
    const int length = detours[end].length;
    walk_resize_after(walk, at, 2 * length);
    for (int cell = end, out = length; out >= 0; cell = detours[cell].previous, out--)
        walk->cells[at + out] = walk->cells[at + 2 * length - out] = cell;
    walk->reward += detours[end].gain;
}

void insertion_run(struct insertion *insertion, const double *rewards, const atomic_bool *cancel,
                   struct closed_walk *walk)
{
    const struct airspace *space = insertion->space;
    const int far_every = 1 + space->open_count / CELLS_PER_FAR_LOOK;
    for (int made = 0; walk->moves < space->range && !cancelled(cancel); made++) {
        const int reach = (space->range - walk->moves) / 2;
        int end = made % far_every ? best_detour(insertion, rewards, walk, MIN(NEAR, reach)) : 0;
        if (!end)
            end = best_detour(insertion, rewards, walk, reach);
        if (!end)
            break;
        add_detour(insertion, end, walk);
    }
}
