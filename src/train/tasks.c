#include "tasks.h"

struct task_group {
    fallible_task *task;
    void *context;
    struct error *err;
    int first_failed;
    pthread_mutex_t mutex;
};

static void run_task(void *context, int shard, int thread)
{
    struct task_group *group = context;
    struct error error;
    if (group->task(group->context, shard, thread, &error))
        return;
    pthread_mutex_lock(&group->mutex);
    if (shard < group->first_failed) {
        group->first_failed = shard;
        error_set(group->err, "%s", error.message);
    }
    pthread_mutex_unlock(&group->mutex);
}

bool tasks_run(struct pool *pool, int shards, fallible_task *task, void *context, struct error *err)
{
    struct task_group group = {task, context, err, shards, PTHREAD_MUTEX_INITIALIZER};
    pool_run(pool, shards, run_task, &group);
    return group.first_failed == shards;
}
