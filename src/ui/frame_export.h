/* The export key. */
#pragma once

#include "opo/debug/session.h"

/* Writes what the screen shows of training and of the inspector, and the run's saved weights. */
bool frame_export(struct session *session, const char *folder, struct error *err);
