/* The cursor on a table, whose items have no rows and columns: it moves by what the screen shows.
 */
#include <math.h>

#include "state.h"

bool app_pick(struct app *app, enum hit_kind kind, int item, struct error *err)
{
    struct ui *ui = &app->ui;
    app->followed = -1;
    if (!ui->frame->prediction.table)
        return ui_run(ui, err, "cursor %s", ITEM_NAME(&ui->picture.sensors, item));
    return ui_run(ui, err, "cursor %s@%d", kind == HIT_COST ? "cost " : "", item);
}

/* Until the user moves it, a table's cursor stays on the sensor with the greatest π. A script must
 * find it where it left it. */
void app_follow_top_sensor(struct app *app)
{
    const struct prediction *shown = &app->ui.frame->prediction;
    if (!shown->table || app->player || app->options->script || app->followed < 0)
        return;
    if (app->ui.frame->selected != app->followed || app->ui.frame->what_if.active) {
        app->followed = -1;
        return;
    }
    int top = app->followed;
    for (int i = 0; i < shown->sensors->count; i++)
        if (shown->table->prices[i] > 0 &&
            (shown->table->prices[top] == 0 || shown->pi[i] > shown->pi[top]))
            top = i;
    if (top != app->followed)
        ui_do(&app->ui, "cursor @%d", app->followed = top);
}

static bool shows_item(const struct cell *cell)
{
    return cell->hit_kind == HIT_SENSOR || cell->hit_kind == HIT_COST;
}

static bool shows_cursor(const struct ui *ui, const struct cell *cell)
{
    return cell->hit ==
           (cell->hit_kind == HIT_SENSOR ? ui->picture.sensors : ui->picture.costs).cursor;
}

/* The nearest other item in a direction; the first, if the cursor is not in sight; or NULL. */
static const struct cell *neighbour(const struct ui *ui, struct area area, struct place direction,
                                    bool *any)
{
    const struct cell *nearest = NULL;
    struct place from = {NAN, NAN};
    for (int i = area.width * area.height - 1; i >= 0; i--) {
        const int x = i % area.width, y = i / area.width;
        const struct cell *cell = area_cell(area, x, y);
        nearest = shows_item(cell) ? cell : nearest;
        if (shows_item(cell) && shows_cursor(ui, cell) && !(x > from.x))
            from = (struct place){x, y};
    }
    *any = nearest;
    if (isnan(from.x))
        return nearest;
    nearest = NULL;
    double least = INFINITY;
    for (int i = 0; i < area.width * area.height; i++) {
        const int x = i % area.width, y = i / area.width;
        const struct cell *cell = area_cell(area, x, y);
        const struct place step = {x - from.x, 2 * (y - from.y)};
        const double along = step.x * direction.x + step.y * direction.y;
        const double distance = along + 2 * fabs(step.x * direction.y + step.y * direction.x);
        const bool starts = x == 0 || cell[-1].hit != cell->hit || !shows_item(cell - 1);
        if (shows_item(cell) && starts && !shows_cursor(ui, cell) && along > 0 &&
            distance < least) {
            least = distance;
            nearest = cell;
        }
    }
    return nearest;
}

bool app_move_cursor(const struct verb_call *call, struct error *err)
{
    static const char *const names[] = {"left", "right", "up", "down", NULL};
    static const struct place directions[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    struct app *app = call->context;
    int way;
    if (!verb_read_choice(call->words[0], "the direction", names, &way, err))
        return false;
    if (!app->ui.frame->prediction.table)
        return ui_run(&app->ui, err, "cursor %s", names[way]);
    if (!app_draw(app, err))
        return false;
    /* The focused panel, or the next that shows any items. */
    bool any = false;
    for (int i = 0; i < app->panels.count && !any; i++) {
        const struct area frame =
            app->panels.opened[(app->panels.focus + i) % app->panels.count].frame;
        const struct cell *cell = neighbour(&app->ui, frame, directions[way], &any);
        if (cell)
            return app_pick(app, cell->hit_kind, cell->hit, err);
    }
    return true;
}
