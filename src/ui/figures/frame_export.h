/* The export key. Drawing figures takes a while, so a worker does it. */
#pragma once

#include "opo/session/session.h"
#include "opo/session/value_worker.h"

struct exporter *exporter_new(struct session *session, struct error *err);

/* Finishes the exports that wait. */
void exporter_delete(struct exporter *exporter);

/* Exports what the screen shows of training and the inspector, and the run's saved weights. A NULL
 * folder is a new one in the working directory; `valuation` may be NULL. */
bool exporter_start(struct exporter *exporter, const char *folder,
                    const struct valuation *valuation, double price, struct error *err);
