#include "view.h"

const char *view_name(const struct ui *ui, const struct view *view)
{
    return ui->frame->prediction.table && view->table_name ? view->table_name : view->name;
}

const char *view_summary(const struct ui *ui, const struct view *view)
{
    return ui->frame->prediction.table && view->table_summary ? view->table_summary : view->summary;
}

void ui_take_frame(struct ui *ui)
{
    /* Held, since a command may make the session go on to another. */
    const struct frame *last = ui->frame;
    ui->frame = shared_block_hold(session_frame(ui->session));
    shared_block_release(last);
    ui->picture = loop_picture_of(&ui->frame->prediction, &ui->placed);
    ui->picture.sensors.cursor = ui->frame->selected;
    ui->picture.costs.cursor =
        ui->frame->prediction.table ? ui->frame->selected_cost : ui->frame->selected;
    ui->picture.sensors.bars = ui->picture.costs.bars = ui->bars;
}

bool ui_run(struct ui *ui, struct error *err, const char *format, ...)
{
    char line[VERB_LINE_SIZE];
    FORMAT_INTO(line, format);
    const bool ok = session_execute(ui->session, line, err);
    ui_take_frame(ui);
    return ok;
}

void ui_do(struct ui *ui, const char *format, ...)
{
    char line[VERB_LINE_SIZE];
    FORMAT_INTO(line, format);
    struct error err = {0};
    if (!ui_run(ui, &err, "%s", line))
        session_say(ui->session, MESSAGE_FAILURE, "%s", err.message);
}
