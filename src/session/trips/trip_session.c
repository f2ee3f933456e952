/* The `trips` command of the `:` line, and its named values. */
#include "opo/session/trip_session.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../inspector/inspected.h"
#include "flight_trainer.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/json.h"

static const double usual_budget = 0.1;

struct trip_session {
    struct session *session;
    struct inspector *inspector;             /* NULL until the first use */
    struct worker *flights[TRIP_MAX_GROUPS]; /* likewise */
    pthread_mutex_t turn;
    int loads, group, map;
    int trip;                 /* the chosen unexplained one, or -1 */
    struct trips_frame frame; /* for the command or value at hand */
};

/* Runs `inspector WORDS` on the travellers' own inspector. */
static bool inspect(struct trip_session *trips, int count, const char *const *words,
                    struct error *err)
{
    const struct verb_call call = {trips->session, trips->inspector, count, words, .rest = ""};
    return inspector_part(trips->inspector).verbs->run(&call, err);
}

bool trip_session_start(struct trip_session *trips, struct error *err)
{
    struct session *session = trips->session;
    if (!trips->inspector && (trips->inspector = inspector_new(session_wakeup(session),
                                                               inspected_trips.example(0), err)))
        session_attach(session,
                       &(struct session_part){.worker = inspector_worker(trips->inspector)});
    return trips->inspector;
}

static bool stop_flights(const struct trip_session *trips)
{
    for (int group = 0; group < TRIP_MAX_GROUPS; group++)
        if (trips->flights[group])
            worker_post(trips->flights[group], &(struct flight_order){0}, WORKER_INTERRUPT);
    return true;
}

struct trips_frame trip_session_frame(struct trip_session *trips)
{
    static const struct inspector_frame unopened = {.working = true};
    const struct inspector_frame *shown =
        trips->inspector ? inspector_frame(trips->inspector) : &unopened;
    if (!shown->snapshot || shown->snapshot->kind != &inspected_trips)
        return (struct trips_frame){.inspector = &unopened};
    const struct trip_snapshot *picture = shown->snapshot->detail;
    if (trips->loads != shown->loads) {
        stop_flights(trips);
        trips->loads = shown->loads;
        trips->group = MIN(trips->group, picture->model.groups - 1);
        trips->map = picture->busy_map;
        trips->trip = -1;
    }
    struct trips_frame frame = {shown, picture, trips->group, trips->map, .unexplained = -1};
    for (int i = 0; i < picture->listed; i++)
        frame.unexplained = picture->worst[i].trip == trips->trip ? i : frame.unexplained;
    for (int group = 0; group < TRIP_MAX_GROUPS; group++) {
        const struct flight *flight =
            trips->flights[group] ? worker_frame(trips->flights[group]) : NULL;
        if (flight && flight->subject == shown->loads)
            frame.flights[group] = *flight;
    }
    return frame;
}

static bool take_frame(struct trip_session *trips, struct error *err)
{
    if (!trip_session_start(trips, err))
        return false;
    trips->frame = trip_session_frame(trips);
    if (!trips->frame.picture && worker_busy(inspector_worker(trips->inspector)))
        session_defer(trips->session, err);
    else if (!trips->frame.picture)
        error_set(err, "no trips are open");
    return trips->frame.picture;
}

static bool has_groups(const struct trip_snapshot *picture, struct error *err)
{
    return !isnan(picture->state->loss) ||
           FAIL(err, "there are no groups yet: step on with n, or `trips finish`");
}

/* An action's call follows its name in the words of the whole command. */
static bool run_inspector_action(const struct verb_call *call, struct error *err)
{
    return inspect(call->context, call->count + 1, call->words - 1, err);
}

static bool run_simulate(const struct verb_call *call, struct error *err)
{
    if (call->count)
        return verb_read_choice(call->words[0], "the example", (const char *const[]){"town", NULL},
                                &(int){0}, err) &&
               inspect(call->context, 3, (const char *const[]){"open", TOWN_EXAMPLE, TOWN_EXAMPLE},
                       err);
    return inspect(call->context, 2, (const char *const[]){"example", inspected_trips.example(0)},
                   err);
}

static bool run_open(const struct verb_call *call, struct error *err)
{
    struct subject subject = {0};
    snprintf(subject.files[0], sizeof subject.files[0], "%s", call->words[0]);
    if (!inspected_trips.takes(&subject))
        return FAIL(err, "%s: is neither the folder of a data set nor a CSV file of arcs",
                    call->words[0]);
    return run_inspector_action(call, err);
}

static const char *const setting_names[] = {"groups", "travellers", "noise", "seed", "start", NULL};

static bool run_set(const struct verb_call *call, struct error *err)
{
    static const char *const as_inspected[] = {"clusters", "observations", "noise", "seed",
                                               "start"};
    struct trip_session *trips = call->context;
    int setting;
    if (!verb_read_choice(call->words[0], "the setting", setting_names, &setting, err))
        return false;
    const char *value = call->words[1];
    const int change = (strcmp(value, "up") == 0) - (strcmp(value, "down") == 0);
    char groups[16];
    if (setting == 0 && change) {
        snprintf(groups, sizeof groups, "%d", MAX(trips->frame.picture->model.groups + change, 1));
        value = groups;
    }
    return inspect(trips, 3, (const char *const[]){"set", as_inspected[setting], value}, err);
}

static bool run_group(const struct verb_call *call, struct error *err)
{
    struct trip_session *trips = call->context;
    return verb_read_index(call->words[0], "the group", trips->frame.picture->model.groups,
                           &trips->group, err);
}

static bool run_map(const struct verb_call *call, struct error *err)
{
    struct trip_session *trips = call->context;
    struct trips_frame frame = trips->frame;
    const struct trip_evidence *evidence = frame.picture->evidence;
    do {
        if (!verb_read_index(call->words[0], "the map", evidence->maps, &frame.map, err))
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
    struct trips_frame frame = trips->frame;
    if (frame.picture->listed == 0)
        return FAIL(err, "every trip is explained");
    if (!verb_read_index(call->count ? call->words[0] : "next", "the trip", frame.picture->listed,
                         &frame.unexplained, err))
        return false;
    const struct unexplained_trip *chosen = &frame.picture->worst[frame.unexplained];
    trips->trip = chosen->trip;
    trips->map = frame.picture->evidence->list[chosen->trip].map;
    trips->group = chosen->group < 0 ? trips->group : chosen->group;
    return true;
}

/* The drone and the seed are the session's, the maps the trips', and the recipe is the default. */
static bool order_flight(struct trip_session *trips, int group, double budget, struct error *err)
{
    const struct trip_snapshot *picture = trips->frame.picture;
    struct flight_order order = {trips->loads, picture->state->iteration, budget,
                                 .settings = *session_frame(trips->session)->settings};
    settings_switch_recipe(&order.settings, RECIPE_DEFAULT);
    order.settings.data = *picture->data;
    order.settings.data.group = group;
    trip_state_table(picture->state, picture->evidence, &order.costs);
    struct worker **worker = &trips->flights[group];
    return (*worker || (*worker = session_add_worker(trips->session, &flight_trainer_ops,
                                                     &trips->turn, err))) &&
           (worker_post(*worker, &order, WORKER_INTERRUPT) || FAIL_MEMORY(err));
}

static bool run_train(const struct verb_call *call, struct error *err)
{
    struct trip_session *trips = call->context;
    const int groups = trips->frame.picture->model.groups;
    const char *who = call->words[0];
    const bool all = who && strcmp(who, "all") == 0;
    double budget = usual_budget;
    if (who && strcmp(who, "stop") == 0)
        return stop_flights(trips);
    char named[VALUE_SIZE];
    const char *given = call->count > 1 ? call->words[1] : NULL;
    if (given && session_value(call->session, given, named, err))
        given = named;
    if (given && (!text_to_real(given, &budget) || budget <= 0 || budget > 100))
        return FAIL(err, "the budget must be a number above 0 and up to 100, not '%s'",
                    call->words[1]);
    if (trips_on_graph(trips->frame.picture->evidence))
        return FAIL(err, "a drone needs maps, and these trips are on a graph");
    if (!has_groups(trips->frame.picture, err) ||
        (who && !all && !verb_read_index(who, "the group", groups, &trips->group, err)))
        return false;
    for (int group = 0; group < groups; group++)
        if ((all || group == trips->group) && !order_flight(trips, group, budget, err))
            return false;
    return true;
}

static bool run_save(const struct verb_call *call, struct error *err)
{
    const struct trip_session *trips = call->context;
    const struct trip_snapshot *picture = trips->frame.picture;
    const char *path = call->words[0];
    if (!has_groups(picture, err) || !session_may_write(call->session, path, err))
        return false;
    json_auto_t *root = trip_state_to_json(picture->state, picture->evidence);
    return trip_state_save(picture->state, picture->evidence, root, path, err) &&
           (trips_on_graph(picture->evidence)
                ? session_say(call->session, MESSAGE_NOTE, "saved %s", path)
                : session_say(call->session, MESSAGE_NOTE,
                              "saved; train on it with --costs %s --group %d", path, trips->group));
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
    {"open", "DIR|ARCS.csv TRIPS.csv", "open your own trips", 2, 2, run_open, verb_complete_file},
    {"simulate", "[town]", "open the simulated travellers, or a town's drivers", 0, 1, run_simulate,
     NULL},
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
    return take_frame(call->context, err) && verb_run_action("trips", actions, call, err);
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
    struct error err;
    if (strncmp(name, prefix, strlen(prefix)) != 0 || !take_frame(trips, &err))
        return false;
    for (int i = 0; i < OWN_VALUES; i++)
        if (strcmp(name, value_names[i]) == 0) {
            text_from_real(text, VALUE_SIZE, own_value(&trips->frame, i));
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
    struct trip_session *trips = checked(malloc(sizeof *trips), err);
    if (!trips)
        return NULL;
    *trips = (struct trip_session){session, .turn = PTHREAD_MUTEX_INITIALIZER};
    session_attach(session, &(struct session_part){verbs, trips, NULL, value, value_names, NULL});
    return trips;
}

void trip_session_delete(struct trip_session *trips)
{
    if (!trips)
        return;
    stop_flights(trips); /* or one would wait for another's turn to end */
    for (int group = 0; group < TRIP_MAX_GROUPS; group++)
        worker_delete(trips->flights[group]);
    inspector_delete(trips->inspector);
    free(trips);
}
