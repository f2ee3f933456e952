/* A drone's short memory, as a finite automaton: it knows which moves lead back to a cell that it
 * was on within the last `span` moves. State 0 remembers nothing. */
#pragma once

#include "airspace.h"

enum { RECALL_MAX_SPAN = 4, RECALL_MAX_STATES = 37 };

struct recall {
    int state_count;
    int16_t next[RECALL_MAX_STATES][DIRECTIONS];
    bool returns[RECALL_MAX_STATES][DIRECTIONS];
};

void recall_init(struct recall *recall, int span);
