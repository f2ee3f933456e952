#include "progress.h"

static void show_progress(void *context, double fraction, const char *activity)
{
    progress_show(context, fraction, "%s", activity);
}

static void show_note(void *context, const char *text)
{
    (void)context;
    output_note("%s", text);
}

struct progress_callbacks terminal_progress(struct progress *progress)
{
    return (struct progress_callbacks){catch_interrupts(), show_progress, show_note, progress};
}
