/* Trains a flight for one group after another, on a worker of its own. */
#pragma once

#include "opo/session/trip_session.h"

/* A block. */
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

struct flight_trainer *flight_trainer_new(int wakeup, struct error *err);
void flight_trainer_delete(struct flight_trainer *flights);

/* Takes over the block. NULL stops all training. */
bool flight_trainer_order(struct flight_trainer *flights, const struct flight_order *order, struct error *err);
bool flight_trainer_busy(struct flight_trainer *flights);

/* Never NULL. It lasts until the next call. */
const struct flight_log *flight_trainer_log(struct flight_trainer *flights);
