/* Numbers as spreadsheets write them in any country. */
#pragma once

#include <stdbool.h>

struct written_number {
    double value;   /* may be infinite or NaN */
    char mark;      /* the decimal mark, '.' or ','; 0 if there is none */
    bool ambiguous; /* like 1,234: the mark could also part thousands */
};

bool written_number_parse(const char *text, struct written_number *number);

/* Right to 9 digits, and quick for the 17 that programs write. */
bool written_number_parse_rough(const char *text, struct written_number *number);
