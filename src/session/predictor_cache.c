#include "predictor_cache.h"

bool predictor_cache_load(struct predictor_cache *cache, const struct policy_snapshot *policy,
                          const struct dataset *data, struct error *err)
{
    if (cache->model_id != policy->model_id) {
        struct predictor *predictor = predictor_for_data(&policy->settings, data, NULL, err);
        if (!predictor)
            return false;
        predictor_cache_done(cache);
        *cache = (struct predictor_cache){policy->model_id, predictor};
    }
    predictor_load(cache->predictor, policy->policy.weights);
    return true;
}

void predictor_cache_done(struct predictor_cache *cache)
{
    predictor_delete(cache->predictor);
    *cache = (struct predictor_cache){0};
}
