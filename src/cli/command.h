/* A command of `opo`, and the command line that it was given. */
#pragma once

#include "opo/base/error.h"
#include "opo/base/option.h"

enum { COMMAND_MAX_TABLES = 3, COMMAND_ANY_OPERANDS = 1 << 20 };

struct given_option {
    const char *name, *value;
};

struct invocation {
    char *const *operands;
    int operand_count;
    struct given_option *options; /* in the order typed; a bare flag has the value "yes" */
    int option_count;
    bool json;
};

struct command {
    const char *name;     /* one or two words; "" for the dashboard */
    const char *operands; /* for the usage line */
    const char *summary;
    int min_operands, max_operands;
    const struct option_row *tables[COMMAND_MAX_TABLES]; /* --json and --help are added */
    bool (*run)(const struct invocation *call, struct error *err);
};

/* In the order that --help lists them; ends with NULL. */
extern const struct command *const commands[];

/* Sorts argv[1..] into options and operands. Free `options` afterwards, also on failure. */
bool invocation_parse(struct invocation *call, const struct command *command, int argc, char **argv,
                      struct error *err);

/* Stores those of the given options that `table` has. */
bool invocation_apply(const struct invocation *call, const struct option_row *table, void *values,
                      struct error *err);

/* The last value given for an option, or NULL. */
const char *invocation_value(const struct invocation *call, const char *name);

void command_print_options(const struct command *command);
