/* Loops over vectors of doubles, most of them so short that a call into BLAS would cost more. */
#pragma once

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DENSE_LONG = 32 };

static inline double dense_dot(const double *a, const double *b, int n)
{
    if (n >= DENSE_LONG)
        return cblas_ddot(n, a, 1, b, 1);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* sum += factor * term */
static inline void dense_add(double *restrict sum, double factor, const double *restrict term,
                             int n)
{
    if (factor == 0)
        return;
    if (n >= DENSE_LONG) {
        cblas_daxpy(n, factor, term, 1, sum, 1);
        return;
    }
#pragma omp simd
    for (int i = 0; i < n; i++)
        sum[i] += factor * term[i];
}

static inline void dense_zero(double *values, int n)
{
    memset(values, 0, (size_t)n * sizeof *values);
}

static inline void dense_copy(double *to, const double *from, int n)
{
    memcpy(to, from, (size_t)n * sizeof *to);
}

/* sum (n) += the rows of matrix (rows, n), each times its factor. Zero factors cost nothing. */
static inline void dense_add_rows(double *sum, const double *factors, const double *matrix,
                                  int rows, int n)
{
    for (int i = 0; i < rows; i++)
        dense_add(sum, factors[i], matrix + i * n, n);
}

static inline double dense_largest(const double *values, int n)
{
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int i = 0; i < n; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    return largest;
}

/* Of the vector with each entry times its weight. */
static inline double dense_length(const double *values, const double *weights, int n)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += (values[i] * weights[i]) * (values[i] * weights[i]);
    return sqrt(sum);
}

static inline int dense_compare(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Into rising order. */
static inline void dense_sort(double *values, int n)
{
    qsort(values, (size_t)n, sizeof *values, dense_compare);
}
