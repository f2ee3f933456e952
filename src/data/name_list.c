#include "name_list.h"

#include <string.h>

#include "opo/base/text.h"

enum { NAMED = 6 };

void name_list_add(struct name_list *list, const char *name)
{
    list->text[list->named_length] = '\0';
    if (list->count++ >= NAMED) {
        text_append(list->text, sizeof list->text, " and %d more", list->count - NAMED);
        return;
    }
    text_append(list->text, sizeof list->text, "%s%.60s", list->count > 1 ? ", " : "", name);
    list->named_length = (int)strlen(list->text);
}
