/* Measures the value of observing more, on a worker of the session's. */
#pragma once

#include "opo/session/session.h"
#include "opo/study/value.h"

struct valuation {
    struct value_curve curve; /* as far as it is measured */
    enum recipe recipe;
    double budget, fraction;
    bool running;
    struct error failure; /* an empty message if there is none */
};

/* Ends the measurement under way, and starts this one unless it is NULL. */
bool session_measure_value(struct session *session, const struct value_request *request,
                           struct error *err);

/* A shared block; NULL before the first start. */
const struct valuation *session_valuation(const struct session *session);
