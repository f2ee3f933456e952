/* Trains a flight for each group, on a worker of its own whose frames are struct flight. */
#pragma once

#include <pthread.h>

#include "opo/session/trip_session.h"

struct flight_order {
    int subject, iteration;
    double budget; /* as a share of a whole run; 0 only stops training, and forgets the flight */
    struct settings settings;
    struct class_costs costs;
};

/* The context is a mutex that all groups share: they take turns with the processors. */
extern const struct worker_ops flight_trainer_ops;
