/* A schema is always loaded from its stored form, so that training and later use cannot differ:
 * {"sensors": as in catalogue.h, "costs": [null or {"column", "mean"}]}. */
#pragma once

#include "table_set.h"

/* Settles the encodings of `sensors`, and the costs' means, by the training rows alone. Unless they
 * are `listed` in a catalogue, labels are dropped, and the costs serve if nothing else is left. */
json_t *schema_fit(struct table_set *set, json_t *sensors, bool listed, struct error *err);

/* Takes over `stored`. */
bool schema_load(struct table_set *set, json_t *stored, struct error *err);
