/* How many groups the trips support. */
#include <math.h>

#include "opo/base/macros.h"
#include "trip_groups.h"
#include "trip_search.h"

enum { MOST_RESTARTS = 3 };

static const double errors_allowed = 1.5;

/* misses (travellers) counts each one's unexplained trips. A few huge losses, of travellers in the
 * wrong group, would make the loss itself a noisy judge. */
static bool fit_and_score(struct trip_search *search, struct trip_cuts *held, int restarts,
                          struct held_out_fit *fit, double *misses, struct error *err)
{
    struct trip_model model;
    if (!trip_search_groups(search, fit->groups, restarts, &model, err))
        return false;
    cuts_partition(held, search->group_of, fit->groups);
    fit->loss = cuts_model_loss(held, &model) / held->count;
    fit->score = cuts_model_score(held, &model, NULL);
    for (int i = 0; i < held->travellers; i++)
        for (int trip = held->first_trip[i]; trip < held->first_trip[i + 1]; trip++)
            misses[i] += held->results[trip] > TRIP_EXPLAINED;
    return true;
}

/* Of the mean difference per trip. Travellers are independent, and their trips are not. */
static double standard_error(const struct trip_cuts *held, const double *misses, const double *best)
{
    const int count = held->travellers;
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        sum += misses[i] - best[i];
        squares += (misses[i] - best[i]) * (misses[i] - best[i]);
    }
    return sqrt(fmax(squares - sum * sum / count, 0) * count / MAX(count - 1, 1)) / held->count;
}

bool trip_hold_out(const struct trip_evidence *evidence, const struct trip_settings *settings,
                   struct held_out_fit *fits, int count, int *chosen, struct error *err)
{
    struct trip_settings widest = *settings;
    SCOPED(trip_search_done) struct trip_search search = {0};
    SCOPED(cuts_done) struct trip_cuts held = {0};
    widest.groups = fits[count - 1].groups;
    *chosen = -1;
    if (!cuts_init(&held, evidence, &widest, TRIPS_HELD_OUT, err))
        return false;
    if (held.count == 0)
        return true;
    const size_t travellers = held.travellers;
    double *misses = checked(arena_take(&held.arena, count * travellers, sizeof *misses), err);
    if (!misses || !trip_search_init(&search, evidence, &widest, TRIPS_KEPT, err))
        return false;
    int best = 0;
    for (int i = 0; i < count; i++) {
        if (!fit_and_score(&search, &held, CLAMP(settings->restarts, 1, MOST_RESTARTS), &fits[i],
                           misses + i * travellers, err))
            return false;
        if (fits[i].score.unexplained < fits[best].score.unexplained)
            best = i;
    }
    for (int i = count - 1; i >= 0; i--) {
        fits[i].standard_error =
            standard_error(&held, misses + i * travellers, misses + best * travellers);
        if (fits[i].score.unexplained - fits[best].score.unexplained <=
            errors_allowed * fits[i].standard_error * held.count)
            *chosen = i;
    }
    return true;
}
