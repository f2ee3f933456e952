/* Gaussian conditioning, which is ridge regression on whichever sensors are seen (Rasmussen and
 * Williams 2006, appendix A.2). With f the features of the seen sensors S, and t the targets:
 *
 *   E[t | f] = Σ_tS (Σ_SS + λI)⁻¹ f
 *
 * One covariance matrix therefore predicts for any set of sensors, with no training. */
#pragma once

#include <math.h>

#include "opo/base/arena.h"
#include "opo/predict/model.h"

/* A cost's target is the cost itself, or log(sign · cost + shift). */
enum link { LINK_IDENTITY, LINK_LOG, LINK_COUNT };

/* Everything is a float, as all of it lies among a policy's weights. */
struct regression_choice {
    float link, ridge;
    float stamp[2]; /* tells one set of statistics from another */
};

/* The reading z itself, log(max(z, lowest) + shift), or |z + shift|. */
enum { FORM_PLAIN, FORM_LOGARITHM, FORM_DISTANCE };

/* (That form of a reading − centre) × gain, or 0 if the reading is missing. */
struct feature {
    float form, shift, lowest;
    float centre, gain; /* a gain of 0 marks one that is not used */
    float reach;        /* its greatest size, so that a wild reading does not give wild costs */
};

static inline float feature_form(const struct feature *feature, float reading)
{
    if (feature->form == FORM_LOGARITHM)
        return logf((reading > feature->lowest ? reading : feature->lowest) + feature->shift);
    return feature->form == FORM_DISTANCE ? fabsf(reading + feature->shift) : reading;
}

/* Arrays (costs), in the model's unit. Targets are standardised. */
struct targets {
    float *sign, *shift; /* a sign of 0 makes the target the cost itself */
    float *centre, *scale;
    float *highest;    /* of a predicted logarithm */
    float *covariance; /* (features, costs) */
};

struct regression {
    struct model_shape shape;
    int kinds;          /* features of each reading: with 2, itself and a curved form */
    int feature_count;  /* in the order of sensors, readings and kinds */
    const int *first;   /* (sensors + 1): each sensor's first feature */
    size_t float_count; /* of what follows */

    struct regression_choice *choice;
    struct feature *features;
    float *covariance; /* (features, features) */
    struct targets targets;
};

/* That of a table model's loaded weights, or before any are loaded its layout alone. */
const struct regression *model_regression(const struct model *model);

/* The same layout over other constants. As with strchr(), only their owner may write to them. */
struct regression regression_at(const struct regression *layout, const float *constants);

/* Whether these weights add nothing to the regression, as before any training. */
bool model_is_regression(const struct model *model, const float *weights);

/* For models: false if there are too many readings. */
bool regression_lay_out(struct regression *layout, const struct model_shape *shape, bool curved,
                        struct arena *arena, struct error *err);

/* Sets a sensor's places in features (features) from readings (sensors, readings). */
void regression_features(const struct regression *regression, const float *readings, int sensor,
                         float *features);

/* The regression for one set of sensors. */
struct conditional {
    int count;
    int *features;  /* (count): those in use */
    double *factor; /* (count, count): L of Σ_SS + λI = L Lᵀ, row by row */
};

/* It reserves room for all features, but touches only what it needs. */
void conditional_init(struct conditional *conditional, const struct regression *regression,
                      struct arena *arena);
void conditional_set(struct conditional *conditional, const struct regression *regression,
                     const uint8_t *seen);

/* whitened (count, columns) = L⁻¹ × the conditional's rows of matrix (features, columns). */
void conditional_whiten(const struct conditional *conditional, const float *matrix, int columns,
                        double *whitened);

/* Multiplies by L⁻ᵀ, which makes whitened covariances the regression's coefficients. */
void conditional_finish(const struct conditional *conditional, int columns, double *whitened);

/* precision (count, count) = (Σ_SS + λI)⁻¹ */
void conditional_invert(const struct conditional *conditional, double *precision);
