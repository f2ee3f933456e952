/* The export key. Drawing figures takes a while, so a worker does it. */
#pragma once

#include "opo/session/session.h"

/* worker_delete() finishes the exports that wait. */
struct worker *exporter_new(struct session *session, struct error *err);

/* Exports what the screen shows of training and the inspector, and the run's saved weights. A NULL
 * folder is a new one in the working directory. */
bool exporter_start(struct worker *exporter, struct session *session, const char *folder,
                    double price, struct error *err);
