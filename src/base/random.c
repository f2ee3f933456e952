#include "opo/base/random.h"

#include <math.h>

struct rng rng_from(uint64_t seed)
{
    struct rng mixer = {seed};
    return (struct rng){rng_next(&mixer)};
}

struct rng rng_fork(struct rng parent, uint64_t key)
{
    return rng_from(parent.state ^ rng_from(~key).state);
}

double rng_normal(struct rng *rng)
{
    const double radius = sqrt(-2 * log(1 - rng_uniform(rng)));
    return radius * cos(2 * M_PI * rng_uniform(rng));
}

void rng_permutation(struct rng *rng, int *order, int count)
{
    for (int i = 0; i < count; i++) {
        const int other = rng_below(rng, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}
