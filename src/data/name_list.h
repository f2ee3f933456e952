/* Names for a message: the first few, and how many more there are. */
#pragma once

/* Starts as {0}. */
struct name_list {
    int count, named_length;
    char text[512];
};

void name_list_add(struct name_list *list, const char *name);
