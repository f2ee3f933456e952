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
#define FOR_EACH_STRIP(columns, function, ...)                                                     \
    for (int column_ = 0; column_ < (columns); column_ += BLOCK_VECTORS * LANES) {                 \
        const int left_ = (columns)-column_;                                                       \
        if (left_ >= BLOCK_VECTORS * LANES)                                                        \
            function((struct strip){column_, 2, LANES}, __VA_ARGS__);                              \
        else if (left_ > LANES)                                                                    \
            function((struct strip){column_, 2, left_ - LANES}, __VA_ARGS__);                      \
        else                                                                                       \
            function((struct strip){column_, 1, left_}, __VA_ARGS__);                              \
    }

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
                     int outputs, const float *start, float *y){
    FOR_EACH_STRIP(outputs, multiply_strip, links, x, inputs, matrix, outputs, start, y)}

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
                  const float *start, float *matrix){
    FOR_EACH_STRIP(outputs, outer_strip, links, x, inputs, y, outputs, start, matrix)}

KERNEL_PART void add_rows_strip(struct strip strip, struct links links, const float *x, int columns,
                                float *sums)
{
    floats total[BLOCK_VECTORS] = {0};
    for (int i = 0; i < links.count; i++) {
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++)
            if (v < strip.vectors)
                total[v] += strip_load(strip, x + linked_row(links.to, i) * columns, v);
    }
    UNROLLED
    for (int v = 0; v < BLOCK_VECTORS; v++)
        if (v < strip.vectors)
            strip_store(strip, sums, v, strip_load(strip, sums, v) + total[v]);
}

KERNEL void add_rows(struct links links, const float *x, int columns,
                     float *sums){FOR_EACH_STRIP(columns, add_rows_strip, links, x, columns, sums)}

/* Sorting a square's values into even and odd, LANE_BITS times over, transposes it. */
KERNEL_PART void transpose_square(const float *x, size_t x_stride, int rows, int columns,
                                  float scale, float *y, size_t y_stride)
{
    floats square[LANES], sorted[LANES];
    UNROLLED
    for (int r = 0; r < LANES; r++)
        square[r] = r < rows ? load_first(x + r * x_stride, columns) : (floats){0};
    UNROLLED
    for (int round = 0; round < LANE_BITS; round++) {
        UNROLLED
        for (int r = 0; r < LANES / 2; r++) {
            sorted[r] = evens(square[2 * r], square[2 * r + 1]);
            sorted[LANES / 2 + r] = odds(square[2 * r], square[2 * r + 1]);
        }
        UNROLLED
        for (int r = 0; r < LANES; r++)
            square[r] = sorted[r];
    }
    UNROLLED
    for (int c = 0; c < LANES; c++)
        if (c < columns)
            store_first(y + c * y_stride, scale * square[c], rows);
}

KERNEL void transpose(const float *x, size_t x_stride, int rows, int columns, float scale, float *y,
                      size_t y_stride)
{
    for (int r = 0; r < rows; r += LANES) {
        for (int c = 0; c < columns; c += LANES) {
            const float *from = x + r * x_stride + c;
            float *to = y + c * y_stride + r;
            if (r + LANES <= rows && c + LANES <= columns)
                transpose_square(from, x_stride, LANES, LANES, scale, to, y_stride);
            else
                transpose_square(from, x_stride, MIN(LANES, rows - r), MIN(LANES, columns - c),
                                 scale, to, y_stride);
        }
    }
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
        for (int c = 0; c < columns; c += LANES) {
            const int count = MIN(LANES, columns - c);
            UNROLLED
            for (int r = 0; r < LANES; r++)
                sums[r] += load_first(rows[r] + c, count) * load_first(vector + c, count);
        }
        const floats dots = sum_each(sums);
        for (int r = 0; r < MIN(LANES, links.count - first); r++)
            y[linked_row(links.to, first + r)] = dots[r];
    }
}
