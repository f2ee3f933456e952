/* Keys and clicks, turned into commands. */
#include <string.h>

#include "../terminal/keys.h"
#include "state.h"

static void press_action(struct app *app, int key)
{
    const struct keymap keymap = app_keymap(app);
    const struct action *action = keymap_find(&keymap, key);
    if (action && action->command[strlen(action->command) - 1] == ' ')
        prompt_open(&app->prompt, action->command);
    else if (action)
        ui_do(&app->ui, "%s", action->command);
}

static void press(struct app *app, int key)
{
    if (app->prompt.open && key != CONTROL('L')) {
        if (prompt_press(&app->prompt, app->ui.session, key))
            ui_do(&app->ui, "%s", app->prompt.text);
        return;
    }
    if (app->pager.title && key != CONTROL('L')) {
        if (pager_scroll(&app->pager, key))
            return;
        app->pager.title = NULL;
        if (keys_contain("Esc Enter q ?", key))
            return;
    }
    press_action(app, key);
}

static void focus_at(struct panels *panels, int x, int y)
{
    for (int i = 0; i < panels->count; i++) {
        const struct area frame = panels->opened[i].frame;
        if (area_cell(frame, x - frame.x, y - frame.y))
            panels->focus = i;
    }
}

static void click(struct app *app, int x, int y)
{
    const struct cell *cell = area_cell(canvas_area(&app->canvas), x, y);
    if (!cell || app->prompt.open || app->pager.title) {
        prompt_close(&app->prompt);
        app->pager.title = NULL;
        return;
    }
    const int hit = cell->hit;
    focus_at(&app->panels, x, y);
    if (cell->hit_kind == HIT_KEY) {
        press_action(app, hit);
    } else if (cell->hit_kind == HIT_VIEW) {
        app_show_view(app, &app->views[hit]);
    } else if (cell->hit_kind == HIT_ITEM && app->showing->view->click) {
        app->showing->view->click(&app->ui, hit);
    } else if (cell->hit_kind == HIT_SENSOR || cell->hit_kind == HIT_COST) {
        struct error err;
        if (!app_pick(app, cell->hit_kind, hit, &err))
            app_show_message(app, MESSAGE_FAILURE, err.message);
    }
}

void app_handle(struct app *app, const struct event *event)
{
    struct error err = {0};
    *app->notice.message = '\0';
    ui_take_frame(&app->ui);
    if (event->kind != EVENT_CLICK)
        press(app, event->key);
    else if (app_draw(app, &err)) /* earlier keys may have changed what lies under the pointer */
        click(app, event->x, event->y);
}
