/* The one way into GLPK, which otherwise prints as it works and aborts on misuse or when memory
 * runs out. */
#pragma once

#include <glpk.h>

#include "opo/base/error.h"

typedef bool lp_job(void *context, struct error *err);

/* Runs a job that calls GLPK, on any thread, silently. A fatal error in GLPK leaves the job at
 * once and becomes `err`, so a job takes its memory beforehand or from glp_alloc(). All that GLPK
 * holds is freed when the outermost job ends: no problem outlives it, and none need be deleted. */
bool lp_run(lp_job *job, void *context, struct error *err);
