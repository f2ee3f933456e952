/* `opo` and `opo open`. */
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "opo/io/file.h"
#include "opo/train/run.h"
#include "opo/ui/app.h"
#include "output.h"
#include "train/training_flags.h"

struct screen_flags {
    struct thread_flags threads;
    struct appearance appearance;
    bool paused;
    char script[OPTION_TEXT_SIZE];
};

static const struct option_row screen_options[] = {
    {"paused", OPTION_FLAG, offsetof(struct screen_flags, paused),
     .help = "wait for Space before training"},
    {"script", OPTION_PATH, offsetof(struct screen_flags, script), "FILE",
     .help = "run these : commands; it needs no terminal"},
    {"", OPTION_TABLE, offsetof(struct screen_flags, threads), .table = thread_options},
    {"", OPTION_TABLE, offsetof(struct screen_flags, appearance), .table = appearance_options},
    {0},
};

struct folder_flags {
    char out[OPTION_TEXT_SIZE];
    bool resume;
};

static const struct option_row folder_options[] = {
    {"out", OPTION_PATH, offsetof(struct folder_flags, out), "RUN",
     .help = "the folder to keep the run in; without it opo chooses one"},
    {"resume", OPTION_FLAG, offsetof(struct folder_flags, resume),
     .help = "continue the run in that folder, if it has one"},
    {0},
};

static const struct option_row reopen_options[] = {
    {"data", OPTION_LIST, 0, "DIR", .help = "where the run's data set now lies"},
    {0},
};

static void print_message(void *context, enum message_kind kind, const char *text)
{
    (void)context;
    while (*text) {
        const int length = (int)strcspn(text, "\n");
        (kind == MESSAGE_RESULT ? output_line : output_note)("%.*s", length, text);
        text += length + (text[length] != '\0');
    }
}

static void say_how_to_reopen(const char *folder)
{
    char quoted[4 * OPTION_TEXT_SIZE] = "";
    FILE *stream = fmemopen(quoted, sizeof quoted - 1, "w");
    if (!stream)
        return;
    shell_word_write(stream, folder);
    fclose(stream);
    output_note("the run is saved; go back to it with: opo open %s", quoted);
}

static bool run_session(const struct session_options *wanted, const struct app_options *app,
                        struct error *err)
{
    struct session *session = session_new(wanted, err);
    if (!session)
        return false;
    const bool shown =
        app_run(session, app, err) &&
        (!app->print || session_frame(session)->progress.activity != ACTIVITY_DIVERGED ||
         FAIL(err, "the script ends where training diverged"));
    struct error saving = {0};
    const bool saved = session_finish(session, shown ? err : &saving);
    if (*saving.message)
        output_note("%s", saving.message);
    if (saved && (!app->print || (shown && !wanted->folder)) && session_folder(session))
        say_how_to_reopen(session_folder(session));
    char branch[PATH_SIZE];
    if (saved && !app->print && session_branch_folder(session, branch))
        output_note("for opo eval or predict, the branch that you were on is the run %s", branch);
    session_delete(session);
    return shown && saved;
}

static bool run_screen(const struct invocation *call, struct session_options wanted,
                       struct error *err)
{
    struct screen_flags flags = {0};
    if (!invocation_apply(call, screen_options, &flags, err))
        return false;
    if (call->json)
        return FAIL_USAGE(err, "the dashboard has no --json; opo train has");
    struct app_options app = {.appearance = flags.appearance};
    if (*flags.script && !app_has_terminal())
        app.print = print_message;
    else if (!app_check_terminal(&flags.appearance, err))
        return false;
    if (*flags.script && !(app.script = script_open(flags.script, err)))
        return false;
    wanted.paused = flags.paused || app.script;
    wanted.threads = flags.threads.threads;
    const bool ok = run_session(&wanted, &app, err);
    if (app.script)
        script_delete(app.script);
    return ok;
}

static bool run_dashboard(const struct invocation *call, struct error *err)
{
    struct folder_flags flags = {0};
    struct settings settings;
    if (!invocation_apply(call, folder_options, &flags, err))
        return false;
    if (flags.resume && !*flags.out)
        return FAIL_USAGE(err, "--resume needs --out RUN");
    if (flags.resume && run_exists(flags.out) ? !settings_from_run(call, flags.out, &settings, err)
                                              : !settings_from_flags(call, &settings, err))
        return false;
    return run_screen(call,
                      (struct session_options){.settings = &settings,
                                               .folder = *flags.out ? flags.out : NULL,
                                               .resume = flags.resume},
                      err);
}

static bool run_open(const struct invocation *call, struct error *err)
{
    char folder[PATH_SIZE];
    return run_locate(folder, call->operands[0], err) &&
           run_screen(
               call,
               (struct session_options){.folder = folder, .data = invocation_value(call, "data")},
               err);
}

const struct command dashboard_command = {
    .name = "",
    .operands = "",
    .summary = "Train on the live dashboard, on generated terrain unless --data is given",
    .tables = {folder_options, screen_options, settings_table},
    .run = run_dashboard,
};

const struct command open_command = {
    .name = "open",
    .operands = "RUN",
    .summary = "Reopen a run in the dashboard",
    .min_operands = 1,
    .max_operands = 1,
    .tables = {reopen_options, screen_options},
    .run = run_open,
};
