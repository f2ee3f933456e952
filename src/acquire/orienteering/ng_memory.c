#include "ng_memory.h"

#include <stdlib.h>
#include <string.h>

/* Where the drone was 1, 2, ... moves ago, seen from where it is. A place that it cannot reach
 * before forgetting it is left at 0,0, which merges states that will behave alike. */
struct recent_cells {
    struct tile ago[NG_MAX_SPAN];
};

static bool recent_holds(const struct recent_cells *trail, struct tile place)
{
    for (int age = 1; age < NG_MAX_SPAN; age++)
        if (tile_equal(trail->ago[age], place))
            return true;
    return false;
}

static struct recent_cells recent_after(const struct recent_cells *before, struct tile move,
                                        int span)
{
    struct recent_cells after = {0};
    for (int age = 1; age < span; age++) {
        const struct tile old = before->ago[age - 1];
        const struct tile place = {old.row - move.row, old.col - move.col};
        if (age + abs(place.row) + abs(place.col) <= span && !recent_holds(&after, place))
            after.ago[age] = place;
    }
    return after;
}

void ng_memory_init(struct ng_memory *memory, int span)
{
    static const struct tile moves[DIRECTIONS] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
    struct recent_cells states[NG_MAX_STATES] = {0};
    memory->state_count = 1;
    for (int state = 0; state < memory->state_count; state++) {
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const struct recent_cells after = recent_after(&states[state], moves[direction], span);
            int next = 0;
            while (next < memory->state_count && memcmp(&states[next], &after, sizeof after) != 0)
                next++;
            if (next == memory->state_count)
                states[memory->state_count++] = after;
            memory->next[state][direction] = (int16_t)next;
            memory->returns[state][direction] = recent_holds(&states[state], moves[direction]);
        }
    }
}
