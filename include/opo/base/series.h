/* Values against steps, as a learning curve. */
#pragma once

struct series {
    int count;
    const double *steps, *values;
};
