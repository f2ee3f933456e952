/* The main loop: it sleeps until a key, a signal or a worker's news, and then draws. */
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../terminal/signals.h"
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

static bool open_view(struct app *app, int index, struct error *err)
{
    const struct view *view = all_views[index];
    struct open_view *open = &app->views[index];
    open->context = (struct view_context){&app->ui, calloc(1, MAX(view->state_size, 1))};
    if (!open->context.state)
        return FAIL_MEMORY(err);
    if (view->open && !view->open(&app->ui, open->context.state, err))
        return false;
    open->view = view;
    if (view->verbs)
        session_attach(app->ui.session,
                       &(struct session_part){.verbs = view->verbs, .context = open});
    return true;
}

/* Call app_done() afterwards, also on failure. */
static bool app_init(struct app *app, struct session *session, const struct app_options *options,
                     struct error *err)
{
    app->ui = (struct ui){.session = session, .panels = &app->panels, .price = NAN};
    app->options = options;
    ui_take_frame(&app->ui);
    session_listen(session, options->print ? options->print : app_show_message, app);
    session_attach(session, &(struct session_part){.verbs = app_verbs, .context = app});
    const struct loop_picture *picture = &app->ui.picture;
    app->ui.scratch =
        calloc(MAX(picture->sensors.drawing.count, picture->costs.drawing.count), sizeof(double));
    app->views = calloc(view_count, sizeof *app->views);
    if (!app->ui.scratch || !app->views)
        return FAIL_MEMORY(err);
    for (int i = 0; i < view_count; i++)
        if (!open_view(app, i, err))
            return false;
    app_show_view(app, app->views);
    app->exporter = exporter_new(session, err);
    return app->exporter;
}

static void app_done(struct app *app)
{
    session_listen(app->ui.session, ui_ignore_message, NULL);
    for (int i = 0; app->views && i < view_count; i++) {
        const struct open_view *open = &app->views[i];
        if (open->view && open->view->close)
            open->view->close(open->context.state);
        free(open->context.state);
    }
    free(app->views);
    free(app->ui.scratch);
    worker_delete(app->exporter);
    prompt_close(&app->prompt);
    canvas_done(&app->canvas);
}

bool ui_use_session(struct ui *ui, struct session *session, struct error *err)
{
    struct app *app = (struct app *)ui;
    const struct app_options *options = app->options;
    struct terminal *terminal = app->terminal;
    app_done(app);
    memset(app, 0, sizeof *app);
    app->terminal = terminal;
    return app_init(app, session, options, err);
}

/* The one place where the workers' frames are latched. */
static void take_news(struct app *app)
{
    session_update(app->ui.session);
    ui_take_frame(&app->ui);
    if (app->showing->view->refresh)
        app->showing->view->refresh(&app->ui, app->showing->context.state);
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

static bool advance_lesson(struct loop *loop, struct error *err)
{
    const struct lesson_hooks *lesson = loop->app->options->lesson;
    loop->lesson_wait = INFINITY;
    ui_take_frame(&loop->app->ui);
    return !lesson || lesson->advance(&loop->app->ui, lesson->state, &loop->lesson_wait, err);
}

static bool has_work(const struct loop *loop)
{
    const struct lesson_hooks *lesson = loop->app->options->lesson;
    if (loop->ended || session_quitting(loop->app->ui.session))
        return false;
    return lesson ? lesson->busy(lesson->state) : loop->app->terminal || loop->script;
}

static bool held_back(const struct loop *loop)
{
    const struct lesson_hooks *lesson = loop->app->options->lesson;
    return lesson && lesson->unsettled(lesson->state);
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
    if (!loop->app->terminal || script_waits || held_back(loop))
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
    const struct lesson_hooks *lesson = loop->app->options->lesson;
    struct event event;
    while (terminal_events && has_work(loop) && terminal_read(&event)) {
        if (!lesson || lesson->admits(lesson->state, event.kind == EVENT_CLICK ? 0 : event.key))
            app_handle(loop->app, &event);
        loop->pressed = clock_seconds();
    }
}

static bool run_loop(struct loop *loop, struct error *err)
{
    for (;;) {
        take_news(loop->app);
        if (!advance_script(loop, err) || !advance_lesson(loop, err))
            return false;
        if (!has_work(loop))
            return true;
        if (loop->app->terminal && !held_back(loop) && !show(loop, err))
            return false;
        take_input(loop, await_news(loop));
        take_signals(loop);
        if (loop->ended)
            return loop->app->terminal || FAIL(err, "interrupted");
    }
}

bool app_run(struct session *session, const struct app_options *options, struct error *err)
{
    struct app *app = calloc(1, sizeof *app);
    if (!app)
        return FAIL_MEMORY(err);
    struct loop loop = {.app = app, .script = options->script, .signal_wakeup = signals_catch(err)};
    bool ok = app_init(app, session, options, err) && loop.signal_wakeup >= 0;
    if (ok && !options->print) {
        app->terminal = terminal_open(&options->appearance, err);
        ok = app->terminal != NULL;
    }
    ok = ok && run_loop(&loop, err);
    terminal_close(app->terminal);
    app_done(app);
    free(app);
    return ok;
}
