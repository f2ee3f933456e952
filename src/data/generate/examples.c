#include <string.h>

#include "examples.h"
#include "opo/io/file.h"

const struct table_example *const table_examples[] = {&roads_example, &knapsack_example, NULL};

const struct table_example *table_example_find(const char *table)
{
    for (int i = 0; table_examples[i]; i++)
        if (!strcasecmp(table_examples[i]->name, table))
            return table_examples[i];
    return NULL;
}

bool table_example_write(const struct table_example *example, const char *folder, struct error *err)
{
    for (const struct example_file *file = example->files; file->name; file++) {
        char path[PATH_SIZE];
        struct file_writer writer;
        if (!file_writer_open(&writer, path_join(path, folder, "%s", file->name), err))
            return false;
        file->write(writer.stream);
        if (!file_writer_commit(&writer, FILE_QUICK, err))
            return false;
    }
    return true;
}
