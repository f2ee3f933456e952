/* The keys that work in every view, and the footer that names the chief ones. */
#pragma once

#include "../views/view.h"

extern const struct action common_actions[], table_actions[], lesson_actions[];

/* The tables in force, the first to be asked first. Any may be NULL. */
enum { LESSON_KEYS, VIEW_KEYS, TABLE_KEYS, COMMON_KEYS, KEY_TABLES };
struct keymap {
    const struct action *tables[KEY_TABLES];
};

const struct action *keymap_find(const struct keymap *keymap, int key);
void keymap_draw_footer(const struct keymap *keymap, const struct ui *ui, struct area line);

/* Adds the action's keys as they are shown, with arrows for their names; or just the first. */
void action_append_keys(const struct action *action, bool first_only, char *text, size_t size);
