/* What the whole process needs before any command runs. */
#pragma once

#include <stdatomic.h>

void process_start(void);

/* From now on Ctrl-C, SIGTERM and SIGHUP set the returned flag and do not end the program. */
atomic_bool *catch_interrupts(void);
