/* Reading a lesson, and wording its captions. */
#include "opo/session/lesson.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opo/base/assets.h"
#include "opo/base/text.h"

static const char format_name[] = "opo-lesson", blanks[] = " \t";

enum section { IN_HEADER, IN_SETTINGS, IN_COMMANDS, IN_STEP };

struct lesson_reader {
    struct lesson *lesson;
    int line;
    bool versioned;
    enum section section;
    struct lesson_script *script; /* of this section, or NULL */
    char *script_end;             /* in room for the commands of all sections */
    struct passage **passage_end;
    bool in_condition, may_else, has_settings;
};

static char *trim(char *text)
{
    text += strspn(text, blanks);
    for (size_t end = strlen(text); end > 0 && strchr(blanks, text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

/* Cuts the first word off *text. */
static const char *take_word(char **text)
{
    char *word = *text, *end = word + strcspn(word, blanks);
    *text = end + strspn(end, blanks);
    *end = '\0';
    return word;
}

static bool read_version(struct lesson_reader *reader, char *line, struct error *err)
{
    int version;
    if (strcasecmp(take_word(&line), format_name) != 0 || !text_to_int(line, &version) ||
        version < 1)
        return FAIL(err, "a lesson begins with the line '%s %d'", format_name, LESSON_VERSION);
    reader->versioned = true;
    return version <= LESSON_VERSION ||
           FAIL(err, "this is %s version %d, and this opo reads up to %d", format_name, version,
                LESSON_VERSION);
}

static bool read_setting(struct lesson_reader *reader, char *line, struct error *err)
{
    struct settings *settings = &reader->lesson->settings;
    const char *name = take_word(&line);
    name += strspn(name, "-");
    const bool sets_defaults = strcmp(name, "recipe") == 0 || strcmp(name, "table") == 0;
    if (sets_defaults && reader->has_settings)
        return FAIL(err, "the %s must come before the other settings", name);
    reader->has_settings = !sets_defaults;
    if (!option_set_named(settings_table, settings, name, line, err))
        return false;
    if (sets_defaults)
        settings_switch_recipe(settings, settings->recipe);
    return true;
}

static bool add_passage(struct lesson_reader *reader, enum passage_role role, const char *condition,
                        const char *text, struct error *err)
{
    struct passage *passage = ARENA_ARRAY(&reader->lesson->arena, struct passage, 1);
    if (!passage)
        return FAIL_MEMORY(err);
    *passage = (struct passage){NULL, role, condition, text, reader->line};
    *reader->passage_end = passage;
    reader->passage_end = &passage->next;
    if (role != PASSAGE_CONTINUED) {
        reader->in_condition = role != PASSAGE_ALWAYS;
        reader->may_else = condition != NULL;
    }
    return true;
}

static void begin_section(struct lesson_reader *reader, enum section section,
                          struct lesson_script *script)
{
    reader->section = section;
    reader->script = script;
    reader->in_condition = reader->may_else = false;
    if (script)
        *script = (struct lesson_script){reader->line, ++reader->script_end};
}

static bool begin_step(struct lesson_reader *reader, const char *title, struct error *err)
{
    struct lesson *lesson = reader->lesson;
    if (lesson->step_count == LESSON_MAX_STEPS)
        return FAIL(err, "a lesson may have %d steps at most", LESSON_MAX_STEPS);
    struct lesson_step *step = &lesson->steps[lesson->step_count++];
    *step = (struct lesson_step){.title = title, .line = reader->line};
    begin_section(reader, IN_STEP, &step->commands);
    reader->passage_end = &step->caption;
    return true;
}

static bool read_caption_tag(struct lesson_reader *reader, const char *tag, char *inside,
                             const char *text, struct error *err)
{
    struct lesson *lesson = reader->lesson;
    if (reader->section != IN_STEP)
        return FAIL(err, "[%s] belongs in a [step]", tag);
    if (strcasecmp(tag, "if") == 0)
        return add_passage(reader, PASSAGE_IF, inside, text, err);
    if (strcasecmp(tag, "try") == 0) {
        reader->passage_end = &lesson->steps[lesson->step_count - 1].task;
        return *reader->passage_end ? FAIL(err, "a step may have one [try]")
                                    : add_passage(reader, PASSAGE_ALWAYS, NULL, text, err);
    }
    if (!reader->may_else)
        return FAIL(err, "[else] must follow an [if ...]");
    if (!*inside)
        return add_passage(reader, PASSAGE_ELSE, NULL, text, err);
    return strcasecmp(take_word(&inside), "if") == 0
               ? add_passage(reader, PASSAGE_ELSE, inside, text, err)
               : FAIL(err, "write [else] or [else if ...]");
}

/* A comparison may hold brackets of its own, as in [if pi[0,0] > 1]. */
static char *closing_bracket(char *open)
{
    int depth = 0;
    for (char *at = open; *at; at++)
        if ((depth += (*at == '[') - (*at == ']')) == 0)
            return at;
    return NULL;
}

static bool read_tag(struct lesson_reader *reader, char *line, struct error *err)
{
    struct lesson *lesson = reader->lesson;
    char *close = closing_bracket(line);
    if (!close)
        return FAIL(err, "this [ is not closed");
    *close = '\0';
    char *inside = trim(line + 1);
    const char *tag = take_word(&inside), *text = trim(close + 1);
    const bool compares = strcasecmp(tag, "if") == 0 || strcasecmp(tag, "else") == 0;
    if (*inside && !compares)
        return FAIL(err, "[%s] takes no words inside its brackets", tag);
    if (compares || strcasecmp(tag, "try") == 0)
        return read_caption_tag(reader, tag, inside, text, err);
    if (strcasecmp(tag, "step") == 0)
        return begin_step(reader, text, err);
    if (strcasecmp(tag, "title") == 0) {
        lesson->title = text;
        return true;
    }
    struct lesson_script *script = strcasecmp(tag, "prepare") == 0 ? &lesson->preparation
                                   : strcasecmp(tag, "setup") == 0 ? &lesson->setup
                                                                   : NULL;
    if (!script && strcasecmp(tag, "settings") != 0)
        return FAIL(err,
                    "there is no [%s]; use title, settings, prepare, setup, step, if, else or try",
                    tag);
    if (*text || (script && script->text))
        return FAIL(err, "[%s] stands once, on a line of its own", tag);
    begin_section(reader, script ? IN_COMMANDS : IN_SETTINGS, script);
    return true;
}

static bool read_line(struct lesson_reader *reader, char *line, struct error *err)
{
    reader->in_condition = reader->in_condition && *line;
    if (!*line || *line == '#')
        return true;
    if (!reader->versioned)
        return read_version(reader, line, err);
    if (*line == '[' && isalpha((unsigned char)line[1]))
        return read_tag(reader, line, err);
    if (reader->section == IN_HEADER)
        return FAIL(err, "this belongs in a section, such as [step]");
    if (reader->section == IN_SETTINGS)
        return read_setting(reader, line, err);
    if (reader->section == IN_STEP && *line != ':')
        return add_passage(reader, reader->in_condition ? PASSAGE_CONTINUED : PASSAGE_ALWAYS, NULL,
                           line, err);
    reader->script_end = stpcpy(reader->script_end, line);
    return true;
}

static bool check_whole(const struct lesson *lesson, struct error *err)
{
    if (lesson->step_count == 0)
        return FAIL(err, "%s: the lesson has no [step]", lesson->source);
    for (const struct lesson_step *step = lesson->steps; step < lesson->steps + lesson->step_count;
         step++)
        if (!step->caption)
            return FAIL(err, "%s:%d: the step has no caption", lesson->source, step->line);
    return acquire_check(&lesson->settings.acquire, err) || FAIL_AT(err, "%s", lesson->source);
}

static bool read_lesson(struct lesson *lesson, const char *text, struct error *err)
{
    char *next = arena_copy_text(&lesson->arena, text);
    struct lesson_reader reader = {lesson, .script_end =
                                               ARENA_ARRAY(&lesson->arena, char, strlen(text) + 2)};
    if (lesson->arena.failed)
        return FAIL_MEMORY(err);
    settings_defaults(&lesson->settings, RECIPE_DEFAULT);
    while (*next) {
        reader.line++;
        if (!read_line(&reader, trim(script_cut_line(&next)), err))
            return FAIL_AT(err, "%s:%d", lesson->source, reader.line);
        if (reader.script)
            *reader.script_end++ = '\n';
    }
    return check_whole(lesson, err);
}

static struct lesson *lesson_new(const char *source, const char *name, int name_length,
                                 const char *text, struct error *err)
{
    OWNED(lesson_delete) struct lesson *lesson = checked(calloc(1, sizeof *lesson), err);
    if (!lesson)
        return NULL;
    char word[PATH_SIZE];
    snprintf(word, sizeof word, "%.*s", name_length, name);
    lesson->share = 1;
    lesson->new_files = ARENA_ARRAY(&lesson->arena, struct new_files, 1);
    lesson->source = arena_copy_text(&lesson->arena, source);
    lesson->title = lesson->name = arena_copy_text(&lesson->arena, word);
    if (read_lesson(lesson, text, err))
        return TAKE(lesson);
    err->usage = false;
    return NULL;
}

/* They are named lessons/NUMBER-NAME.lesson, and listed in order. */
static const struct asset *builtin(int number)
{
    static const char folder[] = "lessons/";
    for (const struct asset *asset = assets; asset->name; asset++)
        if (strncmp(asset->name, folder, strlen(folder)) == 0 && --number == 0)
            return asset;
    return NULL;
}

int lesson_builtin_count(void)
{
    int count = 0;
    while (builtin(count + 1))
        count++;
    return count;
}

struct lesson *lesson_open(const char *which, struct error *err)
{
    int wanted = 0;
    const bool numbered = text_to_int(which, &wanted);
    for (int number = 1; builtin(number); number++) {
        const struct asset *asset = builtin(number);
        const char *name = asset->name + strcspn(asset->name, "-") + 1;
        const size_t length = strcspn(name, ".");
        if (numbered ? number != wanted : strncasecmp(which, name, length) != 0 || which[length])
            continue;
        struct lesson *lesson = lesson_new(asset->name, name, (int)length, asset->text, err);
        if (lesson) {
            lesson->number = number;
            lesson->text = asset->text;
        }
        return lesson;
    }
    if (!file_exists(which))
        return FAIL_NULL(err, "there is no lesson or file '%s'; opo lesson lists the lessons",
                         which);
    OWNED(free) char *text = script_read_text(which, err);
    return text ? lesson_new(which, which, (int)strlen(which), text, err) : NULL;
}

void lesson_delete(struct lesson *lesson)
{
    if (lesson && lesson->new_files)
        free(lesson->new_files->names);
    if (lesson)
        arena_done(&lesson->arena);
    free(lesson);
}

bool lesson_words(const struct lesson *lesson, const struct passage *passages,
                  struct session *session, char text[CAPTION_SIZE], struct error *err)
{
    bool shown = true, answered = false; /* by an earlier part of this [if] */
    *text = '\0';
    for (const struct passage *passage = passages; passage; passage = passage->next) {
        char words[CAPTION_SIZE];
        bool holds = true;
        if ((passage->condition && !session_compare(session, passage->condition, &holds, err)) ||
            !session_expand(session, passage->text, words, sizeof words, err))
            return FAIL_AT(err, "%s:%d", lesson->source, passage->line);
        if (passage->role != PASSAGE_CONTINUED) {
            answered = answered && passage->role == PASSAGE_ELSE;
            shown = holds && !answered;
            answered = answered || holds;
        }
        if (shown && *words)
            text_append(text, CAPTION_SIZE, "%s%s", *text ? " " : "", words);
        if (strlen(text) == CAPTION_SIZE - 1)
            return FAIL(err, "%s:%d: a caption may have %d bytes at most", lesson->source,
                        passage->line, CAPTION_SIZE - 2);
    }
    return true;
}
