/* OpenBLAS under a limit on memory (ulimit -v or -d).
 *
 * It maps a large buffer for each thread that is inside it, and retries for ever if there is no
 * room. So under a limit the buffers are mapped beforehand, while failing is still possible. */
#pragma once

#include "opo/base/error.h"

/* Call it first. OpenBLAS then has no threads of its own: opo shares out work in a fixed order. */
bool blas_start(struct error *err);

/* Makes room for up to `wanted` more threads to call OpenBLAS, and says for how many. */
int blas_admit(int wanted);
void blas_dismiss(int threads);
