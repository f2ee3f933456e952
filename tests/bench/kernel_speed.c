/* Times each kernel that OpenBLAS could replace beside that replacement, over the calls that a
 * 12×12 map needs, and prints a line of JSON for each model. The library is given contiguous rows
 * and no bias, so what it would spend on gathering and copying is not held against it. */
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "../../src/predict/kernels/kernels.h"
#include "opo/base/macros.h"
#include "opo/base/random.h"

enum { ROOM = 1 << 17, ROUNDS = 15, CALLS = 100, MAX_SIZES = 4 };

static _Alignas(64) float a[ROOM], b[ROOM], c[ROOM], d[ROOM], ones[1024];

struct product_size {
    int rows, inputs, outputs;
    int calls; /* in one map's way forward and back */
};

typedef void timed_call(struct product_size s);

static void our_multiply(struct product_size s)
{
    kernels()->multiply((struct links){s.rows}, a, s.inputs, b, s.outputs, ones, c);
}

static void blas_multiply(struct product_size s)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, s.rows, s.outputs, s.inputs, 1, a,
                s.inputs, b, s.outputs, 1, c, s.outputs);
}

static void our_outer(struct product_size s)
{
    kernels()->outer((struct links){s.rows}, a, s.inputs, b, s.outputs, NULL, c);
}

static void blas_outer(struct product_size s)
{
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, s.inputs, s.outputs, s.rows, 1, a,
                s.inputs, b, s.outputs, 1, c, s.outputs);
}

static void our_add_rows(struct product_size s)
{
    kernels()->add_rows((struct links){s.rows}, a, s.inputs, c);
}

static void blas_add_rows(struct product_size s)
{
    cblas_sgemv(CblasRowMajor, CblasTrans, s.rows, s.inputs, 1, a, s.inputs, ones, 1, 1, c, 1);
}

static void our_dot_rows(struct product_size s)
{
    kernels()->dot_rows((struct links){s.rows}, a, s.inputs, b, c);
}

static void blas_dot_rows(struct product_size s)
{
    cblas_sgemv(CblasRowMajor, CblasNoTrans, s.rows, s.inputs, 1, a, s.inputs, b, 1, 0, c, 1);
}

static void our_attend(struct product_size s)
{
    kernels()->attend(&(struct head){.tokens = s.rows,
                                     .padded = s.outputs,
                                     .size = s.inputs,
                                     .stride = s.inputs,
                                     .keys = a,
                                     .values = a,
                                     .queries = b,
                                     .shares = c,
                                     .inverse_totals = d + ROOM / 2,
                                     .outputs = d});
}

/* The library has no softmax, so opo's exponentials stand between its two products. The shift by
 * the largest score and the division are not held against it. */
static void blas_attend(struct product_size s)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, s.rows, s.rows, s.inputs, 1, a, s.inputs,
                b, s.inputs, 0, c, s.rows);
    kernels()->exponentials((size_t)s.rows * s.rows, c);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, s.rows, s.inputs, s.rows, 1, c, s.rows,
                a, s.inputs, 0, d, s.inputs);
}

static const struct {
    const char *name, *model;
    timed_call *ours, *library;
    struct product_size sizes[MAX_SIZES];
} pairs[] = {
    {"multiply",
     "conv",
     our_multiply,
     blas_multiply,
     {{16, 32, 32, 200}, {16, 48, 32, 50}, {36, 192, 47, 1}}},
    {"multiply",
     "vit",
     our_multiply,
     blas_multiply,
     {{145, 32, 96, 6}, {145, 32, 32, 6}, {145, 32, 128, 6}, {145, 128, 32, 6}}},
    {"outer",
     "conv",
     our_outer,
     blas_outer,
     {{16, 32, 32, 100}, {16, 48, 32, 25}, {36, 192, 47, 1}}},
    {"outer",
     "vit",
     our_outer,
     blas_outer,
     {{145, 32, 96, 3}, {145, 32, 32, 3}, {145, 32, 128, 3}, {145, 128, 32, 3}}},
    {"add_rows", "conv", our_add_rows, blas_add_rows, {{144, 32, 0, 5}, {36, 47, 0, 1}}},
    {"add_rows",
     "vit",
     our_add_rows,
     blas_add_rows,
     {{145, 32, 0, 6}, {145, 96, 0, 3}, {145, 128, 0, 3}}},
    {"dot_rows", "conv", our_dot_rows, blas_dot_rows, {{144, 32, 0, 1}}},
    {"dot_rows", "vit", our_dot_rows, blas_dot_rows, {{512, 144, 0, 1}}},
    {"attend", "vit", our_attend, blas_attend, {{145, 8, 160, 12}}},
};

static double microseconds(timed_call *call, struct product_size size)
{
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (int i = 0; i < CALLS; i++)
        call(size);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return (1e6 * (double)(end.tv_sec - start.tv_sec) +
            1e-3 * (double)(end.tv_nsec - start.tv_nsec)) /
           CALLS;
}

int main(void)
{
    openblas_set_num_threads(1);
    struct rng rng = rng_from(1);
    for (int i = 0; i < ROOM; i++) {
        a[i] = (float)rng_between(&rng, -0.5, 0.5);
        b[i] = (float)rng_between(&rng, -0.5, 0.5);
        ones[i % COUNT_OF(ones)] = 1;
    }
    for (int p = 0; p < COUNT_OF(pairs); p++) {
        double our_total = 0, library_total = 0;
        for (int s = 0; s < MAX_SIZES && pairs[p].sizes[s].calls; s++) {
            const struct product_size size = pairs[p].sizes[s];
            double ours = INFINITY, library = INFINITY;
            for (int round = 0; round < ROUNDS; round++) {
                ours = fmin(ours, microseconds(pairs[p].ours, size));
                library = fmin(library, microseconds(pairs[p].library, size));
            }
            our_total += size.calls * ours;
            library_total += size.calls * library;
        }
        printf("{\"kernel\": \"%s\", \"model\": \"%s\", \"ours\": %g, \"library\": %g}\n",
               pairs[p].name, pairs[p].model, our_total, library_total);
    }
    return 0;
}
