/* Which keyframes to keep. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/debug/timeline.h"

/* A stretch that replays in less than this needs no keyframe inside. */
static const double quick_seconds = 0.06;

static bool on_branch(const struct keyframe *keyframe, const struct branch *branch)
{
    const int made = keyframe->position.edits;
    return made <= branch->edit_count && branch->edits[made - 1] == keyframe->edit &&
           (made == branch->edit_count || keyframe->position.key <= branch->edits[made]->key) &&
           !position_before(branch->tip, keyframe->position);
}

/* Fills `line` with the indices of the branch's keyframes, and counts them. */
static int line_of(const struct history *history, const struct branch *branch, int *line)
{
    int count = 0;
    for (int i = 0; i < history->count; i++)
        if (on_branch(&history->keyframes[i], branch))
            line[count++] = i;
    return count;
}

static bool same_position(struct position a, struct position b)
{
    return a.key == b.key && a.edits == b.edits;
}

/* The gap that a keyframe's loss would leave, against the gap that is bearable there. */
static void raise_worths(const struct timeline *timeline, const struct branch *branch,
                         double *worths)
{
    const struct keyframe *keyframes = timeline->history.keyframes;
    const double near = 4 * STAGE_COUNT, far = near + (double)branch->tip.key / 16;
    int line[MAX_KEYFRAMES];
    const int count = line_of(&timeline->history, branch, line);
    for (int i = 0; i < count; i++) {
        const struct position here = keyframes[line[i]].position;
        if (i == 0 || same_position(here, branch->tip) || same_position(here, branch->parked)) {
            worths[line[i]] = INFINITY;
            continue;
        }
        const int64_t next = i + 1 < count ? keyframes[line[i + 1]].position.key : branch->tip.key;
        const double gap = (double)(next - keyframes[line[i - 1]].position.key);
        const double away = (double)llabs(timeline->position.key - here.key);
        const double bearable = branch == timeline->branch ? MIN(near + away, far) : 2 * far;
        worths[line[i]] = MAX(worths[line[i]], gap / bearable);
    }
}

static void rate_keyframes(const struct timeline *timeline, double *worths)
{
    for (int i = 0; i < MAX_KEYFRAMES; i++)
        worths[i] = -1;
    for (int i = 0; i < timeline->branch_count; i++)
        raise_worths(timeline, timeline->branches[i], worths);
}

static struct keyframe take_out(struct history *history, int index)
{
    const struct keyframe keyframe = history->keyframes[index];
    history->count--;
    history->bytes -= keyframe.size;
    memmove(history->keyframes + index, history->keyframes + index + 1,
            (size_t)(history->count - index) * sizeof keyframe);
    return keyframe;
}

/* Memory for one more keyframe: where it fits, that of the one that is worth least. */
static void *make_room(struct timeline *timeline, size_t size, struct error *err)
{
    struct history *history = &timeline->history;
    while (history->count == MAX_KEYFRAMES || history->bytes + size > HISTORY_BYTES) {
        double worths[MAX_KEYFRAMES];
        rate_keyframes(timeline, worths);
        int least = 0;
        for (int i = 1; i < history->count; i++)
            least = worths[i] < worths[least] ? i : least;
        if (history->count == 0 || isinf(worths[least]))
            break; /* only the branches' ends are left, and those are the run itself */
        const struct keyframe dropped = take_out(history, least);
        if (dropped.size == size && history->bytes + size <= HISTORY_BYTES)
            return dropped.state;
        free(dropped.state);
    }
    return checked(malloc(size), err);
}

bool history_keep(struct timeline *timeline, struct error *err)
{
    struct history *history = &timeline->history;
    const struct branch *branch = timeline->branch;
    struct keyframe keyframe = {branch->edits[timeline->position.edits - 1], timeline->position,
                                timeline->recent, trainer_state_size(branch->trainer), NULL};
    timeline->unkept_seconds = 0;
    const struct keyframe *nearest = history_find(history, branch, keyframe.position);
    if (nearest && same_position(nearest->position, keyframe.position))
        return true;
    keyframe.state = make_room(timeline, keyframe.size, err);
    if (!keyframe.state)
        return false;
    trainer_save(branch->trainer, keyframe.state);
    int at = history->count++;
    for (; at > 0 && position_before(keyframe.position, history->keyframes[at - 1].position); at--)
        history->keyframes[at] = history->keyframes[at - 1];
    history->keyframes[at] = keyframe;
    history->bytes += keyframe.size;
    return true;
}

const struct keyframe *history_find(const struct history *history, const struct branch *branch,
                                    struct position position)
{
    int line[MAX_KEYFRAMES];
    int count = line_of(history, branch, line);
    while (count > 1 && position_before(position, history->keyframes[line[count - 1]].position))
        count--;
    return count ? &history->keyframes[line[count - 1]] : NULL;
}

const struct keyframe *history_gap(const struct timeline *timeline, struct position *end)
{
    const struct history *history = &timeline->history;
    const double quick = MAX(quick_seconds / timeline->step_seconds, 2) * STAGE_COUNT;
    int line[MAX_KEYFRAMES];
    for (int i = line_of(history, timeline->branch, line) - 1; i > 0; i--) {
        const struct keyframe *start = &history->keyframes[line[i - 1]];
        *end = history->keyframes[line[i]].position;
        const double away = (double)(timeline->position.key - end->key);
        if (away >= 0 && (double)(end->key - start->position.key) > MAX(quick, away))
            return start;
    }
    return NULL;
}

void history_drop(struct history *history, int index)
{
    free(take_out(history, index).state);
}

void history_prune(struct timeline *timeline)
{
    double worths[MAX_KEYFRAMES];
    rate_keyframes(timeline, worths);
    for (int i = timeline->history.count - 1; i >= 0; i--)
        if (worths[i] < 0)
            history_drop(&timeline->history, i);
}
