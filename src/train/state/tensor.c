#include "opo/train/trainer.h"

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
