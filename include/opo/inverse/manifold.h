/* Low-dimensional views of a cloud of points. */
#pragma once

#include "opo/solve/kmeans.h"

/* Isomap (Tenenbaum, de Silva and Langford, 2000) with landmarks: `coordinates` (count × dims)
 * keep distances along the cloud. A large set is embedded through a sample, and its other points
 * take the place of their nearest sampled one. */
bool isomap(struct point_set points, int dims, struct rng rng, struct pool *pool,
            double *coordinates, struct error *err);

/* The unit directions of greatest variance, count × points.dims; zero beyond points.dims. */
bool principal_directions(struct point_set points, int count, double *directions,
                          struct error *err);
