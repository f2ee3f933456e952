#include "csv_number.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_MAX_LENGTH = 400, EXACT_DIGITS = 15 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int count_digits(const char *text)
{
    int count = 0;
    while (is_digit(text[count]))
        count++;
    return count;
}

/* The length of a sign between thousands at `text`, if three digits follow it; else 0. */
static int group_sign(const char *text)
{
    static const char *const signs[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019", NULL};
    for (const char *const *sign = signs; *sign; sign++) {
        const size_t length = strlen(*sign);
        if (!strncmp(text, *sign, length) && count_digits(text + length) == 3)
            return (int)length;
    }
    return 0;
}

/* Copies the whole part without the signs between its thousands, and returns what follows it. A
 * lone point or comma is left, to be read as the decimal mark. */
static const char *copy_whole_part(const char *text, char **plain)
{
    const int leading = count_digits(text);
    *plain = mempcpy(*plain, text, (size_t)leading);
    const char *sign = text + leading, *next = sign;
    const int length = leading >= 1 && leading <= 3 && *text != '0' ? group_sign(sign) : 0;
    if (!length || (strchr(".,", *sign) && sign[4] != '.' && sign[4] != ','))
        return next;
    for (; !strncmp(next, sign, (size_t)length) && group_sign(next); next += length + 3)
        *plain = mempcpy(*plain, next + length, 3);
    return *next == *sign ? sign : next;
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

static bool parse_long(const char *text, struct written_number *number)
{
    char plain[NUMBER_MAX_LENGTH + 1], *rest = plain, *end;
    if (strlen(text) > NUMBER_MAX_LENGTH || strpbrk(text, "xX") || strchr("+- ", *text))
        return false;
    const char *following = copy_whole_part(text, &rest);
    memcpy(rest, following, strlen(following) + 1);
    *number = (struct written_number){0};
    if (*rest == '.' || *rest == ',') {
        number->mark = *rest;
        *rest = '.';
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
