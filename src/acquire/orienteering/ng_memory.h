/* ng-route memory (after Baldacci, Mingozzi and Roberti 2011), as a finite automaton: it knows
 * which moves lead back to a cell visited within the last `span` moves. State 0 holds none. */
#pragma once

#include "airspace.h"

enum { NG_MAX_SPAN = 4, NG_MAX_STATES = 37 };

struct ng_memory {
    int state_count;
    int16_t next[NG_MAX_STATES][DIRECTIONS];
    bool returns[NG_MAX_STATES][DIRECTIONS];
};

void ng_memory_init(struct ng_memory *memory, int span);
