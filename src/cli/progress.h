/* Shows a long study's progress on the terminal. */
#pragma once

#include "opo/base/progress.h"
#include "output.h"

/* Shows a bar and notes on standard error, and cancels on a signal. */
struct progress_callbacks terminal_progress(struct progress *progress);
