#include "actions.h"

#include <string.h>

#include "../terminal/keys.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

/* A row without help shares that of the row above. */
const struct action common_actions[] = {
    {"Space", "toggle", "pause or resume training", "pause"},
    {".", "step", "one stage on, or back", "step"},
    {",", "back", NULL, "step"},
    {">", "step batch", "one batch on, or back", NULL},
    {"<", "back batch", NULL, NULL},
    {"}", "step epoch", "one epoch on, or back", NULL},
    {"{", "back epoch", NULL, NULL},
    {"s", "slow", "slow motion, stage by stage", NULL},
    {"n", "inspector step", "inspector: one iteration on, or back", "inspect"},
    {"N", "inspector back", NULL, NULL},
    {"i", "inspector play", "inspector: play or stop", NULL},
    {"1", "view 1", "another view", "views"},
    {"2", "view 2", NULL, NULL},
    {"3", "view 3", NULL, NULL},
    {"4", "view 4", NULL, NULL},
    {"5", "view 5", NULL, NULL},
    {"6", "view 6", NULL, NULL},
    {"7", "view 7", NULL, NULL},
    {"8", "view 8", NULL, NULL},
    {"9", "view 9", NULL, "views"},
    {"v", "view next", "the next view, or the one before", NULL},
    {"V", "view prev", NULL, NULL},
    {"[", "map prev", "another map", "map"},
    {"]", "map next", NULL, "map"},
    {"p", "recipe", "the other recipe: opo's default, or the paper's", "recipe"},
    {"Left h", "cursor left", "move the tile cursor", NULL},
    {"Down j", "cursor down", NULL, NULL},
    {"Up k", "cursor up", NULL, NULL},
    {"Right l", "cursor right", NULL, NULL},
    {"Tab", "focus next", "focus the next panel, or the one before", "focus"},
    {"Shift-Tab", "focus prev", NULL, NULL},
    {"z", "zoom", "fill the screen with the focused panel, or stop", "zoom"},
    {"Esc", "close", "close help, or leave zoom", NULL},
    {"e", "export", "write figures and their numbers to a new folder", NULL},
    {"Ctrl-L", "repaint", "repaint the screen", NULL},
    {":", "prompt", "type a command", "command"},
    {"?", "help", "this help", "help"},
    {"q", "quit", "save and quit", "quit"},
    {0},
};

const struct action table_actions[] = {
    {"Left h", "move left", "move the cursor in the focused panel", NULL},
    {"Down j", "move down", NULL, NULL},
    {"Up k", "move up", NULL, NULL},
    {"Right l", "move right", NULL, NULL},
    {"b", "bars", "named bars in place of points and arcs, or back", NULL},
    {0},
};

const struct action lesson_actions[] = {
    {"Enter PgDn", "lesson next", "the next step", "next"},
    {"Backspace PgUp", "lesson back", "the step before", "back"},
    {"R", "lesson again", "show this step afresh", NULL},
    {"P", "lesson play", "play unattended, or stop", NULL},
    {0},
};

const struct action *keymap_find(const struct keymap *keymap, int key)
{
    for (int t = 0; t < KEY_TABLES; t++)
        for (const struct action *action = keymap->tables[t]; action && action->keys; action++)
            if (keys_contain(action->keys, key))
                return action;
    return NULL;
}

void action_append_keys(const struct action *action, bool first_only, char *text, size_t size)
{
    static const char *const arrows[] = {"↑", "↓", "←", "→"};
    const char *names = action->keys, *name = names;
    for (int key; (key = keys_next(&names)); name = names + strspn(names, " ")) {
        const bool arrow = key >= PRESS_UP && key <= PRESS_RIGHT;
        text_append(text, size, "%s%.*s", *text ? " " : "", arrow ? 3 : (int)(names - name),
                    arrow ? arrows[key - PRESS_UP] : name);
        if (first_only)
            break;
    }
}

enum { MOST_HINTS = 32, HINT_GAP = 2 };

struct hint {
    char keys[48];
    const char *label;
    int key;
    bool kept;
};

static int hint_width(const struct hint *hint)
{
    return drawn_width(hint->keys) + 1 + drawn_width(hint->label) + HINT_GAP;
}

static int gather_hints(const struct keymap *keymap, const struct ui *ui,
                        const struct action *table, struct hint *hints, int count)
{
    for (const struct action *action = table; action && action->keys; action++) {
        const char *names = action->keys;
        const int key = keys_next(&names);
        if (!action->label || !action_applies(action, ui) || keymap_find(keymap, key) != action ||
            count == MOST_HINTS)
            continue;
        if (count == 0 || strcmp(hints[count - 1].label, action->label) != 0)
            hints[count++] = (struct hint){"", action->label, key, false};
        char *keys = hints[count - 1].keys;
        if (strcmp(keys, "1") == 0)
            text_append(keys, sizeof hints->keys, "-%c", key);
        else
            action_append_keys(action, true, keys, sizeof hints->keys);
    }
    return count;
}

void keymap_draw_footer(const struct keymap *keymap, const struct ui *ui, struct area line)
{
    const struct frame *frame = ui->frame;
    const enum activity activity = frame->progress.activity;
    struct hint hints[MOST_HINTS];
    int count = 0;
    for (int t = 0; t < KEY_TABLES; t++)
        count = gather_hints(keymap, ui, keymap->tables[t], hints, count);
    for (struct hint *hint = hints; hint < hints + count; hint++) {
        if (hint->key == ' ' && (activity == ACTIVITY_PAUSED || activity == ACTIVITY_DIVERGED))
            hint->label = "train";
        if (frame->prediction.table && strcmp(hint->label, "map") == 0 &&
            keymap_find(&(struct keymap){{common_actions}}, hint->key) ==
                keymap_find(keymap, hint->key))
            hint->label = "row";
    }

    /* Where room is short, the keys that nobody can do without get it first. */
    const char *vital = keymap->tables[LESSON_KEYS] ? "Enter Backspace ? q" : "Space 1 : ? q";
    int room = line.width - 1 + HINT_GAP;
    for (int pass = 0; pass < 2; pass++) {
        for (struct hint *hint = hints; hint < hints + count; hint++) {
            if (hint->key == ' ' && activity == ACTIVITY_DONE)
                continue;
            if (keys_contain(vital, hint->key) == (pass == 0) && hint_width(hint) <= room) {
                hint->kept = true;
                room -= hint_width(hint);
            }
        }
    }
    area_cut_left(&line, 1);
    for (int i = 0; i < count; i++) {
        const struct area place = area_cut_left(&line, hints[i].kept ? hint_width(&hints[i]) : 0);
        const int x = draw_text(place, 0, 0, INK_ACCENT | BOLD, "%s", hints[i].keys);
        draw_text(place, x + 1, 0, INK_PLAIN, "%s", hints[i].label);
        area_set_hit(place, HIT_KEY, hints[i].key);
    }
}
