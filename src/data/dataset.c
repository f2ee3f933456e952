#include "dataset_kind.h"

const char *const split_names[] = {"train", "val", "test", NULL};

void dataset_close(struct dataset *data)
{
    if (!data)
        return;
    data->kind->close(data);
    decision_delete(data->problem);
    arena_done(&data->arena);
    free(data);
}

const struct data_counts *dataset_counts(const struct dataset *data)
{
    return &data->counts;
}

int dataset_count(const struct dataset *data, enum split split)
{
    return data->rows[split];
}

const struct decision_problem *dataset_problem(const struct dataset *data)
{
    return data->problem;
}

int dataset_width(const struct dataset *data, int sensor)
{
    return data->widths ? data->widths[sensor] : data->counts.readings;
}

const struct map_shape *dataset_shape(const struct dataset *data)
{
    return data->shape;
}

void dataset_readings(const struct dataset *data, enum split split, int row, const uint8_t *wanted,
                      float *readings)
{
    data->kind->readings(data, split, row, wanted, readings);
}

void dataset_costs(const struct dataset *data, enum split split, int row, float *costs)
{
    data->kind->costs(data, split, row, costs);
}

uint64_t dataset_add_split(const struct dataset *data, enum split split, uint64_t identity)
{
    return data->kind->add_split(data, split, identity);
}

uint64_t dataset_identity(const struct dataset *data)
{
    const uint64_t shared = data->kind->shared_identity(data);
    return dataset_add_split(data, SPLIT_VAL, dataset_add_split(data, SPLIT_TRAIN, shared));
}
