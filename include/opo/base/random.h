/* Seeded random numbers (SplitMix64). */
#pragma once

#include <stdint.h>

struct rng {
    uint64_t state;
};

struct rng rng_from(uint64_t seed);

/* An independent stream named by `key`. Forking by step and sample, rather than sharing a stream,
 * makes a result independent of which thread runs what. */
struct rng rng_fork(struct rng parent, uint64_t key);

static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* In [0, 1). */
static inline double rng_uniform(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

static inline double rng_between(struct rng *rng, double low, double high)
{
    return low + (high - low) * rng_uniform(rng);
}

/* In [0, bound). */
static inline int rng_below(struct rng *rng, int bound)
{
    return (int)((rng_next(rng) >> 32) * (uint64_t)bound >> 32);
}

double rng_normal(struct rng *rng);

/* Fills `order` with 0 .. count-1 in random order. */
void rng_permutation(struct rng *rng, int *order, int count);
