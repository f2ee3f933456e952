#include "opo/train/settings.h"

#define DECLARE_LOSS(constant, name, object) extern const struct loss_row object;
#define DECLARE_PI_UPDATE(constant, name, object) extern const struct pi_update_row object;
LOSSES(DECLARE_LOSS)
PI_UPDATES(DECLARE_PI_UPDATE)

const char *const loss_names[] = {LOSSES(ROW_NAME) NULL};
const char *const pi_update_names[] = {PI_UPDATES(ROW_NAME) NULL};

const struct pi_update_row pi_fixed = {.explanation = "π stays as it started."};

const struct loss_row *loss_of(const struct settings *settings)
{
    static const struct loss_row *const rows[] = {LOSSES(ROW_ADDRESS)};
    return rows[settings->loss];
}

const struct pi_update_row *pi_update_of(const struct settings *settings)
{
    static const struct pi_update_row *const rows[] = {PI_UPDATES(ROW_ADDRESS)};
    return rows[settings->pi_update];
}
