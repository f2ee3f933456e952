#include "command.h"

extern const struct command dashboard_command, open_command, lesson_command, train_command,
    eval_command, predict_command, runs_command, runs_remove_command, route_command, path_command,
    data_generate_command, data_import_command, data_info_command, sweep_command, report_command,
    value_command, export_command, solve_command, iop_command, problem_new_command, imop_command,
    example_command, trips_command;

const struct command *const commands[] = {
    &dashboard_command, &open_command,    &lesson_command,        &train_command,
    &eval_command,      &predict_command, &runs_command,          &runs_remove_command,
    &route_command,     &path_command,    &data_generate_command, &data_import_command,
    &data_info_command, &sweep_command,   &report_command,        &value_command,
    &export_command,    &solve_command,   &iop_command,           &problem_new_command,
    &imop_command,      &example_command, &trips_command,         NULL,
};
