/* The views, and what they may ask of the program. */
#include <stdlib.h>
#include <string.h>

#include "app_state.h"
#include "opo/base/macros.h"
#include "terminal/format.h"

extern const struct view dashboard_view, stage_view, tensors_view, maps_view, pi_view,
    branches_view, inspector_view, value_view, trips_view;

const struct view *const all_views[MAX_VIEWS] = {
    &dashboard_view, &stage_view,     &tensors_view, &maps_view,  &pi_view,
    &branches_view,  &inspector_view, &value_view,   &trips_view,
};

static struct app *app_of(struct ui *ui)
{
    return (struct app *)ui;
}

void app_take_frame(struct app *app)
{
    app->ui.frame = session_frame(app->ui.session);
    app->ui.cursor = app->ui.frame->cursor;
}

bool ui_run(struct ui *ui, struct error *err, const char *format, ...)
{
    char line[VERB_LINE_SIZE];
    FORMAT_INTO(line, format);
    const bool ok = session_execute(ui->session, line, err);
    app_take_frame(app_of(ui));
    return ok;
}

void ui_say(struct ui *ui, const char *format, ...)
{
    char text[sizeof(struct error)];
    FORMAT_INTO(text, format);
    session_say(ui->session, MESSAGE_NOTE, "%s", text);
}

static void show_message(void *context, enum message_kind kind, const char *text)
{
    struct app *app = context;
    if (strchr(text, '\n')) {
        sheet_open(&app->sheet, "Result");
        sheet_add(&app->sheet, "%s", text);
    } else {
        error_set(&app->notice, "%s", text);
        app->notice_is_failure = kind == MESSAGE_FAILURE;
    }
}

void app_complain(struct app *app, const struct error *err)
{
    show_message(app, MESSAGE_FAILURE, err->message);
}

struct keymap app_keymap(const struct app *app)
{
    const struct guide *guide = app->options->guide;
    return (struct keymap){
        {guide ? guide->actions : NULL, app->showing->view->actions, common_actions}};
}

void app_show_view(struct app *app, struct open_view *view)
{
    struct open_view *before = app->showing;
    if (view == before)
        return;
    app_take_frame(app);
    if (before)
        before->focus = app->panels.focus;
    if (before && before->view->show)
        before->view->show(&app->ui, before->context.state, false);
    app->showing = view;
    app->panels = (struct panels){.focus = view->focus};
    session_want(app->ui.session, view->view->details);
    app_take_frame(app);
    if (view->view->show)
        view->view->show(&app->ui, view->context.state, true);
}

static bool view_is_busy(void *context)
{
    const struct open_view *open = context;
    return open->view->busy && open->view->busy(open->context.state);
}

static bool open_view(struct app *app, const struct view *view, struct error *err)
{
    void *state = calloc(1, MAX(view->state_size, 1));
    if (!state)
        return FAIL_MEMORY(err);
    app_take_frame(app);
    if (view->open && !view->open(&app->ui, state, err)) {
        free(state);
        return false;
    }
    struct open_view *open = &app->views[app->view_count++];
    *open = (struct open_view){.context = {&app->ui, state}, .view = view};
    if (view->verbs)
        session_attach(
            app->ui.session,
            &(struct session_part){.verbs = view->verbs, .context = open, .busy = view_is_busy});
    return true;
}

bool app_init(struct app *app, struct session *session, const struct app_options *options,
              struct error *err)
{
    app->ui = (struct ui){.session = session, .panels = &app->panels};
    app->options = options;
    session_listen(session, options->print ? options->print : show_message, app);
    session_attach(session, &(struct session_part){.verbs = app_verbs, .context = app});
    for (int i = 0; i < MAX_VIEWS; i++)
        if (!open_view(app, all_views[i], err))
            return false;
    if (options->guide && options->guide->verbs) {
        app->guide_context = (struct view_context){&app->ui, options->guide->state};
        session_attach(session, &(struct session_part){.verbs = options->guide->verbs,
                                                       .context = &app->guide_context});
    }
    app_show_view(app, &app->views[0]);
    return true;
}

void ui_ignore_message(void *context, enum message_kind kind, const char *text)
{
    (void)context, (void)kind, (void)text;
}

void app_done(struct app *app)
{
    session_listen(app->ui.session, ui_ignore_message, NULL);
    for (struct open_view *open = app->views; open < app->views + app->view_count; open++) {
        if (open->view->close)
            open->view->close(open->context.state);
        free(open->context.state);
    }
    prompt_close(&app->prompt);
    canvas_done(&app->canvas);
}

bool ui_use_session(struct ui *ui, struct session *session, struct error *err)
{
    struct app *app = app_of(ui);
    const struct app_options *options = app->options;
    struct terminal *terminal = app->terminal;
    app_done(app);
    memset(app, 0, sizeof *app);
    app->terminal = terminal;
    return app_init(app, session, options, err);
}

bool ui_draw(struct ui *ui, struct error *err)
{
    return app_draw(app_of(ui), err);
}

void ui_clear_notice(struct ui *ui)
{
    app_of(ui)->notice.message[0] = '\0';
}

void app_update(struct app *app)
{
    session_update(app->ui.session);
    for (struct open_view *open = app->views; open < app->views + app->view_count; open++) {
        app_take_frame(app);
        if (open->view->refresh)
            open->view->refresh(&app->ui, open->context.state);
    }
}
