#include "depth_first.h"

#include <string.h>

#include "opo/base/macros.h"

enum { MOVE_BITS = 13 };

static const struct airspace *space_of(const struct dfs *dfs)
{
    return dfs->lagrangian->table.space;
}

void dfs_init(struct dfs *dfs, struct lagrangian *lagrangian, int table_size, struct arena *arena)
{
    const struct airspace *space = lagrangian->table.space;
    *dfs = (struct dfs){lagrangian, .table_size = table_size};
    dfs->rewards = ARENA_ARRAY(arena, double, space->cell_count);
    dfs->cells = ARENA_ARRAY(arena, int32_t, space->range + 1);
    dfs->lead = ARENA_ARRAY(arena, uint8_t, space->range);
    dfs->transpositions = ARENA_ARRAY(arena, uint64_t, table_size);
}

struct partial_walk dfs_start(struct dfs *dfs, const struct prizes *prizes, double *multipliers,
                              struct closed_walk *best)
{
    const struct airspace *space = space_of(dfs);
    memset(dfs->transpositions, 0, dfs->table_size * sizeof *dfs->transpositions);
    for (int cell = 0; cell < space->cell_count; cell++) {
        dfs->rewards[cell] = prizes->values[cell];
        multipliers[cell] = CLAMP(prizes->values[cell], 0, prizes->high);
    }
    dfs->cells[0] = space->base;
    dfs->best = best;
    return (struct partial_walk){.at = {.cell = space->base}};
}

double dfs_fit(struct dfs *dfs, double *multipliers, struct partial_walk *now, int steps)
{
    const struct bound_plan plan = {now->at, dfs->best->reward - now->reward, 0, steps};
    lagrangian_tighten(dfs->lagrangian, dfs->rewards, multipliers, plan);
    dfs->to_beat = prizes_to_beat(dfs->best->reward);
    now->constant = lagrangian_constant(dfs->lagrangian, dfs->rewards, multipliers);
    return dfs_bound(dfs, now);
}

static inline struct partial_walk advance(const struct dfs *dfs, const double *multipliers,
                                          const struct partial_walk *now, int direction)
{
    const struct relaxation *table = &dfs->lagrangian->table;
    const struct walk_state at = relaxation_step(table, now->at, direction);
    const double reward = dfs->rewards[at.cell];
    return (struct partial_walk){
        .at = at,
        .reward = now->reward + reward,
        .constant = now->constant - (reward > 0) * (reward - multipliers[at.cell]),
        .hash = now->hash ^ (table->space->keys[at.cell] & -(uint64_t)(reward != 0)),
    };
}

struct partial_walk dfs_advance(const struct dfs *dfs, const double *multipliers,
                                const struct partial_walk *now, int direction)
{
    return advance(dfs, multipliers, now, direction);
}

double dfs_bound(const struct dfs *dfs, const struct partial_walk *now)
{
    return now->reward + now->constant + relaxation_at(&dfs->lagrangian->table, now->at);
}

static uint64_t key_of(const struct dfs *dfs, const struct partial_walk *now)
{
    return airspace_key(space_of(dfs), now->hash, now->at.cell);
}

static uint64_t *entry_of(const struct dfs *dfs, const struct partial_walk *now)
{
    return &dfs->transpositions[key_of(dfs, now) & (dfs->table_size - 1)];
}

bool dfs_record(struct dfs *dfs, const struct partial_walk *now)
{
    const uint64_t key = key_of(dfs, now), mask = (1 << MOVE_BITS) - 1;
    uint64_t *entry = entry_of(dfs, now);
    if ((*entry ^ key) <= mask && (*entry & mask) <= (uint64_t)now->at.moves)
        return false;
    *entry = (key & ~mask) | now->at.moves;
    return true;
}

double dfs_enter(struct dfs *dfs, const struct partial_walk *now)
{
    const double reward = dfs->rewards[now->at.cell];
    dfs->rewards[now->at.cell] = 0;
    dfs->cells[now->at.moves] = now->at.cell;
    if (now->reward > dfs->best->reward && now->at.cell == space_of(dfs)->base) {
        walk_copy(dfs->best, &(struct closed_walk){now->at.moves, dfs->cells, now->reward});
        dfs->to_beat = prizes_to_beat(now->reward);
    }
    return reward;
}

static bool descend(struct dfs *dfs, const double *multipliers, const struct partial_walk *now)
{
    if (now->at.moves == space_of(dfs)->range)
        return true;
    if (dfs->moves_left-- <= 0)
        return false;
    for (int turn = 0; turn < DIRECTIONS; turn++) {
        const int direction = (dfs->lead[now->at.moves] + turn) % DIRECTIONS;
        const struct partial_walk next = advance(dfs, multipliers, now, direction);
        if (dfs_bound(dfs, &next) < dfs->to_beat || !dfs_record(dfs, &next))
            continue;
        const double reward = dfs_enter(dfs, &next);
        const bool finished = descend(dfs, multipliers, &next);
        dfs->rewards[next.at.cell] = reward;
        if (!finished) {
            *entry_of(dfs, &next) = 0;
            return false;
        }
    }
    return true;
}

bool dfs_run(struct dfs *dfs, const double *multipliers, const struct partial_walk *now, int moves)
{
    const struct airspace *space = space_of(dfs);
    const struct closed_walk *best = dfs->best;
    memset(dfs->lead, 0, space->range);
    for (int i = 0; i < best->moves; i++)
        while (best->cells[i] + space->step[dfs->lead[i]] != best->cells[i + 1])
            dfs->lead[i]++;
    dfs->moves_left = moves;
    return descend(dfs, multipliers, now);
}
