/* The screen's sentences are written for maps. For other data, their words are exchanged here. */
#include <ctype.h>
#include <string.h>

#include "loop_panels.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

/* A word also stands for its plural. Phrases come before their words. */
static const char *const table_words[][2] = {
    {"the drone's route", "the sensors bought"},
    {"the cost of every tile", "every coefficient of the objective"},
    {"route tile", "sensor"},
    {"no drone", "no sensors"},
    {"entered or left the route", "were bought or dropped"},
    {"photographed", "bought"},
    {"photo", "reading"},
    {"a look", "a sensor"},
    {"map", "row"},
    {"tile", "sensor"},
    {"route", "choice"},
    {"flight", "choice"},
    {"network", "model"},
    {"traveller", "solver"},
    {"shortest", "best"},
    {"as cheap as", "as good as"},
    {"dearer", "worse"},
};

/* The length of `word` if the text starts with it, capitalised or not; else 0. */
static size_t match(const char *text, const char *word)
{
    const size_t length = strlen(word);
    if (strncasecmp(text, word, length) != 0)
        return 0;
    return isalpha((unsigned char)text[length + (text[length] == 's')]) ? 0 : length;
}

static size_t find_other_word(const struct prediction *prediction, const char *text,
                              const char **other)
{
    size_t length = 0;
    for (int i = 0; prediction->table && !length && i < COUNT_OF(table_words); i++) {
        length = match(text, table_words[i][0]);
        *other = table_words[i][1];
    }
    if (!length && (length = match(text, "path")))
        *other = prediction->problem->kind->noun;
    if (!length && prediction->problem->maximise && (length = match(text, "cost")))
        *other = "value";
    if (!length && prediction->problem->maximise && (length = match(text, "argmin")))
        *other = "argmax";
    return length;
}

const char *reworded(const struct prediction *prediction, const char *text, char *words)
{
    for (const char *next = text; *next;) {
        const char *other = NULL;
        const bool starts = next == text || strchr(" |(", next[-1]);
        const size_t length = starts ? find_other_word(prediction, next, &other) : 0;
        if (length)
            text_append(words, WORDS_SIZE, "%c%s", isupper(*next) ? toupper(*other) : *other,
                        other + 1);
        else
            text_append(words, WORDS_SIZE, "%c", *next);
        next += MAX(length, 1);
    }
    return words;
}
