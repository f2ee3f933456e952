#include "opo/debug/breakpoint.h"

#include <stdio.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"

const char *const measure_names[] = {"step",          "epoch", "regret",        "best",
                                     "blind",         "loss",  "gradient-norm", "pi-gradient",
                                     "route-changes", NULL};

static int index_of(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

int measure_find(const char *name)
{
    return index_of(measure_names, name);
}

int stage_find(const char *name)
{
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        if (strcmp(stage_table[stage].name, name) == 0)
            return stage;
    return -1;
}

double measure_value(int measure, const struct train_progress *progress)
{
    const struct train_status *status = &progress->status;
    const double values[COUNT_OF(measure_names)] = {
        (double)status->step,
        (double)status->step / progress->steps_per_epoch,
        progress->regret,
        status->best_val_regret,
        status->blind_regret,
        progress->loss,
        status->record.gradient_norm,
        status->record.pi_gradient_norm,
        status->record.route_changes,
    };
    return values[measure];
}

static void copy_trimmed(char operand[OPERAND_SIZE], const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    snprintf(operand, OPERAND_SIZE, "%.*s", (int)(end - start), start);
}

bool comparison_parse(struct text_comparison *comparison, const char *text, struct error *err)
{
    static const char *const signs[] = {"<", "<=", ">", ">=", "==", "!=", "=", NULL};
    const char *start = text + strcspn(text, "<>=!"), *end = start + strspn(start, "<>=!");
    char sign[OPERAND_SIZE];
    copy_trimmed(sign, start, end);
    copy_trimmed(comparison->left, text, start);
    copy_trimmed(comparison->right, end, end + strlen(end));
    const int index = index_of(signs, sign);
    if (index < 0 || !*comparison->left || !*comparison->right)
        return FAIL(err, "'%s' is no comparison such as regret < 0.05; use < <= > >= == !=", text);
    comparison->relation = index > UNEQUAL ? EQUAL : (enum relation)index;
    return true;
}

bool relation_holds(enum relation relation, double left, double right)
{
    const bool below = (left < right), above = (left > right), same = left == right;
    const bool results[] = {below, below || same, above, above || same, same, below || above};
    return results[relation];
}

static bool parse_condition(struct breakpoint *breakpoint, const char *text, struct error *err)
{
    struct text_comparison comparison;
    if (!comparison_parse(&comparison, text, err))
        return false;
    breakpoint->kind = BREAK_CONDITION;
    breakpoint->relation = comparison.relation;
    breakpoint->subject = measure_find(comparison.left);
    if (breakpoint->subject < 0) {
        char names[256] = "";
        for (int i = 0; measure_names[i]; i++)
            text_append(names, sizeof names, " %s", measure_names[i]);
        return FAIL(err, "cannot watch '%s'; choose from:%s", comparison.left, names);
    }
    return text_to_real(comparison.right, &breakpoint->limit) ||
           FAIL(err, "'%s' is not a number", comparison.right);
}

static bool parse_place(struct breakpoint *breakpoint, const char *kind, const char *name,
                        struct error *err)
{
    if (strcmp(kind, "step") == 0) {
        char condition[OPERAND_SIZE];
        snprintf(condition, sizeof condition, "step >= %s", name);
        return *name ? parse_condition(breakpoint, condition, err) : FAIL(err, "which step?");
    }
    if (strcmp(kind, "phase") == 0) {
        breakpoint->kind = BREAK_PHASE;
        breakpoint->subject = index_of(phase_words, name);
        return !*name || breakpoint->subject >= 0 ||
               FAIL(err, "the phases are pretrain, search, learn, tune and done, not '%s'", name);
    }
    const bool named = strcmp(kind, "stage") == 0;
    breakpoint->kind = BREAK_STAGE;
    breakpoint->subject = named ? stage_find(name) : *name ? -1 : stage_find(kind);
    if (breakpoint->subject >= 0)
        return true;
    return named ? FAIL(err, "there is no stage '%s'", name)
                 : FAIL(err,
                        "cannot stop at '%s': give stage NAME, step N, phase, route, nan, cluster "
                        "or a comparison",
                        breakpoint->label);
}

bool breakpoint_parse(struct breakpoint *breakpoint, const char *text, struct error *err)
{
    static const char *const events[] = {"route", "nan", "cluster", NULL};
    static const enum break_kind event_kinds[] = {BREAK_ROUTE, BREAK_NAN, BREAK_CLUSTER};
    *breakpoint = (struct breakpoint){0};
    snprintf(breakpoint->label, sizeof breakpoint->label, "%s", text);
    text_make_printable(breakpoint->label);
    if (strpbrk(text, "<>=!"))
        return parse_condition(breakpoint, text, err);
    const int event = index_of(events, text);
    if (event >= 0) {
        breakpoint->kind = event_kinds[event];
        return true;
    }
    char kind[OPERAND_SIZE], name[OPERAND_SIZE];
    const char *space = text + strcspn(text, " ");
    copy_trimmed(kind, text, space);
    copy_trimmed(name, space, space + strlen(space));
    return parse_place(breakpoint, kind, name, err);
}

bool breakpoint_holds(const struct breakpoint *breakpoint, const struct train_progress *progress)
{
    if (breakpoint->kind == BREAK_PHASE)
        return breakpoint->subject >= 0 && progress->status.phase >= breakpoint->subject;
    return breakpoint->kind == BREAK_CONDITION &&
           relation_holds(breakpoint->relation, measure_value(breakpoint->subject, progress),
                          breakpoint->limit);
}

enum culprit breakpoint_culprit(const struct breakpoint *breakpoint)
{
    const bool exceeds = breakpoint->kind == BREAK_CONDITION &&
                         (breakpoint->relation == GREATER || breakpoint->relation == AT_LEAST);
    if (breakpoint->kind == BREAK_NAN || (exceeds && breakpoint->subject == measure_find("loss")))
        return CULPRIT_BY_LOSS;
    return exceeds && breakpoint->subject == measure_find("gradient-norm") ? CULPRIT_BY_GRADIENT
                                                                           : CULPRIT_NONE;
}

/* Zero times anything finite is zero, and this sum needs no branch. */
static bool all_finite(const float *values, size_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += 0 * values[i];
    return sum == 0;
}

/* The trainer itself refuses a loss or a gradient that is not finite. */
static bool finds_nan(const struct moment *before, const struct moment *after, char *reason)
{
    const int64_t stage = before->progress.status.stage;
    const char *name = stage == STAGE_UPDATE    ? "weights"
                       : stage == STAGE_PERTURB ? "pi.gradient"
                                                : NULL;
    const struct tensor *tensor = name ? trainer_tensor(after->trainer, name) : NULL;
    if (!tensor || all_finite(tensor->values, tensor_count(tensor)))
        return false;
    snprintf(reason, LABEL_SIZE, "a value of %s is not finite", name);
    return true;
}

bool breakpoint_hit(const struct breakpoint *breakpoint, const struct moment *before,
                    const struct moment *after, char reason[LABEL_SIZE])
{
    const struct train_status *was = &before->progress.status, *is = &after->progress.status;
    const bool became_true = !breakpoint_holds(breakpoint, &before->progress) &&
                             breakpoint_holds(breakpoint, &after->progress);
    switch (breakpoint->kind) {
    case BREAK_STAGE:
        return was->stage == breakpoint->subject && was->stage != is->stage &&
               snprintf(reason, LABEL_SIZE, "%s has run", stage_table[was->stage].name);
    case BREAK_PHASE:
        return (became_true || (breakpoint->subject < 0 && was->phase != is->phase)) &&
               snprintf(reason, LABEL_SIZE, "the phase is now %s", phase_names[is->phase]);
    case BREAK_ROUTE:
        return before->route != after->route && snprintf(reason, LABEL_SIZE, "the route changed");
    case BREAK_CONDITION:
        return became_true &&
               snprintf(reason, LABEL_SIZE, "%s is %.6g", measure_names[breakpoint->subject],
                        measure_value(breakpoint->subject, &after->progress));
    case BREAK_NAN:
        return finds_nan(before, after, reason);
    default:
        return false;
    }
}
