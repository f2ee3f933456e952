/* The `trips` command of the `:` line, and its named values. */
#include "opo/session/travel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../inspector/inspected.h"
#include "flyer.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/base/worker.h"
#include "opo/io/json.h"

static const double usual_budget = 0.1;

struct travel {
    struct session *session;
    struct inspector *inspector; /* NULL until the first use, as is the next */
    struct flyer *flyer;
    int loads, group, map;
    int trip; /* the chosen unexplained one, or -1 */
    int failures_told;
};

/* Runs `inspector WORDS` on the travellers' own inspector. */
static bool inspect(struct travel *travel, int count, const char *const *words, struct error *err)
{
    const struct verb_call call = {travel->session, travel->inspector, count, words, ""};
    return inspector_part(travel->inspector).verbs->run(&call, err);
}

static bool simulate(struct travel *travel, struct error *err)
{
    return inspect(travel, 2, (const char *const[]){"example", inspected_trips.example(0)}, err);
}

bool travel_start(struct travel *travel, struct error *err)
{
    const int wakeup = session_wakeup(travel->session);
    if (travel->inspector)
        return true;
    if ((!travel->flyer && !(travel->flyer = flyer_new(wakeup, err))) ||
        !(travel->inspector = inspector_new(wakeup, err)))
        return false;
    inspector_wait(travel->inspector);
    return simulate(travel, err);
}

void travel_report(struct travel *travel)
{
    struct error message;
    bool failure;
    if (!travel->inspector)
        return;
    if (inspector_news(travel->inspector, &message, &failure))
        session_say(travel->session, failure ? MESSAGE_FAILURE : MESSAGE_NOTE, "%s",
                    message.message);
    const struct flight_log *log = flyer_log(travel->flyer);
    if (log->failures > travel->failures_told)
        session_say(travel->session, MESSAGE_FAILURE, "%s", log->failure.message);
    travel->failures_told = log->failures;
}

struct travel_frame travel_frame(struct travel *travel)
{
    static const struct inspector_frame unopened = {.working = true};
    static const struct flight no_flights[TRIP_MAX_GROUPS];
    const struct inspector_frame *shown =
        travel->inspector ? inspector_frame(travel->inspector) : &unopened;
    if (!shown->snapshot || shown->snapshot->kind != &inspected_trips)
        return (struct travel_frame){.inspector = &unopened};
    const struct trip_picture *picture = shown->snapshot->detail;
    if (travel->loads != shown->loads) {
        struct error ignored;
        flyer_order(travel->flyer, NULL, &ignored);
        travel->loads = shown->loads;
        travel->group = MIN(travel->group, picture->model.groups - 1);
        travel->map = picture->busy_map;
        travel->trip = -1;
    }
    const struct flight_log *log = flyer_log(travel->flyer);
    int unexplained = picture->listed - 1;
    while (unexplained >= 0 && picture->worst[unexplained].trip != travel->trip)
        unexplained--;
    return (struct travel_frame){
        shown,         picture,     log->subject == shown->loads ? log->flights : no_flights,
        travel->group, travel->map, unexplained};
}

/* Only the very first command or value has to wait. */
static bool take_frame(struct travel *travel, struct travel_frame *frame, struct error *err)
{
    if (!travel_start(travel, err))
        return false;
    if (!travel_frame(travel).picture)
        inspector_wait(travel->inspector);
    *frame = travel_frame(travel);
    return frame->picture || FAIL(err, "no trips are open");
}

static bool take_assigned_frame(struct travel *travel, struct travel_frame *frame,
                                struct error *err)
{
    return take_frame(travel, frame, err) &&
           (!isnan(frame->picture->state->loss) ||
            FAIL(err, "there are no groups yet: step on with n, or `trips finish`"));
}

/* An action's call follows its name in the words of the whole command. */
static bool run_inspector_action(const struct verb_call *call, struct error *err)
{
    return inspect(call->context, call->count + 1, call->words - 1, err);
}

static bool run_simulate(const struct verb_call *call, struct error *err)
{
    return simulate(call->context, err);
}

static bool run_open(const struct verb_call *call, struct error *err)
{
    struct subject subject = {0};
    snprintf(subject.files[0], sizeof subject.files[0], "%s", call->words[0]);
    if (!inspected_trips.takes(&subject))
        return FAIL(err, "%s: is not the folder of a data set", call->words[0]);
    return run_inspector_action(call, err);
}

static const char *const setting_names[] = {"groups", "travellers", "noise", "seed", "start", NULL};

static bool run_set(const struct verb_call *call, struct error *err)
{
    static const char *const as_inspected[] = {"clusters", "observations", "noise", "seed",
                                               "start"};
    struct travel_frame frame;
    int setting;
    if (!verb_read_choice(call->words[0], "the setting", setting_names, &setting, err) ||
        !take_frame(call->context, &frame, err))
        return false;
    const char *value = call->words[1];
    const int change = (strcmp(value, "up") == 0) - (strcmp(value, "down") == 0);
    char groups[16];
    if (setting == 0 && change) {
        snprintf(groups, sizeof groups, "%d", MAX(frame.picture->model.groups + change, 1));
        value = groups;
    }
    return inspect(call->context, 3, (const char *const[]){"set", as_inspected[setting], value},
                   err);
}

static int direction_of(const char *word)
{
    return (strcmp(word, "next") == 0) -
           (strcmp(word, "previous") == 0 || strcmp(word, "prev") == 0);
}

/* Reads a number below `count`, or moves *index round by one. */
static bool read_index(const char *word, const char *what, int count, int *index, struct error *err)
{
    if (!direction_of(word))
        return verb_read_int(word, what, 0, count - 1, index, err);
    *index = (MAX(*index + direction_of(word), -1) + count) % count;
    return true;
}

static bool run_group(const struct verb_call *call, struct error *err)
{
    struct travel *travel = call->context;
    struct travel_frame frame;
    return take_frame(travel, &frame, err) &&
           read_index(call->words[0], "the group", frame.picture->model.groups, &travel->group,
                      err);
}

static bool run_map(const struct verb_call *call, struct error *err)
{
    struct travel *travel = call->context;
    struct travel_frame frame;
    if (!take_frame(travel, &frame, err))
        return false;
    const struct trip_evidence *evidence = frame.picture->evidence;
    do {
        if (!read_index(call->words[0], "the map", evidence->maps, &frame.map, err))
            return false;
    } while (direction_of(call->words[0]) && !evidence->terrain[frame.map]);
    if (!evidence->terrain[frame.map])
        return FAIL(err, "no trip crosses map %d", frame.map);
    travel->map = frame.map;
    travel->trip = -1;
    return true;
}

static bool run_unexplained(const struct verb_call *call, struct error *err)
{
    struct travel *travel = call->context;
    struct travel_frame frame;
    if (!take_frame(travel, &frame, err))
        return false;
    if (frame.picture->listed == 0)
        return FAIL(err, "every trip is explained");
    if (!read_index(call->count ? call->words[0] : "next", "the trip", frame.picture->listed,
                    &frame.unexplained, err))
        return false;
    const struct unexplained_trip *chosen = &frame.picture->worst[frame.unexplained];
    travel->trip = chosen->trip;
    travel->map = frame.picture->evidence->list[chosen->trip].map;
    travel->group = chosen->group < 0 ? travel->group : chosen->group;
    return true;
}

/* The drone and the seed are the session's, the maps are the trips', and the recipe is the default.
 */
static bool order_flight(struct travel *travel, const struct travel_frame *frame, int group,
                         double budget, struct error *err)
{
    struct flight_order *order = shared_block_new(sizeof *order);
    if (!order)
        return FAIL_MEMORY(err);
    order->subject = frame->inspector->loads;
    order->group = group;
    order->iteration = frame->picture->state->iteration;
    order->budget = budget;
    order->settings = *session_frame(travel->session)->settings;
    settings_switch_recipe(&order->settings, RECIPE_DEFAULT);
    order->settings.data = *frame->picture->data;
    trip_state_table(frame->picture->state, frame->picture->evidence, &order->costs);
    return flyer_order(travel->flyer, order, err);
}

static bool run_train(const struct verb_call *call, struct error *err)
{
    struct travel *travel = call->context;
    struct travel_frame frame;
    const char *who = call->count ? call->words[0] : NULL;
    const bool all = who && strcmp(who, "all") == 0;
    double budget = usual_budget;
    if (who && strcmp(who, "stop") == 0)
        return flyer_order(travel->flyer, NULL, err);
    char named[VALUE_SIZE];
    const char *given = call->count > 1 ? call->words[1] : NULL;
    if (given && session_value(call->session, given, named, err))
        given = named;
    if (given && (!text_to_real(given, &budget) || budget <= 0 || budget > 100))
        return FAIL(err, "the budget must be a number above 0 and up to 100, not '%s'",
                    call->words[1]);
    if (!take_assigned_frame(travel, &frame, err) ||
        (who && !all &&
         !read_index(who, "the group", frame.picture->model.groups, &travel->group, err)))
        return false;
    for (int group = 0; group < frame.picture->model.groups; group++)
        if ((all || group == travel->group) && !order_flight(travel, &frame, group, budget, err))
            return false;
    return true;
}

static bool run_save(const struct verb_call *call, struct error *err)
{
    struct travel_frame frame;
    if (!take_assigned_frame(call->context, &frame, err) ||
        !trip_check_destination(call->words[0], err))
        return false;
    json_t *root = trip_state_to_json(frame.picture->state, frame.picture->evidence);
    const bool saved = json_file_save(call->words[0], root, FILE_QUICK, err);
    json_decref(root);
    if (saved)
        session_say(call->session, MESSAGE_NOTE, "saved; train on it with --costs %s --group %d",
                    call->words[0], frame.group);
    return saved;
}

static void complete_setting(const struct verb_call *call, struct completions *completions)
{
    if (call->count == 0)
        completions_add_all(completions, setting_names);
}

static const struct verb actions[] = {
    {"step", "[N] [stage]", "go on by iterations, or stages", 0, 2, run_inspector_action, NULL},
    {"back", "[N] [stage]", "go back", 0, 2, run_inspector_action, NULL},
    {"play", "", "play, or pause if playing", 0, 0, run_inspector_action, NULL},
    {"rewind", "", "go to iteration 0", 0, 0, run_inspector_action, NULL},
    {"finish", "", "run to the end", 0, 0, run_inspector_action, NULL},
    {"open", "DIR TRIPS.csv", "open your own trips", 2, 2, run_open, verb_complete_file},
    {"simulate", "", "open the simulated travellers", 0, 0, run_simulate, NULL},
    {"set", "NAME VALUE|up|down", "groups, travellers, noise, seed or start", 2, 2, run_set,
     complete_setting},
    {"group", "G|next|previous", "select a group", 1, 1, run_group, NULL},
    {"map", "N|next|previous", "show another map's trips", 1, 1, run_map, NULL},
    {"unexplained", "[N|previous]", "show the next trip that is not explained", 0, 1,
     run_unexplained, NULL},
    {"train", "[G|all|stop] [BUDGET]", "learn a flight for a group", 0, 2, run_train, NULL},
    {"save", "FILE", "write the class costs, for --costs", 1, 1, run_save, verb_complete_file},
    {0},
};

static bool run(const struct verb_call *call, struct error *err)
{
    return travel_start(call->context, err) && verb_run_action("trips", actions, call, err);
}

static void complete(const struct verb_call *call, struct completions *completions)
{
    verb_complete_action(actions, call, completions);
}

/* The first OWN_VALUES are in the order of own_value(); the inspector answers for the rest. */
static const char *const value_names[] = {
    "trips.travellers", "trips.count",     "trips.groups", "trips.unexplained",
    "trips.excess",     "trips.accuracy",  "trips.group",  "trips.members",
    "trips.map",        "trips.flights",   "trips.regret", "trips.blind_regret",
    "trips.differing",  "trips.iteration", "trips.stage",  "trips.finished",
    "trips.loss",       "trips.changed",   NULL,
};
enum { OWN_VALUES = 13 };

static double own_value(const struct travel_frame *frame, int index)
{
    const struct trip_picture *picture = frame->picture;
    const struct flight *flight = &frame->flights[frame->group];
    int flights = 0, differing = 0;
    for (int group = 0; group < picture->model.groups; group++) {
        flights += frame->flights[group].finished;
        differing = MAX(differing, flights_differing(flight, &frame->flights[group],
                                                     picture->evidence->shape.grid));
    }
    const double values[OWN_VALUES] = {picture->evidence->travellers,
                                       picture->evidence->count,
                                       picture->model.groups,
                                       picture->score.unexplained,
                                       picture->score.excess,
                                       picture->accuracy,
                                       frame->group,
                                       picture->state->sizes[frame->group],
                                       frame->map,
                                       flights,
                                       flight->finished ? flight->regret : NAN,
                                       flight->finished ? flight->blind_regret : NAN,
                                       differing};
    return values[index];
}

static bool value(void *context, const char *name, char text[VALUE_SIZE])
{
    static const char prefix[] = "trips.";
    struct travel *travel = context;
    struct travel_frame frame;
    struct error err;
    if (strncmp(name, prefix, strlen(prefix)) != 0 || !take_frame(travel, &frame, &err))
        return false;
    for (int i = 0; i < OWN_VALUES; i++)
        if (strcmp(name, value_names[i]) == 0) {
            text_from_real(text, VALUE_SIZE, own_value(&frame, i));
            return true;
        }
    char inspected[VALUE_SIZE];
    snprintf(inspected, sizeof inspected, "inspector.%s", name + strlen(prefix));
    return inspector_part(travel->inspector).value(travel->inspector, inspected, text);
}

/* A failure is reported before a waiting script goes on. */
static bool busy(void *context)
{
    struct travel *travel = context;
    if (travel->inspector && (inspector_busy(travel->inspector) || flyer_busy(travel->flyer)))
        return true;
    travel_report(travel);
    return false;
}

struct travel *travel_new(struct session *session, struct error *err)
{
    static const struct verb verbs[] = {
        {"trips", "[step|back|finish|open|group|train|save|...]",
         "infer costs from travellers' trips; alone, list how", 0, 3, run, complete},
        {0},
    };
    struct travel *travel = calloc(1, sizeof *travel);
    if (!travel) {
        FAIL_MEMORY(err);
        return NULL;
    }
    travel->session = session;
    session_attach(session, &(struct session_part){verbs, travel, busy, value, value_names});
    return travel;
}

void travel_delete(struct travel *travel)
{
    if (!travel)
        return;
    flyer_delete(travel->flyer);
    inspector_delete(travel->inspector);
    free(travel);
}
