#include "view.h"

#define VIEWS(ROW)                                                                                 \
    ROW(dashboard)                                                                                 \
    ROW(stage)                                                                                     \
    ROW(tensors)                                                                                   \
    ROW(maps)                                                                                      \
    ROW(pi)                                                                                        \
    ROW(branches)                                                                                  \
    ROW(inspector)                                                                                 \
    ROW(value)                                                                                     \
    ROW(trips)

#define DECLARATION(name) extern const struct view name##_view;
#define ADDRESS(name) &name##_view,

VIEWS(DECLARATION)

const struct view *const all_views[] = {VIEWS(ADDRESS)};
const int view_count = sizeof all_views / sizeof(const struct view *);
