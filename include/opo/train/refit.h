/* A table's regression for any set of sensors, in closed form: what a trained choice is compared
 * with. Its link and ridge are picked for each set, as for a run. It trains no network. */
#pragma once

#include "opo/train/predictor.h"

struct refit;

/* `data` is a table, which must outlast the result, as must `pool` (may be NULL). Costs are read
 * only if the settings have a limit on the sensors. */
struct refit *refit_new(const struct settings *settings, const struct dataset *data,
                        struct pool *pool, struct error *err);
void refit_delete(struct refit *refit);
OWNABLE(refit_delete, struct refit)

/* A predictor for these sensors, until the next call. It is fitted as a finished run is, on the
 * validation rows too, unless `for_validation`. */
struct predictor *refit_predictor(struct refit *refit, const uint8_t *seen, bool for_validation,
                                  struct error *err);

/* That predictor's predictor_evaluate(). */
bool refit_score(struct refit *refit, const uint8_t *seen, enum split split,
                 struct evaluation *result, double *chosen, double *optimal, struct error *err);

/* Forward selection by the costs' squared error, or a run's own start. */
enum selection_rule { BY_SQUARED_ERROR, BY_DECISIONS };

/* These give a feasible route under any limit. */
bool refit_greedy(struct refit *refit, const struct acquire_settings *limit,
                  enum selection_rule rule, struct route *route, struct error *err);
bool refit_random(struct refit *refit, const struct acquire_settings *limit, uint64_t seed,
                  struct route *route, struct error *err);
