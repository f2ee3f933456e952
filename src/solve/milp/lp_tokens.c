#include "lp_tokens.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opo/base/macros.h"

#define BLANKS " \t\f\v"
#define DIGITS "0123456789"

/* Longer ones first. A space stands for any run of blanks. */
static const struct {
    enum lp_section section;
    const char *words;
} keywords[] = {
    {LP_UNSUPPORTED, "general constraints|user cuts|semi-continuous|semi-integer|semis|semi|sos|"
                     "sos1|sos2|pwlobj|pwl|scenario|indicators|"},
    {LP_MINIMISE, "minimize|minimise|minimum|min|"},
    {LP_MAXIMISE, "maximize|maximise|maximum|max|"},
    {LP_CONSTRAINTS, "subject to|such that|s.t.|st.|st|lazy constraints|"},
    {LP_BOUNDS, "bounds|bound|"},
    {LP_GENERAL, "generals|general|gen|integers|integer|int|"},
    {LP_BINARY, "binaries|binary|bin|"},
    {LP_END, "end|"},
};

/* Where `word`, which ends at a bar, ends in the text; NULL if the text starts otherwise. */
static const char *after_word(const char *text, const char *word)
{
    for (; *word != '|'; word++) {
        if (*word == ' ' && isblank((unsigned char)*text))
            text += strspn(text, BLANKS);
        else if (tolower((unsigned char)*text++) != *word)
            return NULL;
    }
    return strchr(BLANKS "\n:\\", *text) ? text : NULL;
}

static void take(struct lp_scanner *scanner, int kind, const char *end)
{
    snprintf(scanner->text, LP_NAME_SIZE, "%.*s", (int)MIN(end - scanner->rest, LP_NAME_SIZE),
             scanner->rest);
    scanner->kind = kind;
    scanner->rest = end;
}

/* A variable or a constraint may be named like a keyword, so what follows the word decides. */
static bool opens_section(const struct lp_scanner *scanner, enum lp_section section,
                          const char *rest, bool indented)
{
    const bool colon = *rest == ':';
    rest += colon + strspn(rest + colon, BLANKS);
    const bool alone = strchr("\n\\", *rest);
    if (section <= LP_MAXIMISE)
        return scanner->section == LP_START;
    if (section == LP_CONSTRAINTS && scanner->section < LP_CONSTRAINTS)
        return true;
    if (colon)
        return alone;
    /* PuLP lists whole variables a line each and not indented, under titles with capitals. */
    const bool listing = scanner->section == LP_GENERAL || scanner->section == LP_BINARY;
    if (milp_find(scanner->milp, scanner->text) >= 0)
        return alone && !indented &&
               !(listing && scanner->capitals && islower((unsigned char)*scanner->text));
    return alone || (!strchr("+-<>=", *rest) && !after_word(rest, "free|"));
}

static bool scan_keyword(struct lp_scanner *scanner, bool indented)
{
    const char *start = scanner->rest;
    for (int k = 0; k < COUNT_OF(keywords); k++) {
        for (const char *word = keywords[k].words; *word; word = strchr(word, '|') + 1) {
            const char *end = after_word(start, word);
            if (!end)
                continue;
            take(scanner, TOKEN_SECTION, end);
            end += strspn(end, BLANKS);
            const bool opens = opens_section(scanner, keywords[k].section, end, indented);
            scanner->rest = opens ? end + (*end == ':') : start;
            scanner->section = opens ? keywords[k].section : scanner->section;
            scanner->capitals = opens ? isupper((unsigned char)*start) : scanner->capitals;
            return opens;
        }
    }
    return false;
}

/* Not by strtod() alone, to which 0x1 is a number. */
static const char *after_number(const char *text)
{
    text += strspn(text, DIGITS);
    if (*text == '.')
        text += 1 + strspn(text + 1, DIGITS);
    if (tolower((unsigned char)*text) != 'e')
        return text;
    const char *exponent = text + 1 + (text[1] == '+' || text[1] == '-');
    return isdigit((unsigned char)*exponent) ? exponent + strspn(exponent, DIGITS) : text;
}

/* Anything goes inside square brackets, as in x[a-b,2]. */
static const char *after_name(const char *text)
{
    for (int depth = 0; !strchr(depth ? BLANKS "\n" : BLANKS "\n\\+-*^<>=:]", *text); text++)
        depth += (*text == '[') - (*text == ']');
    return text;
}

static void scan_name(struct lp_scanner *scanner)
{
    const char *end = after_name(scanner->rest), *next = end + strspn(end, BLANKS);
    take(scanner, end - scanner->rest < LP_NAME_SIZE ? TOKEN_NAME : '?', end);
    if (*next == ':') {
        scanner->kind = TOKEN_LABEL;
        scanner->rest = next + 1;
    } else if (!strcasecmp(scanner->text, "inf") || !strcasecmp(scanner->text, "infinity")) {
        scanner->kind = TOKEN_NUMBER;
        scanner->number = INFINITY;
    }
}

void lp_scan(struct lp_scanner *scanner)
{
    const char *at = scanner->rest, *margin = scanner->line ? NULL : at;
    scanner->line += !scanner->line;
    for (; *at && strchr(BLANKS "\n\\", *at); at += *at == '\\' ? strcspn(at, "\n") : 1) {
        if (*at == '\n') {
            scanner->line++;
            margin = at + 1;
        }
    }
    scanner->rest = at;
    scanner->starts_line = margin || !*at;
    if (margin && scan_keyword(scanner, at > margin))
        return;
    const char *word_end = margin ? after_name(at) : at; /* a label may start with a digit */
    if (isdigit((unsigned char)at[*at == '.']) && *word_end != ':') {
        take(scanner, TOKEN_NUMBER, after_number(at));
        scanner->number = strtod(scanner->text, NULL);
    } else if (*at && strchr("<>=", *at)) {
        const bool pair = at[1] == '=' || (*at == '=' && (at[1] == '<' || at[1] == '>'));
        take(scanner, pair && *at == '=' ? at[1] : *at, at + 1 + pair);
    } else if (strchr("+-*^:[]/,;.", *at)) {
        take(scanner, *at, at + (*at != '\0'));
    } else {
        scan_name(scanner);
    }
}
