/* The `trips` command of the `:` line, and its named values. */
#include "opo/session/trip_session.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../inspector/inspected.h"
#include "flight_trainer.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/base/worker.h"
#include "opo/io/json.h"

static const double usual_budget = 0.1;

struct trip_session {
    struct session *session;
    struct inspector *inspector; /* NULL until the first use, as is the next's worker */
    struct flight_trainer flights;
    int loads, group, map;
    int trip; /* the chosen unexplained one, or -1 */
};

/* Runs `inspector WORDS` on the travellers' own inspector. */
static bool inspect(struct trip_session *trips, int count, const char *const *words,
                    struct error *err)
{
    const struct verb_call call = {trips->session, trips->inspector, count, words, ""};
    return inspector_part(trips->inspector).verbs->run(&call, err);
}

bool trip_session_start(struct trip_session *trips, struct error *err)
{
    struct session *session = trips->session;
    const int wakeup = session_wakeup(session);
    if (trips->inspector)
        return true;
    if ((!trips->flights.worker && !flight_trainer_init(&trips->flights, wakeup, err)) ||
        !(trips->inspector = inspector_new(wakeup, inspected_trips.example(0), err)))
        return false;
    session_attach(session, &(struct session_part){.worker = inspector_worker(trips->inspector)});
    session_attach(session, &(struct session_part){.worker = trips->flights.worker});
    return true;
}

struct trips_frame trip_session_frame(struct trip_session *trips)
{
    static const struct inspector_frame unopened = {.working = true};
    static const struct flight no_flights[TRIP_MAX_GROUPS];
    const struct inspector_frame *shown =
        trips->inspector ? inspector_frame(trips->inspector) : &unopened;
    if (!shown->snapshot || shown->snapshot->kind != &inspected_trips)
        return (struct trips_frame){.inspector = &unopened};
    const struct trip_snapshot *picture = shown->snapshot->detail;
    if (trips->loads != shown->loads) {
        struct error ignored;
        flight_trainer_order(&trips->flights, NULL, &ignored);
        trips->loads = shown->loads;
        trips->group = MIN(trips->group, picture->model.groups - 1);
        trips->map = picture->busy_map;
        trips->trip = -1;
    }
    const struct flight_log *log = worker_frame(trips->flights.worker);
    int unexplained = picture->listed - 1;
    while (unexplained >= 0 && picture->worst[unexplained].trip != trips->trip)
        unexplained--;
    return (struct trips_frame){
        shown,        picture,    log && log->subject == shown->loads ? log->flights : no_flights,
        trips->group, trips->map, unexplained};
}

static bool take_frame(struct trip_session *trips, struct trips_frame *frame, struct error *err)
{
    if (!trip_session_start(trips, err))
        return false;
    *frame = trip_session_frame(trips);
    if (!frame->picture && worker_busy(inspector_worker(trips->inspector)))
        session_defer(trips->session, err);
    else if (!frame->picture)
        error_set(err, "no trips are open");
    return frame->picture;
}

static bool take_assigned_frame(struct trip_session *trips, struct trips_frame *frame,
                                struct error *err)
{
    return take_frame(trips, frame, err) &&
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
    return inspect(call->context, 2, (const char *const[]){"example", inspected_trips.example(0)},
                   err);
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
    struct trips_frame frame;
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

/* Reads a number below `count`, or moves *index round by one. */
static bool read_index(const char *word, const char *what, int count, int *index, struct error *err)
{
    if (!verb_direction(word))
        return verb_read_int(word, what, 0, count - 1, index, err);
    *index = (MAX(*index + verb_direction(word), -1) + count) % count;
    return true;
}

static bool run_group(const struct verb_call *call, struct error *err)
{
    struct trip_session *trips = call->context;
    struct trips_frame frame;
    return take_frame(trips, &frame, err) &&
           read_index(call->words[0], "the group", frame.picture->model.groups, &trips->group, err);
}

static bool run_map(const struct verb_call *call, struct error *err)
{
    struct trip_session *trips = call->context;
    struct trips_frame frame;
    if (!take_frame(trips, &frame, err))
        return false;
    const struct trip_evidence *evidence = frame.picture->evidence;
    do {
        if (!read_index(call->words[0], "the map", evidence->maps, &frame.map, err))
            return false;
    } while (verb_direction(call->words[0]) && !evidence->terrain[frame.map]);
    if (!evidence->terrain[frame.map])
        return FAIL(err, "no trip crosses map %d", frame.map);
    trips->map = frame.map;
    trips->trip = -1;
    return true;
}

static bool run_unexplained(const struct verb_call *call, struct error *err)
{
    struct trip_session *trips = call->context;
    struct trips_frame frame;
    if (!take_frame(trips, &frame, err))
        return false;
    if (frame.picture->listed == 0)
        return FAIL(err, "every trip is explained");
    if (!read_index(call->count ? call->words[0] : "next", "the trip", frame.picture->listed,
                    &frame.unexplained, err))
        return false;
    const struct unexplained_trip *chosen = &frame.picture->worst[frame.unexplained];
    trips->trip = chosen->trip;
    trips->map = frame.picture->evidence->list[chosen->trip].map;
    trips->group = chosen->group < 0 ? trips->group : chosen->group;
    return true;
}

/* The drone and the seed are the session's, the maps are the trips', and the recipe is the default.
 */
static bool order_flight(struct trip_session *trips, const struct trips_frame *frame, int group,
                         double budget, struct error *err)
{
    struct flight_order *order = shared_block_new(sizeof *order);
    if (!order)
        return FAIL_MEMORY(err);
    order->subject = frame->inspector->loads;
    order->group = group;
    order->iteration = frame->picture->state->iteration;
    order->budget = budget;
    order->settings = *session_frame(trips->session)->settings;
    settings_switch_recipe(&order->settings, RECIPE_DEFAULT);
    order->settings.data = *frame->picture->data;
    trip_state_table(frame->picture->state, frame->picture->evidence, &order->costs);
    return flight_trainer_order(&trips->flights, order, err);
}

static bool run_train(const struct verb_call *call, struct error *err)
{
    struct trip_session *trips = call->context;
    struct trips_frame frame;
    const char *who = call->count ? call->words[0] : NULL;
    const bool all = who && strcmp(who, "all") == 0;
    double budget = usual_budget;
    if (who && strcmp(who, "stop") == 0)
        return flight_trainer_order(&trips->flights, NULL, err);
    char named[VALUE_SIZE];
    const char *given = call->count > 1 ? call->words[1] : NULL;
    if (given && session_value(call->session, given, named, err))
        given = named;
    if (given && (!text_to_real(given, &budget) || budget <= 0 || budget > 100))
        return FAIL(err, "the budget must be a number above 0 and up to 100, not '%s'",
                    call->words[1]);
    if (!take_assigned_frame(trips, &frame, err) ||
        (who && !all &&
         !read_index(who, "the group", frame.picture->model.groups, &trips->group, err)))
        return false;
    for (int group = 0; group < frame.picture->model.groups; group++)
        if ((all || group == trips->group) && !order_flight(trips, &frame, group, budget, err))
            return false;
    return true;
}

static bool run_save(const struct verb_call *call, struct error *err)
{
    struct trips_frame frame;
    if (!take_assigned_frame(call->context, &frame, err) ||
        !session_may_write(call->session, call->words[0], err) ||
        !trip_check_destination(call->words[0], err))
        return false;
    json_t *root = trip_state_to_json(frame.picture->state, frame.picture->evidence);
    const bool saved = json_file_save(FOLLOWED(call->words[0]), root, FILE_QUICK, err);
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
    struct trips_frame frame;
    return take_frame(call->context, &frame, err) && verb_run_action("trips", actions, call, err);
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

static double own_value(const struct trips_frame *frame, int index)
{
    const struct trip_snapshot *picture = frame->picture;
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
    struct trip_session *trips = context;
    struct trips_frame frame;
    struct error err;
    if (strncmp(name, prefix, strlen(prefix)) != 0 || !take_frame(trips, &frame, &err))
        return false;
    for (int i = 0; i < OWN_VALUES; i++)
        if (strcmp(name, value_names[i]) == 0) {
            text_from_real(text, VALUE_SIZE, own_value(&frame, i));
            return true;
        }
    char inspected[VALUE_SIZE];
    snprintf(inspected, sizeof inspected, "inspector.%s", name + strlen(prefix));
    return inspector_part(trips->inspector).value(trips->inspector, inspected, text);
}

struct trip_session *trip_session_new(struct session *session, struct error *err)
{
    static const struct verb verbs[] = {
        {"trips", "[step|back|finish|open|group|train|save|...]",
         "infer costs from travellers' trips; alone, list how", 0, 3, run, complete},
        {0},
    };
    struct trip_session *trips = calloc(1, sizeof *trips);
    if (!trips) {
        FAIL_MEMORY(err);
        return NULL;
    }
    trips->session = session;
    session_attach(session, &(struct session_part){verbs, trips, NULL, value, value_names, NULL});
    return trips;
}

void trip_session_delete(struct trip_session *trips)
{
    if (!trips)
        return;
    flight_trainer_done(&trips->flights);
    inspector_delete(trips->inspector);
    free(trips);
}
