#include "output.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "opo/base/clock.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/file.h"

enum { BAR_WIDTH = 16, JSON_DIGITS = 15 };

static bool bar_on_screen;

FILE *output_stream(void)
{
    static FILE *stream;
    if (!stream)
        stream = file_guard_terminal(stdout);
    progress_clear();
    return stream;
}

bool output_json(json_t *value, struct error *err)
{
    OWNED(free) char *text = value ? json_dumps(value, JSON_REAL_PRECISION(JSON_DIGITS)) : NULL;
    json_decref(value);
    if (!text)
        return FAIL(err, "cannot put the result as JSON");
    fprintf(output_stream(), "%s\n", text);
    return true;
}

json_t *output_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *output_text(const char *text)
{
    json_t *string = json_string(text);
    OWNED(free) char *mended = string ? NULL : strdup(text);
    return mended ? json_string(text_make_printable(mended)) : string;
}

PRINTF_LIKE(3, 0)
static void print_line(FILE *stream, const char *prefix, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return;
    progress_clear();
    fprintf(stream, "%s%s\n", prefix, text_make_printable(text));
    free(text);
}

void output_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stdout, "", format, arguments);
    va_end(arguments);
}

void output_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, "opo: ", format, arguments);
    va_end(arguments);
}

void progress_show(struct progress *progress, double fraction, const char *format, ...)
{
    const double now = clock_seconds();
    if (progress->started == 0)
        *progress = (struct progress){now, fraction, now};
    if (now - progress->drawn < 0.1)
        return;
    progress->drawn = now;
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
        return;
    char detail[256], line[384] = "[";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    for (int i = 0; i < BAR_WIDTH; i++)
        text_append(line, sizeof line, "%c", i + 0.5 < fraction * BAR_WIDTH ? '#' : '-');
    text_append(line, sizeof line, "] %3.0f%%", 100 * fraction);
    const double gained = fraction - progress->first_fraction;
    if (gained > 1e-4) {
        const long left = lround((now - progress->started) * (1 - fraction) / gained);
        text_append(line, sizeof line, " %ld:%02ld left", left / 60, left % 60);
    }
    text_append(line, sizeof line, "  %s", detail);
    line[CLAMP((window.ws_col ? window.ws_col : 80) - 1, 0, (int)sizeof line - 1)] = '\0';
    fprintf(stderr, "\r%s\033[K", text_make_printable(line));
    bar_on_screen = true;
}

void progress_clear(void)
{
    if (bar_on_screen)
        fputs("\r\033[K", stderr);
    bar_on_screen = false;
}

static void show_progress(void *context, double fraction, const char *activity)
{
    progress_show(context, fraction, "%s", activity);
}

static void show_note(void *context, const char *text)
{
    (void)context;
    output_note("%s", text);
}

const struct progress_callbacks terminal_notes = {.note = show_note};

struct progress_callbacks terminal_progress(struct progress *progress)
{
    return (struct progress_callbacks){catch_interrupts(), show_progress, show_note, progress};
}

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
