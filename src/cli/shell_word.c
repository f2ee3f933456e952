#include "shell_word.h"

#include <stdbool.h>
#include <string.h>

void shell_word_write(FILE *stream, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    const char *quote = !*word || word[strspn(word, plain)] ? "'" : "";
    fputs(quote, stream);
    for (; *word; word++)
        fprintf(stream, *word == '\'' ? "'\\%c'" : "%c", *word);
    fputs(quote, stream);
}
