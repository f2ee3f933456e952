/* The inspector's worker: it records a snapshot of each stage, and moves among them. */
#include "inspector_private.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"

#include "opo/inverse/imop.h"
#include "opo/io/file.h"

#define AT(member) offsetof(struct subject, member)

const struct option_row subject_options[] = {
    {"clusters", OPTION_INT, AT(clusters), "K", "how many weightings", 1, .max = IMOP_MAX_CLUSTERS},
    {"refine", OPTION_CHOICE, AT(refine), "on|off", "free the weights at the end",
     .choices = (const char *const[]){"off", "on", NULL}},
    {"loss", OPTION_CHOICE, AT(loss), "LOSS", "which of tied optima counts",
     .choices = (const char *const[]){"forecast", "nearest", NULL}},
    {"noise", OPTION_REAL, AT(noise), "S", "in an example's observations", 0, .max = 100},
    {"observations", OPTION_INT, AT(observations), "N", "of an example", 1, .max = 1000000},
    {"outliers", OPTION_REAL, AT(outliers), "P", "an example's share of gross errors", 0, .max = 1},
    {"start", OPTION_CHOICE, AT(start), "START", "of the clusters", .choices = imop_start_names},
    {"method", OPTION_CHOICE, AT(method), "METHOD", "all rows at once, or one by one",
     .choices = (const char *const[]){"batch", "online", NULL}},
    {"rate", OPTION_REAL, AT(rate), "C", "of online updates; 0 chooses it", 0, .max = 1e12},
    {"robust", OPTION_FLAG, AT(robust), .help = "cap each observation's loss"},
    {"seed", OPTION_INT, AT(seed), "N", "of an example's observations, or of the method", 0,
     .max = INT32_MAX},
    {0},
};

static const struct inspected_kind *const kinds[] = {&inspected_inverse, &inspected_trips, NULL};

static const struct subject no_subject = {
    .clusters = OPTION_AUTO,
    .observations = OPTION_AUTO,
    .seed = 1,
    .method = OPTION_AUTO,
    .start = OPTION_AUTO,
    .loss = OPTION_AUTO,
    .refine = OPTION_AUTO,
    .noise = OPTION_AUTO,
    .rate = OPTION_AUTO,
};

struct recorded_stage {
    struct snapshot snapshot;
    struct recorded_stage *before, *after;
};

/* A stepper and all that it has shown. Its memory is a shared block, which frames hold too. */
struct recording {
    const struct inspected_kind *kind;
    void *stepper, *memory;
    struct recorded_stage *first, *shown, *head;
};

struct inspector {
    struct worker *worker;
    atomic_bool break_on_change;

    /* The screen's. */
    struct inspector_display display;

    /* The worker's. */
    struct subject subject;
    struct recording recording;
    enum request_type unit; /* of `pending` */
    int pending;            /* stages or iterations still to go */
    int stages_after;       /* asked for while iterations were pending; may be negative */
    bool playing, replaying;
    int loads;
};

const char *inspector_example(int index, const struct inspected_kind **kind)
{
    for (int k = 0; kinds[k]; k++)
        for (int i = 0; kinds[k]->example(i); i++)
            if (index-- == 0) {
                if (kind)
                    *kind = kinds[k];
                return kinds[k]->example(i);
            }
    return NULL;
}

int inspector_find_example(const char *name)
{
    for (int i = 0; inspector_example(i, NULL); i++)
        if (strcmp(inspector_example(i, NULL), name) == 0)
            return i;
    return -1;
}

/* The first kind takes the files that no other does. */
static const struct inspected_kind *kind_of(const struct subject *subject)
{
    const struct inspected_kind *kind = kinds[0];
    if (!inspector_example(inspector_find_example(subject->example), &kind))
        for (int k = 0; kinds[k]; k++)
            if (kinds[k]->takes && kinds[k]->takes(subject))
                kind = kinds[k];
    return kind;
}

static void publish(struct inspector *inspector, bool working)
{
    struct inspector_frame *published = shared_block_new(sizeof *published);
    if (!published)
        return;
    const struct recording *recording = &inspector->recording;
    shared_block_keep(published, recording->memory);
    *published = (struct inspector_frame){
        .snapshot = recording->shown ? &recording->shown->snapshot : NULL,
        .playing = inspector->playing,
        .working = working,
        .loads = inspector->loads,
    };
    worker_publish(inspector->worker, published);
}

static void halt(struct inspector *inspector)
{
    inspector->pending = inspector->stages_after = 0;
    inspector->playing = inspector->replaying = false;
}

static void fail(struct inspector *inspector, const struct error *err)
{
    worker_say(inspector->worker, MESSAGE_FAILURE, "%s", err->message);
    halt(inspector);
}

static bool record(struct recording *recording, struct error *err)
{
    struct arena *arena = shared_block_arena(recording->memory);
    struct recorded_stage *entry = ARENA_ARRAY(arena, struct recorded_stage, 1);
    if (entry)
        recording->kind->describe(recording->stepper, &entry->snapshot);
    if (!entry || arena->failed)
        return FAIL_MEMORY(err);
    entry->snapshot.kind = recording->kind;
    entry->before = recording->head;
    if (recording->head)
        recording->head->after = entry;
    recording->head = entry;
    return true;
}

static void recording_done(struct recording *recording)
{
    if (recording->stepper)
        recording->kind->close(recording->stepper);
    shared_block_release(recording->memory);
}

/* A subject that cannot be opened leaves the old one as it was. */
static bool load(struct inspector *inspector, struct subject *subject, struct error *err)
{
    publish(inspector, true);
    struct recording fresh = {.kind = kind_of(subject), .memory = shared_block_new(0)};
    if (!fresh.memory)
        return FAIL_MEMORY(err);
    fresh.stepper = fresh.kind->open(subject, shared_block_arena(fresh.memory),
                                     worker_cancel_flag(inspector->worker), err);
    if (!fresh.stepper || !record(&fresh, err)) {
        recording_done(&fresh);
        return false;
    }
    fresh.first = fresh.shown = fresh.head;
    recording_done(&inspector->recording);
    inspector->recording = fresh;
    inspector->subject = *subject;
    inspector->loads++;
    halt(inspector);
    return true;
}

static bool open_subject(struct inspector *inspector, const struct inspector_request *request,
                         struct error *err)
{
    struct subject subject = no_subject;
    if (request->type == REQUEST_FILES) {
        subject.seed = 0; /* as in the commands */
        memcpy(subject.files, request->texts, sizeof subject.files);
        return load(inspector, &subject, err);
    }
    const char *name = request->texts[0];
    if (!*name) {
        int count = 1;
        while (inspector_example(count, NULL))
            count++;
        const int index = inspector_find_example(inspector->subject.example) + request->count;
        name = inspector_example((MAX(index, -1) + count) % count, NULL);
    }
    snprintf(subject.example, sizeof subject.example, "%s", name);
    return load(inspector, &subject, err);
}

/* Moves a setting by a step that can be seen: K runs 2, 3, 4, 6, 8, 11, 15, 21. */
static bool nudge(const struct option_row *row, struct subject *subject, int direction,
                  struct error *err)
{
    void *field = (char *)subject + row->offset;
    int *whole = field;
    double *real = field;
    const double factor = direction > 0 ? 1.4 : 1 / 1.4;
    if (row->type == OPTION_FLAG)
        *(bool *)field ^= true;
    else if (row->type == OPTION_REAL ? *real == OPTION_AUTO : *whole == OPTION_AUTO)
        return FAIL(err, "this subject has no setting '%s'", row->name);
    else if (row->type == OPTION_CHOICE)
        *whole = row->choices[*whole + 1] ? *whole + 1 : 0;
    else if (row->type == OPTION_REAL)
        *real = CLAMP(*real == 0 && direction > 0 ? 0.05 : *real * factor, row->min, row->max);
    else {
        const double scaled = round(*whole * factor);
        *whole = (int)CLAMP(scaled == *whole ? scaled + direction : scaled, row->min, row->max);
    }
    return true;
}

/* Starts again, and returns to the same iteration so that the effect can be seen. */
static bool change_setting(struct inspector *inspector, const struct inspector_request *request,
                           struct error *err)
{
    struct subject subject = inspector->subject;
    struct option_row row;
    const struct snapshot *shown = &inspector->recording.shown->snapshot;
    const int ahead = inspector->unit == REQUEST_ITERATIONS ? inspector->pending : 0;
    const int iteration = shown->finished ? INSPECTOR_FAR : MAX(shown->iteration + ahead, 0);
    if (!option_find(subject_options, request->texts[0], &row))
        return FAIL(err, "there is no setting '%s'", request->texts[0]);
    if (row.offset == AT(clusters) && subject.refine > 0)
        subject.refine = 0; /* as with --clusters */
    if (!(request->count ? nudge(&row, &subject, request->count, err)
                         : option_set(&row, &subject, request->texts[1], err)) ||
        !load(inspector, &subject, err))
        return false;
    inspector->unit = REQUEST_ITERATIONS;
    inspector->pending = iteration;
    inspector->replaying = true;
    return true;
}

static void move_by(struct inspector *inspector, enum request_type unit, int count)
{
    struct recording *recording = &inspector->recording;
    /* Quick keys add up, but a long run ahead is dropped. */
    const int pending = inspector->pending < INSPECTOR_FAR / 2 ? inspector->pending : 0;
    if (pending > 0 && unit == REQUEST_STAGES && inspector->unit == REQUEST_ITERATIONS) {
        inspector->stages_after =
            CLAMP(inspector->stages_after + count, -INSPECTOR_FAR, INSPECTOR_FAR);
        return;
    }
    if (unit == inspector->unit)
        count += pending;
    /* Taking back a step that is half done undoes that half too. */
    if (pending > 0 && count <= 0 && unit == REQUEST_ITERATIONS && inspector->unit == unit &&
        !recording->shown->snapshot.ends_iteration)
        count--;
    halt(inspector);
    while (count < 0 && recording->shown->before) {
        recording->shown = recording->shown->before;
        count += unit == REQUEST_STAGES || recording->shown->snapshot.ends_iteration;
    }
    inspector->unit = unit;
    inspector->pending = MAX(count, 0);
}

static bool save(const struct inspector *inspector, const char *path, struct error *err)
{
    const struct recording *recording = &inspector->recording;
    if (!recording->kind->save)
        return FAIL(err, "this subject has no problem file to save");
    if (file_same(path, inspector->subject.files[0]) ||
        file_same(path, inspector->subject.files[1]))
        return FAIL(err, "that would replace the input %s; name another file", path);
    if (!recording->kind->save(recording->stepper, &recording->shown->snapshot, path, err))
        return false;
    worker_say(inspector->worker, MESSAGE_NOTE, "saved the estimate of iteration %d in %s",
               recording->shown->snapshot.iteration, path);
    return true;
}

static bool obey(struct inspector *inspector, const struct inspector_request *request,
                 struct error *err)
{
    if (request->type == REQUEST_EXAMPLE || request->type == REQUEST_FILES)
        return open_subject(inspector, request, err);
    if (!inspector->recording.shown)
        return FAIL(err, "the inspector has nothing open");
    if (request->type == REQUEST_SAVE)
        return save(inspector, request->texts[0], err);
    if (request->type == REQUEST_SET)
        return change_setting(inspector, request, err);
    if (request->type == REQUEST_STAGES || request->type == REQUEST_ITERATIONS) {
        move_by(inspector, request->type, request->count);
        return true;
    }
    const bool play = request->type == REQUEST_PLAY && !inspector->playing;
    halt(inspector);
    if (request->type == REQUEST_GO || (play && inspector->recording.shown->snapshot.finished))
        inspector->recording.shown = inspector->recording.first;
    if (request->type == REQUEST_GO) {
        move_by(inspector, REQUEST_ITERATIONS, request->count);
        inspector->replaying = true;
    }
    inspector->playing = play;
    return true;
}

static void handle(struct worker *worker, void *context, const void *request)
{
    (void)worker;
    struct inspector *inspector = context;
    struct error err = {0};
    if (!obey(inspector, request, &err))
        fail(inspector, &err);
    if (!inspector->replaying || inspector->pending == 0)
        publish(inspector, false);
}

/* Shows the next snapshot, and makes it first if the recording ends here. */
static bool show_next(struct inspector *inspector, struct error *err)
{
    struct recording *recording = &inspector->recording;
    if (!recording->shown->after) {
        if (worker_frame_due(inspector->worker))
            publish(inspector, true);
        if (!recording->kind->advance(recording->stepper, err) || !record(recording, err))
            return false;
    }
    recording->shown = recording->shown->after;
    return true;
}

static double work(struct worker *worker, void *context)
{
    struct inspector *inspector = context;
    struct error err = {0};
    if (!inspector->playing && inspector->pending == 0)
        return WORKER_IDLE;
    if (!inspector->recording.shown->snapshot.finished && !show_next(inspector, &err)) {
        if (cancelled(worker_cancel_flag(worker)))
            return 0;
        fail(inspector, &err);
    }
    const struct snapshot *shown = &inspector->recording.shown->snapshot;
    if (inspector->pending > 0 && (inspector->unit == REQUEST_STAGES || shown->ends_iteration))
        inspector->pending--;
    if (shown->finished)
        halt(inspector);
    else if (shown->changed > 0 && inspector->break_on_change && !inspector->replaying) {
        worker_say(worker, MESSAGE_NOTE,
                   "the inspector stopped in iteration %d: %d of %d observations changed cluster",
                   shown->iteration, shown->changed, shown->observations);
        halt(inspector);
    }
    if (inspector->pending == 0 && inspector->stages_after != 0)
        move_by(inspector, REQUEST_STAGES, inspector->stages_after);
    const bool resting = !inspector->playing && inspector->pending == 0;
    if (resting || (inspector->playing && worker_frame_due(worker)))
        publish(inspector, false);
    return resting ? WORKER_IDLE : inspector->playing ? shown->dwell : 0;
}

bool inspector_post(struct inspector *inspector, const struct inspector_request *request,
                    struct error *err)
{
    const bool onward = (request->type == REQUEST_STAGES || request->type == REQUEST_ITERATIONS) &&
                        request->count > 0;
    return worker_post(inspector->worker, request, onward ? WORKER_IN_TURN : WORKER_INTERRUPT) ||
           FAIL_MEMORY(err);
}

struct inspector *inspector_new(int wakeup, const char *example, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct inspector_request), handle, work};
    OWNED(inspector_delete)
    struct inspector *inspector = checked(calloc(1, sizeof *inspector), err);
    if (!inspector)
        return NULL;
    inspector->display.axes[0] = inspector->display.axes[1] = AXES_DEFAULT;
    inspector->worker = worker_new(&ops, inspector, wakeup, err);
    struct inspector_request first = {REQUEST_EXAMPLE, .count = 1};
    snprintf(first.texts[0], sizeof first.texts[0], "%s", example ? example : "");
    return inspector->worker && inspector_post(inspector, &first, err) ? TAKE(inspector) : NULL;
}

void inspector_delete(struct inspector *inspector)
{
    if (!inspector)
        return;
    worker_delete(inspector->worker);
    recording_done(&inspector->recording);
    free(inspector);
}

struct worker *inspector_worker(const struct inspector *inspector)
{
    return inspector->worker;
}

const struct inspector_frame *inspector_frame(const struct inspector *inspector)
{
    static const struct inspector_frame before_the_first = {.working = true};
    const struct inspector_frame *frame = worker_frame(inspector->worker);
    return frame ? frame : &before_the_first;
}

struct inspector_display *inspector_display(struct inspector *inspector)
{
    return &inspector->display;
}

void inspector_break_on_change(struct inspector *inspector, bool enabled)
{
    inspector->break_on_change = enabled;
}

static bool complete_request(struct inspector *inspector, const struct inspector_request *request,
                             struct error *err)
{
    if (!inspector_post(inspector, request, err))
        return false;
    worker_wait(inspector->worker);
    for (struct message message; worker_take_message(inspector->worker, &message);)
        if (message.kind == MESSAGE_FAILURE)
            return FAIL(err, "%s", message.text);
    return true;
}

bool inspector_run_subject(struct inspector *inspector, const char *example_or_problem,
                           const char *observations, struct error *err)
{
    if (!observations && inspector_find_example(example_or_problem) < 0)
        return FAIL(err, "there is no example '%s'", example_or_problem);
    struct inspector_request open = {.type = observations ? REQUEST_FILES : REQUEST_EXAMPLE};
    snprintf(open.texts[0], sizeof open.texts[0], "%s", example_or_problem);
    snprintf(open.texts[1], sizeof open.texts[1], "%s", observations ? observations : "");
    const struct inspector_request finish = {REQUEST_ITERATIONS, .count = INSPECTOR_FAR};
    return complete_request(inspector, &open, err) && complete_request(inspector, &finish, err);
}
