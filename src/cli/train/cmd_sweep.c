#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../output.h"
#include "opo/base/text.h"
#include "opo/study/sweep.h"
#include "training_flags.h"

struct sweep_flags {
    char out[OPTION_TEXT_SIZE], shard[OPTION_TEXT_SIZE];
    double budget;
    int job;
    bool list;
};

#define AT(field) offsetof(struct sweep_flags, field)

static const struct option_row sweep_options[] = {
    {"out", OPTION_PATH, AT(out), "DIR",
     .help = "the sweep's folder; one that exists is continued"},
    {"vary", OPTION_LIST, 0, "NAME=A,B", .help = "try each value of a setting; may be repeated"},
    {"budget", OPTION_REAL, AT(budget), "B",
     "the share of the recipe's epochs and search trials to spend; 1 by default", .min = 1e-6,
     .max = 100},
    {"list", OPTION_FLAG, AT(list), .help = "print each job as a command, and train nothing"},
    {"job", OPTION_INT, AT(job), "N", "train this job alone", .min = 1,
     .max = SWEEP_MAX_JOBS + BASELINE_COUNT},
    {"shard", OPTION_TEXT, AT(shard), "I/N", .help = "train part I of N, counted from 1"},
    {0},
};

/* A folder's own sweep is the start if the command line names neither a preset nor an axis. */
static bool sweep_from_flags(const struct invocation *call, const struct sweep_flags *flags,
                             struct sweep *sweep, struct error *err)
{
    const char *preset = call->operand_count ? call->operands[0] : NULL;
    const bool stored = !preset && !invocation_value(call, "vary") && sweep_exists(flags->out);
    if (stored ? !sweep_load(sweep, flags->out, err) : !sweep_init(sweep, preset, 1, err))
        return false;
    if (invocation_value(call, "budget"))
        sweep->budget = flags->budget;
    for (int i = 0; i < call->option_count; i++) {
        const struct given_option *option = &call->options[i];
        struct option_row row;
        if (strcmp(option->name, "vary") == 0 && !sweep_vary(sweep, option->value, err))
            return false;
        if (option_find(settings_table, option->name, &row) &&
            !sweep_fix(sweep, option->name, option->value, err))
            return false;
    }
    return sweep_complete(sweep, err);
}

/* Shards are runs of neighbouring jobs, which mostly share one pretraining. */
static bool choose_jobs(const struct sweep_flags *flags, int count, struct job_range *jobs,
                        struct error *err)
{
    *jobs = (struct job_range){0, count};
    if (flags->job && *flags->shard)
        return FAIL_USAGE(err, "--job and --shard exclude each other");
    if (flags->job > count)
        return FAIL_USAGE(err, "--job %d: the sweep has %d jobs", flags->job, count);
    if (flags->job)
        *jobs = (struct job_range){flags->job - 1, flags->job};
    if (!*flags->shard)
        return true;
    char text[OPTION_TEXT_SIZE], *rest = memcpy(text, flags->shard, sizeof text);
    int part, parts;
    if (!text_to_int(strsep(&rest, "/"), &part) || !rest || !text_to_int(rest, &parts) ||
        part < 1 || part > parts)
        return FAIL_USAGE(err, "--shard must be I/N with I from 1 to N, not '%s'", flags->shard);
    *jobs = (struct job_range){(int)((int64_t)count * (part - 1) / parts),
                               (int)((int64_t)count * part / parts)};
    return true;
}

static void put_flag(FILE *line, const char *name, const char *value)
{
    char word[2 * PATH_SIZE];
    snprintf(word, sizeof word, "--%s=%s", name, value);
    fputc(' ', line);
    shell_word_write(line, word);
}

/* The command holds the whole sweep, so it runs from any folder, on any machine with the data. */
static bool put_command(FILE *line, const struct invocation *call, const struct sweep *sweep,
                        const char *out, struct error *err)
{
    char text[2 * PATH_SIZE];
    const bool by_path =
        strchr(program_invocation_name, '/') && realpath(program_invocation_name, text);
    shell_word_write(line, by_path ? text : program_invocation_name);
    fprintf(line, " sweep%s%s", sweep->preset ? " " : "", sweep->preset ? sweep->preset->name : "");
    text_from_real(text, sizeof text, sweep->budget);
    put_flag(line, "budget", text);
    const char *name;
    const json_t *value;
    json_object_foreach(sweep->fixed, name, value) put_flag(line, name, json_string_value(value));
    json_object_foreach(sweep->varied, name, value)
    {
        snprintf(text, sizeof text, "%s", name);
        for (size_t i = 0; i < json_array_size(value); i++)
            text_append(text, sizeof text, "%c%s", i ? ',' : '=',
                        json_string_value(json_array_get(value, i)));
        if (strlen(text) >= PATH_SIZE)
            return FAIL(err, "the values of %s are too long for a command", name);
        put_flag(line, "vary", text);
    }
    const bool relative = *out != '/' && getcwd(text, PATH_SIZE);
    put_flag(line, "out", relative ? path_join(text, text, "%s", out) : out);
    const char *threads = invocation_value(call, "threads");
    put_flag(line, "threads", threads ? threads : "1");
    return true;
}

static bool list_jobs(const struct invocation *call, const struct sweep *sweep, const char *out,
                      struct job_range jobs, struct error *err)
{
    OWNED(free) char *command = NULL;
    size_t size;
    FILE *line = checked(open_memstream(&command, &size), err);
    bool ok = line && put_command(line, call, sweep, out, err);
    ok = line && (fclose(line) == 0 || FAIL_MEMORY(err)) && ok;
    OWNED(free) char *printable = ok ? checked(strdup(command), err) : NULL;
    if (!printable)
        return false;
    if (strcmp(text_make_printable(printable), command) != 0)
        return FAIL(err, "'%s' cannot stand on one line of a list", command);
    for (int index = jobs.first; ok && index < jobs.end; index++) {
        char label[PATH_SIZE];
        sweep_job_label(sweep, index, label, sizeof label);
        if (call->json)
            ok = output_json(json_pack("{si ss so}", "job", index + 1, "settings", label, "command",
                                       json_sprintf("%s --job=%d", command, index + 1)),
                             err);
        else
            output_line("%s --job=%d", command, index + 1);
    }
    return ok;
}

static bool train_jobs(const struct invocation *call, struct sweep *sweep, const char *out,
                       struct job_range jobs, struct error *err)
{
    struct progress progress = {0};
    const struct progress_callbacks callbacks = terminal_progress(&progress);
    OWNED(pool_delete) struct pool *pool = pool_from_flags(call, err);
    SCOPED(job_runner_done) struct job_runner runner = {pool, &callbacks, .folder = out};
    int trained;
    if (!pool || !sweep_store(sweep, &runner, err) ||
        !sweep_run(sweep, &runner, jobs, &trained, err))
        return false;
    const int total = sweep_job_count(sweep), earlier = jobs.end - jobs.first - trained;
    if (call->json)
        return output_json(
            json_pack("{si si si}", "jobs", total, "trained", trained, "done_before", earlier),
            err);
    output_line("%s: trained %d of %d jobs at budget %g; %d were done before", out, trained, total,
                sweep->budget, earlier);
    return true;
}

static bool run_command(const struct invocation *call, struct error *err)
{
    struct sweep_flags flags = {0};
    struct thread_flags threads;
    if (!invocation_apply(call, sweep_options, &flags, err) ||
        !invocation_apply(call, thread_options, &threads, err))
        return false;
    if (!*flags.out)
        return FAIL_USAGE(err, "sweep needs --out DIR");
    SCOPED(sweep_done) struct sweep sweep = {0};
    struct job_range jobs;
    return sweep_from_flags(call, &flags, &sweep, err) &&
           choose_jobs(&flags, sweep_job_count(&sweep), &jobs, err) &&
           (flags.list ? list_jobs(call, &sweep, flags.out, jobs, err)
                       : train_jobs(call, &sweep, flags.out, jobs, err));
}

const struct command sweep_command = {
    .name = "sweep",
    .operands = "[figure2|table1|table2|lambda]",
    .summary = "Train a grid of settings, or one of the paper's experiments",
    .max_operands = 1,
    .tables = {sweep_options, thread_options, settings_table},
    .run = run_command,
};
