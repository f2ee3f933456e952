/* The main loop: it sleeps until a key, a signal or a worker's news, and then draws. */
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "opo/base/clock.h"
#include "opo/base/macros.h"
#include "state.h"

/* In seconds. What a key set going is shown at once; other news at a pace that leaves the
 * processors to training. */
static const double CALM_GAP = 0.1, EAGER_GAP = 0.015, EAGER_SPELL = 0.15;

/* A slow terminal gets this many times as long to itself as a frame took to send. */
static const double REST_PER_FRAME = 4;

struct loop {
    struct app *app;
    struct script *script; /* NULL once it has ended */
    int signal_wakeup;
    double lesson_wait;
    double pressed, drawn, draw_seconds;
    bool ended;
};

bool app_has_terminal(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

bool app_check_terminal(const struct appearance *appearance, struct error *err)
{
    if (!app_has_terminal())
        return FAIL(err, "standard %s is not a terminal; to train without one, use opo train",
                    isatty(STDIN_FILENO) ? "output" : "input");
    return terminal_check(appearance, err);
}

/* The one place where the workers' frames are latched. */
static void take_news(struct app *app)
{
    session_update(app->ui.session);
    ui_take_frame(&app->ui);
    app_follow_top_sensor(app);
    if (app->showing->view->refresh)
        app->showing->view->refresh(&app->ui);
}

static bool advance_script(struct loop *loop, struct error *err)
{
    struct app *app = loop->app;
    const enum script_state state =
        loop->script ? script_advance(loop->script, app->ui.session, err) : SCRIPT_DONE;
    if (state != SCRIPT_WAITING)
        loop->script = NULL;
    if (state == SCRIPT_FAILED && app->terminal)
        app_show_message(app, MESSAGE_FAILURE, err->message);
    return state != SCRIPT_FAILED || app->terminal;
}

static bool has_work(const struct loop *loop)
{
    const struct app *app = loop->app;
    if (loop->ended || session_quitting(app->ui.session))
        return false;
    return app->player ? !app->player->ended : app->terminal || loop->script;
}

static bool show(struct loop *loop, struct error *err)
{
    const double start = clock_seconds();
    if (!app_draw(loop->app, err))
        return false;
    terminal_show(loop->app->terminal, &loop->app->canvas);
    loop->drawn = clock_seconds();
    loop->draw_seconds = loop->drawn - start;
    return true;
}

/* Seconds until a worker's news may be drawn. */
static double rest_left(const struct loop *loop)
{
    const bool script_waits =
        loop->script && loop->app->ui.frame->progress.activity == ACTIVITY_PAUSED;
    if (!loop->app->terminal || script_waits || lesson_unsettled(loop->app->player))
        return 0;
    const double gap = loop->drawn - loop->pressed < EAGER_SPELL
                           ? EAGER_GAP
                           : CLAMP(REST_PER_FRAME * loop->draw_seconds, CALM_GAP, 1);
    return loop->drawn + gap - clock_seconds();
}

/* Returns poll()'s events for the terminal. */
static int await_news(const struct loop *loop)
{
    struct pollfd watched[] = {
        {loop->app->terminal ? STDIN_FILENO : -1, POLLIN, 0},
        {loop->signal_wakeup, POLLIN, 0},
        {session_wakeup(loop->app->ui.session), POLLIN, 0},
    };
    const double rest = CLAMP(rest_left(loop), 0, loop->lesson_wait);
    const double wait = loop->lesson_wait - rest;
    if (poll(watched, COUNT_OF(watched) - 1, (int)ceil(1000 * rest)) == 0)
        poll(watched, COUNT_OF(watched), isinf(wait) ? -1 : (int)ceil(1000 * fmax(wait, 0)));
    return watched[0].revents;
}

static void take_signals(struct loop *loop)
{
    struct terminal *terminal = loop->app->terminal;
    const unsigned news = signals_take();
    loop->ended |= (news & SIGNAL_END) != 0;
    if (terminal && news & SIGNAL_SUSPEND)
        terminal_release(terminal);
    if (news & SIGNAL_SUSPEND)
        signals_suspend();
    if (terminal && news & SIGNAL_REDRAW)
        terminal_redraw(terminal);
}

static void take_input(struct loop *loop, int terminal_events)
{
    loop->ended |= (terminal_events & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    struct event event;
    while (terminal_events && has_work(loop) && terminal_read(&event)) {
        if (lesson_admits(loop->app->player, event.kind == EVENT_CLICK ? 0 : event.key))
            app_handle(loop->app, &event);
        loop->pressed = clock_seconds();
    }
}

static bool run_loop(struct loop *loop, struct error *err)
{
    for (;;) {
        take_news(loop->app);
        if (!advance_script(loop, err) || !lesson_advance(loop->app, &loop->lesson_wait, err))
            return false;
        if (!has_work(loop))
            return true;
        if (loop->app->terminal && !lesson_unsettled(loop->app->player) && !show(loop, err))
            return false;
        take_input(loop, await_news(loop));
        take_signals(loop);
        if (loop->ended)
            return loop->app->terminal || FAIL(err, "interrupted");
    }
}

static bool run(struct session *session, const struct app_options *options,
                struct lesson_player *player, struct error *err)
{
    OWNED(free) struct app *app = checked(calloc(1, sizeof *app), err);
    if (!app)
        return false;
    app->options = options;
    app->player = player;
    struct loop loop = {.app = app, .script = options->script, .signal_wakeup = signals_catch(err)};
    const bool ok =
        app_open(app, session, err) && loop.signal_wakeup >= 0 &&
        (options->print || (app->terminal = terminal_open(&options->appearance, err))) &&
        run_loop(&loop, err);
    terminal_close(app->terminal);
    app_close(app);
    return ok;
}

bool app_run(struct session *session, const struct app_options *options, struct error *err)
{
    return run(session, options, NULL, err);
}

bool lesson_play(const struct lesson *lesson, const struct player_options *options,
                 struct error *err)
{
    const struct app_options app = {options->appearance,
                                    .print = options->print ? app_ignore_message : NULL};
    struct lesson_player player = {.lesson = lesson, .options = options, .playing = options->play};
    const bool ok = lesson_begin(&player, err) && run(player.session, &app, &player, err);
    script_delete(player.script);
    session_delete(player.session);
    worker_delete(player.closer);
    return ok;
}
