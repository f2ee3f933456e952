/* The table of losses, and those that look at the prediction alone. */
#include "loss.h"

static void squared_error(struct loss_case *loss, const float *weights)
{
    const int tiles = grid_size(loss->shape->grid);
    double sum = 0;
    for (int i = 0; i < tiles; i++) {
        const float error = loss->predicted[i] - loss->truth[i];
        const float weighted = weights ? weights[i] * error : error;
        sum += weighted * error;
        loss->gradient[i] = 2 * weighted / (float)tiles;
    }
    loss->value = sum / tiles;
    loss->perturbed_count = 0;
}

static bool loss_squared(struct loss_case *loss, struct error *err)
{
    (void)err;
    squared_error(loss, NULL);
    return true;
}

static bool loss_weighted(struct loss_case *loss, struct error *err)
{
    (void)err;
    squared_error(loss, loss->calibration->tile_weights);
    return true;
}

const char *const loss_names[] = {
    [LOSS_SQUARED] = "squared",
    [LOSS_WEIGHTED] = "weighted",
    [LOSS_FENCHEL_YOUNG] = "fenchel-young",
    [LOSS_SPO_PLUS] = "spo+",
    [LOSS_BLACKBOX] = "blackbox",
    NULL,
};

const struct loss_row loss_table[] = {
    [LOSS_SQUARED] = {loss_squared, 2, false},
    [LOSS_WEIGHTED] = {loss_weighted, 2, false},
    [LOSS_FENCHEL_YOUNG] = {loss_fenchel_young, 1, true},
    [LOSS_SPO_PLUS] = {loss_spo_plus, 1, true},
    [LOSS_BLACKBOX] = {loss_blackbox, 1, true},
};
