/* The state from outside: one block to copy, or named tensors. */
#include <string.h>

#include "parts.h"

size_t tensor_count(const struct tensor *tensor)
{
    size_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count *= (size_t)tensor->shape[axis];
    return count;
}

size_t tensor_bytes(const struct tensor *tensor)
{
    static const size_t sizes[] = {
        [TENSOR_F32] = 4, [TENSOR_F64] = 8, [TENSOR_U8] = 1, [TENSOR_I32] = 4, [TENSOR_I64] = 8};
    return tensor_count(tensor) * sizes[tensor->type];
}

double tensor_value(const struct tensor *tensor, size_t index)
{
    switch (tensor->type) {
    case TENSOR_F32:
        return ((const float *)tensor->values)[index];
    case TENSOR_F64:
        return ((const double *)tensor->values)[index];
    case TENSOR_U8:
        return ((const uint8_t *)tensor->values)[index];
    case TENSOR_I32:
        return ((const int32_t *)tensor->values)[index];
    default:
        return (double)((const int64_t *)tensor->values)[index];
    }
}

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
