/* Small jobs on UTF-8 text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "opo/base/error.h"

/* Gives `text`, with '?' for control characters and broken UTF-8, so no terminal acts on it. */
char *text_make_printable(char *text);

/* Decodes the character at *text and moves past it. A broken byte gives '?'. */
uint32_t text_next_character(const char **text);

/* In a terminal's columns: 0 for a combining character, and 1 for one that it cannot show. */
int character_width(uint32_t code);
int printed_width(const char *text);

/* Adds to the string in `buffer`, cutting what does not fit. */
void text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

/* Whether `word` is one of those between spaces in `list`, in any letter case. */
bool text_among(const char *word, const char *list);

/* One letter more, less, other or out of turn. Names that differ in their first letter or in a
 * digit, such as x1, y1 and y2, are meant to. */
bool text_is_slip(const char *a, const char *b);

/* True only if all of `text` is one finite number. */
bool text_to_real(const char *text, double *value);
bool text_to_int(const char *text, int *value);

/* The shortest decimal form that reads back as the same number. */
void text_from_real(char *buffer, size_t size, double value);
