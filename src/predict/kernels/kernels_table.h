/* Compiles every kernel for the including file's LANES and KERNEL_TARGET, as KERNEL_TABLE. */
#pragma once

#include "kernels_attention.h"
#include "kernels_matrix.h"
#include "kernels_rows.h"
#include "kernels_winograd.h"

const struct kernels KERNEL_TABLE = {
    .multiply = multiply,
    .outer = outer,
    .add_rows = add_rows,
    .dot_rows = dot_rows,
    .gelu = gelu,
    .exponentials = exponentials,
    .normalise = normalise,
    .normalise_backward = normalise_backward,
    .expand = expand,
    .collect = collect,
    .attend = attend,
    .attend_backward = attend_backward,
};
