/* Catching signals and faults. */
#pragma once

/* As sigaction() with these flags, and unblocks the signal. A SIGHUP that was inherited as ignored,
 * as under nohup, stays so. */
void signal_catch(int number, void (*handler)(int), int flags);

/* The hook runs, on whichever thread, before a fault or SIGQUIT ends the program. It must be safe
 * in a signal handler. A handler that ends the program itself calls fault_run_hook(). */
void fault_set_hook(void (*hook)(void));
void fault_run_hook(void);
