#pragma once

#include "routing.h"

/* Solves for the first perturbed π, and sets π's gradient to (s − s') / λ. */
bool blackbox_gradient(const struct train_context *context, const struct pi_state *pi,
                       struct router *router, struct error *err);
