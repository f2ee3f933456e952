/* The stage that has just run: its formula, its numbers, what went in and what came out. */
#include <string.h>

#include "../panels/stage_panels.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { WORDS_HEIGHT = 6, SMALLEST_EXTRA = 7 };

/* Any other stage is drawn by draw_tensors(). */
static stage_drawer *const drawers[STAGE_COUNT] = {
    [STAGE_ROUTE] = draw_route_stage,     [STAGE_MASK] = draw_mask_stage,
    [STAGE_PREDICT] = draw_predict_stage, [STAGE_PATH] = draw_decision_stage,
    [STAGE_LOSS] = draw_loss_stage,       [STAGE_BACKWARD] = draw_backward_stage,
    [STAGE_PERTURB] = draw_perturb_stage, [STAGE_COUNTERFACTUAL] = draw_counterfactual_stage,
    [STAGE_UPDATE] = draw_update_stage,
};

/* A stage that the user picked stays until training is stepped. */
struct stage_choice {
    bool picked;
    int stage;
    int64_t step, next_stage;
};

static int shown_stage(struct stage_choice *choice, const struct train_progress *progress)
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

static void note_subject(struct area border, const struct frame *frame)
{
    const struct prediction *shown = &frame->prediction;
    if (frame->member < 0) {
        panel_note(&border, INK_FAINT,
                   WORDS(shown, "shown on %s map %d, which is not in training|shown on %s map %d"),
                   split_names[shown->split], shown->index, split_names[shown->split],
                   shown->index);
        return;
    }
    const struct batch_member *member = &frame->batch->members[frame->member];
    int rank = 0;
    while (frame->batch->by_loss[rank] != frame->member)
        rank++;
    char changes[LABEL_SIZE] = "";
    if (member->symmetry)
        text_append(changes, sizeof changes, ", %s", symmetry_names[member->symmetry]);
    text_append(changes, sizeof changes, "%s", member->jittered ? ", jittered" : "");
    struct area left = area_cut_left(&border, border.width / 2 + 3);
    draw_text(left, 0, 0, INK_ACCENT, WORDS(shown, " member %d: map %d%s "), frame->member,
              member->row, changes);
    const struct label share = percent_label(member->share);
    panel_note(&border, rank == 0 ? INK_WARNING : INK_FAINT,
               "loss %s, rank %d of %d; %s of the gradient|loss %s, rank %d; %s of ∇W",
               NUMBER(member->loss), rank + 1, frame->batch->size, share.text, NUMBER(member->loss),
               rank + 1, share.text);
}

static void draw_words(struct panel *panel, const struct stage_page *page, int stage)
{
    const struct frame *frame = page->ui->frame;
    const struct train_progress *progress = &frame->progress;
    struct area inside = area_inset(panel->inside, 1, 0);
    if (progress->activity == ACTIVITY_RUNNING)
        panel_note(&panel->head, INK_FAINT, "live; press . to go stage by stage|live");
    else
        panel_note(&panel->head, INK_FAINT, "%s; next is %s",
                   stage == progress->last_stage ? "has just run" : "as things stand",
                   stage_table[progress->status.stage].name);
    note_subject(panel->foot, frame);
    const long long sound = last_sound_step(frame);
    if (progress->activity == ACTIVITY_DIVERGED && sound == progress->status.step &&
        progress->status.stage == STAGE_UPDATE)
        draw_paragraph(&inside, INK_WARNING,
                       "This batch is sound: its update, at rate %g, explodes the predictions.",
                       frame->settings->rate);
    else if (progress->activity == ACTIVITY_DIVERGED && sound < progress->status.step)
        draw_paragraph(&inside, INK_WARNING,
                       "The loss has exploded since step %lld, under updates at rate %g.", sound,
                       frame->settings->rate);
    else
        draw_paragraph(&inside, INK_PLAIN, "%s",
                       WORDS(page->shown, stage_table[stage].explanation));
    draw_paragraph(&inside, INK_ACCENT | BOLD, "%s", WORDS(page->shown, page->formula));
    draw_paragraph(&inside, INK_PLAIN, "%s", page->numbers);
}

/* Those of the named tensors that have a number for each sensor or cost. */
static void draw_tensors(struct stage_page *page, const char *names)
{
    const struct frame_details *details = page->ui->frame->details;
    char name[LABEL_SIZE];
    for (int length; sscanf(names, "%63s%n", name, &length) == 1; names += length) {
        const struct listed_tensor *listed = details_tensor(details, name);
        const int count = listed ? (int)tensor_count(&listed->tensor) : 0;
        const bool sensors = count == page->shown->sensors->count;
        if (page->row.next == STAGE_PANELS ||
            (!sensors && count != page->shown->problem->variables))
            continue;
        for (int i = 0; i < count; i++)
            page->ui->scratch[i] = tensor_value(&listed->tensor, (size_t)i);
        (sensors ? row_sensors : row_costs)(&page->row, name,
                                            (struct diagram){.values = page->ui->scratch});
    }
}

static void draw(struct ui *ui, struct area area)
{
    const int stage = shown_stage(ui->state, &ui->frame->progress);
    if (!ui->frame->details->path_shares)
        return;
    draw_pipeline(area_cut_top(&area, 1), &ui->frame->progress, stage);
    struct panel words = panel_open(ui->panels, area_cut_top(&area, WORDS_HEIGHT), "Stage: %s",
                                    stage_table[stage].name);
    const int height = row_height(ui, area.width, STAGE_PANELS, area.height);
    const struct area row =
        area_cut_top(&area, area.height - height >= SMALLEST_EXTRA ? height : area.height);
    struct stage_page page = {
        ui, &ui->frame->prediction, {ui, row, .count = STAGE_PANELS}, .more = area};
    stage_formula(ui->frame->settings, stage, page.formula, sizeof page.formula);
    if (drawers[stage]) {
        drawers[stage](&page);
    } else {
        draw_tensors(&page, stage_table[stage].inputs);
        draw_tensors(&page, stage_table[stage].outputs);
    }
    draw_words(&words, &page, stage);
}

static bool run_stage(const struct verb_call *call, struct error *err)
{
    struct stage_choice *choice = view_state(call);
    const char *word = call->words[0];
    const int shown = shown_stage(choice, &session_frame(call->session)->progress);
    int stage =
        verb_direction(word) ? (shown + verb_direction(word) + STAGE_COUNT) % STAGE_COUNT : 0;
    while (!verb_direction(word) && strcmp(word, stage_table[stage].name) != 0)
        if (++stage == STAGE_COUNT)
            return FAIL(err, "there is no stage '%s'", word);
    choice->picked = true;
    choice->stage = stage;
    return ui_run(view_ui(call), err, "view stage");
}

static void complete_stages(const struct verb_call *call, struct completions *completions)
{
    (void)call;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        completions_add(completions, stage_table[stage].name);
}

static void click(struct ui *ui, int item)
{
    if (item >= 0)
        ui_do(ui, "goto %d", item);
    else if (item >= STAGE_FIRST_MEMBER && ui->frame->batch &&
             item - STAGE_FIRST_MEMBER < ui->frame->batch->size)
        ui_do(ui, "map batch %d", ui->frame->batch->by_loss[item - STAGE_FIRST_MEMBER]);
    else if (item >= -STAGE_COUNT)
        ui_do(ui, "stage %s", stage_table[-1 - item].name);
}

const struct view stage_view = {
    .name = "stage",
    .summary = "Each stage of a step, with its formula, its inputs and its outputs.",
    .state_size = sizeof(struct stage_choice),
    .actions =
        (const struct action[]){
            {"Enter", "stage next", "look at the next stage, without running it", "look ahead"},
            {"Backspace", "stage prev", "look at the stage before", NULL},
            {"w", "map batch worst", "the member of the batch with the greatest loss", "worst"},
            {"PgUp", "map worse", "the member with more loss, or less", NULL},
            {"PgDn", "map better", NULL, NULL},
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
