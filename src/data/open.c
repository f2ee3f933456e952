/* Chooses the kind of data set that the settings name. */
#include "opo/data/classes.h"
#include "tables/table_set.h"

struct dataset *dataset_open(const struct data_settings *settings, unsigned needed,
                             struct error *err)
{
    if (!data_check(settings, err))
        return NULL;
    return *settings->table ? table_open(settings, needed, err)
                            : dataset_open_with_costs(settings, NULL, needed, err);
}
