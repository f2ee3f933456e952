/* What the stage view shows of each stage. */
#pragma once

#include "opo/session/details.h"
#include "panel_row.h"

enum { STAGE_PANELS = 4, STAGE_TEXT_SIZE = 512 };

/* A stage fills a row of STAGE_PANELS, writes its lines, and may draw more where there is room. */
struct stage_page {
    struct ui *ui;
    const struct prediction *shown;
    struct panel_row row;
    char formula[STAGE_TEXT_SIZE]; /* at first stage_formula()'s */
    char numbers[STAGE_TEXT_SIZE]; /* the same with live numbers */
    struct area more;              /* may be empty */
};

/* A click gives a step from a curve, a stage counted down from -1, a member by its rank, or
 * nothing. */
enum { STAGE_FIRST_MEMBER = -(1 << 24), STAGE_NO_ITEM = 2 * STAGE_FIRST_MEMBER };

/* Adds to `numbers`, in the WORDS() of the data. */
void stage_say(struct stage_page *page, const char *format, ...) PRINTF_LIKE(2, 3);

typedef void stage_drawer(struct stage_page *page);

/* stage_network.c */
stage_drawer draw_mask_stage, draw_predict_stage, draw_decision_stage, draw_loss_stage,
    draw_backward_stage;

/* Each layer's gradient norm as a bar, largest first. */
void draw_layer_gradients(const struct ui *ui, struct area area, const char *title);

/* stage_pi.c */
stage_drawer draw_route_stage, draw_counterfactual_stage, draw_perturb_stage, draw_update_stage;
