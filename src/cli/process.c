#include "process.h"

#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opo/base/signals.h"
#include "opo/io/file.h"

static cpu_set_t processors;
static atomic_bool interrupted;

/* OpenBLAS starts a thread for each processor as it is loaded, and each maps 128 MB. Nothing that
 * main() does comes early enough, so it is shown one processor. */
__attribute__((no_sanitize("address", "thread", "undefined"))) static void hide_processors(void)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    if (sched_getaffinity(0, sizeof processors, &processors) == 0)
        sched_setaffinity(0, sizeof one, &one);
}

__attribute__((section(".preinit_array"),
               used)) static void (*before_libraries)(void) = hide_processors;

/* Reading a mapped file beyond its new end is a bus error. */
static void explain_bus_error(int number, siginfo_t *fault, void *context)
{
    static atomic_flag explaining = ATOMIC_FLAG_INIT;
    (void)context;
    while (atomic_flag_test_and_set(&explaining))
        pause();
    fault_run_hook();
    const char *message = file_map_complaint(fault->si_addr);
    if (!message) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    const char *const parts[] = {isatty(STDERR_FILENO) ? "\r\033[Kopo: " : "opo: ", message, "\n"};
    for (int i = 0; i < 3 && write(STDERR_FILENO, parts[i], strlen(parts[i])) >= 0; i++)
        continue;
    _exit(EXIT_FAILURE);
}

void process_start(void)
{
    sched_setaffinity(0, sizeof processors, &processors);
    setlocale(LC_CTYPE, "");  /* this alone, so that numbers keep their decimal point */
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then a write error like any other */
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = explain_bus_error, .sa_flags = SA_SIGINFO}, NULL);
}

static void note_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

atomic_bool *catch_interrupts(void)
{
    signal_catch(SIGINT, note_interrupt, 0);
    signal_catch(SIGTERM, note_interrupt, 0);
    signal_catch(SIGHUP, note_interrupt, 0);
    return &interrupted;
}
