#include <math.h>
#include <string.h>

#include "../command.h"
#include "../output.h"
#include "../sheet.h"
#include "opo/train/run.h"
#include "opo/train/run_list.h"

/* Adds the run to both. */
static void describe(const struct run_entry *run, json_t *list, struct sheet *sheet)
{
    SCOPED(saved_run_done) struct saved_run saved;
    struct error problem;
    char used[32];
    struct tm date;
    strftime(used, sizeof used, "%F %R", localtime_r(&(time_t){(time_t)run->last_used}, &date));
    const bool read = saved_run_read(&saved, run->folder, &problem) && saved.policy.weights;
    const char *data =
        *run_data_path(&saved.settings.data) ? run_data_path(&saved.settings.data) : "generated";
    const double regret = read ? saved.val_regret : NAN;
    json_array_append_new(
        list, json_pack("{so ss so so si sI so}", "folder", output_text(run->folder), "last_used",
                        used, "step", read ? json_integer(saved.step) : json_null(), "val_regret",
                        output_number(regret), "branches", run->branches, "bytes",
                        (json_int_t)run->bytes, "data", read ? output_text(data) : json_null()));
    sheet_row(sheet);
    SHEET_TITLES(sheet, basename(run->folder), used);
    sheet_number(sheet, read ? (double)saved.step : NAN, 0);
    sheet_number(sheet, regret, 4);
    sheet_number(sheet, run->branches, 0);
    sheet_number(sheet, (double)run->bytes / (1 << 20), 1);
    sheet_text(sheet, read ? basename(data) : "(unreadable)");
}

static bool list_runs(const struct invocation *call, struct error *err)
{
    char home[PATH_SIZE];
    const char *parent = call->operand_count ? call->operands[0] : home;
    if (call->operand_count ? !file_is_folder(parent) && !FAIL(err, "%s is no folder", parent)
                            : !runs_home(home, err))
        return false;
    int count;
    OWNED(free) struct run_entry *runs = runs_find(parent, &count, err);
    if (!runs)
        return false;
    json_auto_t *list = json_array();
    struct sheet sheet = {0};
    sheet_row(&sheet);
    SHEET_TITLES(&sheet, "run", "last used", "step", "regret", "branches", "MB", "data");
    for (int i = 0; i < count; i++)
        describe(&runs[i], list, &sheet);
    const bool ok = call->json ? output_json(json_pack("{sO}", "runs", list), err)
                               : count == 0 || sheet_print(&sheet, SHEET_TEXT, stdout, err);
    if (!call->json)
        output_line("%d run%s in %s", count, count == 1 ? "" : "s", parent);
    arena_done(&sheet.arena);
    return ok;
}

static bool remove_runs(const struct invocation *call, struct error *err)
{
    char folder[PATH_SIZE];
    for (int pass = 0; pass < 2; pass++) /* a wrong name stops it before anything is gone */
        for (int i = 0; i < call->operand_count; i++) {
            if (!run_locate(folder, call->operands[i], err) || (pass && !run_remove(folder, err)))
                return false;
            if (pass && !call->json)
                output_line("removed %s%s", folder,
                            file_exists(folder) ? ", but for files that are not the run's" : "");
        }
    return !call->json || output_json(json_pack("{si}", "removed", call->operand_count), err);
}

const struct command runs_command = {
    .name = "runs",
    .operands = "[DIR]",
    .summary = "List the runs that the dashboard has kept, or those in a folder",
    .max_operands = 1,
    .run = list_runs,
};

const struct command runs_remove_command = {
    .name = "runs remove",
    .operands = "RUN...",
    .summary = "Delete runs, with their branches",
    .min_operands = 1,
    .max_operands = COMMAND_ANY_OPERANDS,
    .run = remove_runs,
};
