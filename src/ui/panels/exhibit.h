/* What the stage view shows of each stage. */
#pragma once

#include "deck.h"

enum { EXHIBIT_CARDS = 4, EXHIBIT_TEXT_SIZE = 512 };

/* A stage deals EXHIBIT_CARDS cards, writes its lines, and may draw more where there is room. */
struct exhibit {
    struct deck deck;
    const struct frame_details *details;
    char formula[EXHIBIT_TEXT_SIZE]; /* at first the stage table's */
    char numbers[EXHIBIT_TEXT_SIZE]; /* the same with live numbers */
    struct area more;                /* may be empty */
};

/* A click gives a step from a curve, a stage counted down from -1, or this. */
enum { EXHIBIT_NO_ITEM = -1000 };

#define EXHIBIT_WRITE(line, ...) snprintf(line, EXHIBIT_TEXT_SIZE, __VA_ARGS__)

/* stage_network.c */
void exhibit_mask(struct exhibit *exhibit);
void exhibit_predict(struct exhibit *exhibit);
void exhibit_path(struct exhibit *exhibit);
void exhibit_loss(struct exhibit *exhibit);
void exhibit_backward(struct exhibit *exhibit);

/* Each layer's gradient norm as a bar, largest first. */
void draw_layer_gradients(const struct exhibit *exhibit, struct area area, const char *title);

/* stage_pi.c */
void exhibit_route(struct exhibit *exhibit);
void exhibit_counterfactual(struct exhibit *exhibit);
void exhibit_perturb(struct exhibit *exhibit);
void exhibit_update(struct exhibit *exhibit);
