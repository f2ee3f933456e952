/* Problems written in a test's own text. */
#pragma once

#include "unit.h"

#include "opo/decide/problem.h"

#define JSON(...) #__VA_ARGS__

static inline struct problem *problem_of(const char *text)
{
    struct error err;
    struct problem *problem = problem_parse(text, strlen(text), "test", &err);
    require_ok(problem, err);
    return problem;
}
