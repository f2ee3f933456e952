/* Named values, for `print`, `assert` and {name}. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../session_state.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

struct named_value {
    const char *name;
    double number;
    const char *text; /* NULL for a number */
};

enum { MAX_NAMED = 64 };

static int count_set(const uint8_t *mask, int size)
{
    int count = 0;
    for (int i = 0; i < size; i++)
        count += mask[i];
    return count;
}

/* The root mean square, over the row's costs. */
static double prediction_error(const struct prediction *prediction)
{
    double sum = 0;
    for (int i = 0; i < prediction->problem->variables; i++)
        sum += pow(prediction->row.costs[i] - prediction->row.true_costs[i], 2);
    return sqrt(sum / prediction->problem->variables);
}

static double price_of(const struct prediction *shown, const uint8_t *seen)
{
    double sum = 0;
    for (int i = 0; i < shown->sensors->count; i++)
        sum += seen[i] ? shown->table ? shown->table->prices[i] : 1 : 0;
    return sum;
}

/* Fills `values` (MAX_NAMED) and returns their count. */
static int name_values(const struct frame *frame, struct named_value *values)
{
    const struct train_progress *progress = &frame->progress;
    const struct prediction *shown = &frame->prediction, *other = frame->details->other;
    const struct agreement *agreement = frame->details->agreement;
    const int here = frame->selected;
    const struct tile tile =
        shown->shape ? grid_tile(shown->shape->grid, here) : (struct tile){here, 0};
    const struct ranking *ranking = frame->details->ranking;
    const struct batch_member *member =
        frame->member < 0 ? NULL : &frame->batch->members[frame->member];
    const struct named_value all[] = {
        {"stage", 0, progress->last_stage < 0 ? "none" : stage_table[progress->last_stage].name},
        {"phase", 0, phase_words[progress->status.phase]},
        {"activity", 0, activity_names[progress->activity]},
        {"steps", (double)progress->planned_steps, NULL},
        {"best.step", (double)progress->status.best_step, NULL},
        {"regret.mean",
         series_mean(series_between(frame->branch->series[SERIES_REGRET],
                                    (double)frame->branch->fork_step, INFINITY)),
         NULL},
        {"zero-gradients", series_mean(frame->branch->series[SERIES_ZERO_GRADIENT]), NULL},
        {"route-changes.mean", series_mean(frame->branch->series[SERIES_ROUTE_CHANGES]), NULL},
        {"range", progress->range, NULL},
        {"history", (double)progress->history_bytes, NULL},
        {"branch", frame->branch->number, NULL},
        {"branches", frame->branch_count, NULL},
        {"route.moves", MAX(shown->route->length - 1, 0), NULL},
        {"route.tiles", count_set(shown->row.seen, shown->sensors->count), NULL},
        {"route.price", price_of(shown, shown->row.seen), NULL},
        {"map", shown->index, NULL},
        {"map.cost", shown->row.objective, NULL},
        {"map.optimum", shown->row.best_objective, NULL},
        {"map.regret", shown->row.regret, NULL},
        {"map.error", prediction_error(shown), NULL},
        {"batch.member", member ? (double)frame->member : NAN, NULL},
        {"member.loss", member ? member->loss : NAN, NULL},
        {"member.share", member ? member->share : NAN, NULL},
        {"member.turn", 0, member ? symmetry_names[member->symmetry] : "none"},
        {"tile.row", tile.row, NULL},
        {"tile.col", tile.col, NULL},
        {"tile.pi", shown->pi[here], NULL},
        {"tile.seen", shown->row.seen[here], NULL},
        {"tile.predicted", shown->row.costs[frame->selected_cost], NULL},
        {"tile.cost", shown->row.true_costs[frame->selected_cost], NULL},
        {"drawn.regret", frame->what_if.regret, NULL},
        {"learnt.regret", frame->what_if.learnt_regret, NULL},
        {"learnt.error", ranking ? ranking->error : NAN, NULL},
        {"rival", frame->compared ? (double)frame->compared->number : NAN, NULL},
        {"rival.regret", frame->compared ? frame->compared->regret : NAN, NULL},
        {"rival.map.cost", other ? other->row.objective : NAN, NULL},
        {"rival.map.regret", other ? other->row.regret : NAN, NULL},
        {"rival.map.error", other ? prediction_error(other) : NAN, NULL},
        {"agreement", agreement ? agreement->correlation : NAN, NULL},
        {"agreement.sign", agreement ? agreement->same_sign : NAN, NULL},
        {"proposal.promised", agreement ? agreement->proposal.promised : NAN, NULL},
        {"proposal.real", agreement ? agreement->proposal.real : NAN, NULL},
        {"pi.verdict", 0, pi_verdicts[pi_verdict_of(frame)].name},
    };
    _Static_assert(COUNT_OF(all) <= MAX_NAMED, "room for all values");
    memcpy(values, all, sizeof all);
    return COUNT_OF(all);
}

static bool write_number(char text[VALUE_SIZE], double number)
{
    if (!isfinite(number))
        snprintf(text, VALUE_SIZE, "%s", isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
    else if (number == floor(number) && fabs(number) < 1e15)
        snprintf(text, VALUE_SIZE, "%.0f", number);
    else
        text_from_real(text, VALUE_SIZE, number);
    return true;
}

static const char *const table_value_names[] = {"route.names",  "row.label", "sensor.name",
                                                "sensor.price", "cost.name", NULL};

/* The names of the sensors that were paid for, as many as fit. */
static void write_bought(const struct prediction *shown, char text[VALUE_SIZE])
{
    static const char more[] = ", …";
    *text = '\0';
    for (int i = 0; i < shown->sensors->count; i++) {
        const char *name = shown->sensors->names[i];
        if (!shown->row.seen[i] || shown->table->prices[i] == 0)
            continue;
        if (strlen(text) + strlen(name) + 2 * sizeof more > VALUE_SIZE) {
            text_append(text, VALUE_SIZE, "%s", more);
            return;
        }
        text_append(text, VALUE_SIZE, "%s%s", *text ? ", " : "", name);
    }
}

static bool table_value(const struct frame *frame, const char *name, char text[VALUE_SIZE])
{
    const struct prediction *shown = &frame->prediction;
    if (strcmp(name, "route.names") == 0)
        write_bought(shown, text);
    else if (strcmp(name, "row.label") == 0)
        snprintf(text, VALUE_SIZE, "%s", shown->label ? shown->label : "none");
    else if (strcmp(name, "sensor.name") == 0)
        snprintf(text, VALUE_SIZE, "%s", shown->sensors->names[frame->selected]);
    else if (strcmp(name, "cost.name") == 0)
        snprintf(text, VALUE_SIZE, "%s", shown->problem->names[frame->selected_cost]);
    else
        return strcmp(name, "sensor.price") == 0 &&
               write_number(text, shown->table->prices[frame->selected]);
    return true;
}

/* A table's rows and sensors answer to the names of maps and tiles, and to their own. */
static bool same_value(const char *own, const char *asked)
{
    static const char *const aliases[][2] = {
        {"map.", "row."}, {"rival.map.", "rival.row."}, {"tile.", "sensor."}};
    for (int i = 0; i < COUNT_OF(aliases); i++)
        if (strstr(own, aliases[i][0]) == own && strstr(asked, aliases[i][1]) == asked)
            return strcmp(own + strlen(aliases[i][0]), asked + strlen(aliases[i][1])) == 0;
    return strcmp(own, asked) == 0;
}

static bool training_value(struct session *session, const char *name, char text[VALUE_SIZE])
{
    const struct frame *frame = session_frame_with(session, DETAIL_BRANCHES);
    struct named_value values[MAX_NAMED];
    if (measure_find(name) >= 0)
        return write_number(text, measure_value(measure_find(name), &frame->progress));
    if (frame->prediction.table && table_value(frame, name, text))
        return true;
    for (int i = name_values(frame, values) - 1; i >= 0; i--)
        if (same_value(values[i].name, name))
            return values[i].text ? snprintf(text, VALUE_SIZE, "%s", values[i].text) >= 0
                                  : write_number(text, values[i].number);
    struct option_row row;
    const char prefix[] = "set.";
    const size_t skipped = strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    if (!option_find(settings_table, name + skipped, &row))
        return false;
    option_format(&row, frame->settings, text, VALUE_SIZE);
    return true;
}

static bool state_value(const struct trainer_snapshot *snapshot, const char *name,
                        char text[VALUE_SIZE])
{
    if (strcmp(name, "state") != 0)
        return false;
    uint64_t sum = 0;
    for (int i = 0; i < snapshot->tensor_count; i++)
        sum = checksum(snapshot->tensors[i].values, tensor_bytes(&snapshot->tensors[i]), sum);
    snprintf(text, VALUE_SIZE, "#%016llx", (unsigned long long)sum);
    return true;
}

const struct listed_tensor *session_tensor(struct session *session, const char *name,
                                           struct error *err)
{
    if (strstr(name, "batch.") == name && !session_need_batch(session, err))
        return NULL;
    const struct listed_tensor *listed =
        details_tensor(session_frame_with(session, DETAIL_TENSORS)->details, name);
    if (!listed)
        error_set(err, "there is no tensor '%s' now; :tensors lists them", name);
    return listed;
}

/* `indices` is as "3,4]". */
static bool element_value(const struct tensor *tensor, const char *indices, char text[VALUE_SIZE],
                          struct error *err)
{
    char shape[SHAPE_TEXT_SIZE];
    size_t offset = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        char *end;
        const long index = strtol(indices, &end, 10);
        const bool last = axis == tensor->rank - 1;
        if (end == indices || index < 0 || index >= tensor->shape[axis] ||
            (last ? strcmp(end, "]") != 0 : *end != ','))
            return FAIL(err, "%s is %s: give an index for each axis, from 0", tensor->name,
                        tensor_shape_text(tensor, shape));
        offset = offset * (size_t)tensor->shape[axis] + (size_t)index;
        indices = end + 1;
    }
    return write_number(text, tensor_value(tensor, offset));
}

/* TENSOR[I,J], or TENSOR[norm] and the like. */
static bool tensor_part(struct session *session, const char *name, char text[VALUE_SIZE],
                        struct error *err)
{
    char tensor_name[LABEL_SIZE];
    const char *inside = strchr(name, '[') + 1;
    snprintf(tensor_name, sizeof tensor_name, "%.*s", (int)(inside - 1 - name), name);
    const struct listed_tensor *listed = session_tensor(session, tensor_name, err);
    if (!listed)
        return false;
    const struct tensor_summary summary = tensor_summarise(listed);
    const struct named_value parts[] = {{"min]", summary.low, NULL},
                                        {"max]", summary.high, NULL},
                                        {"mean]", summary.mean, NULL},
                                        {"norm]", summary.norm, NULL},
                                        {"nan]", (double)summary.not_finite, NULL}};
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (strcmp(inside, parts[i].name) == 0)
            return write_number(text, parts[i].number);
    char item_name[VALUE_SIZE];
    int item = 0;
    snprintf(item_name, sizeof item_name, "%.*s", (int)strcspn(inside, "]"), inside);
    if (listed->items && listed->tensor.rank == 1)
        return verb_read_item(listed->items, "name", item_name, &item, err) &&
               write_number(text, tensor_value(&listed->tensor, (size_t)item));
    return element_value(&listed->tensor, inside, text, err);
}

bool session_value(struct session *session, const char *name, char text[VALUE_SIZE],
                   struct error *err)
{
    for (int i = 0; i < session->variable_count; i++)
        if (strcmp(session->variables[i].name, name) == 0)
            return memcpy(text, session->variables[i].text, VALUE_SIZE);
    if (strchr(name, '['))
        return tensor_part(session, name, text, err);
    if (strcmp(name, "loss") == 0 && session->snapshot->progress.last_stage == STAGE_LOSS &&
        !session_need_batch(session, err))
        return false;
    if (state_value(session->snapshot, name, text) || training_value(session, name, text))
        return true;
    for (int i = 0; i < session->part_count; i++)
        if (session->parts[i].value &&
            session->parts[i].value(session->parts[i].context, name, text))
            return true;
    return FAIL(err, "there is no value '%s'; :print lists them", name);
}

static void append_rounded(char *text, size_t size, const char *value, bool percent)
{
    double number;
    if (percent && text_to_real(value, &number))
        text_append(text, size, fabs(number) < 1 ? "%.1f%%" : "%.0f%%", 100 * number);
    else if (text_to_real(value, &number) && number != floor(number))
        text_append(text, size, fabs(number) < 100 ? "%.3g" : "%.0f", number);
    else
        text_append(text, size, "%s", value);
}

bool session_expand(struct session *session, const char *pattern, char *text, size_t size,
                    struct error *err)
{
    *text = '\0';
    for (const char *open, *close; (open = strchr(pattern, '{')) && (close = strchr(open, '}'));
         pattern = close + 1) {
        char name[LABEL_SIZE], value[VALUE_SIZE];
        const bool percent = close[-1] == '%';
        snprintf(name, sizeof name, "%.*s", (int)(close - open - 1 - percent), open + 1);
        if (!session_value(session, name, value, err))
            return false;
        text_append(text, size, "%.*s", (int)(open - pattern), pattern);
        append_rounded(text, size, value, percent);
    }
    text_append(text, size, "%s", pattern);
    return true;
}

void completions_add_tensors(struct completions *completions, struct session *session)
{
    const struct frame_details *details = session_frame_with(session, DETAIL_TENSORS)->details;
    for (int i = 0; i < details->tensor_count; i++)
        completions_add(completions, details->tensors[i].tensor.name);
}

void complete_values(const struct verb_call *call, struct completions *completions)
{
    struct session *session = call->session;
    struct named_value values[MAX_NAMED];
    const int count = name_values(session_frame(session), values);
    completions_add_all(completions, measure_names);
    completions_add(completions, "state");
    completions_add_all(completions, session->selection.table ? table_value_names : NULL);
    for (int i = 0; i < count; i++)
        completions_add(completions, values[i].name);
    for (int i = 0; i < session->part_count; i++)
        completions_add_all(completions, session->parts[i].value_names);
    for (int i = 0; i < session->variable_count; i++)
        completions_add(completions, session->variables[i].name);
}
