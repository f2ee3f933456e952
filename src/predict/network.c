#include "network.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct name name_format(const char *format, ...)
{
    struct name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

size_t model_add_weights(struct model *model, struct name name, struct shape shape,
                         struct weight_start start)
{
    model->starts[model->place_count] = start;
    struct tensor_place *place = &model->places[model->place_count++];
    memcpy(place->name, name.text, sizeof place->name);
    place->offset = model->weight_count;
    size_t count = 1;
    for (; place->rank < TENSOR_MAX_RANK && shape.sizes[place->rank]; place->rank++) {
        place->shape[place->rank] = shape.sizes[place->rank];
        count *= (size_t)shape.sizes[place->rank];
    }
    model->weight_count += count;
    return place->offset;
}

size_t model_add_matrix(struct model *model, struct name name, struct shape shape,
                        struct weight_start start)
{
    model->places[model->place_count].hidden_matrix = true;
    return model_add_weights(model, name, shape, start);
}

float *pass_floats(struct model_pass *pass, int rows, int columns)
{
    const size_t count = (size_t)rows * columns;
    pass->float_count += count;
    return pass->float_count <= MAX_PASS_FLOATS ? arena_take(&pass->arena, count, sizeof(float))
                                                : NULL;
}

float *pass_add_values(struct model_pass *pass, struct name name, int rows, int columns)
{
    float *values = pass_floats(pass, rows, columns);
    struct activation *activation = &pass->activations[pass->activation_count++];
    *activation = (struct activation){.rows = rows, .columns = columns, .values = values};
    memcpy(activation->name, name.text, sizeof activation->name);
    return values;
}

struct signal pass_add_signal(struct model_pass *pass, struct name name, int rows, int columns)
{
    const struct signal signal = {pass_add_values(pass, name, rows, columns),
                                  pass_floats(pass, rows, columns)};
    pass->activations[pass->activation_count - 1].gradient = signal.gradient;
    return signal;
}
