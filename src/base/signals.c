#include "opo/base/signals.h"

#include <signal.h>
#include <stddef.h>

#include "opo/base/macros.h"

static void (*_Atomic fault_hook)(void);

static sighandler_t handler_of(int number)
{
    struct sigaction present;
    return sigaction(number, NULL, &present) == 0 ? present.sa_handler : SIG_ERR;
}

void signal_catch(int number, void (*handler)(int), int flags)
{
    if (number == SIGHUP && handler_of(number) == SIG_IGN)
        return;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    sigset_t set; /* a parent such as perf may have left it blocked */
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void fault_run_hook(void)
{
    void (*const hook)(void) = fault_hook;
    if (hook)
        hook();
}

static void end_by_fault(int number)
{
    fault_run_hook();
    raise(number);
}

void fault_set_hook(void (*hook)(void))
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGQUIT};
    fault_hook = hook;
    for (int i = 0; i < COUNT_OF(fatal); i++)
        if (handler_of(fatal[i]) == SIG_DFL)
            signal_catch(fatal[i], end_by_fault, SA_RESETHAND);
}
