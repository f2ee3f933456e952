/* opo lesson: lists, prepares and gives the guided tours. */
#include <math.h>

#include "command.h"
#include "opo/base/cancel.h"
#include "opo/ui/app.h"
#include "opo/ui/lesson_player.h"
#include "output.h"
#include "train/training_flags.h"

struct lesson_flags {
    bool prepare, play, source;
    int step;
    double pace, training;
    struct thread_flags threads;
    struct appearance appearance;
};

#define AT(member) offsetof(struct lesson_flags, member)

static const struct option_row lesson_options[] = {
    {"prepare", OPTION_FLAG, AT(prepare), .help = "only train what the lesson needs, or all do"},
    {"step", OPTION_INT, AT(step), "N", "begin at this step", 1, .max = LESSON_MAX_STEPS},
    {"play", OPTION_FLAG, AT(play), .help = "turn the steps unattended, and end after the last"},
    {"pace", OPTION_REAL, AT(pace), "W", "words a minute when playing (180)", 1, .max = 1e6},
    {"training", OPTION_REAL, AT(training), "X", "train X times the lesson's epochs (1)", 0.01,
     .max = 1000},
    {"source", OPTION_FLAG, AT(source), .help = "print a built-in lesson's file, to adapt"},
    {"", OPTION_TABLE, AT(threads), .table = thread_options},
    {"", OPTION_TABLE, AT(appearance), .table = appearance_options},
    {0},
};

/* What is done with one lesson. */
struct job {
    struct lesson *lesson;
    struct lesson_flags flags;
    bool json;
    struct progress progress;
    int branch; /* whose progress it is */
    bool trained;
};

static void show_progress(void *context, const struct frame *frame)
{
    struct job *job = context;
    if (job->branch != frame->branch->number)
        job->progress = (struct progress){0};
    job->branch = frame->branch->number;
    progress_show(&job->progress,
                  (double)frame->progress.status.step /
                      fmax((double)frame->progress.planned_steps, 1),
                  "preparing %s, once: model %d", job->lesson->name, job->branch);
}

static bool prepare(struct job *job, struct error *err)
{
    struct preparation preparation = {.threads = job->flags.threads.threads,
                                      .interrupt = catch_interrupts(),
                                      .watcher = show_progress,
                                      .context = job};
    job->lesson->share = job->flags.training;
    const bool ok = lesson_prepare(job->lesson, &preparation, err);
    progress_clear();
    job->trained = preparation.trained;
    return ok && (!cancelled(preparation.interrupt) || FAIL(err, "interrupted"));
}

static bool prepare_and_say(struct job *job, struct error *err)
{
    const struct lesson *lesson = job->lesson;
    if (!prepare(job, err))
        return false;
    if (job->json)
        return output_json(json_pack("{ss sb ss?}", "name", lesson->name, "trained", job->trained,
                                     "folder", *lesson->prepared ? lesson->prepared : NULL),
                           err);
    output_line("%-9s %s", lesson->name,
                job->trained        ? "prepared"
                : *lesson->prepared ? "was prepared already"
                                    : "needs no training");
    return true;
}

static bool list(struct job *job, struct error *err)
{
    const struct lesson *lesson = job->lesson;
    if (job->json)
        return output_json(json_pack("{si ss ss si}", "number", lesson->number, "name",
                                     lesson->name, "title", lesson->title, "steps",
                                     lesson->step_count),
                           err);
    output_line("%d  %-9s %2d steps  %s", lesson->number, lesson->name, lesson->step_count,
                lesson->title);
    return true;
}

static bool print_slide(void *context, const struct slide *slide, struct error *err)
{
    const struct job *job = context;
    const struct lesson *lesson = job->lesson;
    if (slide->flaw)
        output_note("%s:%d: at 80×24 %s", lesson->source, slide->step->line, slide->flaw);
    if (job->json)
        return output_json(json_pack("{si ss ss ss sf}", "step", slide->number, "title",
                                     slide->step->title, "caption", slide->caption, "try",
                                     slide->task, "seconds", slide->seconds),
                           err);
    if (slide->number == job->flags.step)
        output_line("%s", lesson->title);
    output_line("%s", "");
    output_line("%d/%d  %s", slide->number, lesson->step_count, slide->step->title);
    output_line("%s", slide->caption);
    if (*slide->task)
        output_line("Try: %s", slide->task);
    return true;
}

static bool give(struct job *job, struct error *err)
{
    const struct lesson_flags *flags = &job->flags;
    const bool on_screen = app_has_terminal() && !job->json;
    const struct player_options options = {.appearance = flags->appearance,
                                           .threads = flags->threads.threads,
                                           .first_step = flags->step,
                                           .play = flags->play,
                                           .pace = flags->pace,
                                           .print = on_screen ? NULL : print_slide,
                                           .context = job};
    if (flags->step > job->lesson->step_count)
        return FAIL_USAGE(err, "the lesson has only %d steps", job->lesson->step_count);
    return (!on_screen || app_check_terminal(&flags->appearance, err)) && prepare(job, err) &&
           lesson_play(job->lesson, &options, err);
}

static bool print_source(struct job *job, struct error *err)
{
    if (!job->lesson->text)
        return FAIL_USAGE(err, "--source is for the built-in lessons");
    fputs(job->lesson->text, stdout);
    return true;
}

static bool with_lesson(const char *which, struct job job,
                        bool (*work)(struct job *job, struct error *err), struct error *err)
{
    OWNED(lesson_delete) struct lesson *lesson = job.lesson = lesson_open(which, err);
    return lesson && work(&job, err);
}

static bool run(const struct invocation *call, struct error *err)
{
    struct job job = {.flags = {.step = 1, .pace = 180, .training = 1}, .json = call->json};
    const struct lesson_flags *flags = &job.flags;
    if (!invocation_apply(call, lesson_options, &job.flags, err))
        return false;
    if (call->operand_count > 0)
        return with_lesson(call->operands[0], job,
                           flags->source    ? print_source
                           : flags->prepare ? prepare_and_say
                                            : give,
                           err);
    if (flags->source || flags->play || flags->step > 1)
        return FAIL_USAGE(err, "name a lesson; opo lesson lists them");
    for (int number = 1; number <= lesson_builtin_count(); number++) {
        char which[16];
        snprintf(which, sizeof which, "%d", number);
        if (!with_lesson(which, job, flags->prepare ? prepare_and_say : list, err))
            return false;
    }
    if (!flags->prepare && !job.json) {
        output_line("%s", "");
        output_line("Give one with: opo lesson 1    Before a class: opo lesson --prepare");
    }
    return true;
}

const struct command lesson_command = {
    .name = "lesson",
    .operands = "[NAME|NUMBER|FILE]",
    .summary = "List the guided tours, or give one on the live program",
    .max_operands = 1,
    .tables = {lesson_options},
    .run = run,
};
