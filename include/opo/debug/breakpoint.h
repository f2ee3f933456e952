/* Where training stops by itself, and the numbers that conditions can name. */
#pragma once

#include "opo/debug/progress.h"

extern const char *const measure_names[]; /* ends with NULL */

/* The index of a name, or -1. */
int measure_find(const char *name);
double measure_value(int measure, const struct train_progress *progress);

enum relation { LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL };

enum { OPERAND_SIZE = 256 };

/* LEFT < RIGHT, with or without spaces. */
struct text_comparison {
    char left[OPERAND_SIZE], right[OPERAND_SIZE];
    enum relation relation;
};

bool comparison_parse(struct text_comparison *comparison, const char *text, struct error *err);

/* False if either is NaN. */
bool relation_holds(enum relation relation, double left, double right);

enum break_kind {
    BREAK_STAGE,
    BREAK_PHASE,
    BREAK_ROUTE,
    BREAK_CONDITION,
    BREAK_NAN,
    BREAK_CLUSTER
};

struct breakpoint {
    int number;
    enum break_kind kind;
    int subject; /* a stage, a measure, or a phase (-1 for any) */
    enum relation relation;
    double limit;
    char label[LABEL_SIZE];
};

struct breakpoints {
    int count;
    struct breakpoint list[MAX_BREAKPOINTS];
};

/* The stage of this name, or -1. */
int stage_find(const char *name);

bool breakpoint_parse(struct breakpoint *breakpoint, const char *text, struct error *err);

/* Whether it is a condition, and true already. */
bool breakpoint_holds(const struct breakpoint *breakpoint, const struct train_progress *progress);

/* Which member of the batch a stop is due to: the one with the greatest of this. */
enum culprit { CULPRIT_NONE, CULPRIT_BY_LOSS, CULPRIT_BY_GRADIENT };
enum culprit breakpoint_culprit(const struct breakpoint *breakpoint);

/* What a breakpoint can see of one moment. */
struct moment {
    struct train_progress progress;
    uint64_t route; /* a checksum of its tiles */
    const struct trainer *trainer;
};

/* Whether the stage that led from one moment to the next sets it off. A condition does so when it
 * becomes true. `reason` gets what was seen. */
bool breakpoint_hit(const struct breakpoint *breakpoint, const struct moment *before,
                    const struct moment *after, char reason[LABEL_SIZE]);
