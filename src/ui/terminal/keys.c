#include "keys.h"

#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"

static const struct {
    const char *name;
    int key;
} named_keys[] = {
    {"Space", ' '},
    {"Tab", PRESS_TAB},
    {"Shift-Tab", PRESS_BACK_TAB},
    {"Enter", PRESS_ENTER},
    {"Esc", PRESS_ESCAPE},
    {"Backspace", PRESS_BACKSPACE},
    {"Delete", PRESS_DELETE},
    {"Up", PRESS_UP},
    {"Down", PRESS_DOWN},
    {"Left", PRESS_LEFT},
    {"Right", PRESS_RIGHT},
    {"PgUp", PRESS_PAGE_UP},
    {"PgDn", PRESS_PAGE_DOWN},
    {"Home", PRESS_HOME},
    {"End", PRESS_END},
};

int keys_next(const char **names)
{
    static const char control[] = "Ctrl-";
    const char *name = *names + strspn(*names, " ");
    const size_t length = strcspn(name, " ");
    *names = name + length;
    for (int i = 0; i < COUNT_OF(named_keys); i++)
        if (strlen(named_keys[i].name) == length && strncmp(name, named_keys[i].name, length) == 0)
            return named_keys[i].key;
    if (strncmp(name, control, strlen(control)) == 0)
        return CONTROL(name[length - 1]);
    return (int)text_next_character(&name);
}

bool keys_contain(const char *names, int key)
{
    for (int listed; (listed = keys_next(&names));)
        if (listed == key)
            return true;
    return false;
}
