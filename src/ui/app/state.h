/* What the parts of the interactive program share. */
#pragma once

#include "../figures/frame_export.h"
#include "../terminal/terminal.h"
#include "../widgets/pager.h"
#include "../widgets/prompt.h"
#include "actions.h"
#include "lesson_hooks.h"
#include "opo/ui/app.h"

enum { LEAST_WIDTH = 60, LEAST_HEIGHT = 15 };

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

    struct open_view *views; /* as all_views */
    struct open_view *showing;
    struct worker *exporter;

    struct prompt prompt;
    struct pager pager;
    struct error notice; /* in place of the footer, until the next key */
    bool notice_is_failure;
};

void app_show_view(struct app *app, struct open_view *view);
session_listener app_show_message;
struct keymap app_keymap(const struct app *app);

/* Draws the screen into `canvas`. */
bool app_draw(struct app *app, struct error *err);

void app_handle(struct app *app, const struct event *event);
void app_open_help(struct app *app);

/* Their context is the app. */
extern const struct verb app_verbs[];

void draw_status_line(struct area line, const struct frame *frame);
