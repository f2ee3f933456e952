#include <math.h>

#include "state.h"

enum { GAP = 2 };

/* From left to right. */
enum part { RECIPE, BRANCH, PHASE, STAGE, STEP, PROGRESS, RATE, REGRET, PART_COUNT };

struct phrase {
    char text[96];
    uint32_t style;
    bool kept;
};

static void say(struct phrase *phrase, uint32_t style, const char *format, ...) PRINTF_LIKE(3, 4);

static void say(struct phrase *phrase, uint32_t style, const char *format, ...)
{
    FORMAT_INTO(phrase->text, format);
    phrase->style = style;
}

static void write_phrases(struct phrase *phrases, const struct frame *frame)
{
    const struct train_progress *progress = &frame->progress;
    const bool paper = frame->settings->recipe == RECIPE_PAPER;
    say(&phrases[RECIPE], (paper ? INK_WARNING : INK_PLAIN) | BOLD, "%s recipe",
        recipe_names[frame->settings->recipe]);
    if (frame->branch_count > 1)
        say(&phrases[BRANCH], INK_FAINT, "branch %d", frame->branch->number);
    if (progress->status.phase != PHASE_DONE)
        say(&phrases[PHASE], INK_ACCENT, "%s", phase_names[progress->status.phase]);
    if (progress->last_stage >= 0 && progress->activity != ACTIVITY_RUNNING &&
        progress->activity != ACTIVITY_DONE)
        say(&phrases[STAGE], INK_ACCENT, "› %s", stage_table[progress->last_stage].name);
    say(&phrases[STEP], INK_PLAIN, "step %s", count_label(progress->status.step).text);
    if (progress->planned_steps > 0 && progress->status.phase != PHASE_DONE)
        say(&phrases[PROGRESS], INK_FAINT, "%d%%",
            (int)(100 * progress->status.step / progress->planned_steps));
    if (progress->maps_per_second > 0)
        say(&phrases[RATE], INK_FAINT, WORDS(&frame->prediction, "%s maps/s"),
            count_label(llround(progress->maps_per_second)).text);
    const bool done = progress->status.phase == PHASE_DONE;
    const double regret = done ? progress->status.best_val_regret : progress->regret;
    const double before = done ? NAN : progress->previous_regret;
    if (done)
        say(&phrases[PROGRESS], INK_FAINT, "kept step %s",
            count_label(progress->status.best_step).text);
    if (!isnan(regret))
        say(&phrases[REGRET],
            (regret < progress->status.blind_regret ? INK_GOOD : INK_PLAIN) | BOLD, "regret %.3f%s",
            regret,
            regret < before   ? " ▼"
            : regret > before ? " ▲"
                              : "");
}

/* Returns the x at which it starts. */
static int draw_activity(struct area line, enum activity activity)
{
    static const struct {
        const char *sign;
        uint32_t ink;
    } looks[] = {
        [ACTIVITY_PREPARING] = {"·", INK_ACCENT}, [ACTIVITY_PAUSED] = {"■", INK_WARNING},
        [ACTIVITY_RUNNING] = {"▶", INK_GOOD},     [ACTIVITY_SLOW] = {"▸", INK_GOOD},
        [ACTIVITY_SEEKING] = {"»", INK_ACCENT},   [ACTIVITY_DONE] = {"✓", INK_GOOD},
        [ACTIVITY_DIVERGED] = {"✗", INK_BAD},
    };
    return draw_text_right(line, 0, looks[activity].ink | BOLD, "%s %s ", looks[activity].sign,
                           activity_names[activity]);
}

void draw_status_line(struct area line, const struct frame *frame)
{
    static const enum part by_need[PART_COUNT] = {RECIPE, STEP,     REGRET, PHASE,
                                                  STAGE,  PROGRESS, BRANCH, RATE};
    struct phrase phrases[PART_COUNT] = {0};
    write_phrases(phrases, frame);
    int x = draw_text(line, 0, 0, INK_ACCENT | BOLD | REVERSE, " opo ") + 1;
    int room = draw_activity(line, frame->progress.activity) - x;
    for (int i = 0; i < PART_COUNT; i++) {
        struct phrase *phrase = &phrases[by_need[i]];
        const int width = drawn_width(phrase->text) + GAP;
        phrase->kept = *phrase->text && width <= room;
        room -= phrase->kept ? width : 0;
    }
    for (int i = 0; i < PART_COUNT; i++)
        if (phrases[i].kept)
            x = draw_text(line, x - (i == STAGE), 0, phrases[i].style, "%s", phrases[i].text) + GAP;
}
