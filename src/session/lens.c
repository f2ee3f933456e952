#include "lens.h"

bool lens_focus(struct lens *lens, const struct portrait *portrait, const struct map_shape *shape,
                struct error *err)
{
    if (lens->lineage != portrait->lineage) {
        struct predictor *predictor = predictor_new(&portrait->settings, shape, NULL, err);
        if (!predictor)
            return false;
        lens_done(lens);
        *lens = (struct lens){portrait->lineage, predictor};
    }
    predictor_load(lens->predictor, portrait->policy.weights);
    return true;
}

void lens_done(struct lens *lens)
{
    predictor_delete(lens->predictor);
    *lens = (struct lens){0};
}
