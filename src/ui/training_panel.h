#pragma once

#include "view.h"

/* The curves of regret and loss. */
void training_panel_draw(struct ui *ui, struct area area);
