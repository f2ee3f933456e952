#include "state.h"

#include <string.h>

void app_show_message(void *context, enum message_kind kind, const char *text)
{
    struct app *app = context;
    if (strchr(text, '\n')) {
        pager_open(&app->pager, "Result");
        pager_add(&app->pager, "%s", text);
    } else {
        error_set(&app->notice, "%s", text);
        app->notice_is_failure = kind == MESSAGE_FAILURE;
    }
}

void app_ignore_message(void *context, enum message_kind kind, const char *text)
{
    (void)context, (void)kind, (void)text;
}

struct keymap app_keymap(const struct app *app)
{
    const struct view *view = app->showing->view;
    const struct prediction *prediction = &app->ui.frame->prediction;
    return (struct keymap){
        {app->player ? lesson_actions : NULL,
         prediction->table && view->table_actions ? view->table_actions : view->actions,
         prediction->table ? table_actions : NULL, common_actions}};
}

void app_show_view(struct app *app, struct open_view *view)
{
    if (view == app->showing)
        return;
    if (app->showing)
        app->showing->focus = app->panels.focus;
    app->showing = view;
    app->ui.state = view->context.state;
    app->panels = (struct panels){.focus = view->focus};
    session_want(app->ui.session, view->view->details);
    ui_take_frame(&app->ui);
    if (view->view->show)
        view->view->show(&app->ui);
}
