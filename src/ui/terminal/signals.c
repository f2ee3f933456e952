#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#include "opo/base/macros.h"
#include "opo/base/signals.h"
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

int signals_catch(struct error *err)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT};
    if (wakeup < 0)
        wakeup = wakeup_open(err);
    for (int i = 0; wakeup >= 0 && i < COUNT_OF(caught); i++)
        signal_catch(caught[i], note_signal, SA_RESTART);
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
    signal_catch(SIGTSTP, note_signal, SA_RESTART);
}
