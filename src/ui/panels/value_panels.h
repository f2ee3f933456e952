/* The panels that show what range is worth, on the screen and in figures. */
#pragma once

#include "../widgets/panel.h"
#include "opo/study/value.h"

struct value_picture {
    const struct value_curve *curve;
    double price; /* of a move; NaN for none */
    int selected; /* a point, or -1 */
};

/* `panels` is NULL in a figure. */
void value_regret_draw(struct panels *panels, struct area area,
                       const struct value_picture *picture);
void value_saving_draw(struct panels *panels, struct area area,
                       const struct value_picture *picture);
void value_route_draw(struct panels *panels, struct area area, const struct value_curve *curve,
                      int point);
