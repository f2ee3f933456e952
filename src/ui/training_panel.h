#pragma once

#include "view.h"

/* The curves of regret and loss. A click gives the view a step as its item. */
void training_panel_draw(struct ui *ui, struct area area);
