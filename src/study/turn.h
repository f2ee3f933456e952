/* Taking turns with other processes. */
#pragma once

#include "opo/base/cancel.h"
#include "opo/base/error.h"

/* Waits until no other process holds the turn of this name in the folder. Gives a descriptor that
 * holds it until it is closed, or -1. */
int turn_take(const char *folder, const char *name, const atomic_bool *cancel, struct error *err);
