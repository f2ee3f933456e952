/* Mean squared error (Peršak and Anjos, equation 6), plain or weighted: L = mean w·(θ' − θ)². */
#include "loss.h"

static bool squared_error(struct loss_case *loss, struct error *err)
{
    (void)err;
    const int costs = loss->problem->variables;
    const bool plain = loss->settings->loss == LOSS_SQUARED;
    double sum = 0;
    for (int i = 0; i < costs; i++) {
        const float error = loss->predicted[i] - loss->truth[i];
        const float weighted = plain ? error : loss->weights[i] * error;
        sum += weighted * error;
        loss->gradient[i] = 2 * weighted / (float)costs;
    }
    loss->value = sum / costs;
    return true;
}

const struct loss_row loss_squared = {"L = mean (θ' − θ)²", "Every cost's error counts alike.",
                                      squared_error, .degree = 2};

const struct loss_row loss_weighted = {
    "L = mean w·(θ' − θ)², with w high where best decisions often go",
    "An error counts for more where the best decisions often meet it.", squared_error, .degree = 2};
