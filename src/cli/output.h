/* What commands print: results on standard output, progress and notes on standard error. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "opo/base/error.h"
#include "opo/base/progress.h"
#include "process.h"

/* Standard output, for results that are streamed. No terminal acts on what is written here. */
FILE *output_stream(void);

/* Prints one line and releases the value. NULL, from a failed json_pack(), is an error. */
bool output_json(json_t *value, struct error *err);

/* A number, or null where JSON has no form for it. */
json_t *output_number(double value);

/* A string, with '?' for what is not UTF-8, as in some files' names. */
json_t *output_text(const char *text);

/* One line of a readable result. Control characters are replaced, so users' text is safe here. */
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* One line "opo: ..." on standard error. */
void output_note(const char *format, ...) PRINTF_LIKE(1, 2);

/* For a command that the user is to run: a shell reads the word back as it is. */
void shell_word_write(FILE *stream, const char *word);

/* A bar with the time left; it shows only on a terminal. Start from {0}. */
struct progress {
    double started, first_fraction, drawn;
};
void progress_show(struct progress *progress, double fraction, const char *format, ...)
    PRINTF_LIKE(3, 4);
void progress_clear(void);

/* Shows that bar, and notes, and cancels on a signal. */
struct progress_callbacks terminal_progress(struct progress *progress);
extern const struct progress_callbacks terminal_notes; /* the notes alone */
