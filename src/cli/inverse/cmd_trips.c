/* opo trips: what terrain or roads cost to groups of travellers, from the paths that they took. */
#include <string.h>

#include "../command.h"
#include "../output.h"
#include "opo/base/macros.h"
#include "opo/io/json.h"
#include "trips_report.h"

struct trips_options {
    struct trip_settings fit;
    struct data_settings data;
    int classes, threads;
    bool no_held_out;
    char out[OPTION_TEXT_SIZE];
};

#define AT(member) offsetof(struct trips_options, member)

static const struct option_row trips_options[] = {
    {"groups", OPTION_INT, AT(fit.groups), "K", "groups of travellers; auto asks held-out trips", 1,
     TRIP_MAX_GROUPS, .automatic = true},
    {"objectives", OPTION_INT, AT(fit.objectives), "M",
     "objectives that they weigh; auto takes the fewest that fit", 2, TRIP_MAX_GROUPS,
     .automatic = true},
    {"out", OPTION_PATH, AT(out), "FILE", .help = "write the costs: JSON, or a graph's as CSV"},
    {"classes", OPTION_INT, AT(classes), "N", "cluster the photos into N terrain classes", 2,
     TRIP_MAX_CLASSES, .automatic = true},
    {"tile-size", OPTION_INT, AT(data.tile_size), "PIXELS",
     "side of a tile, where no file gives it", 1, 64, .automatic = true},
    {"restarts", OPTION_INT, AT(fit.restarts), "N", "runs from other starts (default 6)", 0,
     .max = 10000},
    {"no-held-out", OPTION_FLAG, AT(no_held_out), .help = "do not compare numbers of groups"},
    {"online", OPTION_FLAG, AT(fit.online),
     .help = "learn one group's costs in one pass over the trips"},
    {"seed", OPTION_INT, AT(fit.seed), "N", "of the starts", 0, .max = INT32_MAX},
    {"threads", OPTION_INT, AT(threads), "N", "0 uses every processor", 0, .max = POOL_MAX_THREADS},
    {0},
};

enum { FEW_GROUPS = MAX_HELD_OUT_FITS - 5, AUTO_GROUPS = 8 };

/* The first few numbers of groups, and those within two of the number given. */
static bool hold_out(const struct trip_settings *settings, struct trips_report *report,
                     struct error *err)
{
    const bool given = settings->groups != OPTION_AUTO;
    const int most = given ? MIN(settings->groups + 2, TRIP_MAX_GROUPS) : AUTO_GROUPS;
    for (int groups = 1; groups <= MIN(most, report->evidence->travellers); groups++)
        if (groups <= FEW_GROUPS || groups >= settings->groups - 2)
            report->fits[report->fit_count++].groups = groups;
    if (!trip_hold_out(report->evidence, settings, report->fits, report->fit_count,
                       &report->chosen_fit, err))
        return false;
    if (report->chosen_fit < 0)
        report->fit_count = 0;
    return given || report->fit_count > 0 ||
           FAIL(err, "nobody has two trips, so none can be held out: give --groups");
}

static bool infer(struct trips_options *options, const struct trip_evidence *evidence, bool json,
                  struct error *err)
{
    struct trips_report report = {.evidence = evidence};
    struct progress progress = {0};
    progress_show(&progress, 0, "held-out trips");
    if (options->fit.groups == OPTION_AUTO && (evidence->anonymous || options->fit.online))
        options->fit.groups = 1;
    if (!options->no_held_out && !evidence->anonymous && !options->fit.online &&
        !hold_out(&options->fit, &report, err))
        return false;
    if (options->fit.groups == OPTION_AUTO)
        options->fit.groups = report.fits[report.chosen_fit].groups;
    OWNED(trip_fit_delete) struct trip_fit *fit = trip_fit_new(evidence, &options->fit, err);
    if (!fit)
        return false;
    for (const struct trip_state *state = report.state = trip_fit_state(fit);
         state->next != TRIP_DONE;) {
        progress_show(&progress, (state->iteration + 2.0) / (state->iteration + 5),
                      "iteration %d, %s", state->iteration, trip_stage_names[state->next]);
        if (!trip_fit_advance(fit, err))
            return false;
    }
    if (!trip_fit_ranges(fit, report.ranges, err))
        return false;
    progress_clear();
    report.score = trip_fit_score(fit, NULL, report.by_group);
    report.baseline = trip_fit_baseline(fit);
    report.online = options->fit.online;
    json_auto_t *root = trips_report_json(&report);
    if (*options->out && !trip_state_save(report.state, evidence, root, options->out, err))
        return false;
    return json ? output_json(TAKE(root), err) : trips_report_print(&report, err);
}

static bool run(const struct invocation *call, struct error *err)
{
    struct trips_options options = {.fit = {OPTION_AUTO, OPTION_AUTO, .restarts = TRIP_RESTARTS},
                                    .classes = OPTION_AUTO};
    data_defaults(&options.data);
    if (!invocation_apply(call, trips_options, &options, err) ||
        !option_set_named(data_options, &options.data, "data", call->operands[0], err))
        return false;
    if (!*options.data.folder)
        return FAIL_USAGE(err, "DIR is empty");
    if (options.no_held_out && options.fit.groups == OPTION_AUTO)
        return FAIL_USAGE(err, "--no-held-out needs --groups");
    if (options.fit.online && options.fit.groups > 1)
        return FAIL_USAGE(err, "--online learns one group");
    if ((call->operand_count == 1) != (strcmp(call->operands[0], TOWN_EXAMPLE) == 0))
        return FAIL_USAGE(err, "trips takes DIR or ARCS.csv and then TRIPS.csv, or " TOWN_EXAMPLE
                               " alone");

    SCOPED(arena_done) struct arena arena = {0};
    OWNED(pool_delete) struct pool *pool = options.fit.pool = pool_new(options.threads, err);
    const struct trip_evidence *evidence =
        pool ? trip_evidence_load(&options.data, call->operands[call->operand_count - 1],
                                  options.classes, &arena, err)
             : NULL;
    return evidence && (!*options.out || trip_check_destination(options.out, evidence, err)) &&
           infer(&options, evidence, call->json, err);
}

const struct command trips_command = {
    .name = "trips",
    .operands = "DIR|ARCS.csv TRIPS.csv",
    .summary = "Infer what terrain or roads cost travellers, from their paths",
    .min_operands = 1,
    .max_operands = 2,
    .tables = {trips_options},
    .run = run,
};
