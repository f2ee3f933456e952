/* Commands that choose what to look at, and list or save tensors. */
#include <string.h>

#include "../session_state.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/npy.h"

static const char *const directions[] = {"up", "down", "left", "right", NULL};
static const char *const analyses[] = {"maps", "gradient", "off", NULL};

/* A table's sensors stand in one column. */
static bool run_cursor(const struct verb_call *call, struct error *err)
{
    static const struct tile moves[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    struct selection *selection = &call->session->selection;
    int item = 0;
    if (call->count == 2) {
        if (strcmp(call->words[0], "cost") != 0)
            return FAIL(err, "usage: cursor cost NAME; put a name with spaces in double quotes");
        if (!verb_read_item(selection->variables, "variable", call->words[1], &item, err))
            return false;
        selection_pick_cost(selection, item);
        return true;
    }
    const struct grid grid =
        selection->shape ? selection->shape->grid : (struct grid){selection->counts.sensors, 1};
    struct tile to = grid_tile(grid, selection->cursor);
    for (int i = 0; directions[i]; i++) {
        if (strcmp(call->words[0], directions[i]) != 0)
            continue;
        to.row = CLAMP(to.row + moves[i].row, 0, grid.rows - 1);
        to.col = CLAMP(to.col + moves[i].col, 0, grid.cols - 1);
        return what_if_move_cursor(call->session, grid_index(grid, to), err);
    }
    return verb_read_sensor(call->session, call->words[0], &item, err) &&
           what_if_move_cursor(call->session, item, err);
}

static void complete_cursor(const struct verb_call *call, struct completions *completions)
{
    const struct selection *selection = &call->session->selection;
    if (call->count == 0)
        completions_add_all(completions, directions);
    completions_add_items(completions,
                          call->count == 0 ? selection->sensors : selection->variables);
}

static bool is_rank_word(const char *word)
{
    return strcmp(word, "worst") == 0 || strcmp(word, "worse") == 0 || strcmp(word, "better") == 0;
}

/* Moves *index, which may be -1, as a word says. `ranked` (count) has the worst first. */
static bool read_place(const char *word, const char *what, const int *ranked, int count, int *index,
                       struct error *err)
{
    if (!ranked || !is_rank_word(word))
        return verb_read_index(word, what, count, index, err);
    int rank = 0;
    if (strcmp(word, "worst") != 0 && *index >= 0) {
        while (ranked[rank] != *index)
            rank++;
        rank += strcmp(word, "better") == 0 ? 1 : -1;
    }
    *index = ranked[CLAMP(rank, 0, count - 1)];
    return true;
}

/* A NULL word keeps the member. */
static bool show_member(struct session *session, const char *word, enum member_choice choice,
                        struct error *err)
{
    struct selection *selection = &session->selection;
    if (!session_need_batch(session, err))
        return false;
    const struct batch_report *batch = session->snapshot->batch;
    if (!batch)
        return FAIL(err, session->snapshot->batch_sought
                             ? "no batch trains in this phase"
                             : "the batch shows while training is stopped: pause first");
    if (selection_what_if(selection).active || selection->drawing)
        return FAIL(err, "the batch shows as it trains: :reset what-if first");
    selection->member = MIN(selection->member, batch->size - 1);
    if (word &&
        !read_place(word, "the member", batch->by_loss, batch->size, &selection->member, err))
        return false;
    selection->member_choice = choice;
    return true;
}

static bool run_map(const struct verb_call *call, struct error *err)
{
    struct session *session = call->session;
    struct selection *selection = &session->selection;
    const char *word = call->words[call->count - 1];
    if (strcmp(call->words[0], "batch") == 0)
        return show_member(session, call->words[1], MEMBER_ASKED_FOR, err);
    const struct frame *frame = session_frame(session);
    const struct ranking *ranking = frame->details->ranking;
    if (call->count == 1 && frame->member >= 0 &&
        (verb_direction(word) || (is_rank_word(word) && !ranking)))
        return show_member(session, word, selection->member_choice, err);
    int split = (int)selection->split, row = selection->row;
    if (call->count == 2 &&
        !verb_read_choice(call->words[0], "the split", split_names, &split, err))
        return false;
    const char *noun = selection->shape ? "map" : "row";
    if (is_rank_word(word)) {
        if (!ranking)
            return FAIL(err, "the %ss are not ranked yet: open view 4, or :analyse maps", noun);
        row = selection->split == SPLIT_VAL ? row : -1;
        split = SPLIT_VAL;
    }
    const int count = dataset_count(selection->data, (enum split)split);
    if (count == 0)
        return FAIL(err, "the data set has no %s %ss", split_names[split], noun);
    if (!read_place(word, selection->shape ? "the map" : "the row", ranking ? ranking->maps : NULL,
                    count, &row, err))
        return false;
    selection_show_row(selection, (enum split)split, row);
    selection->member_choice =
        is_rank_word(word) || verb_direction(word) ? MEMBER_NONE : ROW_ASKED_FOR;
    return true;
}

static bool run_analyse(const struct verb_call *call, struct error *err)
{
    static const unsigned details[] = {DETAIL_MAPS, DETAIL_AGREEMENT, 0};
    int choice;
    if (!verb_read_choice(call->words[0], "the analysis", analyses, &choice, err))
        return false;
    unsigned *pinned = &call->session->pinned_details;
    *pinned = details[choice] ? *pinned | details[choice] : 0;
    return true;
}

static bool run_tensors(const struct verb_call *call, struct error *err)
{
    if (!session_need_batch(call->session, err))
        return false;
    const struct frame_details *details =
        session_frame_with(call->session, DETAIL_TENSORS)->details;
    const char *part = call->count ? call->words[0] : "";
    char text[3 * VERB_LINE_SIZE] = "", shape[SHAPE_TEXT_SIZE];
    for (int i = 0; i < details->tensor_count; i++) {
        const struct tensor *tensor = &details->tensors[i].tensor;
        if (!strstr(tensor->name, part))
            continue;
        const struct tensor_summary summary = tensor_summarise(&details->tensors[i]);
        text_append(text, sizeof text, "%s%-30s %s, %.4g to %.4g, norm %.4g", *text ? "\n" : "",
                    tensor->name, tensor_shape_text(tensor, shape), summary.low, summary.high,
                    summary.norm);
        if (details->tensors[i].gradient)
            text_append(text, sizeof text, ", gradient %.4g", summary.gradient_norm);
        if (summary.not_finite)
            text_append(text, sizeof text, ", %zu not finite", summary.not_finite);
    }
    if (!*text)
        return FAIL(err, "no tensor's name has '%s'", part);
    return session_say(call->session, MESSAGE_RESULT, "%s", text);
}

static bool write_npy(const struct tensor *tensor, const char *path, struct error *err)
{
    static const enum npy_type types[] = {[TENSOR_F32] = NPY_F32,
                                          [TENSOR_F64] = NPY_F64,
                                          [TENSOR_U8] = NPY_U8,
                                          [TENSOR_I32] = NPY_I32,
                                          [TENSOR_I64] = NPY_I64};
    size_t shape[TENSOR_MAX_RANK];
    for (int i = 0; i < tensor->rank; i++)
        shape[i] = (size_t)tensor->shape[i];
    return npy_write(path, types[tensor->type], tensor->rank, shape, tensor->values, err);
}

/* A line holds the last axis. */
static bool write_csv(const struct tensor *tensor, const char *path, struct error *err)
{
    struct file_writer writer;
    if (!file_writer_open(&writer, path, err))
        return false;
    const size_t columns = (size_t)tensor->shape[tensor->rank - 1];
    for (size_t i = 0; i < tensor_count(tensor); i++) {
        char number[NAME_SIZE];
        text_from_real(number, sizeof number, tensor_value(tensor, i));
        fprintf(writer.stream, "%s%c", number, (i + 1) % columns ? ',' : '\n');
    }
    return file_writer_commit(&writer, FILE_QUICK, err);
}

static bool run_save_tensor(const struct verb_call *call, struct error *err)
{
    const char *path = call->words[1];
    const bool csv = path_has_extension(path, ".csv");
    const struct listed_tensor *listed = session_tensor(call->session, call->words[0], err);
    if (!listed)
        return false;
    if (!csv && !path_has_extension(path, ".npy"))
        return FAIL(err, "%s: the name must end in .npy or .csv", path);
    if (call->count == 3 && strcmp(call->words[2], "replace") != 0)
        return FAIL(err, "usage: save TENSOR FILE [replace]");
    if (call->count < 3 && file_exists(path))
        return FAIL(err, "%s exists; add the word replace to overwrite it", path);
    if (!session_may_write(call->session, path, err) ||
        !(csv ? write_csv : write_npy)(&listed->tensor, FOLLOWED(path), err))
        return false;
    return session_say(call->session, MESSAGE_NOTE, "saved %s as %s", call->words[0], path);
}

static void complete_saving(const struct verb_call *call, struct completions *completions)
{
    if (call->count == 0)
        completions_add_tensors(completions, call->session);
    else if (call->count == 1)
        completions_add_files(completions);
}

const struct verb look_verbs[] = {
    {"cursor", "up|down|left|right|SENSOR|cost NAME", "move the cursor; a tile is ROW,COL", 1, 2,
     run_cursor, complete_cursor},
    {"map", "[train|val|test|batch] N|next|prev|worst|worse|better",
     "show another map, or a member of the batch", 1, 2, run_map, NULL},
    {"row", "[train|val|test|batch] N|next|prev|worst|worse|better", "the same, for a table", 1, 2,
     run_map, NULL},
    {"analyse", "maps|gradient|off", "keep a view's slow numbers up to date, for scripts", 1, 1,
     run_analyse, NULL},
    {"tensors", "[PART]", "list the tensors, or those whose name has PART", 0, 1, run_tensors,
     complete_saving},
    {"save", "TENSOR FILE [replace]", "write a tensor as .npy or .csv", 2, 3, run_save_tensor,
     complete_saving},
    {0},
};
