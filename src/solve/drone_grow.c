#include "drone_grow.h"

struct trip {
    double gain;
    int length, previous;
};

void grower_init(struct grower *grower, const struct airspace *space, struct arena *arena)
{
    grower->space = space;
    grower->visits = ARENA_ARRAY(arena, int16_t, space->cell_count);
    grower->queue = ARENA_ARRAY(arena, int, space->open_count);
    grower->trips = ARENA_ARRAY(arena, struct trip, space->cell_count);
}

/* The far end of the best trip, or 0 if none gains. */
static int best_trip(struct grower *grower, const double *rewards, int reach)
{
    const struct airspace *space = grower->space;
    struct trip *trips = grower->trips;
    int count = 0, best = 0;
    double best_rate = 0;
    for (int i = 0; i < space->open_count; i++) {
        const int cell = space->open[i];
        trips[cell] = (struct trip){.length = grower->visits[cell] ? 0 : AIRSPACE_CLOSED};
        if (grower->visits[cell])
            grower->queue[count++] = cell;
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
            const struct trip longer = {trip.gain + rewards[to], trip.length + 1, from};
            if (trips[to].length == AIRSPACE_CLOSED)
                grower->queue[count++] = to;
            else if (trips[to].length != longer.length || trips[to].gain >= longer.gain)
                continue;
            trips[to] = longer;
        }
    }
    return best;
}

static void add_trip(struct grower *grower, int end, struct walk *walk)
{
    const struct trip *trips = grower->trips;
    int root = end, at = 0;
    while (trips[root].length > 0)
        root = trips[root].previous;
    while (walk->cells[at] != root)
        at++;
    const int length = trips[end].length;
    walk_resize_after(walk, at, 2 * length);
    for (int cell = end, out = length; out >= 0; cell = trips[cell].previous, out--) {
        walk->cells[at + out] = walk->cells[at + 2 * length - out] = cell;
        grower->visits[cell] = 1;
    }
    walk->reward += trips[end].gain;
}

void grower_run(struct grower *grower, const double *rewards, struct walk *walk)
{
    walk_tally(walk, grower->space, rewards, grower->visits);
    while (walk->moves < grower->space->range) {
        const int end = best_trip(grower, rewards, (grower->space->range - walk->moves) / 2);
        if (!end)
            break;
        add_trip(grower, end, walk);
    }
}
