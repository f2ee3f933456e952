/* A list of ROW(CONSTANT, "name", object) expands to an enum, its names and its table, so that the
 * three cannot disagree. */
#pragma once

#define ROW_CONSTANT(constant, name, object) constant,
#define ROW_NAME(constant, name, object) name,
#define ROW_ADDRESS(constant, name, object) &(object),
