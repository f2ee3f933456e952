/* The stages that turn π into a route, and move π. */
#include <math.h>

#include "curve_panels.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "stage_panels.h"

static void show_pi(struct stage_page *page, const char *title, const double *pi,
                    const struct route *route)
{
    row_sensors(&page->row, title, (struct diagram){.values = pi, .route = route});
}

static void show_gradient(struct stage_page *page, const char *title, const float *gradient)
{
    row_sensors(&page->row, title,
                (struct diagram){.floats = gradient, .scale.ramp = RAMP_DIVERGING});
}

static const void *tensor_named(const struct stage_page *page, const char *name)
{
    return details_values(page->ui->frame->details, name);
}

static void draw_route_changes(const struct stage_page *page)
{
    draw_series(page->ui, page->more, "Tiles that entered or left the route",
                page->ui->frame->branch->series[SERIES_ROUTE_CHANGES], 0,
                "π has not moved yet: that begins in the phase “learn π”.");
}

void draw_route_stage(struct stage_page *page)
{
    const struct prediction *shown = page->shown;
    const struct route *route = shown->route;
    const double *pi = shown->pi;
    double *collected = page->ui->scratch, reward = 0, total = 0;
    int count = 0;
    for (int i = 0; i < shown->sensors->count; i++) {
        collected[i] = route->seen[i] ? pi[i] : NAN;
        count += route->seen[i];
        reward += route->seen[i] ? pi[i] : 0;
        total += pi[i];
    }
    show_pi(page, "in: π, worth of a look|in: π", pi, NULL);
    row_sensors(&page->row, "out: s, the route|out: route s",
                (struct diagram){.values = pi, .route = route, .closed = shown->closed});
    show_pi(page, "π·s, what it collects|π·s", collected, NULL);
    row_readings(&page->row, "the photos it takes|its photos", route->seen, route);
    if (shown->range >= 0)
        text_append(page->formula, STAGE_TEXT_SIZE, " over closed walks of at most %d moves",
                    shown->range);
    stage_say(page, "⟨π, s⟩ = %s", number_label(reward, 4).text);
    if (!shown->table)
        stage_say(page, " of the %s on the grid", number_label(total, 4).text);
    stage_say(page, ", from %d tiles.", count);
    if (page->ui->frame->what_if.drawn)
        stage_say(page, " This route is drawn by hand; training flies the solver's.");
    draw_route_changes(page);
}

/* Equation 10 of the paper: the slope of a token in sᵢ is t(z)ᵢ − Λ, whether it was seen or not. */
void draw_counterfactual_stage(struct stage_page *page)
{
    const struct frame *frame = page->ui->frame;
    const struct row_result *row = &page->shown->row;
    const struct items *sensors = &page->ui->picture.sensors;
    const int here = sensors->cursor;
    const bool used = pi_update_of(frame->settings)->counterfactual &&
                      frame->progress.status.phase == PHASE_LEARN;
    stage_say(page, "Tile %s: ", ITEM_NAME(sensors, here));
    const struct token_lengths own = model_token_lengths(row->pass, here);
    if (!isnan(own.slope)) {
        double shown_sum = 0, model_sum = 0;
        for (int i = 0; i < sensors->drawing.count; i++) {
            const struct token_lengths lengths = model_token_lengths(row->pass, i);
            page->ui->scratch[i] = lengths.slope;
            shown_sum += fabsf(row->seen_gradient[i]);
            model_sum += fabsf(lengths.product);
        }
        /* The model's loss is in standardised costs, and the screen's in the user's. */
        const double unit = model_sum > 0 ? shown_sum / model_sum : 1;
        show_pi(page, "in: ‖t(z) − Λ‖, what it adds|in: ‖t(z) − Λ‖", page->ui->scratch, NULL);
        for (int i = 0; i < sensors->drawing.count; i++)
            page->ui->scratch[i] = unit * model_token_lengths(row->pass, i).gradient;
        show_pi(page, "in: ‖∂L/∂I‖, how it matters|in: ‖∂L/∂I‖", page->ui->scratch, NULL);
        stage_say(page, "∂L/∂s = %s × %s × cosine %.3f = ", NUMBER(own.slope),
                  NUMBER(unit * own.gradient),
                  own.gradient > 0 ? own.product / (own.slope * own.gradient) : 0);
    } else {
        row_readings(&page->row, "in: z, all photos|in: photos z", NULL, NULL);
        row_costs(&page->row, "in: ∂L/∂θ'",
                  (struct diagram){.floats = row->cost_gradient, .scale.ramp = RAMP_DIVERGING});
        stage_say(page, "∂L/∂s = ");
    }
    show_gradient(page, "out: ∂L/∂s on this map|out: ∂L/∂s", row->seen_gradient);
    if (used)
        show_gradient(page,
                      pi_update_of(frame->settings)->probes
                          ? "out: g, smoothed|out: smoothed g"
                          : "out: g, the batch's mean|out: batch g",
                      tensor_named(page, "seen.gradient"));
    else
        row_readings(&page->row,
                     page->shown->table ? "readings where s = 1|read" : "the tiles seen, s|seen s",
                     row->seen, NULL);
    text_append(page->formula, STAGE_TEXT_SIZE, ", as ∂Iᵢ/∂sᵢ = t(z)ᵢ − Λ (equation 10)");
    stage_say(page, "%s. %s", NUMBER(row->seen_gradient[here]),
              WORDS(page->shown,
                    used ? "Blue tiles promise a lower loss if seen; view 5 tests that promise."
                         : "Training does not use this now; see pi-update, in “learn π”."));
    draw_route_changes(page);
}

/* The scratch holds -1 for a sensor gained, 1 for one lost, 0 for one on both routes, or NaN. */
static void show_difference(struct stage_page *page, const char *title, const char *legend)
{
    const struct diagram diagram = {.values = page->ui->scratch,
                                    .scale = {RAMP_DIVERGING, .low = -1.5, .high = 1.5},
                                    .signs = true};
    struct panel panel = row_sensors(&page->row, title, diagram);
    panel_note(&panel.foot, INK_FAINT, "%s", legend);
    show_gradient(page, "out: ∂L/∂π", tensor_named(page, "pi.gradient"));
}

static void show_perturbed(struct stage_page *page, const char *title, int index)
{
    const double *all = tensor_named(page, "perturbed.pi");
    show_pi(page, title, all ? all + (size_t)index * page->shown->sensors->count : NULL,
            page->ui->frame->details->perturbed[index]);
}

static void show_one_perturbation(struct stage_page *page)
{
    const struct frame *frame = page->ui->frame;
    show_pi(page,
            frame->progress.last_stage == STAGE_PERTURB ? "in: π and its route s|in: π, s"
                                                        : "π and its route, by now|π, s by now",
            page->shown->pi, page->shown->route);
    show_perturbed(page, "π' and its route s'|π', s'", 0);
    /* The gradient remembers the route s that it came from, which the update may have replaced. */
    const float *gradient = tensor_named(page, "pi.gradient");
    const uint8_t *other = frame->details->perturbed[0]->seen;
    const double lambda = frame->settings->pi_lambda;
    int changed = 0;
    for (int i = 0; i < page->shown->sensors->count; i++) {
        const int sign = (gradient[i] > 0) - (gradient[i] < 0);
        page->ui->scratch[i] = sign || other[i] ? (double)sign : NAN;
        changed += sign != 0;
    }
    show_difference(page, "s' − s", "+ gained  − lost");
    if (changed)
        stage_say(page,
                  "With λ = %s the routes differ in %d tiles, and each of those gets a gradient of "
                  "±%s. All other tiles get none.",
                  NUMBER(lambda), changed, NUMBER(1 / lambda));
    else
        stage_say(page, "With λ = %s the route is the same, so the gradient is zero on every tile.",
                  NUMBER(lambda));
    draw_route_changes(page);
}

static void draw_scored_routes(const struct stage_page *page, const double *scores,
                               const int *order)
{
    const struct frame_details *details = page->ui->frame->details;
    const struct items *sensors = &page->ui->picture.sensors;
    const struct panel panel =
        panel_open(page->ui->panels, page->more,
                   WORDS(page->shown, "The routes compared, best first, with their scores c"));
    const int count =
        MIN(details->perturbed_count, panel.inside.width / thumbnail_size(sensors).cols);
    for (int k = 0; k < count; k++) {
        const struct route *route = details->perturbed[order[k]];
        diagram_thumbnail(area_column_of(panel.inside, k, count), sensors,
                          (struct diagram){.seen = route->seen, .route = route},
                          k == 0 ? INK_GOOD | BOLD : INK_PLAIN,
                          number_label(scores[order[k]], 4).text);
    }
}

static void show_scoring(struct stage_page *page)
{
    const struct frame_details *details = page->ui->frame->details;
    const double *scores = tensor_named(page, "perturbed.scores");
    const int routes = details->perturbed_count;
    double gains[MAX_PERTURBED_ROUTES];
    int order[MAX_PERTURBED_ROUTES];
    for (int k = 0; k < routes; k++)
        gains[k] = -scores[k];
    rank_values(gains, routes, order);
    const int best = order[0], worst = order[routes - 1];
    show_perturbed(page, "π', s' of the best|best s'", best);
    show_perturbed(page, "π', s' of the worst|worst s'", worst);
    const struct route *cheap = details->perturbed[best], *dear = details->perturbed[worst];
    for (int i = 0; i < page->shown->sensors->count; i++)
        page->ui->scratch[i] =
            cheap->seen[i] || dear->seen[i] ? (double)(dear->seen[i] - cheap->seen[i]) : NAN;
    show_difference(page, "their difference|difference", "+ best  − worst");
    const struct settings *settings = page->ui->frame->settings;
    stage_say(page, "On %d maps, by paths and predictions, they score c =", settings->pi_maps);
    for (int k = 0; k < routes; k++)
        stage_say(page, " %s%s", number_label(scores[order[k]], 4).text,
                  k + 1 < routes ? "," : ". Low is good, so blue tiles will gain π.");
    if (thumbnails_fit(page->ui, page->more.height))
        draw_scored_routes(page, scores, order);
    else
        draw_route_changes(page);
}

void draw_perturb_stage(struct stage_page *page)
{
    const int routes = page->ui->frame->details->perturbed_count;
    if (routes == 1) {
        show_one_perturbation(page);
    } else if (routes > 1) {
        show_scoring(page);
    } else {
        show_pi(page, "in: π", page->shown->pi, NULL);
        row_readings(&page->row, "its route s", page->shown->route->seen, page->shown->route);
        stage_say(page, "No routes have been compared in this phase. They are in “learn π”, unless "
                        "pi-update is fixed: try :until stage perturb");
    }
}

void draw_update_stage(struct stage_page *page)
{
    const struct frame *frame = page->ui->frame;
    const struct step_record *record = &frame->progress.status.record;
    const bool pi_moved = !isnan(record->pi_rate);
    draw_layer_gradients(page->ui, row_next(&page->row), "in: ‖∇W‖ by layer|in: ‖∇W‖");
    show_gradient(page, pi_moved ? "in: ∂L/∂π" : "last ∂L/∂π, unused|last ∂L/∂π",
                  tensor_named(page, "pi.gradient"));
    show_pi(page, pi_moved ? "out: the new π|out: π" : "π, unchanged|π", page->shown->pi, NULL);
    row_readings(&page->row, "out: its route|out: route", page->shown->route->seen,
                 page->shown->route);
    if (isnan(record->rate))
        stage_say(page, "The weights have not moved in this step.");
    else
        stage_say(page, "η = %s and ‖∇W‖ = %s.", NUMBER(record->rate),
                  NUMBER(record->gradient_norm));
    if (pi_moved)
        stage_say(page, " α = %s and ‖∂L/∂π‖ = %s, so %.0f tiles entered or left the route.",
                  NUMBER(record->pi_rate), NUMBER(record->pi_gradient_norm), record->route_changes);
    else
        stage_say(page, " π stands still in this step.");
    if (!isnan(record->val_regret))
        stage_say(page, " Validation then gave a regret of %s.", NUMBER(record->val_regret));
    draw_series(page->ui, page->more, "Validation regret", frame->branch->series[SERIES_REGRET],
                NAN, "Nothing has been validated yet.");
}
