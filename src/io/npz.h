/* The zip archives that NumPy writes. */
#pragma once

#include "opo/io/npy.h"

/* Makes `file`, an archive, hold only the array `name` or, for NULL, its only array. */
bool npz_narrow(struct file_map *file, const char *name, struct error *err);
