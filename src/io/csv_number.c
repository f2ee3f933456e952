#include "csv_number.h"

#include <fnmatch.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/vector.h"

enum { NUMBER_MAX_LENGTH = 400, EXACT_DIGITS = 15, ROUGH_DIGITS = 19 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Up to 15 digits and their power of ten are exact doubles, so their quotient is rounded right.
 * Longer numbers, and exponents, are taken only if `rough` will do. */
ALWAYS_INLINE bool parse_short(const char *text, bool rough, struct written_number *number)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint64_t digits = 0;
    int whole = 0, decimals = 0;
    const char *next = text;
    for (; is_digit(*next); next++, whole++)
        digits = 10 * digits + (uint64_t)(*next - '0');
    char mark = '\0';
    if (*next == '.' || *next == ',')
        for (mark = *next++; is_digit(*next); next++)
            if (whole + decimals < ROUGH_DIGITS) {
                digits = 10 * digits + (uint64_t)(*next - '0');
                decimals++;
            }
    number->mark = mark;
    number->ambiguous = decimals == 3 && whole >= 1 && whole <= 3 && *text != '0' && !*next;
    if (whole + decimals == 0 || whole + decimals > (rough ? ROUGH_DIGITS : EXACT_DIGITS) ||
        (whole + decimals == ROUGH_DIGITS && digits < 1000000000))
        return false;
    if (rough && (*next == 'e' || *next == 'E') && (next[1] == '+' || next[1] == '-') &&
        is_digit(next[2]) && is_digit(next[3])) {
        decimals += (next[1] == '-' ? 1 : -1) * (10 * (next[2] - '0') + next[3] - '0');
        next += 4;
    }
    if (*next || decimals < 0 || decimals > 22)
        return false;
    number->value = (double)digits / powers[decimals];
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

ALWAYS_INLINE bool parse(const char *text, bool rough, struct written_number *number)
{
    const bool typeset_minus = *text == '\xe2' && !strncmp(text, "\u2212", 3);
    const bool negative = *text == '-' || typeset_minus;
    text += typeset_minus ? 3 : *text == '-' || *text == '+';
    if (!parse_short(text, rough, number) && !parse_long(text, number))
        return false;
    if (negative)
        number->value = -number->value;
    return true;
}

bool written_number_parse(const char *text, struct written_number *number)
{
    return parse(text, false, number);
}

bool written_number_parse_rough(const char *text, struct written_number *number)
{
    return parse(text, true, number);
}
