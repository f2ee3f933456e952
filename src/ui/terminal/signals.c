#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#include "opo/base/macros.h"
#include "opo/base/worker.h"

static atomic_uint news;
static int wakeup = -1;

static void note_signal(int number)
{
    const int saved = errno;
    news |= number == SIGWINCH || number == SIGCONT ? SIGNAL_REDRAW
            : number == SIGTSTP                     ? SIGNAL_SUSPEND
                                                    : SIGNAL_END;
    wakeup_signal(wakeup);
    errno = saved;
}

static void catch_signal(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    /* A parent such as perf may have left it blocked. */
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

int signals_catch(struct error *err)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT};
    if (wakeup < 0)
        wakeup = wakeup_open(err);
    for (int i = 0; wakeup >= 0 && i < COUNT_OF(caught); i++)
        catch_signal(caught[i]);
    return wakeup;
}

unsigned signals_take(void)
{
    wakeup_clear(wakeup);
    return atomic_exchange(&news, 0);
}

void signals_suspend(void)
{
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    catch_signal(SIGTSTP);
}
