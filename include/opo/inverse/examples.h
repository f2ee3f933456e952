/* Built-in problems whose truth is known, with observations generated from a seed. */
#pragma once

#include "opo/inverse/observations.h"

enum example_people {
    PEOPLE_UNIFORM, /* weights are uniform on the simplex */
    PEOPLE_CAMPS,   /* two objectives: most people are in one of two camps */
    PEOPLE_PURE,    /* each cares for one objective only */
    PEOPLE_PATCHES, /* decisions are uniform on given patches of the Pareto set */
};

struct example {
    const char *name;
    const char *summary;
    const char *story;
    const double *truth;       /* the unknowns; NULL if the data come from another model */
    const double *later_truth; /* NULL, or where they have drifted to halfway through */
    double signal_low, signal_high;
    enum example_people people;
    int patch_count, patch_corners;
    const double *patches; /* (patch_count, patch_corners, variables) */

    /* The settings that suit it; zero where one does not apply. */
    int observations;
    double noise;
    int clusters;
    const int *other_clusters; /* NULL, or values of K to compare, ending with 0 */
    bool from_guess;           /* the inspector skips the K-means start */
    bool nearest;       /* its decisions lie on faces, so the loss is that to the nearest optimum */
    bool only_clusters; /* its weights are not to be refined */
    bool online;
    double rate;
    int memory;
};

/* NULL past the last. */
const struct example *example_at(int index);
const struct example *example_find(const char *name, struct error *err);

/* The problem file's text. */
const char *example_text(const struct example *example);
struct problem *example_problem(const struct example *example, struct error *err);

struct example_draw {
    int observations; /* below 1 for the example's own */
    double noise;     /* its standard deviation; below 0 for the example's own */
    double outliers;  /* the share of rows that are gross errors */
    int seed;
};

#define EXAMPLE_AS_GIVEN ((struct example_draw){.noise = -1, .seed = 1})

/* `problem` is the example's own. Call observations_done() also on failure. */
bool example_observe(const struct example *example, const struct problem *problem,
                     struct example_draw draw, struct observations *data, struct error *err);

/* The true unknowns when `progress`, from 0 to 1, of the rows have passed. False if it has none. */
bool example_truth(const struct example *example, const struct problem *problem, double progress,
                   double *unknowns);
