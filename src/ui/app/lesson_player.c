/* A lesson acts through `:` commands, each step on a new session. */
#include <math.h>
#include <string.h>

#include "opo/base/clock.h"
#include "state.h"

/* The strip leaves a view the 15 rows of 80×24 that the tallest needs. */
enum { MOST_ROWS = 7 };

/* A look at the panels takes as long as reading so many words. */
enum { LOOKING_WORDS = 15 };

/* The seconds for which the last step stays in sight while the next is arranged. */
static const double SETTLING = 0.5;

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

static const struct verb verbs[] = {
    {"lesson", "next|back|again|play|N", "move in the lesson", 1, 1, run_lesson, NULL},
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

/* The caller still owns the session before. */
static bool open_session(struct lesson_player *player, struct error *err)
{
    struct session *session = lesson_session(player->lesson, player->options->threads, err);
    if (!session)
        return false;
    session_attach(session, &(struct session_part){.verbs = verbs, .context = player});
    player->session = session;
    return true;
}

/* The request is the address of a past step's app. Closing it waits for its session's workers. */
static void close_step(struct worker *closer, void *context, const void *request)
{
    (void)closer, (void)context;
    struct app *past = *(struct app *const *)request;
    struct session *session = past->ui.session;
    app_close(past);
    session_delete(session);
    free(past);
}

bool lesson_begin(struct lesson_player *player, struct error *err)
{
    static const struct worker_ops ops = {sizeof(struct app *), close_step};
    go_to(player, player->options->first_step);
    return (player->closer = worker_new(&ops, NULL, -1, err)) && open_session(player, err) &&
           begin_script(player, STEP_SETUP, &player->lesson->setup, err);
}

static bool begin_step(struct app *app, struct lesson_player *player, struct error *err)
{
    OWNED(free) struct app *past = checked(malloc(sizeof *past), err);
    if (!past || !open_session(player, err))
        return false;
    *past = *app;
    *app = (struct app){.options = app->options, .terminal = app->terminal, .player = app->player};
    struct app *request = TAKE(past);
    if (!worker_post(player->closer, &request, WORKER_IN_TURN))
        close_step(NULL, NULL, &request);
    return app_open(app, player->session, err) &&
           begin_script(player, STEP_SETUP, &player->lesson->setup, err);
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
static bool arrange(struct app *app, struct lesson_player *player, struct error *err)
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
        *app->notice.message = '\0';
        if (state == SCRIPT_FAILED)
            return false;
    }
    if (word_slide(player, err))
        return true;
    player->stage = STEP_COMMANDS; /* a value may need what is still being opened */
    return session_busy(player->session);
}

static bool print_slide(struct app *app, struct lesson_player *player, struct error *err)
{
    if (!app_draw(app, err))
        return false;
    const struct panels *panels = &app->panels;
    if (lesson_strip_height(player, LESSON_WIDTH) > MOST_ROWS)
        player->slide.flaw = "the text takes more than six lines";
    else if (*panels->highlight && panels_find(panels, panels->highlight) < 0)
        player->slide.flaw = "the panel to highlight is not on the screen";
    return player->options->print(player->options->context, &player->slide, err);
}

bool lesson_advance(struct app *app, double *wait, struct error *err)
{
    struct lesson_player *player = app->player;
    *wait = INFINITY;
    if (!player || session_quitting(player->session))
        return true; /* a new session would forget it */
    if (player->stage == STEP_WANTED && !begin_step(app, player, err))
        return false;
    if (player->stage != STEP_SHOWN && !arrange(app, player, err)) {
        if (player->options->print || player->options->play)
            return false;
        player->failure = *err;
        player->stage = STEP_SHOWN;
    }
    const double age = clock_seconds() - player->since;
    if (player->stage != STEP_SHOWN) {
        *wait = age < SETTLING ? SETTLING - age : *wait;
    } else if (player->options->print || (player->playing && age >= player->slide.seconds)) {
        if (player->options->print && !print_slide(app, player, err))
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

bool lesson_unsettled(const struct lesson_player *player)
{
    return player && player->stage != STEP_SHOWN && clock_seconds() - player->since < SETTLING;
}

bool lesson_admits(struct lesson_player *player, int key)
{
    if (!player || key == 'q' || keymap_find(&(struct keymap){{lesson_actions}}, key))
        return true;
    player->playing = false;
    if (player->stage != STEP_SHOWN)
        return false; /* it would change what the caption is about to describe */
    player->touched = true;
    return true;
}
