/* The stage that has just run: its formula, its numbers, what went in and what came out. */
#include <stdio.h>
#include <string.h>

#include "../panels/exhibit.h"
#include "opo/base/macros.h"
#include "opo/session/session.h"

enum { WORDS_HEIGHT = 6, SMALLEST_EXTRA = 7 };

static void (*const exhibits[STAGE_COUNT])(struct exhibit *exhibit) = {
    [STAGE_ROUTE] = exhibit_route,     [STAGE_MASK] = exhibit_mask,
    [STAGE_PREDICT] = exhibit_predict, [STAGE_PATH] = exhibit_path,
    [STAGE_LOSS] = exhibit_loss,       [STAGE_BACKWARD] = exhibit_backward,
    [STAGE_PERTURB] = exhibit_perturb, [STAGE_COUNTERFACTUAL] = exhibit_counterfactual,
    [STAGE_UPDATE] = exhibit_update,
};

/* A stage that the user picked stays until training is stepped. */
struct choice {
    bool picked;
    int stage;
    int64_t step, next_stage;
};

static int shown_stage(struct choice *choice, const struct train_progress *progress)
{
    const struct train_status *status = &progress->status;
    const bool moved = status->step != choice->step || status->stage != choice->next_stage;
    if (moved && progress->activity != ACTIVITY_RUNNING)
        choice->picked = false;
    choice->step = status->step;
    choice->next_stage = status->stage;
    if (!choice->picked)
        choice->stage = progress->last_stage < 0 ? STAGE_ROUTE : progress->last_stage;
    return choice->stage;
}

static void draw_pipeline(struct area area, const struct train_progress *progress, int shown)
{
    int letters = 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        letters += drawn_width(stage_table[stage].name);
    const char *joint = letters + 3 * STAGE_COUNT <= area.width ? " › " : "› ";
    const int width = letters + drawn_width(joint) * (STAGE_COUNT - 1);
    int x = MAX((area.width - width) / 2, 0);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        const bool runs = progress->stages >> stage & 1;
        const uint32_t style = stage == shown                  ? INK_ACCENT | BOLD | REVERSE
                               : stage == progress->last_stage ? INK_ACCENT | UNDERLINE
                               : runs                          ? INK_PLAIN
                                                               : INK_BORDER;
        const int end = draw_text(area, x, 0, style, "%s", stage_table[stage].name);
        area_set_hit(area_part(area, x, 0, end - x, 1), HIT_ITEM, -1 - stage);
        x = stage + 1 < STAGE_COUNT ? draw_text(area, end, 0, INK_BORDER, "%s", joint) : end;
    }
}

static void draw_words(struct panel *panel, const struct exhibit *exhibit, int stage)
{
    const struct frame *frame = exhibit->deck.frame;
    const struct train_progress *progress = &frame->progress;
    struct area inside = area_inset(panel->inside, 1, 0);
    if (progress->activity == ACTIVITY_RUNNING)
        panel_note(&panel->head, INK_FAINT, "live; press . to go stage by stage|live");
    else
        panel_note(&panel->head, INK_FAINT, "%s; next is %s",
                   stage == progress->last_stage ? "has just run" : "as things stand",
                   stage_table[progress->status.stage].name);
    panel_note(&panel->foot, INK_FAINT, "shown on %s map %d", split_names[frame->map.split],
               frame->map.index);
    draw_paragraph(&inside, INK_PLAIN, "%s", stage_table[stage].explanation);
    draw_paragraph(&inside, INK_ACCENT | BOLD, "%s", exhibit->formula);
    draw_paragraph(&inside, INK_PLAIN, "%s", exhibit->numbers);
}

static void draw(struct ui *ui, void *state, struct area area)
{
    const int stage = shown_stage(state, &ui->frame->progress);
    struct exhibit exhibit = {.details = ui->frame->details};
    if (!exhibit.details->path_shares || !deck_init(&exhibit.deck, ui))
        return;
    draw_pipeline(area_cut_top(&area, 1), &ui->frame->progress, stage);
    struct panel words = panel_open(ui->panels, area_cut_top(&area, WORDS_HEIGHT), "Stage: %s",
                                    stage_table[stage].name);
    const int height = deck_height(&exhibit.deck, area.width, EXHIBIT_CARDS, area.height);
    const bool roomy = area.height - height >= SMALLEST_EXTRA;
    deck_lay(&exhibit.deck, area_cut_top(&area, roomy ? height : area.height), EXHIBIT_CARDS);
    exhibit.more = area;
    EXHIBIT_WRITE(exhibit.formula, "%s", stage_table[stage].formula);
    exhibits[stage](&exhibit);
    draw_words(&words, &exhibit, stage);
    deck_done(&exhibit.deck);
}

static bool run_stage(const struct verb_call *call, struct error *err)
{
    struct choice *choice = view_state(call);
    const char *word = call->words[0];
    const int shown = shown_stage(choice, &session_frame(call->session)->progress);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        if (strcmp(word, stage_table[stage].name) == 0 ||
            (strcmp(word, "next") == 0 && stage == (shown + 1) % STAGE_COUNT) ||
            (strcmp(word, "prev") == 0 && shown == (stage + 1) % STAGE_COUNT)) {
            choice->picked = true;
            choice->stage = stage;
            return ui_run(view_ui(call), err, "view stage");
        }
    }
    return FAIL(err, "there is no stage '%s'", word);
}

static void complete_stages(const struct verb_call *call, struct completions *completions)
{
    (void)call;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        completions_add(completions, stage_table[stage].name);
}

static void click(struct ui *ui, void *state, int item)
{
    (void)state;
    if (item >= 0)
        ui_do(ui, "goto %d", item);
    else if (item >= -STAGE_COUNT)
        ui_do(ui, "stage %s", stage_table[-1 - item].name);
}

const struct view stage_view = {
    .name = "stage",
    .summary = "Each stage of a step, with its formula, its inputs and its outputs.",
    .state_size = sizeof(struct choice),
    .actions =
        (const struct action[]){
            {"Enter", "stage next", "look at the next stage, without running it", "look ahead"},
            {"Backspace", "stage prev", "look at the stage before", NULL},
            {0},
        },
    .verbs =
        (const struct verb[]){
            {"stage", "NAME|next|prev", "look at a stage without moving training", 1, 1, run_stage,
             complete_stages},
            {0},
        },
    .details = DETAIL_PROBE | DETAIL_TENSORS,
    .draw = draw,
    .click = click,
};
