/* The state from outside: one block to copy, or named tensors. */
#include <string.h>

#include "../parts.h"

size_t trainer_state_size(const struct trainer *trainer)
{
    return trainer->state.size;
}

void trainer_save(const struct trainer *trainer, void *state)
{
    memcpy(state, trainer->state.block, trainer->state.size);
}

void trainer_restore(struct trainer *trainer, const void *state)
{
    memcpy(trainer->state.block, state, trainer->state.size);
    predictor_load(trainer->predictor, trainer->state.weights.values);
}

const struct tensor *trainer_tensors(const struct trainer *trainer, int *count)
{
    *count = trainer->state.tensor_count;
    return trainer->state.tensors;
}

const struct tensor *trainer_tensor(const struct trainer *trainer, const char *name)
{
    for (int i = 0; i < trainer->state.tensor_count; i++)
        if (strcmp(trainer->state.tensors[i].name, name) == 0)
            return &trainer->state.tensors[i];
    return NULL;
}

bool trainer_reload(struct trainer *trainer, struct error *err)
{
    predictor_load(trainer->predictor, trainer->state.weights.values);
    return state_check(&trainer->state, &trainer->context, err);
}
