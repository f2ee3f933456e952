/* Where the vision transformer looks from the cursor's tile. */
#pragma once

#include "../views/view.h"

struct attention_choice {
    int block, head;
};

/* A click on a head gives the item block * heads + head. */
void attention_draw(struct ui *ui, struct area area, struct attention_choice choice);
