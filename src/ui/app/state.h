/* What the parts of the interactive program share. */
#pragma once

#include "../figures/figure.h"
#include "../terminal/terminal.h"
#include "../widgets/pager.h"
#include "../widgets/prompt.h"
#include "actions.h"
#include "opo/ui/app.h"
#include "opo/ui/lesson_player.h"

enum { LEAST_WIDTH = 60, LEAST_HEIGHT = 15 };

struct open_view {
    struct view_context context; /* first, so that this is the context of the view's verbs */
    const struct view *view;
    int focus; /* kept while another view shows */
};

enum stage_of_step { STEP_WANTED, STEP_SETUP, STEP_COMMANDS, STEP_SHOWN };

struct lesson_player {
    const struct lesson *lesson;
    const struct player_options *options;
    struct session *session;
    struct script *script; /* the one at work, or NULL */
    struct worker *closer; /* of past steps, so that the screen need not wait for their workers */
    enum stage_of_step stage;
    struct slide slide;
    struct error failure; /* an empty message unless the step failed */
    double since;         /* when the step was asked for, and then when it was shown */
    bool playing, touched, scripting, ended;
};

struct app {
    struct ui ui;
    const struct app_options *options;
    struct terminal *terminal;    /* NULL without a screen */
    struct lesson_player *player; /* NULL without a lesson */
    struct arena arena;
    struct canvas canvas;
    struct panels panels;

    struct open_view *views; /* as all_views */
    struct open_view *showing;
    struct worker *exporter;

    int followed; /* the sensor that the cursor was last put on unasked */

    struct prompt prompt;
    struct pager pager;
    struct error notice; /* in place of the footer, until the next key */
    bool notice_is_failure;
};

/* Opens the views and attaches all verbs. Call app_close() afterwards, also on failure; it waits
 * for the views' workers, and leaves the terminal alone. */
bool app_open(struct app *app, struct session *session, struct error *err);
void app_close(struct app *app);

void app_show_view(struct app *app, struct open_view *view);
session_listener app_show_message, app_ignore_message;
struct keymap app_keymap(const struct app *app);

/* Draws the screen into `canvas`. */
bool app_draw(struct app *app, struct error *err);

void app_handle(struct app *app, const struct event *event);
/* Puts the cursor on a sensor or a cost, and on its counterpart. */
bool app_pick(struct app *app, enum hit_kind kind, int item, struct error *err);
void app_follow_top_sensor(struct app *app);
bool app_move_cursor(const struct verb_call *call, struct error *err);

void app_open_help(struct app *app);

/* Their context is the app. */
extern const struct verb app_verbs[];

void draw_status_line(struct area line, const struct frame *frame);

/* Without a terminal, a lesson's screen is the usual small one. */
enum { LESSON_WIDTH = 80, LESSON_HEIGHT = 24 };

/* Opens the first step's session. */
bool lesson_begin(struct lesson_player *player, struct error *err);

/* These three also take no player. The first is called whenever anything has happened, and sets
 * *wait to the seconds after which it must be called anyway; its failure ends the program. */
bool lesson_advance(struct app *app, double *wait, struct error *err);

/* Whether the screen is half arranged, and the last one should stay for now. */
bool lesson_unsettled(const struct lesson_player *player);

/* Is told of each key, or of a click as 0. False drops it. */
bool lesson_admits(struct lesson_player *player, int key);

int lesson_strip_height(const struct lesson_player *player, int width);
void lesson_strip_draw(const struct lesson_player *player, struct area strip);
