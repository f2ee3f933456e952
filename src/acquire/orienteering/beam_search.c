#include "beam_search.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

enum { MET_BITS = 11, MAX_CHILDREN = DIRECTIONS * BEAM_WIDTH, CHILD_BITS = 12 };

/* How far a walk is ranked against others on its own cell rather than against all. The bound
 * is looser in some regions, and the beam must not crowd into one of them. */
static const double locality = 0.8;

struct beam_entry {
    double reward;
    double earned; /* counting each cell's multiplier in place of a positive reward */
    uint64_t hash; /* of the rewarding cells visited */
    int cell;
    int16_t state, parent;
};

struct children {
    int count;
    struct beam_entry entries[MAX_CHILDREN];
    double bounds[MAX_CHILDREN];
    uint64_t ranks[MAX_CHILDREN]; /* the lower the better, with the child's index in the low bits */
};

void beam_init(struct beam *beam, const struct relaxation *table, struct arena *arena)
{
    const struct airspace *space = table->space;
    beam->table = table;
    beam->words = space->cell_count / 64 + 1;
    beam->entries = arena_take(arena, space->range + 1, BEAM_WIDTH * sizeof *beam->entries);
    for (int parity = 0; parity < 2; parity++)
        beam->sets[parity] = ARENA_ARRAY(arena, uint64_t, BEAM_WIDTH * beam->words);
    beam->best_at = ARENA_ARRAY(arena, double, space->cell_count);
    beam->met = ARENA_ARRAY(arena, uint64_t, 1 << MET_BITS);
}

/* Every next move of every kept walk, less those that only reach the same cells another way. */
static void make_children(struct beam *beam, const double *rewards, const double *multipliers,
                          int moves, int count, struct children *children)
{
    const struct airspace *space = beam->table->space;
    int made = 0;
    for (int parent = 0; parent < count; parent++) {
        const struct beam_entry from = beam->entries[moves * BEAM_WIDTH + parent];
        const uint64_t *visited = beam->sets[moves & 1] + parent * beam->words;
#pragma GCC unroll 4
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const struct walk_state to = relaxation_step(
                beam->table, (struct walk_state){moves, from.cell, from.state}, direction);
            const int fresh = !(visited[to.cell >> 6] >> (to.cell & 63) & 1);
            const uint64_t counts = -(uint64_t)(fresh & (rewards[to.cell] != 0));
            const struct beam_entry entry = {
                .reward = from.reward + fresh * rewards[to.cell],
                .earned = from.earned + fresh * MIN(multipliers[to.cell], rewards[to.cell]),
                .hash = from.hash ^ (space->keys[to.cell] & counts),
                .cell = to.cell,
                .state = (int16_t)to.state,
                .parent = (int16_t)parent,
            };
            const uint64_t key = airspace_key(space, entry.hash, to.cell);
            uint64_t *met = &beam->met[key >> (64 - MET_BITS)];
            children->entries[made] = entry;
            children->bounds[made] = entry.earned + relaxation_at(beam->table, to);
            made += (*met != key) & (to.moves + space->home[to.cell] <= space->range);
            *met = key;
        }
    }
    children->count = made;
}

static void rank_children(struct beam *beam, struct children *children)
{
    double best = -INFINITY;
    for (int i = 0; i < children->count; i++)
        beam->best_at[children->entries[i].cell] = -INFINITY;
    for (int i = 0; i < children->count; i++) {
        double *best_here = &beam->best_at[children->entries[i].cell];
        *best_here = MAX(children->bounds[i], *best_here);
        best = MAX(children->bounds[i], best);
    }
    for (int i = 0; i < children->count; i++) {
        const double bound = children->bounds[i],
                     best_here = beam->best_at[children->entries[i].cell];
        const float behind =
            (float)(locality * (best_here - bound) + (1 - locality) * (best - bound));
        uint32_t bits; /* floats that are not negative sort as their bits do */
        memcpy(&bits, &behind, sizeof bits);
        const uint32_t tie_break = (uint32_t)children->entries[i].hash << CHILD_BITS;
        children->ranks[i] = (uint64_t)bits << 32 | tie_break | (uint32_t)i;
    }
}

/* Quickselect: moves the `wanted` least of distinct numbers to the front. */
static void select_least(uint64_t *values, int count, int wanted)
{
    for (int low = 0, high = count - 1; low < wanted && wanted <= high;) {
        const uint64_t pivot = values[(low + high) / 2];
        values[(low + high) / 2] = values[high];
        int split = low;
        for (int i = low; i < high; i++) {
            const uint64_t value = values[i];
            values[i] = values[split];
            values[split] = value;
            split += value < pivot;
        }
        values[high] = values[split];
        values[split] = pivot;
        if (split < wanted)
            low = split + 1;
        else
            high = split - 1;
    }
}

/* Makes the best children the walks of `moves` moves, and returns how many they are. */
static int keep_best(struct beam *beam, struct children *children, int moves)
{
    const int count = MIN(children->count, BEAM_WIDTH), words = beam->words;
    rank_children(beam, children);
    select_least(children->ranks, children->count, count);
    for (int i = 0; i < count; i++) {
        const struct beam_entry entry = children->entries[children->ranks[i] % (1 << CHILD_BITS)];
        const uint64_t *before = beam->sets[!(moves & 1)] + entry.parent * words;
        uint64_t *visited = beam->sets[moves & 1] + i * words;
        for (int word = 0; word < words; word++)
            visited[word] = before[word] | (uint64_t)(word == entry.cell >> 6) << (entry.cell & 63);
        beam->entries[moves * BEAM_WIDTH + i] = entry;
    }
    return count;
}

void beam_finish(struct beam *beam, const double *rewards, const double *multipliers, int kept,
                 struct closed_walk *walk)
{
    const struct airspace *space = beam->table->space;
    memset(beam->met, 0, sizeof *beam->met << MET_BITS);
    memset(beam->sets[kept & 1], 0, beam->words * sizeof **beam->sets);
    beam->entries[kept * BEAM_WIDTH] = (struct beam_entry){.cell = walk->cells[kept]};

    struct children children;
    double most = -INFINITY;
    int best = 0;
    walk->moves = kept;
    for (int moves = kept, count = 1; moves < space->range; moves++) {
        make_children(beam, rewards, multipliers, moves, count, &children);
        count = keep_best(beam, &children, moves + 1);
        for (int i = 0; i < count; i++) {
            const struct beam_entry *entry = &beam->entries[(moves + 1) * BEAM_WIDTH + i];
            if (entry->cell == space->base && entry->reward > most) {
                most = entry->reward;
                walk->moves = moves + 1;
                best = i;
            }
        }
    }
    for (int moves = walk->moves; moves > kept; moves--) {
        const struct beam_entry *entry = &beam->entries[moves * BEAM_WIDTH + best];
        walk->cells[moves] = entry->cell;
        best = entry->parent;
    }
    walk_go_home(walk, space);
}
