/* Help, made from the tables of keys, views and commands. */
#include "../terminal/keys.h"
#include "state.h"

static const char introduction[] =
    "A traveller must cross a map whose costs nobody knows. A drone may first photograph a few "
    "tiles. The grid π says what a look at each tile is worth, and the drone flies the route that "
    "collects the most. A model predicts every tile's cost from those photos alone, and the "
    "traveller takes the path that seems cheapest. Regret is how much dearer that path is than the "
    "best one: 0.05 is 5%. Training lowers it by improving both the model and π.\n"
    "The inspector works on the opposite problem: from people's decisions, it finds their "
    "objectives. For guided tours of both, run opo lesson.";

static const char table_introduction[] =
    "A decision must be made before its costs are known, and only some sensors can be bought. π "
    "says what each is worth, and a solver buys those that collect the most. A model predicts "
    "every cost from their readings alone, and the decision that then seems best is taken. Regret "
    "is how much worse that is than the best one: 0.05 is 5%. Training lowers it by improving both "
    "the model and π.";

static void add_heading(struct pager *pager, const char *heading)
{
    pager_add(pager, "\n" PAGER_HEADING "%s", heading);
}

/* Those that another table hides are left out. */
static void add_keys(struct app *app, const char *heading, int which)
{
    const struct keymap keymap = app_keymap(app);
    if (keymap.tables[which])
        add_heading(&app->pager, heading);
    for (const struct action *action = keymap.tables[which]; action && action->keys;) {
        const char *help = action->help, *names = action->keys;
        const bool hidden =
            keymap_find(&keymap, keys_next(&names)) != action || !action_applies(action, &app->ui);
        char keys[128] = "";
        do
            action_append_keys(action++, false, keys, sizeof keys);
        while (action->keys && !action->help);
        if (!hidden)
            pager_add(&app->pager, "%s\t%s", keys,
                      which == COMMON_KEYS ? UI_WORDS(&app->ui, help) : help);
    }
}

void app_open_help(struct app *app)
{
    struct pager *pager = &app->pager;
    pager_open(pager, "Help");
    const struct ui *ui = &app->ui;
    pager_add(pager, "%s",
              app->showing != app->views    ? UI_WORDS(ui, view_summary(ui, app->showing->view))
              : ui->frame->prediction.table ? table_introduction
                                            : introduction);
    add_keys(app, "Keys of the lesson", LESSON_KEYS);
    add_keys(app, "Keys of this view", VIEW_KEYS);
    add_keys(app, "Keys on a table", TABLE_KEYS);
    add_keys(app, "Keys of every view", COMMON_KEYS);
    pager_add(pager, UI_WORDS(ui, "mouse\tpick a tile, a panel, a tab or a key in the footer"));
    add_heading(pager, "Views");
    for (int i = 0; i < view_count; i++)
        pager_add(pager, "%d %s\t%s", i + 1, view_name(ui, all_views[i]),
                  UI_WORDS(ui, view_summary(ui, all_views[i])));
    add_heading(pager, "Commands, after : or in a script");
    const struct verb *verb;
    for (int i = 0; (verb = session_verb(app->ui.session, i)); i++)
        pager_add(pager, "%s %s\t%s", verb->name, verb->operands, verb->help);
}
