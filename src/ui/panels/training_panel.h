#pragma once

#include "../views/view.h"

/* The curves of regret and loss. */
void training_panel_draw(struct ui *ui, struct area area);
