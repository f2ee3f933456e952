/* Keys and clicks, turned into commands. */
#include <string.h>

#include "app_state.h"
#include "terminal/keys.h"

static void run(struct app *app, const char *line)
{
    struct error err = {0};
    if (!ui_run(&app->ui, &err, "%s", line))
        app_complain(app, &err);
}

static void press_action(struct app *app, int key)
{
    const struct keymap keymap = app_keymap(app);
    const struct action *action = keymap_find(&keymap, key);
    if (action && action->command[strlen(action->command) - 1] == ' ')
        prompt_open(&app->prompt, action->command);
    else if (action)
        run(app, action->command);
}

static void press(struct app *app, int key)
{
    if (app->prompt.open && key != CONTROL('L')) {
        if (prompt_press(&app->prompt, app->ui.session, key))
            run(app, app->prompt.text);
        return;
    }
    if (app->sheet.title && key != CONTROL('L')) {
        if (sheet_scroll(&app->sheet, key))
            return;
        app->sheet.title = NULL;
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
    if (!cell || app->prompt.open || app->sheet.title) {
        prompt_close(&app->prompt);
        app->sheet.title = NULL;
        return;
    }
    const int hit = cell->hit;
    const struct open_view *open = app->showing;
    focus_at(&app->panels, x, y);
    if (cell->hit_kind == HIT_KEY) {
        press_action(app, hit);
    } else if (cell->hit_kind == HIT_ITEM && open->view->click) {
        open->view->click(&app->ui, open->context.state, hit);
    } else if (cell->hit_kind == HIT_TILE) {
        const struct tile tile = grid_tile(app->ui.frame->shape->grid, hit);
        struct error err = {0};
        if (!ui_run(&app->ui, &err, "cursor %d,%d", tile.row, tile.col))
            app_complain(app, &err);
    }
}

void app_handle(struct app *app, const struct event *event)
{
    struct error err = {0};
    ui_clear_notice(&app->ui);
    app_take_frame(app);
    if (event->kind != EVENT_CLICK)
        press(app, event->key);
    else if (app_draw(app, &err)) /* earlier keys may have changed what lies under the pointer */
        click(app, event->x, event->y);
}
