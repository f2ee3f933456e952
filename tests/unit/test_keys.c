/* The tables of keys, and the manual's account of them. */
#include <stdio.h>

#include "../../src/ui/app/state.h"
#include "../../src/ui/terminal/keys.h"
#include "opo/io/file.h"
#include "unit.h"

static char *read_manual(void)
{
    char path[PATH_SIZE];
    struct error err;
    require(getenv("OPO_SOURCE"));
    char *page = file_read(path_join(path, getenv("OPO_SOURCE"), "man/opo-dashboard.1"), 1 << 20,
                           NULL, &err);
    require_ok(page, err);
    /* Without roff's escapes. */
    char *end = page;
    for (const char *next = page; *next; next++) {
        if (*next != '\\')
            *end++ = *next;
        else
            next += next[1] == '&';
    }
    *end = '\0';
    return page;
}

static void expect_rows(const char *page, const struct action *table)
{
    for (const struct action *action = table; action->keys; action++) {
        char row[256];
        snprintf(row, sizeof row, "\n%s\t%s\t", action->keys, action->command);
        if (!strstr(page, row))
            fail_msg("the manual lacks the key %s for %s", action->keys, action->command);
    }
}

static void the_manual_has_every_key_command_and_view(void **state)
{
    (void)state;
    char *page = read_manual(), row[256];
    expect_rows(page, common_actions);
    expect_rows(page, table_actions);
    expect_rows(page, all_views[0]->actions);
    for (const struct verb *verb = app_verbs; verb->name; verb++) {
        /* One with no operands is in the table of keys. */
        snprintf(row, sizeof row, *verb->operands ? "\n%s %s\t" : "\t%s%s\t", verb->name,
                 verb->operands);
        assert_non_null(strstr(page, row));
    }
    for (const struct view *const *view = all_views; view < all_views + view_count; view++) {
        snprintf(row, sizeof row, "\t%s: ", (*view)->name);
        if (!strstr(page, row))
            fail_msg("the manual lacks the view %s", (*view)->name);
    }
    free(page);
}

static void no_view_hides_a_key_that_all_need(void **state)
{
    (void)state;
    for (const struct view *const *view = all_views; view < all_views + view_count; view++) {
        const struct keymap keymap = {{NULL, (*view)->actions, NULL}};
        const char *names = "Space Tab z Esc : ? q Ctrl-L v V 1 2 3 4 5 6 7 8 9";
        for (int key; (key = keys_next(&names));)
            if (keymap_find(&keymap, key))
                fail_msg("the view %s takes '%c'", (*view)->name, key);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_has_every_key_command_and_view),
        cmocka_unit_test(no_view_hides_a_key_that_all_need),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
