/* Trains a flight for one group after another, on a worker of its own. */
#pragma once

#include "opo/session/travel.h"

/* A parcel. */
struct flight_order {
    int subject; /* an order for another subject drops all earlier flights */
    int group, iteration;
    double budget; /* as a share of a whole run */
    struct settings settings;
    struct class_costs costs;
};

struct flight_log {
    int subject;
    struct flight flights[TRIP_MAX_GROUPS];
    int failures;
    struct error failure; /* the last */
};

struct flyer *flyer_new(int wakeup, struct error *err);
void flyer_delete(struct flyer *flyer);

/* Takes over the parcel. NULL stops all training. */
bool flyer_order(struct flyer *flyer, const struct flight_order *order, struct error *err);
bool flyer_busy(struct flyer *flyer);

/* Never NULL. It lasts until the next call. */
const struct flight_log *flyer_log(struct flyer *flyer);
