#include "drone_dive.h"

#include <string.h>

#include "opo/base/macros.h"

enum { MOVE_BITS = 13 };

static const struct airspace *space_of(const struct diver *diver)
{
    return diver->bounder->outlook.space;
}

void diver_init(struct diver *diver, struct bounder *bounder, int claim_count, struct arena *arena)
{
    const struct airspace *space = bounder->outlook.space;
    *diver = (struct diver){bounder, .claim_count = claim_count};
    diver->rewards = ARENA_ARRAY(arena, double, space->cell_count);
    diver->cells = ARENA_ARRAY(arena, int32_t, space->range + 1);
    diver->lead = ARENA_ARRAY(arena, uint8_t, space->range);
    diver->claims = ARENA_ARRAY(arena, uint64_t, claim_count);
}

struct situation diver_start(struct diver *diver, const struct prizes *prizes, double *pay,
                             struct walk *best)
{
    const struct airspace *space = space_of(diver);
    memset(diver->claims, 0, diver->claim_count * sizeof *diver->claims);
    for (int cell = 0; cell < space->cell_count; cell++) {
        diver->rewards[cell] = prizes->values[cell];
        pay[cell] = CLAMP(prizes->values[cell], 0, prizes->high);
    }
    diver->cells[0] = space->base;
    diver->best = best;
    return (struct situation){.at = {.cell = space->base}};
}

double diver_fit(struct diver *diver, double *pay, struct situation *now, int steps)
{
    const struct bound_plan plan = {now->at, diver->best->reward - now->reward, 0, steps};
    bounder_tighten(diver->bounder, diver->rewards, pay, plan);
    diver->to_beat = prizes_to_beat(diver->best->reward);
    now->granted = bounder_granted(diver->bounder, diver->rewards, pay);
    return diver_bound(diver, now);
}

static inline struct situation advance(const struct diver *diver, const double *pay,
                                       const struct situation *now, int direction)
{
    const struct outlook *outlook = &diver->bounder->outlook;
    const struct position at = outlook_step(outlook, now->at, direction);
    const double reward = diver->rewards[at.cell];
    return (struct situation){
        .at = at,
        .reward = now->reward + reward,
        .granted = now->granted - (reward > 0) * (reward - pay[at.cell]),
        .fingerprint =
            now->fingerprint ^ (outlook->space->marks[at.cell] & -(uint64_t)(reward != 0)),
    };
}

struct situation diver_advance(const struct diver *diver, const double *pay,
                               const struct situation *now, int direction)
{
    return advance(diver, pay, now, direction);
}

double diver_bound(const struct diver *diver, const struct situation *now)
{
    return now->reward + now->granted + outlook_at(&diver->bounder->outlook, now->at);
}

static uint64_t key_of(const struct diver *diver, const struct situation *now)
{
    return airspace_key(space_of(diver), now->fingerprint, now->at.cell);
}

static uint64_t *claim_of(const struct diver *diver, const struct situation *now)
{
    return &diver->claims[key_of(diver, now) & (diver->claim_count - 1)];
}

bool diver_claim(struct diver *diver, const struct situation *now)
{
    const uint64_t key = key_of(diver, now), mask = (1 << MOVE_BITS) - 1;
    uint64_t *claim = claim_of(diver, now);
    if ((*claim ^ key) <= mask && (*claim & mask) <= (uint64_t)now->at.moves)
        return false;
    *claim = (key & ~mask) | now->at.moves;
    return true;
}

double diver_enter(struct diver *diver, const struct situation *now)
{
    const double reward = diver->rewards[now->at.cell];
    diver->rewards[now->at.cell] = 0;
    diver->cells[now->at.moves] = now->at.cell;
    if (now->reward > diver->best->reward && now->at.cell == space_of(diver)->base) {
        walk_copy(diver->best, &(struct walk){now->at.moves, diver->cells, now->reward});
        diver->to_beat = prizes_to_beat(now->reward);
    }
    return reward;
}

static bool descend(struct diver *diver, const double *pay, const struct situation *now)
{
    if (now->at.moves == space_of(diver)->range)
        return true;
    if (diver->moves_left-- <= 0)
        return false;
    for (int turn = 0; turn < DIRECTIONS; turn++) {
        const int direction = (diver->lead[now->at.moves] + turn) % DIRECTIONS;
        const struct situation next = advance(diver, pay, now, direction);
        if (diver_bound(diver, &next) < diver->to_beat || !diver_claim(diver, &next))
            continue;
        const double reward = diver_enter(diver, &next);
        const bool finished = descend(diver, pay, &next);
        diver->rewards[next.at.cell] = reward;
        if (!finished) {
            *claim_of(diver, &next) = 0;
            return false;
        }
    }
    return true;
}

bool diver_dive(struct diver *diver, const double *pay, const struct situation *now, int moves)
{
    const struct airspace *space = space_of(diver);
    const struct walk *best = diver->best;
    memset(diver->lead, 0, space->range);
    for (int i = 0; i < best->moves; i++)
        while (best->cells[i] + space->step[diver->lead[i]] != best->cells[i + 1])
            diver->lead[i]++;
    diver->moves_left = moves;
    return descend(diver, pay, now);
}
