#include "drone_recall.h"

#include <stdlib.h>
#include <string.h>

/* Where the drone was 1, 2, ... moves ago, seen from where it is. A place that it cannot reach
 * before forgetting it is left at 0,0, which merges states that will behave alike. */
struct trail {
    struct tile ago[RECALL_MAX_SPAN];
};

static bool trail_holds(const struct trail *trail, struct tile place)
{
    for (int age = 1; age < RECALL_MAX_SPAN; age++)
        if (tile_equal(trail->ago[age], place))
            return true;
    return false;
}

static struct trail trail_after(const struct trail *before, struct tile move, int span)
{
    struct trail after = {0};
    for (int age = 1; age < span; age++) {
        const struct tile old = before->ago[age - 1];
        const struct tile place = {old.row - move.row, old.col - move.col};
        if (age + abs(place.row) + abs(place.col) <= span && !trail_holds(&after, place))
            after.ago[age] = place;
    }
    return after;
}

void recall_init(struct recall *recall, int span)
{
    static const struct tile moves[DIRECTIONS] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
    struct trail trails[RECALL_MAX_STATES] = {0};
    recall->state_count = 1;
    for (int state = 0; state < recall->state_count; state++) {
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const struct trail after = trail_after(&trails[state], moves[direction], span);
            int next = 0;
            while (next < recall->state_count && memcmp(&trails[next], &after, sizeof after) != 0)
                next++;
            if (next == recall->state_count)
                trails[recall->state_count++] = after;
            recall->next[state][direction] = (int16_t)next;
            recall->returns[state][direction] = trail_holds(&trails[state], moves[direction]);
        }
    }
}
