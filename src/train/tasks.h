#pragma once

#include "opo/base/pool.h"

typedef bool fallible_task(void *context, int shard, int thread, struct error *err);

/* As pool_run(), for tasks that can fail. The error is that of the first shard that did. */
bool tasks_run(struct pool *pool, int shards, fallible_task *task, void *context,
               struct error *err);
