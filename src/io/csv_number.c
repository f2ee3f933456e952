#include "csv_number.h"

#include <fnmatch.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_MAX_LENGTH = 400, EXACT_DIGITS = 15 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Up to 15 digits and their power of ten are exact doubles, so their quotient is rounded right. */
static bool parse_short(const char *text, struct written_number *number)
{
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    uint64_t digits = 0;
    int whole = 0, decimals = 0;
    const char *next = text;
    for (; is_digit(*next); next++, whole++)
        digits = 10 * digits + (uint64_t)(*next - '0');
    char mark = '\0';
    if (*next == '.' || *next == ',')
        for (mark = *next++; is_digit(*next); next++, decimals++)
            digits = 10 * digits + (uint64_t)(*next - '0');
    if (*next || whole + decimals == 0 || whole + decimals > EXACT_DIGITS)
        return false;
    number->value = (double)digits / powers[decimals];
    number->mark = mark;
    number->ambiguous = decimals == 3 && whole >= 1 && whole <= 3 && *text != '0';
    return true;
}

/* Removes the signs between thousands, if they stand where they should. */
static void remove_group_signs(char *text)
{
    static const char *const signs[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019", NULL};
    for (const char *const *sign = signs; *sign; sign++) {
        char pattern[64];
        snprintf(pattern, sizeof pattern, "[1-9]?([0-9])?([0-9])+(%s[0-9][0-9][0-9])?(%s*([0-9]))",
                 *sign,
                 **sign == ','   ? "."
                 : **sign == '.' ? ","
                                 : "[.,]");
        if (!strstr(text, *sign) || fnmatch(pattern, text, FNM_EXTMATCH) != 0)
            continue;
        for (char *at; (at = strstr(text, *sign));)
            memmove(at, at + strlen(*sign), strlen(at + strlen(*sign)) + 1);
        return;
    }
}

static bool parse_long(const char *text, struct written_number *number)
{
    char plain[NUMBER_MAX_LENGTH], *end;
    if (!memccpy(plain, text, '\0', sizeof plain) || strpbrk(text, "xX") || strchr("+- ", *text))
        return false;
    const char *sign = text + strspn(text, "0123456789");
    if (sign > text && *sign &&
        strspn(sign + 1, "0123456789") <= 3) /* spares long decimals the search */
        remove_group_signs(plain);
    char *mark = strpbrk(plain, ".,");
    *number = (struct written_number){0};
    if (mark) {
        number->mark = *mark;
        *mark = '.';
    }
    number->value = strtod(plain, &end);
    return end != plain && !*end;
}

bool written_number_parse(const char *text, struct written_number *number)
{
    const bool typeset_minus = *text == '\xe2' && !strncmp(text, "\u2212", 3);
    const bool negative = *text == '-' || typeset_minus;
    text += typeset_minus ? 3 : *text == '-' || *text == '+';
    if (!parse_short(text, number) && !parse_long(text, number))
        return false;
    if (negative)
        number->value = -number->value;
    return true;
}
