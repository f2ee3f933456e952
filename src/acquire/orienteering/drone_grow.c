#include "drone_grow.h"

#include "opo/base/macros.h"

/* On a large map, most trips are sought only this near to the walk. */
enum { NEAR = 3, CELLS_PER_FAR_LOOK = 1024 };

struct trip {
    double gain;
    int length, previous;
    bool found;
};

void grower_init(struct grower *grower, const struct airspace *space, struct arena *arena)
{
    grower->space = space;
    grower->queue = ARENA_ARRAY(arena, int, space->open_count);
    grower->trips = ARENA_ARRAY(arena, struct trip, space->cell_count);
}

/* The far end of the best trip, or 0 if none gains. */
static int best_trip(struct grower *grower, const double *rewards, const struct walk *walk,
                     int reach)
{
    const struct airspace *space = grower->space;
    struct trip *trips = grower->trips;
    int count = 0, best = 0;
    double best_rate = 0;
    for (int i = 0; i <= walk->moves; i++) {
        if (!trips[walk->cells[i]].found)
            grower->queue[count++] = walk->cells[i];
        trips[walk->cells[i]] = (struct trip){.found = true};
    }
    for (int i = 0; i < count; i++) {
        const int from = grower->queue[i];
        const struct trip trip = trips[from];
        if (trip.gain > best_rate * trip.length) {
            best = from;
            best_rate = trip.gain / trip.length;
        }
        for (int direction = 0; direction < DIRECTIONS && trip.length < reach; direction++) {
            const int to = from + space->step[direction];
            const struct trip longer = {trip.gain + rewards[to], trip.length + 1, from, true};
            if (!trips[to].found && airspace_is_open(space, to))
                grower->queue[count++] = to;
            else if (trips[to].length != longer.length || trips[to].gain >= longer.gain)
                continue;
            trips[to] = longer;
        }
    }
    for (int i = 0; i < count; i++)
        trips[grower->queue[i]].found = false;
    return best;
}

static void add_trip(const struct grower *grower, int end, struct walk *walk)
{
    const struct trip *trips = grower->trips;
    int root = end, at = 0;
    while (trips[root].length > 0)
        root = trips[root].previous;
    while (walk->cells[at] != root)
        at++;
    const int length = trips[end].length;
    walk_resize_after(walk, at, 2 * length);
    for (int cell = end, out = length; out >= 0; cell = trips[cell].previous, out--)
        walk->cells[at + out] = walk->cells[at + 2 * length - out] = cell;
    walk->reward += trips[end].gain;
}

void grower_run(struct grower *grower, const double *rewards, const atomic_bool *cancel,
                struct walk *walk)
{
    const struct airspace *space = grower->space;
    const int far_every = 1 + space->open_count / CELLS_PER_FAR_LOOK;
    for (int made = 0; walk->moves < space->range && !cancelled(cancel); made++) {
        const int reach = (space->range - walk->moves) / 2;
        int end = made % far_every ? best_trip(grower, rewards, walk, MIN(NEAR, reach)) : 0;
        if (!end)
            end = best_trip(grower, rewards, walk, reach);
        if (!end)
            break;
        add_trip(grower, end, walk);
    }
}
