/* Matrix products. A block of the result, up to BLOCK_ROWS rows by two vectors, stays in registers
 * while the sum runs, so that each value loaded is used many times. */
#pragma once

#include "kernels.h"
#include "lanes.h"

enum { BLOCK_ROWS = LANES == 16 ? 8 : 6, BLOCK_VECTORS = 2 };

/* A strip of columns: `vectors` vectors from `column` on, of which the last holds `last` values. */
struct strip {
    int column, vectors, last;
};

KERNEL_PART floats strip_load(struct strip strip, const float *row, int vector)
{
    const float *values = row + strip.column + vector * LANES;
    return vector < strip.vectors - 1 ? load(values) : load_first(values, strip.last);
}

KERNEL_PART void strip_store(struct strip strip, float *row, int vector, floats sum)
{
    store_first(row + strip.column + vector * LANES, sum,
                vector < strip.vectors - 1 ? LANES : strip.last);
}

KERNEL_PART size_t linked_row(const int *list, int index)
{
    return (size_t)(list ? list[index] : index);
}

/* Two blocks of four rows are faster than one of six and one of two. */
KERNEL_PART bool fits_block(int rows)
{
    return rows >= BLOCK_ROWS && !(BLOCK_ROWS == 6 && rows == 8);
}

/* These two call `function` with constant sizes, for which the compiler then specialises it. */
#define FOR_EACH_STRIP(first, columns, function, ...)                                              \
    for (int column_ = (first); column_ < (columns); column_ += BLOCK_VECTORS * LANES)             \
        if ((columns)-column_ >= BLOCK_VECTORS * LANES)                                            \
            function((struct strip){column_, 2, LANES}, __VA_ARGS__);                              \
        else if ((columns)-column_ > LANES)                                                        \
            function((struct strip){column_, 2, (columns)-column_ - LANES}, __VA_ARGS__);          \
        else                                                                                       \
            function((struct strip){column_, 1, (columns)-column_}, __VA_ARGS__)

#define FOR_EACH_BLOCK(rows, function, ...)                                                        \
    do {                                                                                           \
        int row_ = 0;                                                                              \
        for (; fits_block((rows)-row_); row_ += BLOCK_ROWS)                                        \
            function(row_, BLOCK_ROWS, __VA_ARGS__);                                               \
        for (; row_ + 4 <= (rows); row_ += 4)                                                      \
            function(row_, 4, __VA_ARGS__);                                                        \
        for (; row_ + 2 <= (rows); row_ += 2)                                                      \
            function(row_, 2, __VA_ARGS__);                                                        \
        for (; row_ < (rows); row_++)                                                              \
            function(row_, 1, __VA_ARGS__);                                                        \
    } while (0)

KERNEL_PART void multiply_block(int first, int rows, struct strip strip, struct links links,
                                const float *x, int inputs, const float *matrix, int outputs,
                                const float *start, float *y)
{
    const float *x_rows[BLOCK_ROWS];
    floats sums[BLOCK_ROWS][BLOCK_VECTORS];
    UNROLLED
    for (int r = 0; r < BLOCK_ROWS; r++) {
        if (r >= rows)
            continue;
        x_rows[r] = x + linked_row(links.from, first + r) * inputs;
        const float *initial = start ? start : y + linked_row(links.to, first + r) * outputs;
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            if (v < strip.vectors)
                sums[r][v] = strip_load(strip, initial, v);
    }
    for (size_t i = 0; i < (size_t)inputs; i++) {
        UNROLLED
        for (int r = 0; r < BLOCK_ROWS; r++) {
            if (r >= rows)
                continue;
            UNROLLED
            for (int v = 0; v < BLOCK_VECTORS; v++)
                if (v < strip.vectors)
                    sums[r][v] += x_rows[r][i] * strip_load(strip, matrix + i * outputs, v);
        }
    }
    UNROLLED
    for (int r = 0; r < BLOCK_ROWS; r++) {
        if (r >= rows)
            continue;
        float *y_row = y + linked_row(links.to, first + r) * outputs;
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            if (v < strip.vectors)
                strip_store(strip, y_row, v, sums[r][v]);
    }
}

KERNEL_PART void multiply_strip(struct strip strip, struct links links, const float *x, int inputs,
                                const float *matrix, int outputs, const float *start, float *y)
{
    FOR_EACH_BLOCK(links.count, multiply_block, strip, links, x, inputs, matrix, outputs, start, y);
}

KERNEL void multiply(struct links links, const float *x, int inputs, const float *matrix,
                     int outputs, const float *start, float *y)
{
    FOR_EACH_STRIP(0, outputs, multiply_strip, links, x, inputs, matrix, outputs, start, y);
}

KERNEL_PART
void outer_block(int first, int rows, struct strip strip, struct links links, const float *x,
                 int inputs, const float *y, int outputs, const float *start, float *matrix)
{
    floats sums[BLOCK_ROWS][BLOCK_VECTORS];
    UNROLLED
    for (int r = 0; r < BLOCK_ROWS; r++) {
        if (r >= rows)
            continue;
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            if (v < strip.vectors)
                sums[r][v] = (floats){0};
    }
    for (int i = 0; i < links.count; i++) {
        const float *x_row = x + linked_row(links.from, i) * inputs + first;
        const float *y_row = y + linked_row(links.to, i) * outputs;
        UNROLLED
        for (int r = 0; r < BLOCK_ROWS; r++) {
            if (r >= rows)
                continue;
            UNROLLED
            for (int v = 0; v < BLOCK_VECTORS; v++)
                if (v < strip.vectors)
                    sums[r][v] += x_row[r] * strip_load(strip, y_row, v);
        }
    }
    UNROLLED
    for (int r = 0; r < BLOCK_ROWS; r++) {
        if (r >= rows)
            continue;
        float *row = matrix + (size_t)(first + r) * outputs;
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            if (v < strip.vectors)
                strip_store(strip, row, v, strip_load(strip, start ? start : row, v) + sums[r][v]);
    }
}

KERNEL_PART void outer_strip(struct strip strip, struct links links, const float *x, int inputs,
                             const float *y, int outputs, const float *start, float *matrix)
{
    FOR_EACH_BLOCK(inputs, outer_block, strip, links, x, inputs, y, outputs, start, matrix);
}

KERNEL void outer(struct links links, const float *x, int inputs, const float *y, int outputs,
                  const float *start, float *matrix)
{
    FOR_EACH_STRIP(0, outputs, outer_strip, links, x, inputs, y, outputs, start, matrix);
}

/* Several sums at once hide the latency of each addition. */
enum { SUM_VECTORS = 4 };

KERNEL_PART void add_rows_strip(struct strip strip, struct links links, const float *x, int columns,
                                float *sums)
{
    floats total[SUM_VECTORS] = {0};
    for (int i = 0; i < links.count; i++) {
        UNROLLED
        for (int v = 0; v < SUM_VECTORS; v++)
            if (v < strip.vectors)
                total[v] += strip_load(strip, x + linked_row(links.to, i) * columns, v);
    }
    UNROLLED
    for (int v = 0; v < SUM_VECTORS; v++)
        if (v < strip.vectors)
            strip_store(strip, sums, v, strip_load(strip, sums, v) + total[v]);
}

KERNEL void add_rows(struct links links, const float *x, int columns, float *sums)
{
    int column = 0;
    for (; column + SUM_VECTORS * LANES <= columns; column += SUM_VECTORS * LANES)
        add_rows_strip((struct strip){column, SUM_VECTORS, LANES}, links, x, columns, sums);
    FOR_EACH_STRIP(column, columns, add_rows_strip, links, x, columns, sums);
}

KERNEL_PART void dot_part(size_t at, int count, const float *const *rows, const float *vector,
                          floats *sums)
{
    UNROLLED
    for (int r = 0; r < LANES; r++)
        sums[r] += load_first(rows[r] + at, count) * load_first(vector + at, count);
}

KERNEL void dot_rows(struct links links, const float *x, int columns, const float *vector, float *y)
{
    for (int first = 0; first < links.count; first += LANES) {
        const float *rows[LANES];
        floats sums[LANES];
        UNROLLED
        for (int r = 0; r < LANES; r++) {
            rows[r] = x + linked_row(links.from, MIN(first + r, links.count - 1)) * columns;
            sums[r] = (floats){0};
        }
        FOR_EACH_VECTOR(columns, dot_part, rows, vector, sums);
        const floats dots = sum_each(sums);
        const int count = MIN(LANES, links.count - first);
        if (!links.to)
            store_first(y + first, dots, count);
        for (int r = 0; links.to && r < count; r++)
            y[links.to[first + r]] = dots[r];
    }
}
