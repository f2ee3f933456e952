#include "opo/ui/lesson_player.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../widgets/widgets.h"
#include "actions.h"
#include "lesson_hooks.h"
#include "opo/base/clock.h"
#include "opo/base/macros.h"
#include "opo/ui/app.h"

/* The strip leaves a view the 15 rows of 80×24 that the tallest needs. */
enum { LEAST_ROWS = 6, MOST_ROWS = 7, WIDEST_TEXT = 116 };

/* A look at the panels takes as long as reading so many words. */
enum { LOOKING_WORDS = 15 };

/* The seconds for which the last step stays in sight while the next is arranged. */
static const double SETTLING = 0.5;

enum stage_of_step { STEP_WANTED, STEP_SETUP, STEP_COMMANDS, STEP_SHOWN };

struct lesson_player {
    const struct lesson *lesson;
    const struct player_options *options;
    struct session *session;
    struct script *script; /* the one at work, or NULL */
    enum stage_of_step stage;
    struct slide slide;
    struct error failure; /* an empty message unless the step failed */
    double since;         /* when the step was asked for, and then when it was shown */
    bool playing, touched, scripting, ended;
};

static const struct action actions[] = {
    {"Enter PgDn", "lesson next", "the next step", "next"},
    {"Backspace PgUp", "lesson back", "the step before", "back"},
    {"R", "lesson again", "show this step afresh", NULL},
    {"P", "lesson play", "play unattended, or stop", NULL},
    {0},
};

static void go_to(struct lesson_player *player, int number)
{
    player->slide = (struct slide){.step = &player->lesson->steps[number - 1], .number = number};
    player->stage = STEP_WANTED;
    player->since = clock_seconds();
    player->touched = false;
    *player->failure.message = '\0';
}

static void go_on(struct lesson_player *player)
{
    if (player->slide.number < player->lesson->step_count)
        go_to(player, player->slide.number + 1);
    else
        player->ended = true;
}

enum move { MOVE_NEXT, MOVE_BACK, MOVE_AGAIN, MOVE_PLAY };
static const char *const move_names[] = {"next", "back", "again", "play", NULL};

static bool run_lesson(const struct verb_call *call, struct error *err)
{
    struct lesson_player *player = call->context;
    const char *word = call->words[0];
    const int count = player->lesson->step_count;
    int move = MOVE_AGAIN, number = player->slide.number;
    if (player->scripting)
        return FAIL(err, "a lesson cannot turn its own steps");
    if (strchr("0123456789", *word) ? !verb_read_int(word, "the step", 1, count, &number, err)
                                    : !verb_read_choice(word, "the move", move_names, &move, err))
        return false;
    number += (move == MOVE_NEXT) - (move == MOVE_BACK);
    if (number < 1 || number > count) {
        session_say(call->session, MESSAGE_NOTE, "%s",
                    number < 1 ? "This is the first step." : "That was the last step; q quits.");
        return true;
    }
    player->playing ^= move == MOVE_PLAY;
    if (move != MOVE_PLAY || player->playing)
        go_to(player, number);
    return true;
}

static void complete_moves(const struct verb_call *call, struct completions *completions)
{
    (void)call;
    completions_add_all(completions, move_names);
}

static const struct verb verbs[] = {
    {"lesson", "next|back|again|play|N", "move in the lesson", 1, 1, run_lesson, complete_moves},
    {0},
};

static bool begin_script(struct lesson_player *player, enum stage_of_step stage,
                         const struct lesson_script *commands, struct error *err)
{
    script_delete(player->script);
    player->script = script_from_text(player->lesson->source, commands->first_line,
                                      commands->text ? commands->text : "", err);
    player->stage = stage;
    return player->script;
}

static struct session *open_session(struct lesson_player *player, struct error *err)
{
    struct session *session = lesson_session(player->lesson, player->options->threads, err);
    if (session)
        session_attach(session, &(struct session_part){.verbs = verbs, .context = player});
    return session;
}

static bool begin_step(struct ui *ui, struct lesson_player *player, struct error *err)
{
    struct session *before = player->session, *session = open_session(player, err);
    if (!session)
        return false;
    player->session = session;
    const bool ok = ui_use_session(ui, session, err);
    session_delete(before);
    return ok && begin_script(player, STEP_SETUP, &player->lesson->setup, err);
}

static int count_words(const char *text)
{
    int count = *text != '\0';
    for (; *text; text++)
        count += *text == ' ';
    return count;
}

static bool word_slide(struct lesson_player *player, struct error *err)
{
    struct slide *slide = &player->slide;
    if (!lesson_words(player->lesson, slide->step->caption, player->session, slide->caption, err) ||
        !lesson_words(player->lesson, slide->step->task, player->session, slide->task, err))
        return false;
    slide->seconds = (count_words(slide->caption) + count_words(slide->task) + LOOKING_WORDS) * 60 /
                     player->options->pace;
    return true;
}

/* Runs the step's commands as far as they go without waiting. */
static bool arrange(struct ui *ui, struct lesson_player *player, struct error *err)
{
    while (player->stage != STEP_SHOWN) {
        player->scripting = true;
        const enum script_state state = script_advance(player->script, player->session, err);
        player->scripting = false;
        if (state == SCRIPT_WAITING)
            return true;
        if (state == SCRIPT_DONE && player->stage == STEP_SETUP) {
            if (!begin_script(player, STEP_COMMANDS, &player->slide.step->commands, err))
                return false;
            continue;
        }
        player->stage = STEP_SHOWN;
        player->since = clock_seconds();
        ui_clear_notice(ui);
        if (state == SCRIPT_FAILED)
            return false;
    }
    if (word_slide(player, err))
        return true;
    player->stage = STEP_COMMANDS; /* a value may need what is still being opened */
    return session_busy(player->session);
}

static const char task_label[] = "Try: ";

static int text_columns(int width)
{
    return MIN(width - 2, WIDEST_TEXT);
}

static int rows_needed(const struct slide *slide, int width)
{
    return 1 + paragraph_height(slide->caption, text_columns(width)) +
           paragraph_height(slide->task, text_columns(width) - drawn_width(task_label));
}

static bool print_slide(struct ui *ui, struct lesson_player *player, struct error *err)
{
    if (!ui_draw(ui, err))
        return false;
    const struct panels *panels = ui->panels;
    if (rows_needed(&player->slide, LESSON_WIDTH) > MOST_ROWS)
        player->slide.flaw = "the text takes more than six lines";
    else if (*panels->highlight && panels_find(panels, panels->highlight) < 0)
        player->slide.flaw = "the panel to highlight is not on the screen";
    return player->options->print(player->options->context, &player->slide, err);
}

static bool advance(struct ui *ui, void *state, double *wait, struct error *err)
{
    struct lesson_player *player = state;
    if (session_quitting(player->session))
        return true; /* a new session would forget it */
    if (player->stage == STEP_WANTED && !begin_step(ui, player, err))
        return false;
    if (player->stage != STEP_SHOWN && !arrange(ui, player, err)) {
        if (player->options->print || player->options->play)
            return false;
        player->failure = *err;
        player->stage = STEP_SHOWN;
    }
    const double age = clock_seconds() - player->since;
    if (player->stage != STEP_SHOWN) {
        *wait = age < SETTLING ? SETTLING - age : *wait;
    } else if (player->options->print || (player->playing && age >= player->slide.seconds)) {
        if (player->options->print && !print_slide(ui, player, err))
            return false;
        go_on(player);
        *wait = 0;
    } else if (player->playing) {
        *wait = player->slide.seconds - age;
    } else if (player->touched && !*player->failure.message && !session_busy(player->session)) {
        /* The task follows what the viewer does, while its values exist. */
        char task[CAPTION_SIZE];
        struct error ignored;
        if (lesson_words(player->lesson, player->slide.step->task, player->session, task, &ignored))
            memcpy(player->slide.task, task, sizeof task);
    }
    return true;
}

static bool busy(const void *state)
{
    const struct lesson_player *player = state;
    return !player->ended;
}

static bool unsettled(const void *state)
{
    const struct lesson_player *player = state;
    return player->stage != STEP_SHOWN && clock_seconds() - player->since < SETTLING;
}

static bool admits(void *state, int key)
{
    struct lesson_player *player = state;
    if (key == 'q' || keymap_find(&(struct keymap){{actions}}, key))
        return true;
    player->playing = false;
    if (player->stage != STEP_SHOWN)
        return false; /* it would change what the caption is about to describe */
    player->touched = true;
    return true;
}

/* Short captions are padded, so that the panels move little from one step to the next. */
static int height(const void *state, int width)
{
    const struct lesson_player *player = state;
    return MAX(rows_needed(&player->slide, width), LEAST_ROWS);
}

static void draw_title(const struct lesson_player *player, struct area row)
{
    const struct slide *slide = &player->slide;
    const int count = player->lesson->step_count;
    const char *note = player->playing          ? "playing; P stops"
                       : player->touched        ? "R restores this step"
                       : slide->number == count ? "the end; q quits"
                       : slide->number == 1     ? "Enter goes on"
                                                : "";
    const uint32_t style = INK_ACCENT | BOLD;
    const int end = draw_text_right(row, 0, INK_ACCENT, "%s ", note);
    const struct area left = area_part(row, 0, 0, end - 1, 1);
    int x = draw_text(left, 1, 0, style, "%d/%d  %s", slide->number, count, slide->step->title);
    if (x + 5 + drawn_width(player->lesson->title) <= left.width)
        draw_text(left, x, 0, INK_ACCENT, " · %s", player->lesson->title);
    for (x = 0; x < row.width; x++)
        area_cell(row, x, 0)->ink = INK_ACCENT;
    area_add_flags(row, CELL_REVERSE);
}

static void draw(const void *state, struct area strip)
{
    const struct lesson_player *player = state;
    draw_title(player, area_cut_top(&strip, 1));
    struct area text = area_part(strip, 1, 0, text_columns(strip.width), strip.height);
    if (player->stage != STEP_SHOWN) {
        draw_paragraph(&text, INK_FAINT, "Working…");
    } else if (*player->failure.message) {
        draw_paragraph(&text, INK_BAD | BOLD, "This step failed. %s", player->failure.message);
    } else {
        draw_paragraph(&text, INK_PLAIN, "%s", player->slide.caption);
        const struct area label = area_cut_left(&text, drawn_width(task_label));
        draw_text(label, 0, 0, INK_GOOD | BOLD, "%s", *player->slide.task ? task_label : "");
        draw_paragraph(&text, INK_GOOD, "%s", player->slide.task);
    }
}

bool lesson_play(const struct lesson *lesson, const struct player_options *options,
                 struct error *err)
{
    struct lesson_player player = {.lesson = lesson, .options = options, .playing = options->play};
    const struct lesson_hooks hooks = {.state = &player,
                                       .trains = lesson->preparation.text != NULL,
                                       .actions = actions,
                                       .advance = advance,
                                       .busy = busy,
                                       .unsettled = unsettled,
                                       .admits = admits,
                                       .height = height,
                                       .draw = draw};
    const struct app_options app = {.appearance = options->appearance,
                                    .lesson = &hooks,
                                    .print = options->print ? ui_ignore_message : NULL};
    go_to(&player, options->first_step);
    player.session = open_session(&player, err);
    const bool ok = player.session && begin_script(&player, STEP_SETUP, &lesson->setup, err) &&
                    app_run(player.session, &app, err);
    script_delete(player.script);
    session_delete(player.session);
    return ok;
}
