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

struct valuer *valuer_new(int wakeup, struct error *err);
void valuer_delete(struct valuer *valuer);

/* Ends the measurement under way, and starts this one unless it is NULL. */
bool valuer_start(struct valuer *valuer, const struct value_request *request, struct error *err);
bool valuer_busy(struct valuer *valuer);

/* NULL before the first start. It lasts until the next call. */
const struct valuation *valuer_valuation(struct valuer *valuer);
