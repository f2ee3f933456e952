/* Threads that share out numbered shards of work.
 *
 * Shards go to whichever thread is free. For the same bits at any thread count, let a shard write
 * only its own results, and sum those in order afterwards. */
#pragma once

#include <pthread.h>

#include "opo/base/error.h"

enum { POOL_MAX_THREADS = 256 };

struct pool;

/* `thread`, below pool_threads(), selects scratch memory. */
typedef void pool_task(void *context, int shard, int thread);

/* What 0 threads means; at first, one for each processor that this process may use. */
void pool_set_default_threads(int threads);

/* The caller counts as one thread. Under a limit on memory the pool may get fewer. */
struct pool *pool_new(int threads, struct error *err);
void pool_delete(struct pool *pool);
OWNABLE(pool_delete, struct pool)

/* A NULL pool is the calling thread alone. */
int pool_threads(const struct pool *pool);

/* Returns when all shards are done. One caller at a time, and not from within a task. */
void pool_run(struct pool *pool, int shards, pool_task *task, void *context);

/* As pthread_create(), for a thread that leaves all signals but faults to the main one. */
int thread_start(pthread_t *handle, void *(*body)(void *), void *argument);
