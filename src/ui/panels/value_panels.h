/* The panels that show what observing more is worth, on the screen and in figures. */
#pragma once

#include "../widgets/panel.h"
#include "opo/study/value.h"

struct value_picture {
    const struct value_curve *curve;
    double price; /* of a unit; NaN for none */
    int selected; /* a point, or -1 */
};

/* `panels` is NULL in a figure. */
void value_regret_draw(struct panels *panels, struct area area,
                       const struct value_picture *picture);
void value_saving_draw(struct panels *panels, struct area area,
                       const struct value_picture *picture);
/* For a table: what each chosen sensor is worth, with its interval. */
void value_worth_draw(struct panels *panels, struct area area, const struct value_curve *curve);
void value_route_draw(struct panels *panels, struct area area, const struct value_curve *curve,
                      int point);
