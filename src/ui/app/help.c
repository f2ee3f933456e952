/* Help, made from the tables of keys, views and commands. */
#include "state.h"

static const char introduction[] =
    "A traveller must cross a map whose costs nobody knows. A drone may first photograph a few "
    "tiles. The grid π says what a look at each tile is worth, and the drone flies the route that "
    "collects the most. A model predicts every tile's cost from those photos alone, and the "
    "traveller takes the path that seems cheapest. Regret is how much dearer that path is than the "
    "best one: 0.05 is 5%. Training lowers it by improving both the model and π.\n"
    "The inspector works on the opposite problem: from people's decisions, it finds their "
    "objectives. For guided tours of both, run opo lesson.";

static void add_heading(struct pager *pager, const char *heading)
{
    pager_add(pager, "\n" PAGER_HEADING "%s", heading);
}

static void add_keys(struct pager *pager, const char *heading, const struct action *table)
{
    if (table)
        add_heading(pager, heading);
    for (const struct action *action = table; action && action->keys;) {
        const char *help = action->help;
        char keys[128] = "";
        do
            action_append_keys(action++, false, keys, sizeof keys);
        while (action->keys && !action->help);
        pager_add(pager, "%s\t%s", keys, help);
    }
}

void app_open_help(struct app *app)
{
    struct pager *pager = &app->pager;
    const struct keymap keymap = app_keymap(app);
    pager_open(pager, "Help");
    pager_add(pager, "%s", app->showing == app->views ? introduction : app->showing->view->summary);
    add_keys(pager, "Keys of the lesson", keymap.tables[LESSON_KEYS]);
    add_keys(pager, "Keys of this view", keymap.tables[VIEW_KEYS]);
    add_keys(pager, "Keys of every view", keymap.tables[COMMON_KEYS]);
    pager_add(pager, "mouse\tpick a tile, a panel, a tab or a key in the footer");
    add_heading(pager, "Views");
    for (int i = 0; i < view_count; i++)
        pager_add(pager, "%d %s\t%s", i + 1, all_views[i]->name, all_views[i]->summary);
    add_heading(pager, "Commands, after : or in a script");
    const struct verb *verb;
    for (int i = 0; (verb = session_verb(app->ui.session, i)); i++)
        pager_add(pager, "%s %s\t%s", verb->name, verb->operands, verb->help);
}
