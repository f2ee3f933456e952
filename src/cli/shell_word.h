/* For commands that opo prints for the user to run. */
#pragma once

#include <stdio.h>

/* Writes the word so that a shell reads it back as it is. */
void shell_word_write(FILE *stream, const char *word);
