#include "trip_search.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/solve/dense.h"
#include "trip_groups.h"

enum { SPARE_CANDIDATES = 12, CANDIDATES_PER_GROUP = 3 };
enum { MAX_CANDIDATES = SPARE_CANDIDATES + CANDIDATES_PER_GROUP * TRIP_MAX_GROUPS };
enum { MAX_ALTERNATIONS = 8, REFINEMENTS = 3, MAX_AUTO_OBJECTIVES = 4 };

/* The total loss that one free number may gain by chance, and a share of it that matters little. */
static const double chance_gain = 4, slight_share = 0.005;

/* As in k-means++, those whom no candidate explains are the likeliest to be drawn. */
static int draw_traveller(const double *misfit, int travellers, struct rng *rng)
{
    double total = 0;
    for (int i = 0; i < travellers; i++)
        total += misfit[i];
    double left = total * rng_uniform(rng);
    for (int i = 0; i < travellers; i++)
        if ((left -= misfit[i]) < 0)
            return i;
    return rng_below(rng, travellers);
}

static bool add_candidate(struct trip_search *search, int index, double *misfit, struct error *err)
{
    struct trip_cuts *cuts = &search->cuts;
    const int traveller = index % 2 ? draw_traveller(misfit, cuts->travellers, &search->rng)
                                    : index / 2 % cuts->travellers;
    struct trip_model own;
    trip_model_init(&own, cuts->evidence, 1);
    cuts->groups[0] = cuts_of_traveller(cuts, traveller);
    if (!trip_update(cuts, &own, TRIP_OBJECTIVES, EFFORT_ROUGH, err))
        return false;
    double *costs = search->costs[index];
    trip_model_costs(&own, 0, costs);
    cuts_separate(cuts, cuts->everyone, costs);
    for (int i = 0; i < cuts->travellers; i++)
        search->losses[index * cuts->travellers + i] = cuts_traveller_total(cuts, i);
    cuts_score(cuts, cuts->everyone, costs);
    for (int i = 0; i < cuts->travellers; i++)
        misfit[i] = fmin(index ? misfit[i] : INFINITY, cuts_traveller_total(cuts, i));
    misfit[traveller] = 0;
    return true;
}

bool trip_search_init(struct trip_search *search, const struct trip_evidence *evidence,
                      const struct trip_settings *settings, enum trip_choice choice,
                      struct error *err)
{
    struct trip_cuts *cuts = &search->cuts;
    if (!cuts_init(cuts, evidence, settings, choice, err))
        return false;
    struct arena *arena = &cuts->arena;
    search->rng = rng_fork(rng_from((uint64_t)settings->seed), choice);
    search->candidates =
        (settings->groups > 1 ? SPARE_CANDIDATES : 0) + CANDIDATES_PER_GROUP * settings->groups;
    search->costs = arena_take(arena, search->candidates, sizeof *search->costs);
    search->losses = ARENA_ARRAY(arena, double, search->candidates * cuts->travellers);
    search->group_of = ARENA_ARRAY(arena, int, cuts->travellers);
    search->trial_groups = ARENA_ARRAY(arena, int, cuts->travellers);
    double *misfit = ARENA_ARRAY(arena, double, cuts->travellers);
    if (arena->failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < search->candidates; i++)
        if (!add_candidate(search, i, misfit, err))
            return false;
    return true;
}

/* Which of order[place..offered) best joins the candidates at the other places below `chosen`. */
static int best_addition(struct trip_search *search, const int *order, int place, int chosen,
                         int offered)
{
    const int travellers = search->cuts.travellers;
    double *others = search->cuts.least, least = INFINITY;
    int best = place;
    for (int i = 0; i < travellers; i++) {
        others[i] = INFINITY;
        for (int k = 0; k < chosen; k++)
            if (k != place)
                others[i] = MIN(others[i], search->losses[order[k] * travellers + i]);
    }
    for (int k = place; k < offered; k = MAX(k + 1, chosen)) {
        double total = 0;
        for (int i = 0; i < travellers; i++)
            total += MIN(others[i], search->losses[order[k] * travellers + i]);
        if (total < least) {
            least = total;
            best = k;
        }
    }
    return best;
}

/* K-medoids, greedy and then by swaps: among all candidates at first, and later among a few. */
static void choose_seeds(struct trip_search *search, int restart, struct trip_model *model)
{
    const int groups = model->groups;
    const int offered = restart == 0 ? search->candidates : 2 * groups + 1;
    int order[MAX_CANDIDATES];
    rng_permutation(&search->rng, order, search->candidates);
    for (int step = 0; step < 3 * groups; step++) {
        const int place = step % groups;
        const int best = best_addition(search, order, place, MIN(step, groups), offered);
        const int displaced = order[place];
        order[place] = order[best];
        order[best] = displaced;
    }
    for (int group = 0; group < groups; group++)
        memcpy(model->objective_costs[group], search->costs[order[group]], sizeof *search->costs);
}

static bool alternate(struct trip_cuts *cuts, struct trip_model *model, int *group_of,
                      enum trip_effort effort, struct error *err)
{
    const bool exact = effort != EFFORT_KNOWN_CUTS;
    for (int i = 0; i < MAX_ALTERNATIONS; i++) {
        if (cuts_assign(cuts, model, exact, group_of) == 0 && i > 0)
            break;
        if (!trip_update(cuts, model, TRIP_OBJECTIVES, effort, err))
            return false;
    }
    return true;
}

static void put_largest_first(struct trip_search *search, struct trip_model *model)
{
    int sizes[TRIP_MAX_GROUPS] = {0}, rank[TRIP_MAX_GROUPS] = {0};
    for (int i = 0; i < search->cuts.travellers; i++)
        sizes[search->group_of[i]]++;
    const struct trip_model before = *model;
    for (int group = 0; group < model->groups; group++) {
        for (int other = 0; other < model->groups; other++)
            rank[group] += sizes[other] > sizes[group] - (other < group);
        memcpy(model->objective_costs[rank[group]], before.objective_costs[group],
               sizeof *model->objective_costs);
    }
    for (int i = 0; i < search->cuts.travellers; i++)
        search->group_of[i] = rank[search->group_of[i]];
    cuts_partition(&search->cuts, search->group_of, model->groups);
}

bool trip_search_groups(struct trip_search *search, int groups, int restarts,
                        struct trip_model *model, struct error *err)
{
    struct trip_cuts *cuts = &search->cuts;
    double least = INFINITY;
    trip_model_init(model, cuts->evidence, groups);
    if (restarts == 0) {
        choose_seeds(search, 1, model);
        cuts_assign(cuts, model, true, search->group_of);
    }
    for (int restart = 0; restart < (groups == 1 ? MIN(restarts, 1) : restarts); restart++) {
        struct trip_model trial = *model;
        choose_seeds(search, restart, &trial);
        if (!alternate(cuts, &trial, search->trial_groups, EFFORT_KNOWN_CUTS, err))
            return false;
        const double loss = cuts_model_loss(cuts, &trial);
        if (loss < least) {
            least = loss;
            *model = trial;
        }
    }
    if (restarts > 0 && !alternate(cuts, model, search->group_of, EFFORT_ROUGH, err))
        return false;
    put_largest_first(search, model);
    return true;
}

void trip_search_roughen(const struct trip_search *search, struct trip_model *model)
{
    const int travellers = search->cuts.travellers;
    for (int group = 0; group < model->groups; group++) {
        double least = INFINITY;
        for (int candidate = 0; candidate < search->candidates; candidate++) {
            double total = 0;
            for (int i = 0; i < travellers; i++)
                if (search->group_of[i] == group)
                    total += search->losses[candidate * travellers + i];
            if (total < least) {
                least = total;
                memcpy(model->objective_costs[group], search->costs[candidate],
                       sizeof *search->costs);
            }
        }
    }
}

/* Successive projection: the most extreme group is one that no others mix to, and so is the most
 * extreme of what is left at right angles to it. */
static void anchor_objectives(const struct trip_evidence *evidence, const struct trip_model *free,
                              struct trip_model *model)
{
    const int classes = free->classes;
    struct trip_model normal = *free;
    trip_model_normalise(&normal, evidence);
    double(*rest)[TRIP_MAX_CLASSES] = normal.objective_costs;
    for (int group = 0; group < free->groups; group++) {
        for (int j = 0; j < classes; j++)
            rest[group][j] *= sqrt(fabs(evidence->legend[j].share));
        for (int m = 0; m < free->groups; m++)
            model->weights[group][m] = m < model->objectives ? 1.0 / model->objectives : 0;
    }
    for (int m = 0; m < model->objectives; m++) {
        int anchor = 0;
        for (int group = 1; group < free->groups; group++)
            if (dense_dot(rest[group], rest[group], classes) >
                dense_dot(rest[anchor], rest[anchor], classes))
                anchor = group;
        trip_model_costs(free, anchor, model->objective_costs[m]);
        for (int other = 0; other < model->objectives; other++)
            model->weights[anchor][other] = other == m;
        double axis[TRIP_MAX_CLASSES];
        memcpy(axis, rest[anchor], sizeof axis);
        for (int group = 0; group < free->groups; group++) {
            const double along =
                dense_dot(rest[group], axis, classes) / (dense_dot(axis, axis, classes) + 1e-12);
            for (int j = 0; j < classes; j++)
                rest[group][j] -= along * axis[j];
        }
    }
}

static bool share_objectives(struct trip_cuts *cuts, const struct trip_model *free, int objectives,
                             int refinements, struct trip_model *model, struct error *err)
{
    *model = *free;
    model->objectives = objectives;
    anchor_objectives(cuts->evidence, free, model);
    for (int i = 0; i < refinements; i++)
        if (!trip_update(cuts, model, TRIP_WEIGHTS, EFFORT_ROUGH, err) ||
            !trip_update(cuts, model, TRIP_OBJECTIVES, EFFORT_ROUGH, err))
            return false;
    return true;
}

bool trip_search_objectives(struct trip_search *search, int objectives, bool refine,
                            struct trip_model *model, struct error *err)
{
    struct trip_cuts *cuts = &search->cuts;
    struct trip_model shared = *model;
    if (objectives != OPTION_AUTO)
        return objectives >= model->groups ||
               share_objectives(cuts, &shared, objectives, refine ? REFINEMENTS : 0, model, err);
    const double free_loss = cuts_model_loss(cuts, model);
    const int most = MIN(MIN(model->groups, model->classes) - 1, MAX_AUTO_OBJECTIVES);
    for (int count = 2; refine && count <= most; count++) {
        if (!share_objectives(cuts, model, count, REFINEMENTS, &shared, err))
            return false;
        const int numbers_saved = (model->groups - count) * (model->classes - count);
        if (cuts_model_loss(cuts, &shared) <=
            (1 + slight_share) * free_loss + chance_gain * numbers_saved) {
            *model = shared;
            break;
        }
    }
    return true;
}
