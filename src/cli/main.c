#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "opo/base/blas.h"
#include "opo/base/pool.h"
#include "opo/base/text.h"
#include "output.h"

enum { EXIT_USAGE = 2 };

static bool first_word_is(const char *name, const char *word)
{
    const size_t length = strcspn(name, " ");
    return strlen(word) == length && strncmp(name, word, length) == 0;
}

/* Lists the commands that start with `word`, or all for NULL. */
static void list_commands(const char *word)
{
    for (const struct command *const *c = commands; *c; c++)
        if (*(*c)->name && (!word || first_word_is((*c)->name, word)))
            printf("  %-15s %s\n", (*c)->name, (*c)->summary);
}

static void print_help(const struct command *command)
{
    printf("Usage: opo %s%s%s%s[OPTIONS]\n%s.\n\n", command->name, *command->name ? " " : "",
           command->operands, *command->operands ? " " : "", command->summary);
    if (!*command->name) {
        puts("Commands (opo COMMAND --help; opo --version):");
        list_commands(NULL);
        putchar('\n');
    }
    puts("Options:");
    command_print_options(command);
}

/* Sets *words to how many arguments name the command; 1 without a command means a group. */
static const struct command *find_command(int argc, char **argv, int *words)
{
    const char *first = argc > 1 && argv[1][0] != '-' ? argv[1] : "";
    const struct command *found = NULL;
    *words = 0;
    for (const struct command *const *c = commands; *c; c++) {
        if (!first_word_is((*c)->name, first))
            continue;
        const char *second = strchr((*c)->name, ' ');
        *words = *first != '\0';
        found = second ? found : *c;
        if (second && argc > 2 && strcmp(second + 1, argv[2]) == 0) {
            ++*words;
            return *c;
        }
    }
    return found;
}

/* A wrong --threads is for the command to refuse. */
static bool prepare_threads(const struct invocation *call, struct error *err)
{
    const char *given = invocation_value(call, "threads");
    int threads;
    if (given && text_to_int(given, &threads))
        pool_set_default_threads(threads);
    return blas_start(err);
}

static bool run(int argc, char **argv, const struct command **command, struct error *err)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return puts(PACKAGE_STRING) >= 0;
    int words;
    *command = find_command(argc, argv, &words);
    if (!*command && words == 0)
        return FAIL_USAGE(err, "unknown command '%s'", argv[1]);
    if (!*command && argc == 3 && strcmp(argv[2], "--help") == 0) {
        puts("Commands:");
        list_commands(argv[1]);
        return true;
    }
    if (!*command)
        return FAIL_USAGE(err, "'%s' is the first word of a command, not all of it", argv[1]);
    struct invocation call;
    bool ok = invocation_parse(&call, *command, argc - words, argv + words, err);
    if (ok && invocation_value(&call, "help"))
        print_help(*command);
    else if (ok)
        ok = prepare_threads(&call, err) && (*command)->run(&call, err);
    free(call.options);
    return ok;
}

int main(int argc, char **argv)
{
    process_start();
    const struct command *command = NULL;
    struct error err = {0};
    bool ok = run(argc, argv, &command, &err);
    progress_clear();
    if (ok && (fflush(stdout) != 0 || ferror(stdout)))
        ok = FAIL(&err, "cannot write the result: %s", strerror(errno));
    if (ok)
        return EXIT_SUCCESS;
    const char *name = command ? command->name : "";
    if (err.usage)
        output_note("%s (see opo %s%s--help)", err.message, name, *name ? " " : "");
    else
        output_note("%s", err.message);
    return err.usage ? EXIT_USAGE : EXIT_FAILURE;
}
