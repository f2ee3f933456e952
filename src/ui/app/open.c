/* Opening the views on a session, and closing them. */
#include <math.h>

#include "opo/base/macros.h"
#include "state.h"

static bool open_view(struct app *app, int index, struct error *err)
{
    const struct view *view = all_views[index];
    struct open_view *open = &app->views[index];
    open->context =
        (struct view_context){&app->ui, arena_take(&app->arena, 1, MAX(view->state_size, 1))};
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

bool app_open(struct app *app, struct session *session, struct error *err)
{
    app->ui = (struct ui){.session = session, .panels = &app->panels, .price = NAN};
    const struct table_schema *table = session_frame(session)->prediction.table;
    if (table && !table_place(&app->ui.placed, table, err))
        return false;
    ui_take_frame(&app->ui);
    app->followed = app->ui.frame->selected;
    session_listen(session, app->options->print ? app->options->print : app_show_message, app);
    session_attach(session, &(struct session_part){.verbs = app_verbs, .context = app});
    const struct loop_picture *picture = &app->ui.picture;
    const int items = MAX(picture->sensors.drawing.count, picture->costs.drawing.count);
    app->ui.scratch = ARENA_ARRAY(&app->arena, double, items);
    app->ui.order = ARENA_ARRAY(&app->arena, int, items);
    app->views = ARENA_ARRAY(&app->arena, struct open_view, view_count);
    if (app->arena.failed)
        return FAIL_MEMORY(err);
    for (int i = 0; i < view_count; i++)
        if (!open_view(app, i, err))
            return false;
    app_show_view(app, app->views);
    app->exporter = exporter_new(session, err);
    return app->exporter;
}

void app_close(struct app *app)
{
    session_listen(app->ui.session, app_ignore_message, NULL);
    for (int i = 0; app->views && i < view_count; i++)
        if (app->views[i].view && app->views[i].view->close)
            app->views[i].view->close(app->views[i].context.state);
    shared_block_release(app->ui.frame);
    arena_done(&app->arena);
    table_placement_done(&app->ui.placed);
    worker_delete(app->exporter);
    prompt_close(&app->prompt);
    canvas_done(&app->canvas);
}
