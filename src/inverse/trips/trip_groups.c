#include "trip_groups.h"

void cuts_partition(struct trip_cuts *cuts, const int *group_of, int groups)
{
    int *next = cuts->by_group;
    for (int group = 0; group < groups; group++) {
        const int *first = next;
        for (int i = 0; i < cuts->travellers; i++)
            if (group_of[i] == group)
                for (int trip = cuts->first_trip[i]; trip < cuts->first_trip[i + 1]; trip++)
                    *next++ = trip;
        cuts->groups[group] = (struct trip_subset){(int)(next - first), first};
    }
}

double cuts_traveller_total(const struct trip_cuts *cuts, int traveller)
{
    double total = 0;
    for (int trip = cuts->first_trip[traveller]; trip < cuts->first_trip[traveller + 1]; trip++)
        total += cuts->results[trip];
    return total;
}

double cuts_model_loss(struct trip_cuts *cuts, const struct trip_model *model)
{
    double costs[TRIP_MAX_CLASSES], total = 0;
    for (int group = 0; group < model->groups; group++) {
        trip_model_costs(model, group, costs);
        total += cuts_separate(cuts, cuts->groups[group], costs);
    }
    return total;
}

struct trip_score cuts_model_score(struct trip_cuts *cuts, const struct trip_model *model,
                                   struct trip_score *by_group)
{
    struct trip_score all = {0};
    for (int group = 0; group < model->groups; group++) {
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(model, group, costs);
        const struct trip_score score = cuts_score(cuts, cuts->groups[group], costs);
        all.trips += score.trips;
        all.unexplained += score.unexplained;
        all.retraced += score.retraced;
        all.walked += score.walked;
        all.excess += score.trips ? score.trips * score.excess : 0;
        if (by_group)
            by_group[group] = score;
    }
    all.excess /= all.trips;
    return all;
}

int cuts_assign(struct trip_cuts *cuts, const struct trip_model *model, bool exact, int *group_of)
{
    for (int group = 0; group < model->groups; group++) {
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(model, group, costs);
        if (exact)
            cuts_separate(cuts, cuts->everyone, costs);
        else
            cuts_lower_bound(cuts, cuts->everyone, costs, NULL);
        for (int i = 0; i < cuts->travellers; i++) {
            /* In a tie, nobody moves. */
            const double loss = cuts_traveller_total(cuts, i) - 1e-6 * (group == group_of[i]);
            if (group == 0 || loss < cuts->least[i]) {
                cuts->least[i] = loss;
                cuts->choice[i] = group;
            }
        }
    }
    int moved = 0;
    for (int i = 0; i < cuts->travellers; i++) {
        moved += group_of[i] != cuts->choice[i];
        group_of[i] = cuts->choice[i];
    }
    cuts_partition(cuts, group_of, model->groups);
    return moved;
}
