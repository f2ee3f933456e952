#include <inttypes.h>

#include "../output.h"
#include "choice.h"
#include "opo/base/clock.h"
#include "training_flags.h"

struct train_flags {
    char out[OPTION_TEXT_SIZE];
    int steps;
    bool resume;
};

#define AT(field) offsetof(struct train_flags, field)

static const struct option_row train_options[] = {
    {"out", OPTION_PATH, AT(out), "RUN",
     .help = "the run's folder; for a table, opo can choose one"},
    {"steps", OPTION_INT, AT(steps), "N", "stop at this step; no schedule changes", .min = 0,
     .max = INT32_MAX},
    {"resume", OPTION_FLAG, AT(resume), .help = "continue RUN, or start it if there is none"},
    {"script", OPTION_LIST, 0, "FILE",
     .help = "let these : commands drive it, as in the dashboard"},
    {0},
};

extern const struct command dashboard_command;

struct progress_display {
    struct progress progress;
    int64_t last_step;
};

static void show_progress(void *context, const struct trainer *trainer)
{
    struct progress_display *watch = context;
    const struct train_status *status = trainer_status(trainer);
    int64_t steps = trainer_planned_steps(trainer);
    if (watch->last_step >= 0 && watch->last_step < steps)
        steps = watch->last_step;
    progress_show(&watch->progress, (double)status->step / (double)steps,
                  "%s, step %" PRId64 ", regret %.4f", phase_names[status->phase], status->step,
                  status->best_val_regret);
}

static bool print_result(const struct invocation *call, const char *folder, struct trainer *trainer,
                         const struct dataset *data, double seconds, struct error *err)
{
    const struct train_status *status = trainer_status(trainer);
    const struct table_schema *table = dataset_table(data);
    const bool done = status->phase == PHASE_DONE;
    struct policy result;
    double val_regret;
    if (!trainer_result(trainer, &result, &val_regret, err))
        return false;
    if (call->json)
        return output_json(json_pack("{sI so so sb sf so so}", "steps", (json_int_t)status->step,
                                     "val_regret", output_number(val_regret), "val_blind_regret",
                                     output_number(status->blind_regret), "done", done, "seconds",
                                     seconds, "chosen", chosen_json(data, result.route->seen),
                                     "folder", output_text(folder)),
                           err);
    output_line("%s: %s recipe, %s at step %" PRId64 " in %.1f s", folder,
                recipe_names[trainer_settings(trainer)->recipe], done ? "finished" : "stopped",
                status->step, seconds);
    if (!table) {
        output_line("validation regret %.4f (no drone: %.4f)", val_regret, status->blind_regret);
        return true;
    }
    print_choice(table, result.route->seen);
    output_line("validation regret %.2f%% (one decision for all rows: %.2f%%)", 100 * val_regret,
                100 * status->blind_regret);
    if (dataset_count(data, SPLIT_TEST) > 0) {
        fputs("Judge it on the test rows with: opo eval ", output_stream());
        shell_word_write(output_stream(), folder);
        fputc('\n', output_stream());
    }
    return true;
}

static bool run_command(const struct invocation *call, struct error *err)
{
    struct train_flags flags = {.steps = -1};
    struct settings settings;
    if (!invocation_apply(call, train_options, &flags, err) ||
        !settings_from_flags(call, &settings, err))
        return false;
    if (!*flags.out && (flags.resume || !*settings.data.table))
        return FAIL_USAGE(err, "train needs --out RUN");
    if (invocation_value(call, "script"))
        return flags.steps < 0 && !call->json
                   ? dashboard_command.run(call, err)
                   : FAIL_USAGE(err, "--script takes neither --steps nor --json");
    const bool resuming = flags.resume && run_exists(flags.out);
    if (resuming && !settings_from_run(call, flags.out, &settings, err))
        return false;
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    OWNED(dataset_close)
    struct dataset *data =
        pool ? dataset_open(&settings.data, 1U << SPLIT_TRAIN | 1U << SPLIT_VAL, err) : NULL;
    OWNED(trainer_delete)
    struct trainer *trainer = data ? trainer_new(&settings, data, pool, err) : NULL;
    if (!trainer)
        return false;
    const atomic_bool *interrupted = catch_interrupts(); /* until here there is nothing to save */
    OWNED(run_close)
    struct run *run = resuming ? run_resume(flags.out, trainer, data, err)
                               : run_create(*flags.out ? flags.out : NULL, trainer, data, err);
    if (!run)
        return false;
    const char *folder = run_folder(run);
    print_data_notes(data);
    if (run_notice(run))
        output_note("%s", run_notice(run));

    struct progress_display watch = {.last_step = flags.steps};
    const struct run_goal goal = {flags.steps, PHASE_DONE, interrupted, show_progress, &watch};
    const double started = clock_seconds();
    double val_regret;
    const enum advance outcome = run_train(run, trainer, &goal, &val_regret, err);
    if (outcome == ADVANCE_CANCELLED)
        return FAIL(err, "interrupted at step %" PRId64 "; %s is saved, and --resume goes on",
                    trainer_status(trainer)->step, folder);
    if (outcome == ADVANCE_DIVERGED)
        return FAIL(err, "%s (%s keeps the last good state; opo open can go back and :set it)",
                    err->message, folder);
    return outcome == ADVANCE_OK &&
           print_result(call, folder, trainer, data, clock_seconds() - started, err);
}

const struct command train_command = {
    .name = "train",
    .operands = "",
    .summary = "Learn what to observe, and how to decide from it",
    .tables = {train_options, thread_options, settings_table},
    .run = run_command,
};
