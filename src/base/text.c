#include "opo/base/text.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* mbrtowc would follow the locale, but files and messages are UTF-8 in every locale. */
uint32_t text_next_character(const char **text)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return '?';
    const int following = bytes[0] < 0xe0 ? 1 : bytes[0] < 0xf0 ? 2 : 3;
    uint32_t code = bytes[0] & 0x3fU >> following;
    for (int i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return '?';
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < smallest[following] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return '?';
    *text += following;
    return code;
}

char *text_make_printable(char *text)
{
    char *end = text;
    for (const char *next = text, *start = text; *next; start = next) {
        const uint32_t code = text_next_character(&next);
        const bool control = code < ' ' || code == '?' || (code >= 0x7f && code < 0xa0);
        const size_t length = control ? 1 : (size_t)(next - start);
        end = (char *)memmove(end, control ? "?" : start, length) + length;
    }
    *end = '\0';
    return text;
}

int character_width(uint32_t code)
{
    const int width = code >= 0x300 && code < 0x370 ? 0 : wcwidth((wchar_t)code);
    return width < 0 ? 1 : width;
}

int printed_width(const char *text)
{
    int columns = 0;
    while (*text)
        columns += character_width(text_next_character(&text));
    return columns;
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
    const size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

bool text_among(const char *word, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (strncasecmp(word, list, length) == 0 && !word[length])
            return true;
    }
    return false;
}

bool text_to_real(const char *text, double *value)
{
    char *end;
    const double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        return false;
    *value = number;
    return true;
}

bool text_to_int(const char *text, int *value)
{
    double number;
    if (!text_to_real(text, &number) || number != floor(number) || fabs(number) > INT_MAX)
        return false;
    *value = (int)number;
    return true;
}

void text_from_real(char *buffer, size_t size, double value)
{
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(buffer, size, "%.*g", digits, value);
        if (strtod(buffer, NULL) == value)
            return;
    }
}

bool text_is_slip(const char *a, const char *b)
{
    size_t same = 0;
    while (a[same] && tolower((unsigned char)a[same]) == tolower((unsigned char)b[same]))
        same++;
    a += same;
    b += same;
    const bool in_a = same && isalpha((unsigned char)*a), in_b = same && isalpha((unsigned char)*b);
    if ((in_a && !strcasecmp(a + 1, b)) || (in_b && !strcasecmp(a, b + 1)))
        return true;
    return in_a && in_b &&
           ((same > 1 && !strcasecmp(a + 1, b + 1)) ||
            (a[0] == b[1] && a[1] == b[0] && !strcasecmp(a + 2, b + 2)));
}
