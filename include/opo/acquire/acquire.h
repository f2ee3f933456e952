/* What to observe: of the sets of sensors that a limit allows, the one with the greatest sum of
 * rewards. On a grid, a sensor is a tile to photograph. */
#pragma once

#include <stdint.h>

#include "opo/base/cancel.h"
#include "opo/base/drawing.h"
#include "opo/base/option.h"

enum { ROUTE_MAX_RANGE = 4096 };

/* The limit on what can be observed: if none is set, a drone on a grid, and otherwise all. */
struct acquire_settings {
    int range; /* OPTION_AUTO: a quarter of the tiles */
    struct tile base;
    char no_fly[OPTION_TEXT_SIZE];
    int sensors;  /* exactly this many, if above 0 */
    double spend; /* the most that their prices add up to, unless OPTION_AUTO */
    char constraints[OPTION_TEXT_SIZE];
    double effort; /* 1 is the usual amount of search */
};

extern const struct option_row acquire_options[];
void acquire_defaults(struct acquire_settings *settings);

bool acquire_has_drone(const struct acquire_settings *settings);

/* Refuses settings that exclude each other, as a usage error. */
bool acquire_check(const struct acquire_settings *settings, struct error *err);

/* A solution, as plain data that can be copied. Its size is route_size(), and unused bytes
 * are zero. */
struct route {
    int32_t length;                    /* tiles in `walk`; 0 if there is no drone */
    int32_t walk[ROUTE_MAX_RANGE + 1]; /* tile indices, base first and last */
    uint8_t seen[];                    /* (sensors), 1 where observed */
};

size_t route_size(int sensors);

struct acquire_request {
    const double *rewards;    /* (sensors), finite, of any sign */
    const struct route *warm; /* NULL, or a route to start from; ignored if it is not feasible */
    uint64_t seed;
    const atomic_bool *cancel; /* a cancelled search gives some feasible answer */
};

struct acquire_proof {
    bool optimal;
    double bound; /* no answer has a greater reward */
};

/* The sensors to choose from. */
struct candidates {
    struct drawing layout; /* their count, and a grid or else names, which outlast the acquirer */
    const uint8_t *closed; /* NULL, or (sensors): 1 where one cannot be had */
    const double *prices;  /* NULL for ones; price 0 is always observed, outside every limit */
};

/* For one thread at a time. An answer depends on the settings and the request alone. */
struct acquirer;

struct acquirer *acquirer_open(const struct acquire_settings *settings,
                               const struct candidates *candidates, struct error *err);
void acquirer_delete(struct acquirer *acquirer);
OWNABLE(acquirer_delete, struct acquirer)

bool acquirer_solve(struct acquirer *acquirer, const struct acquire_request *request,
                    struct route *route, struct error *err);

/* Searches until the answer is proved the best, or for `seconds`, which may be INFINITY. With 0 it
 * gives acquirer_solve()'s answer, and what that search proved on its way. */
bool acquirer_prove(struct acquirer *acquirer, const struct acquire_request *request,
                    double seconds, struct route *route, struct acquire_proof *proof,
                    struct error *err);

/* The range in use, or -1 if there is no drone. */
int acquirer_range(const struct acquirer *acquirer);

/* Turns a drawn walk of `count` tile indices into a route, or says which limit it breaks. The walk
 * starts at the base; if it ends elsewhere, the shortest way home is added. With no drone, the
 * tiles are the sensors to observe, in any order. */
bool acquirer_adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                    struct error *err);

/* The sum of the rewards of the observed sensors. */
double route_total(const struct route *route, const double *rewards, int sensors);
