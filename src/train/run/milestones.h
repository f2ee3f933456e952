/* Old checkpoints, evenly thinned, from which a debugger can replay to any step. They are a
 * convenience, so failing to keep one is no error. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MILESTONES_FOLDER "milestones"

enum { MAX_MILESTONES = 48, MAX_MILESTONE_BYTES = 72 << 20 };

/* Their steps, rising. */
struct milestones {
    int count;
    int64_t steps[MAX_MILESTONES + 1];
};

void milestones_find(struct milestones *milestones, const char *folder);
char *milestone_path(char *path, const char *folder, int64_t step);

/* Keeps the folder's newest checkpoint, which is of this step and size. */
void milestones_add(struct milestones *milestones, const char *folder, int64_t step, size_t bytes);
void milestones_cut(struct milestones *milestones, const char *folder, int64_t last_step);
