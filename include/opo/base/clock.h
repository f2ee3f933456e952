/* For rates, progress and time limits. No stepper may read it. */
#pragma once

double clock_seconds(void);
