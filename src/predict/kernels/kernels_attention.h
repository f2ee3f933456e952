/* One head of attention.
 *
 * Each lane works on a query of its own, so the softmax over keys never adds across lanes. Queries
 * go in groups of two vectors, whose scores, (tokens, GROUP), lie together and fit in the nearest
 * cache. */
#pragma once

#include <math.h>

#include "kernels_matrix.h"

enum { GROUP = BLOCK_VECTORS * LANES };

/* For some keys: scores[key] = (start + rows[key] · columns) × factors[key], and the largest score.
 * `columns` is one group of a T array. Either of `factors` and `largest` may be NULL. */
KERNEL_PART void score_keys(int first, int keys, struct head head, const float *rows,
                            const float *columns, const floats *start, const float *factors,
                            float *scores, floats *largest)
{
    floats sums[BLOCK_ROWS][BLOCK_VECTORS];
    UNROLLED
    for (int k = 0; k < BLOCK_ROWS; k++) {
        if (k >= keys)
            continue;
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            sums[k][v] = start[v];
    }
    const float *row = rows + first * head.stride;
    for (int i = 0; i < head.size; i++, columns += head.padded) {
        const floats left = load(columns), right = load(columns + LANES);
        UNROLLED
        for (int k = 0; k < BLOCK_ROWS; k++) {
            if (k >= keys)
                continue;
            sums[k][0] += row[k * head.stride + i] * left;
            sums[k][1] += row[k * head.stride + i] * right;
        }
    }
    UNROLLED
    for (int k = 0; k < BLOCK_ROWS; k++) {
        if (k >= keys)
            continue;
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++) {
            const size_t at = (size_t)(first + k) * GROUP + v * LANES;
            store(scores + at, largest ? sums[k][v] : sums[k][v] * load(factors + at));
            if (largest)
                largest[v] = larger(largest[v], sums[k][v]);
        }
    }
}

/* For some rows of one group of a T array: columns = scale × Σ over keys of rows[key] weights[key].
 */
KERNEL_PART void blend_keys(int first, int count, struct head head, const float *rows,
                            const float *weights, const floats *scale, float *columns)
{
    floats sums[BLOCK_ROWS][BLOCK_VECTORS];
    UNROLLED
    for (int i = 0; i < BLOCK_ROWS; i++) {
        if (i >= count)
            continue;
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            sums[i][v] = splat(0);
    }
    for (size_t key = 0; key < (size_t)head.tokens; key++) {
        const float *row = rows + key * head.stride + first;
        UNROLLED
        for (int i = 0; i < BLOCK_ROWS; i++) {
            if (i >= count)
                continue;
            UNROLLED
            for (int v = 0; v < BLOCK_VECTORS; v++)
                sums[i][v] += row[i] * load(weights + key * GROUP + v * LANES);
        }
    }
    UNROLLED
    for (int i = 0; i < BLOCK_ROWS; i++) {
        if (i >= count)
            continue;
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            store(columns + (first + i) * head.padded + v * LANES, sums[i][v] * scale[v]);
    }
}

KERNEL void attend(const struct head *given)
{
    const struct head head = *given;
    for (int query = 0; query < head.tokens; query += GROUP) {
        float *shares = head.shares + (size_t)query * head.tokens;
        const floats zeros[BLOCK_VECTORS] = {0};
        floats largest[BLOCK_VECTORS] = {splat(-INFINITY), splat(-INFINITY)};
        FOR_EACH_BLOCK(head.tokens, score_keys, head, head.keys, head.queries + query, zeros, NULL,
                       shares, largest);

        floats totals[BLOCK_VECTORS] = {0};
        for (size_t key = 0; key < (size_t)head.tokens; key++) {
            UNROLLED
            for (int v = 0; v < BLOCK_VECTORS; v++) {
                float *at = shares + key * GROUP + v * LANES;
                const floats share = power_of_two(load(at) - largest[v]);
                store(at, share);
                totals[v] += share;
            }
        }

        const floats inverses[BLOCK_VECTORS] = {1 / totals[0], 1 / totals[1]};
        memcpy(head.inverse_totals + query, inverses, sizeof inverses);
        FOR_EACH_BLOCK(head.size, blend_keys, head, head.values, shares, inverses,
                       head.outputs + query);
    }
}

/* rows[key] = scale × Σ over queries of weights[key][query] columns[query]. Here the sums do cross
 * lanes, so LANES of them are finished at once: HALF numbers of each of two keys. */
KERNEL void blend_queries(const struct head *given, const float *weights, const float *columns,
                          float scale, float *rows)
{
    enum { HALF = LANES / 2 };
    const struct head head = *given;
    for (int first = 0; first < head.size; first += HALF) {
        const int count = MIN(HALF, head.size - first);
        const float *sources[HALF];
        UNROLLED
        for (int i = 0; i < HALF; i++)
            sources[i] = columns + (size_t)(first + MIN(i, count - 1)) * head.padded;
        for (int key = 0; key < head.tokens; key += 2) {
            const size_t keys[2] = {(size_t)key, (size_t)MIN(key + 1, head.tokens - 1)};
            floats sums[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i++)
                sums[i] = splat(0);
            for (size_t query = 0; query < (size_t)head.tokens; query += GROUP) {
                const float *group = weights + query * head.tokens;
                UNROLLED
                for (int lane = 0; lane < GROUP; lane += LANES) {
                    UNROLLED
                    for (int i = 0; i < HALF; i++) {
                        const floats column = load(sources[i] + query + lane);
                        sums[i] += load(group + keys[0] * GROUP + lane) * column;
                        sums[HALF + i] += load(group + keys[1] * GROUP + lane) * column;
                    }
                }
            }
            const floats both = scale * sum_each(sums);
            store_first(rows + keys[0] * head.stride + first, both, count);
            store_first(rows + keys[1] * head.stride + first, upper_half(both), count);
        }
    }
}

/* With p the softmax, o = Σ p v the output and g its gradient:  dscore = p (g · v - g · o).
 * The shares lack the softmax's division, so g takes it instead. */
KERNEL void attend_backward(const struct head *given, const struct head_gradient *gradient)
{
    const struct head head = *given;
    for (int query = 0; query < head.tokens; query += GROUP) {
        floats start[BLOCK_VECTORS] = {0};
        for (int i = 0; i < head.size; i++) {
            UNROLLED
            for (int v = 0; v < BLOCK_VECTORS; v++) {
                const int column = query + v * LANES, at = i * head.padded + column;
                const floats g = load(gradient->outputs + at) * load(head.inverse_totals + column);
                store(gradient->outputs + at, g);
                start[v] -= g * load(head.outputs + at);
            }
        }
        const floats ones[BLOCK_VECTORS] = {splat(1), splat(1)};
        const size_t group = (size_t)query * head.tokens;
        FOR_EACH_BLOCK(head.tokens, score_keys, head, head.values, gradient->outputs + query, start,
                       head.shares + group, gradient->scores + group, NULL);
        FOR_EACH_BLOCK(head.size, blend_keys, head, head.keys, gradient->scores + group, ones,
                       gradient->queries + query);
    }
    blend_queries(given, head.shares, gradient->outputs, 1, gradient->values);
    blend_queries(given, gradient->scores, head.queries, (float)M_LN2, gradient->keys);
}
