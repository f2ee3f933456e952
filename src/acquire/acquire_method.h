/* One kind of limit on what can be photographed. A new kind is a file and a row in acquire.c. */
#pragma once

#include "opo/acquire/acquire.h"
#include "opo/base/arena.h"

struct acquirer {
    struct arena arena; /* holds this struct and `state` */
    const struct acquire_method *method;
    struct grid grid;
    uint8_t *closed; /* (tiles) */
    int range;
    double effort;
    void *state; /* the method's own */
};

/* `route` may be request->warm. */
struct acquire_method {
    bool (*is_chosen)(const struct acquire_settings *settings);
    bool (*setup)(struct acquirer *acquirer, const struct acquire_settings *settings,
                  struct error *err);

    /* With `seconds` 0 the usual effort, which reads no clock; otherwise a search for proof.
     * `proof` starts as not optimal, with an infinite bound. */
    bool (*solve)(struct acquirer *acquirer, const struct acquire_request *request, double seconds,
                  struct route *route, struct acquire_proof *proof, struct error *err);

    /* The tiles are open and on the grid. */
    bool (*adopt)(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err);
};

extern const struct acquire_method drone_method, sensors_method, constraints_method;

/* Makes `route` the given tiles, with no walk. */
void route_set_tiles(struct route *route, struct grid grid, const int32_t *tiles, int count);
