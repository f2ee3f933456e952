/* The terminal as the audience of a long study. */
#pragma once

#include "../output.h"
#include "opo/study/workshop.h"

/* Shows a bar and notes on standard error, and cancels on a signal. */
struct audience terminal_audience(struct progress *progress);
