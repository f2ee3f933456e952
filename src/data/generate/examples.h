/* Generated tables, in which the sensors that predict best are not those that decide best. */
#pragma once

#include <stdio.h>
#include <time.h>

#include "opo/base/random.h"
#include "opo/data/table.h"

struct example_file {
    const char *name;
    void (*write)(FILE *stream);
};

extern const struct table_example roads_example, knapsack_example;

/* Writes the date that lies `day` days after Monday 2024-01-01. */
static inline void example_put_date(FILE *stream, int day)
{
    const time_t seconds = 1704067200 + (time_t)day * 86400;
    char text[16];
    strftime(text, sizeof text, "%Y-%m-%d", gmtime_r(&seconds, &(struct tm){0}));
    fputs(text, stream);
}
