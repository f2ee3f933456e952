/* The stages that turn π into a route, and move π. */
#include <math.h>
#include <stdio.h>

#include "exhibit.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

static void deal_pi(struct deck *deck, const char *title)
{
    card_finish(deck, card_heat(deck, title, RAMP_VIRIDIS, deck->frame->outcome.pi));
}

static void deal_flight(struct deck *deck, const char *title, const struct route *route)
{
    const struct card card = card_photos(deck, title, route->seen);
    tilemap_route(&card.tilemap, route);
    card_finish(deck, card);
}

static void deal_pi_gradient(struct exhibit *exhibit, const char *title)
{
    card_finish(&exhibit->deck, card_heat_floats(&exhibit->deck, title, RAMP_DIVERGING,
                                                 details_values(exhibit->details, "pi.gradient")));
}

static void draw_route_changes(const struct exhibit *exhibit, struct area area)
{
    draw_series(exhibit->deck.ui, area, "Tiles that entered or left the route",
                exhibit->deck.frame->branch->series[SERIES_ROUTE_CHANGES], 0,
                "π has not moved yet: that begins in the phase “learn π”.");
}

void exhibit_route(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct frame *frame = deck->frame;
    const struct route *route = frame->outcome.route;
    const double *pi = frame->outcome.pi;
    deal_pi(deck, "in: π, worth of a look|in: π");
    const struct card card = card_heat(deck, "out: s, the route|out: route s", RAMP_VIRIDIS, pi);
    tilemap_dim(&card.tilemap, 0.4);
    tilemap_marks(&card.tilemap, frame->closed, COLOUR_CLOSED, U'×');
    tilemap_route(&card.tilemap, route);
    card_finish(deck, card);
    int count = 0;
    double total = 0;
    for (int i = 0; i < deck->tiles; i++) {
        deck->values[i] = route->seen[i] ? pi[i] : NAN;
        count += route->seen[i];
        total += pi[i];
    }
    card_finish(deck, card_heat(deck, "π·s, what it collects|π·s", RAMP_VIRIDIS, deck->values));
    deal_flight(deck, "the photos it takes|its photos", route);
    if (frame->progress.range >= 0)
        EXHIBIT_WRITE(exhibit->formula, "s = argmax ⟨π, s⟩ over closed walks of at most %d moves",
                      frame->progress.range);
    EXHIBIT_WRITE(
        exhibit->numbers, "⟨π, s⟩ = %s of the %s on the grid, from %d tiles.%s",
        number_label(route_reward(route, pi, frame->shape->grid), 4).text,
        number_label(total, 4).text, count,
        frame->what_if.drawn ? " This route is drawn by hand; training flies the solver's." : "");
    draw_route_changes(exhibit, exhibit->more);
}

void exhibit_counterfactual(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct frame *frame = deck->frame;
    const int here = grid_index(frame->shape->grid, frame->cursor);
    const bool used =
        frame->settings->pi_update == PI_BLACKBOX && frame->progress.status.phase == PHASE_LEARN;
    const float *own = exhibit->details->probe->seen_gradient;
    const float *slopes = used ? details_values(exhibit->details, "seen.gradient") : own;
    const double lambda = frame->settings->pi_lambda;
    deal_pi(deck, "in: π");
    card_finish(deck, card_heat_floats(deck, "∂L/∂s on this map|this map", RAMP_DIVERGING, own));
    card_finish(deck, card_heat_floats(deck, used ? "out: g, batch mean|out: batch g" : "out: g",
                                       RAMP_DIVERGING, slopes));
    for (int i = 0; i < deck->tiles; i++)
        deck->values[i] = frame->outcome.pi[i] - lambda * slopes[i];
    card_finish(deck, card_heat(deck, "out: π' = π − λg|out: π'", RAMP_VIRIDIS, deck->values));
    text_append(exhibit->formula, EXHIBIT_TEXT_SIZE, " = g, and π' = π − λg");
    EXHIBIT_WRITE(
        exhibit->numbers, "Tile %d,%d: π' = %s − %s × %s = %s. %s", frame->cursor.row,
        frame->cursor.col, NUMBER(frame->outcome.pi[here]), NUMBER(lambda), NUMBER(slopes[here]),
        NUMBER(deck->values[here]),
        used ? "Blue tiles promise a lower loss if seen; view 5 tests that promise."
             : "Training does not use this now; it needs pi-update blackbox in “learn π”.");
    draw_route_changes(exhibit, exhibit->more);
}

/* Takes deck->values: -1 for a tile gained, 1 for one lost, 0 for one on both routes, or NaN. */
static void deal_difference(struct deck *deck, const char *title, const char *legend)
{
    struct card card = card_open(deck, title);
    tilemap_heat(&card.tilemap, deck->values, (struct scale){RAMP_DIVERGING, -1.5, 1.5});
    panel_note(&card.panel.foot, INK_FAINT, "%s", legend);
    for (int i = 0; i < deck->tiles; i++)
        if (!isnan(deck->values[i]))
            tilemap_mark(&card.tilemap, grid_tile(card.tilemap.grid, i), COLOUR_BEST | BOLD,
                         U"+·−"[(int)deck->values[i] + 1]);
    card_finish(deck, card);
}

static void deal_perturbed(struct exhibit *exhibit, const char *title, int index)
{
    struct deck *deck = &exhibit->deck;
    const double *all = details_values(exhibit->details, "perturbed.pi");
    for (int i = 0; i < deck->tiles; i++)
        deck->values[i] = all ? all[index * deck->tiles + i] : NAN;
    const struct card card = card_heat(deck, title, RAMP_VIRIDIS, deck->values);
    tilemap_dim(&card.tilemap, 0.3);
    tilemap_route(&card.tilemap, exhibit->details->perturbed[index]);
    card_finish(deck, card);
}

static void show_blackbox(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct card card = card_heat(deck,
                                       deck->frame->progress.last_stage == STAGE_PERTURB
                                           ? "in: π and its route s|in: π, s"
                                           : "π and its route, by now|π, s by now",
                                       RAMP_VIRIDIS, deck->frame->outcome.pi);
    tilemap_dim(&card.tilemap, 0.3);
    tilemap_route(&card.tilemap, deck->frame->outcome.route);
    card_finish(deck, card);
    deal_perturbed(exhibit, "π' and its route s'|π', s'", 0);
    /* The gradient remembers the route s that it came from, which the update may have replaced. */
    const float *gradient = details_values(exhibit->details, "pi.gradient");
    const uint8_t *other = exhibit->details->perturbed[0]->seen;
    int changed = 0;
    for (int i = 0; i < deck->tiles; i++) {
        const int sign = (gradient[i] > 0) - (gradient[i] < 0);
        deck->values[i] = sign || other[i] ? (double)sign : NAN;
        changed += sign != 0;
    }
    deal_difference(deck, "s' − s", "+ gained  − lost");
    deal_pi_gradient(exhibit, "out: ∂L/∂π");
    const struct label lambda = number_label(deck->frame->settings->pi_lambda, 3);
    EXHIBIT_WRITE(exhibit->formula, "s' = argmax ⟨π − λg, s⟩, and ∂L/∂π = (s − s') / λ");
    if (changed)
        EXHIBIT_WRITE(
            exhibit->numbers,
            "With λ = %s the routes differ in %d tiles, and each of those gets a gradient of "
            "±%s. All other tiles get none.",
            lambda.text, changed, NUMBER(1 / deck->frame->settings->pi_lambda));
    else
        EXHIBIT_WRITE(exhibit->numbers,
                      "With λ = %s the route is the same, so the gradient is zero on every tile.",
                      lambda.text);
    draw_route_changes(exhibit, exhibit->more);
}

static void draw_contest(const struct exhibit *exhibit, const double *scores, const int *order)
{
    const struct frame *frame = exhibit->deck.frame;
    const int routes = exhibit->details->perturbed_count;
    const struct panel panel = panel_open(exhibit->deck.ui->panels, exhibit->more,
                                          "The routes compared, best first, with their scores c");
    const int count = MIN(routes, panel.inside.width / (frame->shape->grid.cols + 2));
    for (int k = 0; k < count; k++) {
        const struct route *route = exhibit->details->perturbed[order[k]];
        const struct tilemap tilemap =
            thumbnail(frame, area_column_of(panel.inside, k, count),
                      k == 0 ? INK_GOOD | BOLD : INK_PLAIN, number_label(scores[order[k]], 4).text);
        tilemap_coverage(&tilemap, route->seen);
        if (tilemap.tile_height > 1)
            tilemap_route(&tilemap, route);
    }
}

static void show_scoring(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct frame_details *details = exhibit->details;
    const double *scores = details_values(details, "perturbed.scores");
    const int routes = details->perturbed_count;
    int order[MAX_PERTURBED_ROUTES] = {0};
    for (int k = 0; k < routes; k++) {
        int at = k;
        for (; at > 0 && scores[order[at - 1]] > scores[k]; at--)
            order[at] = order[at - 1];
        order[at] = k;
    }
    const int best = order[0], worst = order[routes - 1];
    deal_perturbed(exhibit, "π', s' of the best|best s'", best);
    deal_perturbed(exhibit, "π', s' of the worst|worst s'", worst);
    const uint8_t *cheap = details->perturbed[best]->seen, *dear = details->perturbed[worst]->seen;
    for (int i = 0; i < deck->tiles; i++)
        deck->values[i] = cheap[i] || dear[i] ? (double)(dear[i] - cheap[i]) : NAN;
    deal_difference(deck, "their difference|difference", "+ best  − worst");
    deal_pi_gradient(exhibit, "out: ∂L/∂π");
    EXHIBIT_WRITE(exhibit->formula,
                  "s'ₖ = argmax ⟨π + noise, s⟩, and ∂L/∂π = mean s'ₖ·(cₖ − mean c) / σ");
    EXHIBIT_WRITE(exhibit->numbers, "On %d maps, by paths and predictions, they score c =",
                  deck->frame->settings->pi_maps);
    for (int k = 0; k < routes; k++)
        text_append(exhibit->numbers, EXHIBIT_TEXT_SIZE, " %s%s",
                    number_label(scores[order[k]], 4).text,
                    k + 1 < routes ? "," : ". Low is good, so blue tiles will gain π.");
    if (thumbnails_fit(deck->frame, exhibit->more.height))
        draw_contest(exhibit, scores, order);
    else
        draw_route_changes(exhibit, exhibit->more);
}

void exhibit_perturb(struct exhibit *exhibit)
{
    const int routes = exhibit->details->perturbed_count;
    if (routes == 1) {
        show_blackbox(exhibit);
    } else if (routes > 1) {
        show_scoring(exhibit);
    } else {
        deal_pi(&exhibit->deck, "in: π");
        deal_flight(&exhibit->deck, "its route s", exhibit->deck.frame->outcome.route);
        EXHIBIT_WRITE(exhibit->numbers,
                      "No routes have been compared in this phase. They are in “learn "
                      "π”, unless pi-update is fixed: try :until stage perturb");
    }
}

void exhibit_update(struct exhibit *exhibit)
{
    struct deck *deck = &exhibit->deck;
    const struct frame *frame = deck->frame;
    const struct step_record *record = &frame->progress.status.record;
    const bool pi_moved = !isnan(record->pi_rate);
    draw_layer_gradients(exhibit, deck_next(deck), "in: ‖∇W‖ by layer|in: ‖∇W‖");
    deal_pi_gradient(exhibit, pi_moved ? "in: ∂L/∂π" : "last ∂L/∂π, unused|last ∂L/∂π");
    deal_pi(deck, pi_moved ? "out: the new π|out: π" : "π, unchanged|π");
    deal_flight(deck, "out: its route|out: route", frame->outcome.route);
    EXHIBIT_WRITE(exhibit->formula, "W ← W − η·%s(∇W)",
                  frame->settings->optimiser == OPTIMISER_MUON ? "Muon" : "Adam");
    if (frame->settings->pi_update != PI_FIXED)
        text_append(exhibit->formula, EXHIBIT_TEXT_SIZE, ", and π ← π − α·%s",
                    frame->settings->pi_update == PI_BLACKBOX ? "Adam(∂L/∂π)" : "∂L/∂π");
    if (isnan(record->rate))
        EXHIBIT_WRITE(exhibit->numbers, "The weights have not moved in this step.");
    else
        EXHIBIT_WRITE(exhibit->numbers, "η = %s and ‖∇W‖ = %s.", NUMBER(record->rate),
                      NUMBER(record->gradient_norm));
    if (pi_moved)
        text_append(exhibit->numbers, EXHIBIT_TEXT_SIZE,
                    " α = %s and ‖∂L/∂π‖ = %s, so %.0f tiles entered or left the route.",
                    NUMBER(record->pi_rate), NUMBER(record->pi_gradient_norm),
                    record->route_changes);
    else
        text_append(exhibit->numbers, EXHIBIT_TEXT_SIZE, " π stands still in this step.");
    if (!isnan(record->val_regret))
        text_append(exhibit->numbers, EXHIBIT_TEXT_SIZE, " Validation then gave a regret of %s.",
                    NUMBER(record->val_regret));
    draw_series(deck->ui, exhibit->more, "Validation regret", frame->branch->series[SERIES_REGRET],
                0, "Nothing has been validated yet.");
}
