/* The inspector's charts as files. */
#pragma once

#include "opo/session/inspector.h"

/* Writes inspector-NAME.png and inspector-NAME.csv for each chart, and inspector-estimate.csv, into
 * a folder that exists. Any thread may call it, while it holds the snapshot's frame. */
bool inspector_export(const struct snapshot *snapshot, const struct inspector_display *display,
                      const char *folder, struct error *err);
