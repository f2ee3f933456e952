/* The help sheet, made from the tables of keys, views and commands. */
#include "app_state.h"

static const char introduction[] =
    "A traveller must cross a map whose costs nobody knows. A drone may first photograph a few "
    "tiles. The grid π says what a look at each tile is worth, and the drone flies the route that "
    "collects the most. A model predicts every tile's cost from those photos alone, and the "
    "traveller takes the path that seems cheapest. Regret is how much dearer that path is than the "
    "best one: 0.05 is 5%. Training lowers it by improving both the model and π.\n"
    "The inspector works on the opposite problem: from people's decisions, it finds their "
    "objectives. For guided tours of both, run opo lesson.";

static void add_heading(struct sheet *sheet, const char *heading)
{
    sheet_add(sheet, "\n" SHEET_HEADING "%s", heading);
}

static void add_keys(struct sheet *sheet, const char *heading, const struct action *table)
{
    if (table)
        add_heading(sheet, heading);
    for (const struct action *action = table; action && action->keys;) {
        const char *help = action->help;
        char keys[128] = "";
        do
            action_append_keys(action++, false, keys, sizeof keys);
        while (action->keys && !action->help);
        sheet_add(sheet, "%s\t%s", keys, help);
    }
}

void app_open_help(struct app *app)
{
    struct sheet *sheet = &app->sheet;
    const struct keymap keymap = app_keymap(app);
    sheet_open(sheet, "Help");
    sheet_add(sheet, "%s", app->showing == app->views ? introduction : app->showing->view->summary);
    add_keys(sheet, "Keys of the lesson", keymap.tables[GUIDE_KEYS]);
    add_keys(sheet, "Keys of this view", keymap.tables[VIEW_KEYS]);
    add_keys(sheet, "Keys of every view", keymap.tables[COMMON_KEYS]);
    sheet_add(sheet, "mouse\tpick a tile, a panel, a tab or a key in the footer");
    add_heading(sheet, "Views");
    for (int i = 0; i < app->view_count; i++) {
        const struct view *view = app->views[i].view;
        sheet_add(sheet, "%c %s\t%s", view->digit, view->name, view->summary);
    }
    add_heading(sheet, "Commands, after : or in a script");
    const struct verb *verb;
    for (int i = 0; (verb = session_verb(app->ui.session, i)); i++)
        sheet_add(sheet, "%s %s\t%s", verb->name, verb->operands, verb->help);
}
