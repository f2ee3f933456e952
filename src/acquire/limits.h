/* A limit that is a mixed-integer programme. Its method fills in `milp` and `variable_of`, calls
 * limits_pose(), and leaves the rest to the three functions after that. */
#pragma once

#include "acquire_method.h"
#include "opo/solve/milp.h"

struct limits {
    struct milp milp;
    int *variable_of; /* (sensors); -1 for one that no constraint names */

    struct milp_solver *solver;
    struct milp_variable *fixed; /* (variables), for a trial of one set of sensors */
    double *costs, *x;           /* (variables) */
    uint8_t *feasible;           /* (sensors), some answer, for a search that is cut short */
    uint8_t *found;              /* (sensors) */
};

/* Makes the sensors' variables binary, and fails if no choice is feasible. */
bool limits_pose(struct acquirer *acquirer, struct error *err);

bool limits_solve(struct acquirer *acquirer, const struct acquire_request *request, double seconds,
                  struct route *route, struct acquire_proof *proof, struct error *err);
bool limits_adopt(struct acquirer *acquirer, const int32_t *tiles, int count, struct route *route,
                  struct error *err);
void limits_close(void *state);
