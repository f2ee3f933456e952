/* The interactive program: views of a session, on a terminal. */
#pragma once

#include "opo/session/session.h"
#include "opo/ui/appearance.h"

struct app_options {
    struct appearance appearance;
    struct script *script; /* NULL, or commands to run */
    /* NULL for the terminal. Otherwise there is no screen: this gets the messages, and the program
     * ends with the script. */
    session_listener *print;
};

/* Whether input and output are a terminal. */
bool app_has_terminal(void);

/* Says why not, if the screen cannot be shown. It leaves the terminal untouched. */
bool app_check_terminal(const struct appearance *appearance, struct error *err);

/* Returns on `quit`, Ctrl-C, SIGTERM or a closed terminal, with the terminal as it was. Those
 * signals stay caught, so that the caller can save in peace. */
bool app_run(struct session *session, const struct app_options *options, struct error *err);
