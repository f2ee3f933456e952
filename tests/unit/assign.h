/* Settings for tests, written as "name=value name=value". */
#pragma once

#include "unit.h"

#include <stdio.h>

#include "opo/train/settings.h"

static inline void assign_settings(struct settings *settings, const char *assignments)
{
    struct error err;
    char name[32], value[32];
    for (int used; sscanf(assignments, " %31[^=]=%31s%n", name, value, &used) == 2;
         assignments += used)
        require_ok(option_set_named(settings_table, settings, name, value, &err), err);
}
