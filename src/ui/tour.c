#include "opo/ui/tour.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "actions.h"
#include "guide.h"
#include "opo/base/clock.h"
#include "opo/base/macros.h"
#include "opo/ui/app.h"
#include "widgets/widgets.h"

/* The strip leaves a view the 15 rows of 80×24 that the tallest needs. */
enum { LEAST_ROWS = 6, MOST_ROWS = 7, WIDEST_TEXT = 116 };

/* A look at the panels takes as long as reading so many words. */
enum { LOOKING_WORDS = 15 };

/* The seconds for which the last step stays in sight while the next is arranged. */
static const double SETTLING = 0.5;

enum stage_of_step { STEP_WANTED, STEP_SETUP, STEP_COMMANDS, STEP_SHOWN };

struct tour {
    const struct lesson *lesson;
    const struct tour_options *options;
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

static void go_to(struct tour *tour, int number)
{
    tour->slide = (struct slide){.step = &tour->lesson->steps[number - 1], .number = number};
    tour->stage = STEP_WANTED;
    tour->since = clock_seconds();
    tour->touched = false;
    *tour->failure.message = '\0';
}

static void go_on(struct tour *tour)
{
    if (tour->slide.number < tour->lesson->step_count)
        go_to(tour, tour->slide.number + 1);
    else
        tour->ended = true;
}

static bool begin_script(struct tour *tour, enum stage_of_step stage,
                         const struct lesson_script *commands, struct error *err)
{
    script_delete(tour->script);
    tour->script = script_from_text(tour->lesson->source, commands->first_line,
                                    commands->text ? commands->text : "", err);
    tour->stage = stage;
    return tour->script;
}

static bool begin_step(struct ui *ui, struct tour *tour, struct error *err)
{
    struct session *before = tour->session;
    struct session *session = lesson_session(tour->lesson, tour->options->threads, err);
    if (!session)
        return false;
    tour->session = session;
    const bool ok = ui_use_session(ui, session, err);
    session_delete(before);
    return ok && begin_script(tour, STEP_SETUP, &tour->lesson->setup, err);
}

static int count_words(const char *text)
{
    int count = *text != '\0';
    for (; *text; text++)
        count += *text == ' ';
    return count;
}

static bool word_slide(struct tour *tour, struct error *err)
{
    struct slide *slide = &tour->slide;
    if (!lesson_words(tour->lesson, slide->step->caption, tour->session, slide->caption, err) ||
        !lesson_words(tour->lesson, slide->step->task, tour->session, slide->task, err))
        return false;
    slide->seconds = (count_words(slide->caption) + count_words(slide->task) + LOOKING_WORDS) * 60 /
                     tour->options->pace;
    return true;
}

/* Runs the step's commands as far as they go without waiting. */
static bool arrange(struct ui *ui, struct tour *tour, struct error *err)
{
    while (tour->stage != STEP_SHOWN) {
        tour->scripting = true;
        const enum script_state state = script_advance(tour->script, tour->session, err);
        tour->scripting = false;
        if (state == SCRIPT_WAITING)
            return true;
        if (state == SCRIPT_DONE && tour->stage == STEP_SETUP) {
            if (!begin_script(tour, STEP_COMMANDS, &tour->slide.step->commands, err))
                return false;
            continue;
        }
        tour->stage = STEP_SHOWN;
        tour->since = clock_seconds();
        ui_clear_notice(ui);
        if (state == SCRIPT_FAILED)
            return false;
    }
    if (word_slide(tour, err))
        return true;
    tour->stage = STEP_COMMANDS; /* a value may need what is still being opened */
    return session_busy(tour->session);
}

static const char task_label[] = "Try: ";

static int text_columns(int width)
{
    return MIN(width - 2, WIDEST_TEXT);
}

static int rows_needed(const struct slide *slide, int width)
{
    return 1 + paragraph_height(slide->caption, text_columns(width)) +
           paragraph_height(slide->task, text_columns(width) - text_width(task_label));
}

static bool print_slide(struct ui *ui, struct tour *tour, struct error *err)
{
    if (!ui_draw(ui, err))
        return false;
    const struct panels *panels = ui->panels;
    if (rows_needed(&tour->slide, GUIDE_WIDTH) > MOST_ROWS)
        tour->slide.flaw = "the text takes more than six lines";
    else if (*panels->highlight && panels_find(panels, panels->highlight) < 0)
        tour->slide.flaw = "the panel to highlight is not on the screen";
    return tour->options->print(tour->options->context, &tour->slide, err);
}

static bool advance(struct ui *ui, void *state, double *wait, struct error *err)
{
    struct tour *tour = state;
    if (session_quitting(tour->session))
        return true; /* a new session would forget it */
    if (tour->stage == STEP_WANTED && !begin_step(ui, tour, err))
        return false;
    if (tour->stage != STEP_SHOWN && !arrange(ui, tour, err)) {
        if (tour->options->print || tour->options->play)
            return false;
        tour->failure = *err;
        tour->stage = STEP_SHOWN;
    }
    const double age = clock_seconds() - tour->since;
    if (tour->stage != STEP_SHOWN) {
        *wait = age < SETTLING ? SETTLING - age : *wait;
    } else if (tour->options->print || (tour->playing && age >= tour->slide.seconds)) {
        if (tour->options->print && !print_slide(ui, tour, err))
            return false;
        go_on(tour);
        *wait = 0;
    } else if (tour->playing) {
        *wait = tour->slide.seconds - age;
    } else if (tour->touched && !*tour->failure.message && !session_busy(tour->session)) {
        /* The task follows what the viewer does, while its values exist. */
        char task[CAPTION_SIZE];
        struct error ignored;
        if (lesson_words(tour->lesson, tour->slide.step->task, tour->session, task, &ignored))
            memcpy(tour->slide.task, task, sizeof task);
    }
    return true;
}

static bool busy(const void *state)
{
    const struct tour *tour = state;
    return !tour->ended;
}

static bool unsettled(const void *state)
{
    const struct tour *tour = state;
    return tour->stage != STEP_SHOWN && clock_seconds() - tour->since < SETTLING;
}

static bool admits(void *state, int key)
{
    struct tour *tour = state;
    if (key == 'q' || keymap_find(&(struct keymap){{actions}}, key))
        return true;
    tour->playing = false;
    if (tour->stage != STEP_SHOWN)
        return false; /* it would change what the caption is about to describe */
    tour->touched = true;
    return true;
}

/* Short captions are padded, so that the panels move little from one step to the next. */
static int height(struct ui *ui, void *state, int width)
{
    (void)ui;
    const struct tour *tour = state;
    return MAX(rows_needed(&tour->slide, width), LEAST_ROWS);
}

static void draw_title(const struct tour *tour, struct area row)
{
    const struct slide *slide = &tour->slide;
    const int count = tour->lesson->step_count;
    const char *note = tour->playing            ? "playing; P stops"
                       : tour->touched          ? "R restores this step"
                       : slide->number == count ? "the end; q quits"
                       : slide->number == 1     ? "Enter goes on"
                                                : "";
    const uint32_t style = INK_ACCENT | BOLD;
    const int end = draw_text_right(row, 0, INK_ACCENT, "%s ", note);
    const struct area left = area_part(row, 0, 0, end - 1, 1);
    int x = draw_text(left, 1, 0, style, "%d/%d  %s", slide->number, count, slide->step->title);
    if (x + 5 + text_width(tour->lesson->title) <= left.width)
        draw_text(left, x, 0, INK_ACCENT, " · %s", tour->lesson->title);
    for (x = 0; x < row.width; x++)
        area_cell(row, x, 0)->ink = INK_ACCENT;
    area_add_flags(row, CELL_REVERSE);
}

static void draw(struct ui *ui, void *state, struct area strip)
{
    (void)ui;
    const struct tour *tour = state;
    draw_title(tour, area_cut_top(&strip, 1));
    struct area text = area_part(strip, 1, 0, text_columns(strip.width), strip.height);
    if (tour->stage != STEP_SHOWN) {
        draw_paragraph(&text, INK_FAINT, "Working…");
    } else if (*tour->failure.message) {
        draw_paragraph(&text, INK_BAD | BOLD, "This step failed. %s", tour->failure.message);
    } else {
        draw_paragraph(&text, INK_PLAIN, "%s", tour->slide.caption);
        const struct area label = area_cut_left(&text, text_width(task_label));
        draw_text(label, 0, 0, INK_GOOD | BOLD, "%s", *tour->slide.task ? task_label : "");
        draw_paragraph(&text, INK_GOOD, "%s", tour->slide.task);
    }
}

enum move { MOVE_NEXT, MOVE_BACK, MOVE_AGAIN, MOVE_PLAY };
static const char *const move_names[] = {"next", "back", "again", "play", NULL};

static bool run_lesson(const struct verb_call *call, struct error *err)
{
    struct tour *tour = ((const struct view_context *)call->context)->state;
    const char *word = call->words[0];
    const int count = tour->lesson->step_count;
    int move = MOVE_AGAIN, number = tour->slide.number;
    if (tour->scripting)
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
    tour->playing ^= move == MOVE_PLAY;
    if (move != MOVE_PLAY || tour->playing)
        go_to(tour, number);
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

bool tour_run(const struct lesson *lesson, const struct tour_options *options, struct error *err)
{
    struct tour tour = {.lesson = lesson, .options = options, .playing = options->play};
    const struct guide guide = {.state = &tour,
                                .trains = lesson->preparation.text != NULL,
                                .actions = actions,
                                .verbs = verbs,
                                .advance = advance,
                                .busy = busy,
                                .unsettled = unsettled,
                                .admits = admits,
                                .height = height,
                                .draw = draw};
    const struct app_options app = {
        .look = options->look, .guide = &guide, .print = options->print ? ui_ignore_message : NULL};
    go_to(&tour, options->first_step);
    tour.session = lesson_session(lesson, options->threads, err);
    const bool ok = tour.session && begin_script(&tour, STEP_SETUP, &lesson->setup, err) &&
                    app_run(tour.session, &app, err);
    script_delete(tour.script);
    session_delete(tour.session);
    return ok;
}
