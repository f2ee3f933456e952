/* The pieces of a problem file: places, names, and entries alone or in vectors and matrices. A
 * place is a path into the JSON, as in constraints[0].max. */
#pragma once

#include "opo/decide/problem.h"

enum { PLACE_SIZE = 512 };

struct reader {
    struct problem *problem;
    json_t *variables, *symbols; /* name to index; signals are numbered after the unknowns */
    json_t *formulas;            /* text to index */
    const json_t *names;         /* NULL, or as keys the texts that are not to be formulas */
    struct slot *slots;
    int slot_count, slot_capacity;
    char place[PLACE_SIZE];
    struct error *err;
};

/* Extends the place, and gives the length at which reader_leave() restores it. */
size_t reader_enter_key(struct reader *reader, const char *key);
size_t reader_enter_index(struct reader *reader, size_t index);

/* Is true, to end a chain of steps. A failure leaves the place standing, for its message. */
bool reader_leave(struct reader *reader, size_t length);

bool reader_add_name(struct reader *reader, json_t *names, const char *name);

/* `known` lists the keys, each between spaces. */
bool reader_check_keys(struct reader *reader, json_t *object, const char *known);
bool reader_number(struct reader *reader, const json_t *value, double *number);
bool reader_entry(struct reader *reader, const json_t *value, struct slot slot, double *entry);

/* Each takes a list, or an object by variable name. Bounds may also be one entry for all. */
bool reader_vector(struct reader *reader, json_t *value, struct slot slot, double *entries);
bool reader_matrix(struct reader *reader, json_t *value, struct slot slot, double *entries);
bool reader_bounds(struct reader *reader, json_t *value, struct slot slot, double *entries);

/* An objective's terms of one kind, as a vector whose elements are weights or objects. */
bool reader_terms(struct reader *reader, json_t *value, int objective, enum term_kind kind);

/* Up to the rounding of its entries; if not, gives a place below the diagonal where it fails. */
bool rounding_is_symmetric(const double *matrix, int n, int *row, int *column);

/* Makes the objective's matrix symmetric. If it is `whole`, with no names in it, and convex but for
 * rounding, gives it the ridge that makes it convex. */
bool rounding_settle(struct objective *objective, int n, bool whole, struct error *err);
