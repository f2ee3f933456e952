#include "audience.h"

static void show_progress(void *context, double fraction, const char *activity)
{
    progress_show(context, fraction, "%s", activity);
}

static void show_note(void *context, const char *text)
{
    (void)context;
    output_note("%s", text);
}

struct audience terminal_audience(struct progress *progress)
{
    return (struct audience){catch_interrupts(), show_progress, show_note, progress};
}
