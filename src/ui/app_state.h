/* What the parts of the interactive program share. */
#pragma once

#include "actions.h"
#include "guide.h"
#include "opo/ui/app.h"
#include "terminal/terminal.h"
#include "widgets/prompt.h"
#include "widgets/sheet.h"

enum { MAX_VIEWS = 9, LEAST_WIDTH = 60, LEAST_HEIGHT = 15 };

/* By digit. */
extern const struct view *const all_views[MAX_VIEWS];

struct open_view {
    struct view_context context; /* first, so that this is the context of the view's verbs */
    const struct view *view;
    int focus; /* kept while another view shows */
};

struct app {
    struct ui ui; /* first, so that a view's `ui` leads here */
    const struct app_options *options;
    struct terminal *terminal; /* NULL without a screen */
    struct canvas canvas;
    struct panels panels;

    struct open_view views[MAX_VIEWS]; /* by digit */
    int view_count;
    struct open_view *showing;
    struct view_context guide_context;

    struct prompt prompt;
    struct sheet sheet;
    struct error notice; /* in place of the footer, until the next key */
    bool notice_is_failure;
};

/* Opens the views and attaches all verbs. Call app_done() afterwards, also on failure. */
bool app_init(struct app *app, struct session *session, const struct app_options *options,
              struct error *err);
void app_done(struct app *app);

/* Takes the workers' news. */
void app_update(struct app *app);
void app_take_frame(struct app *app);

void app_show_view(struct app *app, struct open_view *view);
void app_complain(struct app *app, const struct error *err);
struct keymap app_keymap(const struct app *app);

/* Draws the screen into `canvas`. */
bool app_draw(struct app *app, struct error *err);

void app_handle(struct app *app, const struct event *event);
void app_open_help(struct app *app);

/* Their context is the app. */
extern const struct verb app_verbs[];

void draw_status_line(struct area line, const struct frame *frame);
