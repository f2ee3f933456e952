/* Two paths with the same ends differ by cycles, so trips show only the columns' sums round the
 * fundamental cycles of a spanning forest. Elimination on the Gram matrix of those sums finds the
 * attributes that add nothing: minutes beside length and class, or a difference in height. */
#include <math.h>

#include "opo/base/text.h"
#include "opo/solve/dense.h"
#include "trip_attributes.h"

/* What rounding leaves of a column's sum of squares, if others determine it. */
static const double collinear_share = 1e-3;

/* Gives (nodes, classes): each column's sum along the forest, breadth first and either way. */
static const double *find_potentials(const struct trip_evidence *evidence, struct arena *arena)
{
    struct network ways[2] = {evidence->network};
    const int nodes = ways->nodes, classes = evidence->classes;
    double *potentials = arena_take(arena, nodes, classes * sizeof *potentials);
    int *queue = ARENA_ARRAY(arena, int, nodes), count = 0;
    bool *reached = ARENA_ARRAY(arena, bool, nodes);
    network_init(&ways[1], nodes, ways->arcs, ways->to, ways->from, arena);
    for (int next = 0, root = 0; !arena->failed && next < nodes; next++) {
        for (; next == count; root++)
            if (!reached[root])
                reached[queue[count++] = root] = true;
        const int node = queue[next];
        for (int back = 0; back < 2; back++)
            for (int at = ways[back].first[node]; at < ways[back].first[node + 1]; at++) {
                const int arc = ways[back].leaving[at], other = ways[back].to[arc];
                if (reached[other])
                    continue;
                reached[queue[count++] = other] = true;
                double *sums = potentials + (size_t)other * classes;
                dense_copy(sums, potentials + (size_t)node * classes, classes);
                trip_add_arc(evidence, 0, arc, back ? -1 : 1, sums);
            }
    }
    return arena->failed ? NULL : potentials;
}

bool trip_drop_collinear(struct trip_evidence *evidence, float *values, struct arena *arena)
{
    const struct network *network = &evidence->network;
    const int classes = evidence->classes, count = evidence->attributes;
    SCOPED(arena_done) struct arena scratch = {0};
    const double *potentials = arena->failed ? NULL : find_potentials(evidence, &scratch);
    double gram[TRIP_MAX_CLASSES][TRIP_MAX_CLASSES] = {0}, squares[TRIP_MAX_CLASSES] = {0};
    for (int arc = 0; potentials && count > 0 && arc < network->arcs; arc++) {
        double own[TRIP_MAX_CLASSES] = {0}, cycle[TRIP_MAX_CLASSES];
        trip_add_arc(evidence, 0, arc, 1, own);
        dense_copy(cycle, own, classes);
        dense_add(cycle, 1, potentials + (size_t)network->from[arc] * classes, classes);
        dense_add(cycle, -1, potentials + (size_t)network->to[arc] * classes, classes);
        /* No one huge cell may outweigh the rest. */
        const double weight =
            1 / (1 + dense_dot(cycle, cycle, classes) + dense_dot(own, own, classes));
        for (int j = 0; j < classes; j++) {
            dense_add(gram[j], weight * cycle[j], cycle, classes);
            squares[j] += weight * fmax(cycle[j] * cycle[j], own[j] * own[j]);
        }
    }
    char names[512] = "";
    for (int j = 0, k = count - classes; j < classes; j++, k++) {
        const bool independent = gram[j][j] > collinear_share * squares[j];
        for (int i = j + 1; independent && i < classes; i++)
            dense_add(gram[i], -gram[i][j] / gram[j][j], gram[j], classes);
        if (independent || k < 0 || squares[j] == 0)
            continue;
        text_append(names, sizeof names, "%s%s", *names ? ", " : "", evidence->legend[j].name);
        for (int arc = 0; arc < network->arcs; arc++)
            values[(size_t)arc * count + k] = 0;
    }
    evidence->collinear = arena_copy_text(arena, names);
    return potentials && !arena->failed;
}
