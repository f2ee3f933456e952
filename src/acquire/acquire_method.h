/* One kind of limit on what can be observed. A new kind is a file and a row in acquire.c. */
#pragma once

#include "opo/acquire/acquire.h"
#include "opo/base/arena.h"

struct acquirer {
    struct arena arena;
    const struct acquire_method *method;
    struct drawing layout;
    const char *noun; /* what the sensors are called */
    uint8_t *closed;  /* (sensors) */
    uint8_t *known;   /* (sensors): those of price 0, which are added to any method's answer */
    double *prices;   /* (sensors) */
    int range;
    double effort;
    void *state; /* the method's own, zero at first */
};

/* `route` may be request->warm. */
struct acquire_method {
    const char *option; /* that chooses it; the drone, which has none, is what remains */
    size_t state_size;
    bool (*is_chosen)(const struct acquire_settings *settings);
    bool (*setup)(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err);

    /* With `seconds` 0 the usual effort, which reads no clock; otherwise a search for proof.
     * `proof` starts as not optimal, with an infinite bound. */
    bool (*solve)(struct acquirer *acquirer, const struct acquire_request *request, double seconds,
                  struct route *route, struct acquire_proof *proof, struct error *err);

    /* The sensors exist and are open. */
    bool (*adopt)(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err);

    void (*close)(void *state); /* optional: frees what is not in the arena */
};

/* Makes `route` the given sensors, with no walk. */
void route_set(struct route *route, int sensors, const int32_t *seen, int count);
