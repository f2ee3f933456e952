#include "milestones.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checkpoint.h"
#include "opo/base/macros.h"
#include "opo/io/file.h"

char *milestone_path(char *path, const char *folder, int64_t step)
{
    return path_join(path, folder, MILESTONES_FOLDER "/%012" PRId64 ".opo", step);
}

void milestones_find(struct milestones *milestones, const char *folder)
{
    char path[PATH_SIZE];
    SCOPED(listing_done)
    struct listing files = folder_list(path_join(path, folder, MILESTONES_FOLDER));
    milestones->count = 0;
    for (int i = 0; i < files.count; i++) {
        char *rest;
        const int64_t step = strtoll(files.entries[i]->d_name, &rest, 10);
        if (step > 0 && strcmp(rest, ".opo") == 0 && milestones->count < MAX_MILESTONES)
            milestones->steps[milestones->count++] = step;
    }
}

static void drop(struct milestones *milestones, const char *folder, int index)
{
    char path[PATH_SIZE];
    int64_t *step = &milestones->steps[index];
    unlink(milestone_path(path, folder, *step));
    milestones->count--;
    memmove(step, step + 1, (size_t)(milestones->count - index) * sizeof *step);
}

/* The one whose loss leaves the smallest gap. */
static int least_needed(const struct milestones *milestones)
{
    const int64_t *steps = milestones->steps;
    int least = 0;
    for (int i = 1; i + 1 < milestones->count; i++)
        if (steps[i + 1] - steps[i - 1] < steps[least + 1] - (least ? steps[least - 1] : 0))
            least = i;
    return least;
}

void milestones_add(struct milestones *milestones, const char *folder, int64_t step, size_t bytes)
{
    char checkpoint[PATH_SIZE], path[PATH_SIZE];
    if (step <= (milestones->count ? milestones->steps[milestones->count - 1] : 0))
        return;
    mkdir(path_join(path, folder, MILESTONES_FOLDER), 0777);
    if (link(path_join(checkpoint, folder, CHECKPOINT_FILE), milestone_path(path, folder, step)))
        return;
    milestones->steps[milestones->count++] = step;
    while ((size_t)milestones->count > MIN(MAX_MILESTONES, MAX_MILESTONE_BYTES / bytes))
        drop(milestones, folder, least_needed(milestones));
}

void milestones_cut(struct milestones *milestones, const char *folder, int64_t last_step)
{
    while (milestones->count > 0 && milestones->steps[milestones->count - 1] > last_step)
        drop(milestones, folder, milestones->count - 1);
}
