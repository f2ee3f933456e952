#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "opo/base/text.h"

enum { MAX_OPTIONS = 160, FIRST_OPTION_CODE = 256, HELP_COLUMN = 28, HELP_WIDTH = 80 };

static const struct option_row common_options[] = {
    {"json", OPTION_FLAG, offsetof(struct invocation, json), .help = "print the result as JSON"},
    {"help", OPTION_FLAG, .help = "print this help"},
    {0},
};

static int list_options(const struct command *command, struct option_row *rows)
{
    int count = 0;
    for (int t = 0; t <= COMMAND_MAX_TABLES; t++) {
        const struct option_row *table =
            t < COMMAND_MAX_TABLES ? command->tables[t] : common_options;
        for (int i = 0; count < MAX_OPTIONS && option_at(table, i, &rows[count]); i++)
            count++;
    }
    return count;
}

bool invocation_parse(struct invocation *call, const struct command *command, int argc, char **argv,
                      struct error *err)
{
    struct option_row rows[MAX_OPTIONS];
    struct option known[MAX_OPTIONS + 1] = {0};
    const int count = list_options(command, rows);
    for (int i = 0; i < count; i++) {
        const int argument = rows[i].type == OPTION_FLAG ? optional_argument : required_argument;
        known[i] = (struct option){rows[i].name, argument, NULL, FIRST_OPTION_CODE + i};
    }
    *call = (struct invocation){.options = calloc((size_t)argc, sizeof *call->options)};
    if (!call->options)
        return FAIL_MEMORY(err);
    for (int code; (code = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (code == ':')
            return FAIL_USAGE(err, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt)
            return FAIL_USAGE(err, "unknown option '-%c'", optopt);
        if (code == '?')
            return FAIL_USAGE(err, "unknown option '%s'", argv[optind - 1]);
        const char *name = code == 'h' ? "help" : rows[code - FIRST_OPTION_CODE].name;
        call->options[call->option_count++] = (struct given_option){name, optarg ? optarg : "yes"};
        if (strcmp(name, "help") == 0)
            return true;
    }
    call->operands = argv + optind;
    call->operand_count = argc - optind;
    if (call->operand_count < command->min_operands)
        return FAIL_USAGE(err, "%s needs %s", command->name, command->operands);
    if (call->operand_count > command->max_operands)
        return FAIL_USAGE(err, "unexpected '%s'", call->operands[command->max_operands]);
    return invocation_apply(call, common_options, call, err);
}

bool invocation_apply(const struct invocation *call, const struct option_row *table, void *values,
                      struct error *err)
{
    for (int i = 0; i < call->option_count; i++) {
        struct option_row row;
        if (option_find(table, call->options[i].name, &row) &&
            !option_set(&row, values, call->options[i].value, err))
            return FAIL_USAGE(err, "--%s", err->message);
    }
    return true;
}

const char *invocation_value(const struct invocation *call, const char *name)
{
    for (int i = call->option_count - 1; i >= 0; i--)
        if (strcmp(call->options[i].name, name) == 0)
            return call->options[i].value;
    return NULL;
}

static void print_wrapped(const char *text, int column)
{
    while (*text) {
        const int word = (int)strcspn(text, " ");
        if (column + 1 + word > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", word, text);
        text += word + (text[word] == ' ');
    }
    putchar('\n');
}

void command_print_options(const struct command *command)
{
    struct option_row rows[MAX_OPTIONS];
    const int count = list_options(command, rows);
    for (const struct option_row *row = rows; row < rows + count; row++) {
        char value[256] = "";
        if (row->value_name)
            text_append(value, sizeof value, " %s", row->value_name);
        for (int i = 0; !row->value_name && row->choices && row->choices[i]; i++)
            text_append(value, sizeof value, "%c%s", i ? '|' : ' ', row->choices[i]);
        const int column = printf("  --%s%s", row->name, value);
        print_wrapped(row->help, column < HELP_COLUMN - 1 ? column : HELP_WIDTH);
    }
}
