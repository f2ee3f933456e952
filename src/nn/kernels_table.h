/* Compiles every kernel for the including file's LANES and KERNEL_TARGET, as KERNEL_TABLE. */
#pragma once

#include "kernels_matrix.h"

const struct kernels KERNEL_TABLE = {
    .multiply = multiply,
    .add_outer = add_outer,
    .add_rows = add_rows,
};
