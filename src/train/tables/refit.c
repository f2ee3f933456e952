#include "opo/train/refit.h"

#include "opo/data/table.h"
#include "table_fit.h"

struct refit {
    struct predictor *predictor;
    struct statistics statistics;
    struct table_fit *fit;
    uint8_t *closed; /* (sensors) */
    double *rewards; /* (sensors) */
    struct arena arena;
};

struct refit *refit_new(const struct settings *settings, const struct dataset *data,
                        struct pool *pool, struct error *err)
{
    if (!dataset_table(data) || !dataset_count(data, SPLIT_TRAIN) ||
        !dataset_count(data, SPLIT_VAL))
        return FAIL_NULL(err, "refitting needs a table with training and validation rows");
    struct settings plain = *settings;
    settings_resolve(&plain, dataset_count(data, SPLIT_TRAIN));
    plain.model.blocks = 0;
    OWNED(refit_delete) struct refit *refit = checked(calloc(1, sizeof *refit), err);
    if (!refit || !(refit->predictor = predictor_for_data(&plain, data, pool, err)))
        return NULL;
    const size_t weights = predictor_weight_count(refit->predictor);

    refit->closed = ARENA_ARRAY(&refit->arena, uint8_t, dataset_counts(data)->sensors);
    refit->rewards = ARENA_ARRAY(&refit->arena, double, dataset_counts(data)->sensors);
    if (statistics_take(&refit->statistics, data, weights, &refit->arena, err))
        refit->fit =
            table_fit_new(&plain, data, &refit->statistics, refit->predictor, &refit->arena, err);
    return refit->fit ? TAKE(refit) : NULL;
}

void refit_delete(struct refit *refit)
{
    if (!refit)
        return;
    predictor_delete(refit->predictor);
    arena_done(&refit->arena);
    free(refit);
}

struct predictor *refit_predictor(struct refit *refit, const uint8_t *seen, bool for_validation,
                                  struct error *err)
{
    const bool ok = table_fit_choose(refit->fit, seen, err) &&
                    (for_validation || table_fit_finish(refit->fit, err));
    return ok ? refit->predictor : NULL;
}

bool refit_score(struct refit *refit, const uint8_t *seen, enum split split,
                 struct evaluation *result, double *chosen, double *optimal, struct error *err)
{
    return refit_predictor(refit, seen, split == SPLIT_VAL, err) &&
           predictor_evaluate(refit->predictor, refit->fit->data, split, seen, result, chosen,
                              optimal, err);
}

bool refit_greedy(struct refit *refit, const struct acquire_settings *limit,
                  enum selection_rule rule, struct route *route, struct error *err)
{
    OWNED(acquirer_delete)
    struct acquirer *acquirer = table_acquirer(limit, refit->fit->data, refit->closed, err);
    const bool by_error = rule == BY_SQUARED_ERROR && !acquire_has_drone(limit);
    return acquirer &&
           (by_error ? table_fit_by_error : table_fit_start)(refit->fit, acquirer, route, err);
}

bool refit_random(struct refit *refit, const struct acquire_settings *limit, uint64_t seed,
                  struct route *route, struct error *err)
{
    const struct table_schema *table = dataset_table(refit->fit->data);
    OWNED(acquirer_delete)
    struct acquirer *acquirer = table_acquirer(limit, refit->fit->data, refit->closed, err);
    struct rng rng = rng_from(seed);
    /* Under a sum to spend, rewards go with prices, or only the cheapest would be drawn. */
    for (int i = 0; i < table->counts.sensors; i++)
        refit->rewards[i] = rng_uniform(&rng) * (limit->spend > 0 ? table->prices[i] : 1);
    return acquirer &&
           acquirer_solve(acquirer, &(struct acquire_request){.rewards = refit->rewards}, route,
                          err);
}
