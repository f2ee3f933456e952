/* Trains a flight for one group after another, on a worker of its own. */
#pragma once

#include "opo/session/trip_session.h"

/* A shared block. */
struct flight_order {
    int subject; /* an order for another subject drops all earlier flights */
    int group, iteration;
    double budget; /* as a share of a whole run */
    struct settings settings;
    struct class_costs costs;
};

/* The worker's frame. */
struct flight_log {
    int subject;
    struct flight flights[TRIP_MAX_GROUPS];
};

struct flight_trainer {
    struct worker *worker;
    /* The rest is the worker's. */
    struct flight_log log;
    struct route *routes[TRIP_MAX_GROUPS];
    const struct flight_order *waiting[TRIP_MAX_GROUPS];
    size_t route_size;
    struct pool *pool;
    struct dataset *data;
    struct trainer *trainer;
    int group; /* the trainer's */
};

/* Starts from {0}. */
bool flight_trainer_init(struct flight_trainer *flights, int wakeup, struct error *err);
void flight_trainer_done(struct flight_trainer *flights);

/* Takes over the block. NULL stops all training. */
bool flight_trainer_order(const struct flight_trainer *flights, const struct flight_order *order,
                          struct error *err);
