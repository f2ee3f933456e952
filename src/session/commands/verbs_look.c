/* Commands that choose what to look at, and list or save tensors. */
#include <string.h>

#include "../session_state.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/io/npy.h"

static const char *const directions[] = {"up", "down", "left", "right", NULL};
static const char *const analyses[] = {"maps", "gradient", "off", NULL};

static bool run_cursor(const struct verb_call *call, struct error *err)
{
    static const struct tile moves[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    struct session *session = call->session;
    const struct grid grid = session->selection.shape->grid;
    struct tile to = grid_tile(grid, session->selection.cursor);
    for (int i = 0; directions[i]; i++) {
        if (strcmp(call->words[0], directions[i]) != 0)
            continue;
        to.row = CLAMP(to.row + moves[i].row, 0, grid.rows - 1);
        to.col = CLAMP(to.col + moves[i].col, 0, grid.cols - 1);
        return what_if_move_cursor(session, grid_index(grid, to), err);
    }
    int sensor;
    return verb_read_sensor(session, call->words[0], &sensor, err) &&
           what_if_move_cursor(session, sensor, err);
}

static bool show_ranked(struct session *session, const char *word, struct error *err)
{
    struct selection *selection = &session->selection;
    const struct ranking *ranking = session_frame(session)->details->ranking;
    if (!ranking)
        return FAIL(err, "the maps are not ranked yet: open the maps view, or :analyse maps");
    int rank = 0;
    if (strcmp(word, "worst") != 0 && selection->split == SPLIT_VAL) {
        while (ranking->maps[rank] != selection->row)
            rank++;
        rank += strcmp(word, "better") == 0 ? 1 : -1;
    }
    selection_show_row(selection, SPLIT_VAL, ranking->maps[CLAMP(rank, 0, ranking->count - 1)]);
    return true;
}

static bool run_map(const struct verb_call *call, struct error *err)
{
    struct selection *selection = &call->session->selection;
    const char *word = call->words[call->count - 1];
    int split = (int)selection->split, map;
    if (call->count == 2 &&
        !verb_read_choice(call->words[0], "the split", split_names, &split, err))
        return false;
    const int count = dataset_count(selection->data, (enum split)split);
    const int direction = verb_direction(word);
    if (count == 0)
        return FAIL(err, "the data set has no %s maps", split_names[split]);
    if (strcmp(word, "worst") == 0 || strcmp(word, "worse") == 0 || strcmp(word, "better") == 0)
        return show_ranked(call->session, word, err);
    if (direction)
        map = (selection->row + direction + count) % count;
    else if (!verb_read_int(word, "the map", 0, count - 1, &map, err))
        return false;
    selection_show_row(selection, (enum split)split, map);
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
    {"cursor", "up|down|left|right|ROW,COL", "move the tile cursor", 1, 1, run_cursor, NULL},
    {"map", "[train|val|test] N|next|prev|worst|worse|better", "show another map", 1, 2, run_map,
     NULL},
    {"analyse", "maps|gradient|off", "keep a view's slow numbers up to date, for scripts", 1, 1,
     run_analyse, NULL},
    {"tensors", "[PART]", "list the tensors, or those whose name has PART", 0, 1, run_tensors,
     complete_saving},
    {"save", "TENSOR FILE [replace]", "write a tensor as .npy or .csv", 2, 3, run_save_tensor,
     complete_saving},
    {0},
};
