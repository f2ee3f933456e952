/* The screen around a view: status line, tabs, footer, and what lies over it. */
#include "opo/base/macros.h"
#include "state.h"

enum { UNSEEN_WIDTH = 120, UNSEEN_HEIGHT = 36, LEAST_HEIGHT_FOR_TABS = 28, MOST_NOTICE_ROWS = 4 };

static void draw_too_small(struct area screen)
{
    const int width = screen.width, height = screen.height;
    draw_paragraph(&screen, INK_WARNING | BOLD, "Window too small");
    draw_paragraph(&screen, INK_PLAIN, "It is %d×%d, and opo needs %d×%d. The keys still work.",
                   width, height, LEAST_WIDTH, LEAST_HEIGHT);
}

static void draw_tabs(const struct app *app, struct area line)
{
    int needed = 0;
    for (int i = 0; i < view_count; i++)
        needed += drawn_width(view_name(&app->ui, all_views[i])) + 4;
    const bool all_named = needed <= line.width;
    for (int i = 0; i < view_count; i++) {
        const bool showing = &app->views[i] == app->showing;
        const char *name = showing || all_named ? view_name(&app->ui, all_views[i]) : "";
        const int x = draw_text(line, 0, 0, INK_ACCENT | BOLD, " %d ", i + 1);
        const struct area tab = area_cut_left(&line, x + drawn_width(name) + (*name != '\0'));
        draw_text(tab, x, 0, showing ? INK_ACCENT | BOLD : INK_FAINT, "%s ", name);
        area_add_flags(tab, showing ? CELL_REVERSE : 0);
        area_set_hit(tab, HIT_VIEW, i);
    }
}

/* Takes the lines above the panels off *body. */
static void draw_heading(struct app *app, struct area *body)
{
    if (app->player) {
        const int height = lesson_strip_height(app->player, body->width);
        lesson_strip_draw(app->player, area_cut_top(body, MIN(height, body->height / 2)));
        return;
    }
    const struct view *view = app->showing->view;
    const bool tabs = app->canvas.height >= LEAST_HEIGHT_FOR_TABS;
    const struct area below = area_part(*body, 0, 1 + tabs, body->width, body->height);
    app->ui.headless = view->fits && !view->fits(&app->ui, below) && view->fits(&app->ui, *body);
    if (app->ui.headless)
        return;
    if (tabs)
        draw_tabs(app, area_cut_top(body, 1));
    const struct area line = area_inset(area_cut_top(body, 1), 1, 0);
    if (view->headline) {
        view->headline(&app->ui, line, *body);
    } else {
        const int x = tabs ? 0
                           : draw_text(line, 0, 0, INK_ACCENT | BOLD, "%d ",
                                       (int)(app->showing - app->views) + 1);
        draw_text(line, x, 0, INK_PLAIN, "%s", UI_WORDS(&app->ui, view_summary(&app->ui, view)));
    }
}

static void draw_view(struct app *app, struct area body)
{
    struct panels *panels = &app->panels;
    const struct open_view *open = app->showing;
    panels->body = body;
    panels->count = 0;
    open->view->draw(&app->ui, body);
    if (panels->count > 0 && panels->focus >= panels->count) {
        /* The focused panel has gone, as in a window that shrank. */
        panels->focus = panels->count = 0;
        area_clear(body);
        open->view->draw(&app->ui, body);
    }
}

static void draw_notice(const struct app *app, struct area screen)
{
    const int rows = paragraph_height(app->notice.message, screen.width - 2);
    const struct area strip = area_cut_bottom(&screen, MIN(rows, MOST_NOTICE_ROWS));
    struct area text = area_inset(strip, 1, 0);
    area_clear(strip);
    draw_paragraph(&text, (app->notice_is_failure ? INK_BAD : INK_WARNING) | BOLD, "%s",
                   app->notice.message);
}

bool app_draw(struct app *app, struct error *err)
{
    const struct lesson *lesson = app->player ? app->player->lesson : NULL;
    int width = lesson ? LESSON_WIDTH : UNSEEN_WIDTH,
        height = lesson ? LESSON_HEIGHT : UNSEEN_HEIGHT;
    if (app->terminal)
        terminal_measure(app->terminal, &width, &height);
    if (!canvas_reset(&app->canvas, width, height, err))
        return false;
    const struct area screen = canvas_area(&app->canvas);
    if (width < LEAST_WIDTH || height < LEAST_HEIGHT) {
        draw_too_small(screen);
        return true;
    }
    ui_take_frame(&app->ui);
    struct area body = screen;
    const struct keymap keymap = app_keymap(app);
    const struct area top = area_cut_top(&body, 1);
    const struct open_view *open = app->showing;
    if (lesson && !lesson->preparation.text && open != app->views && open->view->headline)
        open->view->headline(&app->ui, area_inset(top, 1, 0), body);
    else
        draw_status_line(top, app->ui.frame);
    keymap_draw_footer(&keymap, &app->ui, area_cut_bottom(&body, 1));
    draw_heading(app, &body);
    draw_view(app, body);
    if (app->pager.title)
        pager_draw(&app->pager, area_inset(screen, 0, 1));
    if (app->prompt.open)
        prompt_draw(&app->prompt, app->ui.session, screen);
    else
        draw_notice(app, screen);
    return true;
}
