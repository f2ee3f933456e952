#include "prompt.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../terminal/keys.h"
#include "opo/base/macros.h"

static void forget_choices(struct prompt *prompt)
{
    arena_done(&prompt->choices.arena);
    prompt->choices = (struct completions){0};
    prompt->chosen = -1;
}

/* Replaces what lies between `from` and the caret, if the result fits. */
static void replace(struct prompt *prompt, size_t from, const char *text, size_t length)
{
    const size_t rest = strlen(prompt->text + prompt->caret) + 1;
    if (from + length + rest > sizeof prompt->text)
        return;
    memmove(prompt->text + from + length, prompt->text + prompt->caret, rest);
    memcpy(prompt->text + from, text, length);
    prompt->caret = from + length;
}

static void set_text(struct prompt *prompt, const char *text)
{
    snprintf(prompt->text, sizeof prompt->text, "%s", text);
    prompt->caret = strlen(prompt->text);
}

void prompt_open(struct prompt *prompt, const char *text)
{
    prompt->open = true;
    prompt->recalled = 0;
    set_text(prompt, text);
}

void prompt_close(struct prompt *prompt)
{
    prompt->open = false;
    forget_choices(prompt);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t character_before(const char *text, size_t at)
{
    while (at > 0 && continues_character(text[--at]))
        continue;
    return at;
}

static size_t character_after(const char *text, size_t at)
{
    while (text[at] && continues_character(text[++at]))
        continue;
    return at;
}

static size_t word_before(const char *text, size_t at)
{
    while (at > 0 && text[at - 1] == ' ')
        at--;
    while (at > 0 && text[at - 1] != ' ')
        at--;
    return at;
}

static char *past_line(struct prompt *prompt, int back)
{
    return prompt->history[(prompt->entered - back) % PROMPT_HISTORY];
}

static void recall(struct prompt *prompt, int back)
{
    if (back < 0 || back > MIN(prompt->entered, PROMPT_HISTORY))
        return;
    if (prompt->recalled == 0)
        memcpy(prompt->draft, prompt->text, PROMPT_SIZE);
    prompt->recalled = back;
    set_text(prompt, back ? past_line(prompt, back) : prompt->draft);
}

static void remember(struct prompt *prompt)
{
    if (!*prompt->text || (prompt->entered && strcmp(prompt->text, past_line(prompt, 1)) == 0))
        return;
    prompt->entered++;
    memcpy(past_line(prompt, 1), prompt->text, PROMPT_SIZE);
}

static size_t shared_start(const struct completions *choices)
{
    const char *first = choices->words[0];
    size_t length = strlen(first);
    for (int i = 1; i < choices->count; i++)
        while (strncmp(first, choices->words[i], length) != 0)
            length = character_before(first, length);
    return length;
}

/* The first Tab completes what is certain and shows the choices; the next ones go through them. */
static void complete(struct prompt *prompt, struct session *session, int direction)
{
    struct completions *choices = &prompt->choices;
    if (choices->count > 1) {
        const int from = prompt->chosen < 0 && direction < 0 ? 0 : prompt->chosen;
        prompt->chosen = (from + direction + choices->count) % choices->count;
        const char *word = choices->words[prompt->chosen];
        replace(prompt, choices->start, word, strlen(word));
        return;
    }
    char typed[PROMPT_SIZE];
    snprintf(typed, sizeof typed, "%.*s", (int)prompt->caret, prompt->text);
    forget_choices(prompt);
    session_complete(session, typed, choices);
    if (choices->count > 0)
        replace(prompt, choices->start, choices->words[0], shared_start(choices));
    if (choices->count == 1 && prompt->caret > 0 && prompt->text[prompt->caret - 1] != '/')
        replace(prompt, prompt->caret, " ", 1);
}

static void insert(struct prompt *prompt, int key)
{
    char bytes[MB_LEN_MAX];
    const int length = key >= ' ' && key < PRESS_UP ? wctomb(bytes, key) : 0;
    if (length > 0)
        replace(prompt, prompt->caret, bytes, (size_t)length);
}

static void edit(struct prompt *prompt, int key)
{
    const size_t caret = prompt->caret;
    if (keys_contain("Left Ctrl-B", key)) {
        prompt->caret = character_before(prompt->text, caret);
    } else if (keys_contain("Right Ctrl-F", key)) {
        prompt->caret = character_after(prompt->text, caret);
    } else if (keys_contain("Home Ctrl-A", key)) {
        prompt->caret = 0;
    } else if (keys_contain("End Ctrl-E", key)) {
        prompt->caret = strlen(prompt->text);
    } else if (keys_contain("Up Ctrl-P", key)) {
        recall(prompt, prompt->recalled + 1);
    } else if (keys_contain("Down Ctrl-N", key)) {
        recall(prompt, prompt->recalled - 1);
    } else if (keys_contain("Delete Ctrl-D", key)) {
        prompt->caret = character_after(prompt->text, caret);
        replace(prompt, caret, "", 0);
    } else if (key == PRESS_BACKSPACE) {
        replace(prompt, character_before(prompt->text, caret), "", 0);
    } else if (key == CONTROL('W')) {
        replace(prompt, word_before(prompt->text, caret), "", 0);
    } else if (key == CONTROL('U')) {
        replace(prompt, 0, "", 0);
    } else if (key == CONTROL('K')) {
        prompt->text[caret] = '\0';
    } else {
        insert(prompt, key);
    }
}

bool prompt_press(struct prompt *prompt, struct session *session, int key)
{
    if (key == PRESS_TAB || key == PRESS_BACK_TAB) {
        complete(prompt, session, key == PRESS_TAB ? 1 : -1);
        return false;
    }
    forget_choices(prompt);
    if (key == PRESS_ENTER)
        remember(prompt);
    if (key == PRESS_ENTER || key == PRESS_ESCAPE || (key == PRESS_BACKSPACE && !*prompt->text))
        prompt_close(prompt);
    else
        edit(prompt, key);
    return key == PRESS_ENTER;
}

static void draw_choices(const struct prompt *prompt, struct area above)
{
    enum { MOST_ROWS = 12 };
    const struct completions *choices = &prompt->choices;
    int width = 1;
    for (int i = 0; i < choices->count; i++)
        width = MAX(width, drawn_width(choices->words[i]) + 2);
    const int across = MAX((above.width - 1) / width, 1);
    const int rows = MIN((choices->count + across - 1) / across, MOST_ROWS);
    const int first = MAX(prompt->chosen, 0) / (rows * across) * rows * across;
    const struct area list = area_cut_bottom(&above, rows);
    area_clear(list);
    for (int i = first; i < choices->count; i++)
        draw_text(list, 1 + i % across * width, (i - first) / across,
                  i == prompt->chosen ? INK_ACCENT | REVERSE : INK_ACCENT, "%s", choices->words[i]);
}

static void draw_usage(const struct prompt *prompt, const struct session *session, struct area line)
{
    const size_t length = strcspn(prompt->text, " ");
    area_clear(line);
    const struct verb *verb;
    for (int i = 0; (verb = session_verb(session, i)); i++) {
        if (strlen(verb->name) == length && strncmp(verb->name, prompt->text, length) == 0) {
            const int x = draw_text(line, 1, 0, INK_ACCENT, "%s %s", verb->name, verb->operands);
            draw_text(line, x + 2, 0, INK_FAINT, "%s", verb->help);
            return;
        }
    }
    draw_text(line, 1, 0, INK_FAINT, "Tab completes, ↑ ↓ recall, Enter runs, Esc cancels");
}

void prompt_draw(const struct prompt *prompt, const struct session *session, struct area screen)
{
    const struct area line = area_cut_bottom(&screen, 1);
    if (prompt->choices.count > 1)
        draw_choices(prompt, screen);
    else
        draw_usage(prompt, session, area_cut_bottom(&screen, 1));

    char before[PROMPT_SIZE];
    snprintf(before, sizeof before, "%.*s", (int)prompt->caret, prompt->text);
    /* A long line slides left to keep the caret in sight. */
    const int start = MIN(1, line.width - 5 - drawn_width(before));
    area_clear(line);
    const int caret = draw_text(line, start, 0, INK_PLAIN, "%s", before);
    draw_text(line, caret, 0, INK_PLAIN, "%s", prompt->text + prompt->caret);
    draw_glyph(line, 0, 0, INK_ACCENT | BOLD, ':');
    area_add_flags(area_part(line, caret, 0, 1, 1), CELL_REVERSE);
}
