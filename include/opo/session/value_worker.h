/* Measures the value of range on a worker of its own. One thread, the screen's, calls all of this.
 */
#pragma once

#include "opo/study/value.h"

struct valuation {
    struct range_curve curve; /* as far as it is measured */
    enum recipe recipe;
    double budget, fraction;
    bool running;
    struct error failure; /* an empty message if there is none */
};

struct value_worker *value_worker_new(int wakeup, struct error *err);
void value_worker_delete(struct value_worker *values);

/* Ends the measurement under way, and starts this one unless it is NULL. */
bool value_worker_start(struct value_worker *values, const struct value_request *request, struct error *err);
bool value_worker_busy(struct value_worker *values);

/* NULL before the first start. It lasts until the next call. */
const struct valuation *value_worker_frame(struct value_worker *values);
