/* The kinds of diagram. Each takes one whose scale has been fitted. */
#pragma once

#include <math.h>

#include "diagram.h"
#include "opo/acquire/acquire.h"

static inline bool has_values(const struct diagram *diagram)
{
    return diagram->values || diagram->floats;
}

static inline bool is_free(const struct items *items, int item)
{
    return items->hit == HIT_SENSOR && items->table->prices[item] == 0;
}

static inline bool is_bought(const struct diagram *diagram, int item)
{
    return diagram->route  ? diagram->route->seen[item]
           : diagram->seen ? diagram->seen[item]
                           : diagram->readings && !diagram->chosen;
}

static inline float amount_of(const float *decision, int item)
{
    return decision && fabsf(decision[item]) > 1e-6F ? decision[item] : 0;
}

/* `order` has the items by falling importance. */
void draw_plane(struct area area, const struct items *items, const struct diagram *diagram,
                const int *order);
void draw_bars(struct area area, const struct items *items, const struct diagram *diagram,
               const int *order);
