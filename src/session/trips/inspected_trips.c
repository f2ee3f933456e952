/* Travellers' trips as a subject of the inspector. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../inspector/inspected.h"
#include "opo/base/macros.h"
#include "opo/inverse/imop.h"
#include "opo/io/file.h"
#include "opo/session/trip_session.h"

enum { USUAL_GROUPS = 3, TRIPS_PER_MAP = 4, WORST_LISTED = 100, UNCLUTTERED_TRIPS = 4 };

struct trip_subject {
    struct arena *arena;
    const char *name;
    struct data_settings data;
    const struct trip_evidence *evidence;
    struct trip_population *population; /* NULL for a user's files */
    struct pool *pool;
    struct trip_fit *fit;
    int busy_map;
    float *traffic;
    struct trip_score baseline;
    int last_stage;
};

static const char *example(int index)
{
    return index == 0 ? "travellers" : NULL;
}

static bool takes(const struct subject *subject)
{
    const char *first = subject->files[0];
    return file_is_folder(first) || path_has_extension(first, ".npz") ||
           path_has_extension(first, ".csv") || strcmp(first, TOWN_EXAMPLE) == 0;
}

/* Some groups skirt the lake and some cross it, so their flights differ. The trips keep to the
 * first few maps, so that each map shows several. */
static bool simulate(struct trip_subject *self, struct subject *subject, struct error *err)
{
    struct population_settings settings;
    population_defaults(&settings);
    if (subject->noise == OPTION_AUTO)
        subject->noise = settings.noise;
    if (subject->observations == OPTION_AUTO)
        subject->observations = settings.travellers;
    settings.noise = subject->noise;
    settings.travellers = subject->observations;
    settings.seed = subject->seed;
    self->data.terrain = TERRAIN_LAKE;
    struct data_settings few = self->data;
    few.maps =
        CLAMP(settings.travellers * settings.trips / TRIPS_PER_MAP, settings.trips, few.maps);
    OWNED(dataset_close) struct dataset *data = dataset_open(&few, 0, err);
    if (data && (self->population = population_new(data, &settings, err)))
        self->evidence =
            trip_evidence_gather(&self->population->trips, data, OPTION_AUTO, self->arena, err);
    return self->evidence;
}

/* A map with a few trips and, if the truth is known, with all its groups among them. */
static bool find_busy_map(struct trip_subject *self, struct error *err)
{
    const struct trip_evidence *evidence = self->evidence;
    struct {
        int trips;
        unsigned groups;
    } *maps = calloc((size_t)evidence->maps, sizeof *maps);
    if (!maps)
        return FAIL_MEMORY(err);
    for (const struct trip *trip = evidence->list; trip < evidence->list + evidence->count;
         trip++) {
        maps[trip->map].trips++;
        maps[trip->map].groups |=
            1U << (self->population ? self->population->group_of[trip->traveller] : 0);
    }
    for (int map = 0, best = INT_MIN; map < evidence->maps; map++) {
        const int merit = UNCLUTTERED_TRIPS * __builtin_popcount(maps[map].groups) -
                          abs(maps[map].trips - UNCLUTTERED_TRIPS);
        if (maps[map].trips > 0 && merit > best) {
            best = merit;
            self->busy_map = map;
        }
    }
    free(maps);
    return true;
}

static bool set_up(struct trip_subject *self, struct subject *subject, const atomic_bool *cancel,
                   struct error *err)
{
    const bool simulated = *subject->example;
    self->name = arena_copy_text(self->arena, simulated ? subject->example : subject->files[1]);
    data_defaults(&self->data);
    if (!simulated) {
        memcpy(self->data.folder, subject->files[0], sizeof self->data.folder);
        self->evidence =
            trip_evidence_load(&self->data, subject->files[1], OPTION_AUTO, self->arena, err);
    }
    if (!(simulated ? simulate(self, subject, err) : self->evidence != NULL) ||
        !find_busy_map(self, err) || !(self->pool = pool_new(0, err)))
        return false;
    if (subject->clusters == OPTION_AUTO)
        subject->clusters =
            self->evidence->anonymous
                ? 1
                : MIN(USUAL_GROUPS - trips_on_graph(self->evidence), self->evidence->travellers);
    if (subject->start == OPTION_AUTO)
        subject->start = IMOP_FROM_KMEANS;
    const struct trip_settings settings = {
        .groups = subject->clusters,
        .objectives = simulated ? self->population->objectives : OPTION_AUTO,
        .restarts = subject->start == IMOP_FROM_GUESS ? 0 : TRIP_RESTARTS,
        .seed = subject->seed,
        .pool = self->pool,
        .cancel = cancel,
        .rough_start = simulated,
    };
    const struct trip_evidence *evidence = self->evidence;
    self->traffic = checked(ARENA_ARRAY(self->arena, float, evidence->drawing.count), err);
    if (!self->traffic || !(self->fit = trip_fit_new(evidence, &settings, err)))
        return false;
    for (const struct trip *trip = evidence->list; trip < evidence->list + evidence->count; trip++)
        for (int i = 0; i < trip->length; i++)
            self->traffic[evidence->steps[trip->first + i]]++;
    self->baseline = trip_fit_baseline(self->fit);
    return true;
}

static void close_trips(void *stepper)
{
    struct trip_subject *self = stepper;
    trip_fit_delete(self->fit);
    pool_delete(self->pool);
    population_delete(self->population);
}

static void *open_trips(struct subject *subject, struct arena *arena, const atomic_bool *cancel,
                        struct error *err)
{
    struct trip_subject *self = checked(ARENA_ARRAY(arena, struct trip_subject, 1), err);
    if (!self)
        return NULL;
    *self = (struct trip_subject){.arena = arena, .last_stage = -1};
    if (set_up(self, subject, cancel, err))
        return self;
    close_trips(self);
    return NULL;
}

static bool advance(void *stepper, struct error *err)
{
    struct trip_subject *self = stepper;
    const enum trip_stage stage = trip_fit_state(self->fit)->next;
    if (!trip_fit_advance(self->fit, err))
        return false;
    self->last_stage = (int)stage;
    return true;
}

/* Pairs inferred groups with true ones, the largest overlap first, and returns the share of
 * travellers that the pairs hold. true_of (groups) is -1 for a group without a partner. */
static double match_truth(const struct trip_subject *self, int *true_of)
{
    const struct trip_state *state = trip_fit_state(self->fit);
    int overlaps[TRIP_MAX_GROUPS][USUAL_GROUPS] = {0}, right = 0;
    bool taken[USUAL_GROUPS] = {0};
    for (int group = 0; group < state->model.groups; group++)
        true_of[group] = -1;
    if (!self->population || isnan(state->loss))
        return NAN;
    for (int i = 0; i < self->evidence->travellers; i++)
        overlaps[state->group_of[i]][self->population->group_of[i]]++;
    for (int pairs = 0; pairs < MIN(state->model.groups, USUAL_GROUPS); pairs++) {
        int most = -1, found = 0, truth = 0;
        for (int group = 0; group < state->model.groups; group++)
            for (int t = 0; t < USUAL_GROUPS; t++)
                if (true_of[group] < 0 && !taken[t] && overlaps[group][t] > most)
                    most = overlaps[found = group][truth = t];
        true_of[found] = truth;
        taken[truth] = true;
        right += most;
    }
    return (double)right / self->evidence->travellers;
}

static void list_worst(const struct trip_subject *self, struct trip_snapshot *picture)
{
    struct unexplained_trip *worst =
        ARENA_ARRAY(self->arena, struct unexplained_trip, WORST_LISTED + 1);
    for (int trip = 0; worst && trip < self->evidence->count; trip++) {
        if (picture->excess[trip] <= TRIP_EXPLAINED)
            continue;
        int place = picture->listed;
        for (; place > 0 && picture->excess[worst[place - 1].trip] < picture->excess[trip]; place--)
            worst[place] = worst[place - 1];
        worst[place].trip = trip;
        picture->listed = MIN(picture->listed + 1, WORST_LISTED);
    }
    for (struct unexplained_trip *entry = worst; entry < worst + picture->listed; entry++) {
        const int *steps = trip_fit_shortest(self->fit, entry->trip, &entry->length);
        entry->shortest = arena_copy(self->arena, steps, entry->length * sizeof *steps);
        entry->group = picture->state->group_of[self->evidence->list[entry->trip].traveller];
    }
    picture->worst = worst;
}

static void describe_costs(const struct trip_subject *self, const struct trip_model *model,
                           const int *true_of, struct snapshot *snapshot)
{
    const struct trip_class *legend = self->evidence->legend;
    struct unknown_row *rows =
        ARENA_ARRAY(self->arena, struct unknown_row, model->groups * model->classes);
    double highest = 0;
    for (int group = 0; rows && group < model->groups; group++) {
        double costs[TRIP_MAX_CLASSES], truth[TRIP_MAX_CLASSES];
        trip_model_costs(model, group, costs);
        for (int j = 0; j < model->classes; j++)
            truth[j] = !self->population || true_of[group] < 0
                           ? NAN
                           : self->population->truth.costs[true_of[group]][legend[j].number];
        for (int j = 0; j < model->classes; j++) {
            rows[snapshot->unknown_count++] =
                (struct unknown_row){arena_format(self->arena, "cost.%d.%s", group, legend[j].name),
                                     .value = costs[j] * legend[j].unit,
                                     .truth = truth[j] / trip_walked_mean(self->evidence, truth)};
            highest = fmax(highest, costs[j] * legend[j].unit);
        }
    }
    for (int i = 0; i < snapshot->unknown_count; i++)
        rows[i].high = highest;
    snapshot->unknowns = rows;
}

static void describe_losses(struct arena *arena, const struct trip_state *state,
                            struct snapshot *snapshot)
{
    static const char *const axes[] = {"iteration", ""};
    const int count = isnan(state->loss) ? 0 : state->iteration + 1;
    double *points = ARENA_ARRAY(arena, double, 2 * count + 1);
    for (int i = 0; points && i < count; i++) {
        points[2 * i] = i;
        points[2 * i + 1] = state->losses[i];
    }
    struct chart *chart = snapshot_add_chart(
        snapshot,
        (struct chart){"loss", "Loss", "It never rises. View 9 shows trips on their maps.", 2, axes,
                       .counts_steps = true, .last_step = 3});
    chart_add_layer(chart, (struct layer){LAYER_ESTIMATE, .points = {points, count, 2}});
}

static void describe_stage(const struct trip_subject *self, const struct trip_state *state,
                           struct snapshot *snapshot)
{
    const int stage = snapshot->stage = self->last_stage;
    snapshot->ends_iteration = stage < 0 || stage >= TRIP_UPDATE;
    snapshot->explanation = stage < 0 ? "" : trip_stage_table[stage].explanation;
    snapshot->formula = stage < 0 ? "" : trip_stage_table[stage].formula;
    if (stage == TRIP_ASSIGN) {
        snapshot->changed = state->iteration > 1 ? state->moved : 0;
        snapshot->outcome = arena_format(self->arena, "%d of %d travellers moved|%d moved",
                                         state->moved, self->evidence->travellers, state->moved);
    } else if (stage == TRIP_WEIGH || stage == TRIP_UPDATE) {
        snapshot->outcome = arena_format(self->arena, "%d violated paths added", state->cuts_added);
    }
}

static void describe(void *stepper, struct snapshot *snapshot)
{
    const struct trip_subject *self = stepper;
    const char **map_stages =
        arena_copy(self->arena, trip_stage_names, TRIP_DONE * sizeof *map_stages);
    const struct trip_state *state = trip_fit_state(self->fit);
    struct trip_snapshot *picture = ARENA_ARRAY(self->arena, struct trip_snapshot, 1);
    float *excess = ARENA_ARRAY(self->arena, float, self->evidence->count);
    const struct trip_state *copy = arena_copy(self->arena, state, trip_fit_state_size(self->fit));
    if (self->arena->failed)
        return;
    map_stages[TRIP_CORRECT] = NULL; /* maps share no arcs to correct */
    int true_of[TRIP_MAX_GROUPS] = {0};
    *picture = (struct trip_snapshot){&self->data,
                                      self->evidence,
                                      copy,
                                      state->model,
                                      .baseline = self->baseline,
                                      .excess = excess,
                                      .traffic = self->traffic,
                                      .accuracy = match_truth(self, true_of),
                                      .busy_map = self->busy_map};
    trip_model_normalise(&picture->model, self->evidence);
    picture->score = trip_fit_score(self->fit, excess, picture->by_group);
    list_worst(self, picture);
    *snapshot = (struct snapshot){
        .subject = self->name,
        .story = self->population
                     ? "Some travellers mind time, some being seen. From their paths alone: what "
                       "does terrain cost, and to whom?"
                     : "From these travellers' paths alone: what does each way cost, and to whom?",
        .method = "inverse shortest path",
        .stages = trips_on_graph(self->evidence) ? trip_stage_names : map_stages,
        .iteration = state->iteration,
        .finished = state->next == TRIP_DONE,
        .dwell = 0.8,
        .loss = state->loss,
        .true_loss = NAN,
        .error = NAN,
        .observations = self->evidence->travellers,
        .clusters = state->model.groups,
        .detail = picture,
    };
    describe_stage(self, state, snapshot);
    describe_costs(self, &picture->model, true_of, snapshot);
    describe_losses(self->arena, state, snapshot);
    snapshot_add_fact(snapshot, "trips not explained",
                      arena_format(self->arena, "%d", picture->score.unexplained));
}

const struct inspected_kind inspected_trips = {
    .example = example,
    .takes = takes,
    .open = open_trips,
    .close = close_trips,
    .advance = advance,
    .describe = describe,
};
