#include "opo/inverse/trip_fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "trip_descent.h"
#include "trip_groups.h"
#include "trip_ranges.h"
#include "trip_search.h"

/* An iteration that gains less than this share of the loss, and after which nobody moves, is the
 * last. */
static const double small_gain = 3e-4;

const char *const trip_stage_names[] = {"seed",   "assign",  "weigh", "update",
                                        "centre", "correct", NULL};

const struct trip_stage_row trip_stage_table[TRIP_DONE] = {
    {"Each group needs costs to start from. A search over single travellers' costs picks them.",
     "c[k] = argmin loss(one traveller's trips, c)"},
    {"Each traveller joins the group under whose costs their trips look most like shortest paths.",
     "group = the k with the least Σ loss(trip, c[k])"},
    {"The objectives stay, and each group finds the weighting of them that suits its members.",
     "c[k] = Σ w[k,m] θ[m], with the least loss over w"},
    {"An LP changes the costs until no path undercuts the trips. Each path that does is a "
     "constraint.",
     "loss ≥ c·trip − c·path + the path's length off the trip"},
    {"Nobody moves any more. A cost that the trips only bound goes to the middle of what fits.",
     "c = √(least · most)"},
    {"Each arc of a graph gets a correction of its own, if that forecasts held-out trips better.",
     "cost = (the attributes' cost) · exp(δ[arc])"},
};

struct trip_fit {
    struct trip_settings settings;
    struct trip_cuts cuts;
    struct trip_state *state, *draft;
};

size_t trip_fit_state_size(const struct trip_fit *fit)
{
    return sizeof *fit->state + fit->cuts.travellers * sizeof *fit->state->group_of +
           fit->cuts.evidence->network.arcs * sizeof(float);
}

struct trip_fit *trip_fit_new(const struct trip_evidence *evidence,
                              const struct trip_settings *settings, struct error *err)
{
    if (settings->groups > TRIP_MAX_GROUPS)
        return FAIL_NULL(err, "more than the limit of %d groups", TRIP_MAX_GROUPS);
    if (settings->groups > evidence->travellers)
        return FAIL_NULL(err, "%d groups need as many travellers, but the trips have %d",
                         settings->groups, evidence->travellers);
    OWNED(trip_fit_delete) struct trip_fit *fit = checked(calloc(1, sizeof *fit), err);
    if (!fit || !cuts_init(&fit->cuts, evidence, settings, TRIPS_ALL, err))
        return NULL;
    fit->settings = *settings;
    fit->state = arena_take(&fit->cuts.arena, 1, trip_fit_state_size(fit));
    fit->draft = arena_take(&fit->cuts.arena, 1, trip_fit_state_size(fit));
    if (!checked(fit->state, err) || !checked(fit->draft, err))
        return NULL;
    fit->state->loss = NAN;
    trip_model_init(&fit->state->model, evidence, settings->groups);
    for (int i = 0; i < evidence->travellers; i++)
        fit->state->group_of[i] = -1;
    return TAKE(fit);
}

void trip_fit_delete(struct trip_fit *fit)
{
    if (fit)
        cuts_done(&fit->cuts);
    free(fit);
}

const struct trip_state *trip_fit_state(const struct trip_fit *fit)
{
    return fit->state;
}

void trip_fit_restore(struct trip_fit *fit, const struct trip_state *state)
{
    memmove(fit->state, state, trip_fit_state_size(fit));
}

static bool seed(struct trip_fit *fit, struct trip_state *state, struct error *err)
{
    const struct trip_settings *settings = &fit->settings;
    SCOPED(trip_search_done) struct trip_search search = {0};
    const bool refine = settings->restarts > 0 && !settings->rough_start;
    bool ok = trip_search_init(&search, fit->cuts.evidence, settings, TRIPS_SAMPLE, err) &&
              trip_search_groups(&search, settings->groups, settings->restarts, &state->model, err);
    if (ok && settings->rough_start && settings->restarts > 0)
        trip_search_roughen(&search, &state->model);
    ok = ok && trip_search_objectives(&search, settings->objectives, refine, &state->model, err);
    state->iteration = 1;
    state->next = TRIP_ASSIGN;
    return ok;
}

/* Every stage keeps the total loss from rising; only the order of a sum can add to it. */
static void measure(struct trip_fit *fit, struct trip_state *state)
{
    const double loss = cuts_model_loss(&fit->cuts, &state->model) / fit->cuts.count;
    if (!(loss > state->loss && loss < state->loss + 1e-6))
        state->loss = loss;
    state->losses[state->iteration] = state->loss;
}

static void assign(struct trip_fit *fit, struct trip_state *state)
{
    const int done = isnan(state->loss) ? 0 : state->iteration;
    state->iteration = done + 1;
    state->moved = cuts_assign(&fit->cuts, &state->model, true, state->group_of);
    memset(state->sizes, 0, sizeof state->sizes);
    for (int i = 0; i < fit->cuts.travellers; i++)
        state->sizes[state->group_of[i]]++;
    measure(fit, state);
    if (done == 0)
        state->losses[0] = state->loss;
    const bool free = trip_model_is_free(&state->model);
    const bool settled =
        done > 0 && state->moved == 0 &&
        (free || state->losses[done - 1] - state->loss <= small_gain * state->loss);
    state->next = settled || state->iteration == TRIP_MAX_ITERATIONS ? TRIP_CENTRE
                  : free                                             ? TRIP_UPDATE
                                                                     : TRIP_WEIGH;
}

static bool improve(struct trip_fit *fit, struct trip_state *state, struct error *err)
{
    struct trip_cuts *cuts = &fit->cuts;
    const enum trip_stage stage = state->next;
    cuts_partition(cuts, state->group_of, state->model.groups);
    if (!(stage == TRIP_CENTRE ? trip_centre(cuts, &state->model, err)
                               : trip_update(cuts, &state->model,
                                             stage == TRIP_WEIGH ? TRIP_WEIGHTS : TRIP_OBJECTIVES,
                                             EFFORT_FULL, err)))
        return false;
    measure(fit, state);
    state->cuts_added = 0;
    for (int trip = 0; trip < cuts->count; trip++)
        state->cuts_added += cuts->added[trip];
    state->next = stage == TRIP_UPDATE ? TRIP_ASSIGN : stage + 1;
    if (state->next == TRIP_CORRECT && !trips_on_graph(cuts->evidence))
        state->next = TRIP_DONE;
    return true;
}

/* The stage that is last on a graph, and online is the only one. */
static bool descend(struct trip_fit *fit, struct trip_state *state, struct error *err)
{
    float *corrections = (float *)(state->group_of + fit->cuts.travellers);
    state->next = TRIP_DONE;
    if (!fit->settings.online)
        return trip_correct(&fit->cuts, &fit->settings, state, corrections, err);
    memset(state->group_of, 0, fit->cuts.travellers * sizeof *state->group_of);
    state->sizes[0] = fit->cuts.travellers;
    if (!trip_learn_online(&fit->cuts, state, corrections, err))
        return false;
    measure(fit, state);
    return true;
}

bool trip_fit_advance(struct trip_fit *fit, struct error *err)
{
    struct trip_state *draft = memcpy(fit->draft, fit->state, trip_fit_state_size(fit));
    /* No cut outlasts a stage, so the state alone decides what follows. */
    cuts_clear(&fit->cuts);
    if (draft->next == TRIP_ASSIGN)
        assign(fit, draft);
    else if (draft->next != TRIP_DONE &&
             !(fit->settings.online || draft->next == TRIP_CORRECT ? descend
               : draft->next == TRIP_SEED                          ? seed
                                                                   : improve)(fit, draft, err))
        return false;
    trip_fit_restore(fit, draft);
    return true;
}

struct trip_score trip_fit_baseline(struct trip_fit *fit)
{
    return cuts_baseline(&fit->cuts);
}

struct trip_score trip_fit_score(struct trip_fit *fit, float *excess, struct trip_score *by_group)
{
    struct trip_cuts *cuts = &fit->cuts;
    cuts_partition(cuts, fit->state->group_of, fit->state->model.groups);
    cuts->corrections = trip_corrections(fit->state, cuts->evidence);
    /* Until travellers have groups, there is only the baseline. */
    const struct trip_score score = isnan(fit->state->loss)
                                        ? cuts_baseline(cuts)
                                        : cuts_model_score(cuts, &fit->state->model, by_group);
    for (int trip = 0; excess && trip < cuts->count; trip++)
        excess[trip] = (float)cuts->results[trip];
    return score;
}

const int *trip_fit_shortest(struct trip_fit *fit, int trip, int *length)
{
    const struct trip_evidence *evidence = fit->cuts.evidence;
    const int group = fit->state->group_of[evidence->list[trip].traveller];
    struct trip_model flat;
    double costs[TRIP_MAX_CLASSES];
    trip_model_init(&flat, evidence, 1);
    trip_model_costs(group < 0 ? &flat : &fit->state->model, MAX(group, 0), costs);
    fit->cuts.corrections = trip_corrections(fit->state, evidence);
    return cuts_shortest(&fit->cuts, trip, costs, length);
}

bool trip_fit_ranges(struct trip_fit *fit, struct cost_range *ranges, struct error *err)
{
    cuts_clear(&fit->cuts);
    cuts_partition(&fit->cuts, fit->state->group_of, fit->state->model.groups);
    return trip_ranges(&fit->cuts, &fit->state->model, ranges, err);
}
