/* The `:` commands that arrange the screen. */
#include <string.h>

#include "opo/base/text.h"
#include "opo/io/file.h"
#include "state.h"

static bool run_view(const struct verb_call *call, struct error *err)
{
    struct app *app = call->context;
    const char *word = call->words[0];
    int number = 0;
    if (verb_direction(word))
        number =
            1 + ((int)(app->showing - app->views) + verb_direction(word) + view_count) % view_count;
    else if (!text_to_int(word, &number))
        for (int i = 0; i < view_count; i++)
            number = strcmp(word, all_views[i]->name) == 0 ||
                             strcmp(word, view_name(&app->ui, all_views[i])) == 0
                         ? i + 1
                         : number;
    if (number < 1 || number > view_count)
        return FAIL(err, "there is no view '%s'", word);
    app_show_view(app, &app->views[number - 1]);
    return true;
}

static void complete_view(const struct verb_call *call, struct completions *completions)
{
    const struct app *app = call->context;
    for (int i = 0; i < view_count; i++)
        completions_add(completions, view_name(&app->ui, all_views[i]));
}

/* A view's panels are known only by drawing it. */
static bool find_panel(struct app *app, const char *name, int *index, struct error *err)
{
    if (!app_draw(app, err))
        return false;
    const struct panels *panels = &app->panels;
    const int step = verb_direction(name);
    if (step && panels->count > 0)
        *index = (panels->focus + step + panels->count) % panels->count;
    else
        *index = panels_find(panels, strcmp(name, "pi") == 0 ? "π" : name);
    return *index >= 0 || FAIL(err, "no panel's title starts with '%s'", name);
}

static bool run_focus(const struct verb_call *call, struct error *err)
{
    struct app *app = call->context;
    int index;
    if (!find_panel(app, call->rest, &index, err))
        return false;
    app->panels.focus = index;
    return true;
}

static void complete_panel(const struct verb_call *call, struct completions *completions)
{
    const struct panels *panels = &((const struct app *)call->context)->panels;
    for (int i = 0; i < panels->count && call->count == 0; i++) {
        const char *title = panels->opened[i].title;
        char word[PANEL_TITLE_SIZE];
        snprintf(word, sizeof word, "%.*s", (int)strcspn(title, " ,:|"), title);
        completions_add(completions, word);
    }
}

static bool run_zoom(const struct verb_call *call, struct error *err)
{
    struct app *app = call->context;
    const bool off = strcmp(call->rest, "off") == 0;
    if (call->count > 0 && !off && !run_focus(call, err))
        return false;
    app->panels.zoomed = call->count > 0 ? !off : !app->panels.zoomed;
    return true;
}

static bool run_highlight(const struct verb_call *call, struct error *err)
{
    (void)err;
    struct app *app = call->context;
    snprintf(app->panels.highlight, PANEL_TITLE_SIZE, "%s",
             strcmp(call->rest, "pi") == 0 ? "π" : call->rest);
    return true;
}

static bool run_bars(const struct verb_call *call, struct error *err)
{
    static const char *const names[] = {"off", "on", NULL};
    struct app *app = call->context;
    int on = !app->ui.bars;
    if (call->count > 0 && !verb_read_choice(call->words[0], "the choice", names, &on, err))
        return false;
    app->ui.bars = on;
    return true;
}

static bool run_close(const struct verb_call *call, struct error *err)
{
    (void)err;
    struct app *app = call->context;
    app->pager.title = NULL;
    app->panels.zoomed = false;
    return true;
}

static bool run_help(const struct verb_call *call, struct error *err)
{
    (void)err;
    app_open_help(call->context);
    return true;
}

static bool run_prompt(const struct verb_call *call, struct error *err)
{
    (void)err;
    struct app *app = call->context;
    prompt_open(&app->prompt, call->rest);
    return true;
}

static bool run_repaint(const struct verb_call *call, struct error *err)
{
    (void)err;
    const struct app *app = call->context;
    if (app->terminal)
        terminal_redraw(app->terminal);
    return true;
}

static bool run_screenshot(const struct verb_call *call, struct error *err)
{
    enum { CELL_WIDTH = 12 };
    struct app *app = call->context;
    const char *path = call->words[0];
    if (file_exists(path))
        return FAIL(err, "%s already exists", path);
    if (!app_draw(app, err) || !figure_write(&app->canvas, FIGURE_SCREEN, CELL_WIDTH, path, err))
        return false;
    session_say(call->session, MESSAGE_NOTE, "wrote %s", path);
    return true;
}

static bool run_export(const struct verb_call *call, struct error *err)
{
    const struct app *app = call->context;
    return exporter_start(app->exporter, call->session, call->count > 0 ? call->words[0] : NULL,
                          app->ui.price, err);
}

const struct verb app_verbs[] = {
    {"view", "NAME|NUMBER|next|prev", "show a view", 1, 1, run_view, complete_view},
    {"focus", "TITLE|next|prev", "focus the panel whose title starts so", 1, VERB_MAX_WORDS,
     run_focus, complete_panel},
    {"zoom", "[TITLE|off]", "fill the screen with a panel", 0, VERB_MAX_WORDS, run_zoom,
     complete_panel},
    {"highlight", "[TITLE]", "point out a panel, or none", 0, VERB_MAX_WORDS, run_highlight,
     complete_panel},
    {"move", "left|right|up|down", "move the cursor in the focused panel", 1, 1, app_move_cursor,
     NULL},
    {"bars", "[on|off]", "draw a table as named bars, even if it has coordinates", 0, 1, run_bars,
     NULL},
    {"close", "", "close help and leave zoom", 0, 0, run_close, NULL},
    {"help", "", "list the keys, views and commands", 0, 0, run_help, NULL},
    {"prompt", "[TEXT]", "open the : line", 0, VERB_MAX_WORDS, run_prompt, NULL},
    {"repaint", "", "send the whole screen again", 0, 0, run_repaint, NULL},
    {"screenshot", "FILE.png", "write the screen as a picture", 1, 1, run_screenshot,
     verb_complete_file},
    {"export", "[DIR]", "write figures, their numbers, waypoints and weights", 0, 1, run_export,
     verb_complete_file},
    {0},
};
