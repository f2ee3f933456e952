#include "opo/base/pool.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "opo/base/blas.h"
#include "opo/base/macros.h"

/* Waking a sleeper costs as much as a small shard, so threads spin briefly before they sleep. */
enum { SPINS = 4000 };

static int default_threads;

struct pool_thread {
    struct pool *pool;
    pthread_t handle;
    int number;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t work_posted, work_done;
    pool_task *task;
    void *context;
    int shards, next_shard;
    atomic_int posts, unfinished;
    bool closing;
    int thread_count, admitted;
    struct pool_thread threads[POOL_MAX_THREADS];
};

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static void lock(struct pool *pool)
{
    for (int spin = 0; spin < SPINS; spin++, relax())
        if (pthread_mutex_trylock(&pool->lock) == 0)
            return;
    pthread_mutex_lock(&pool->lock);
}

/* Called, and returns, with the lock held. */
static void take_shards(struct pool *pool, int thread)
{
    while (pool->next_shard < pool->shards) {
        const int shard = pool->next_shard++;
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->context, shard, thread);
        lock(pool);
        if (--pool->unfinished == 0)
            pthread_cond_signal(&pool->work_done);
    }
}

static void *serve(void *argument)
{
    const struct pool_thread *self = argument;
    struct pool *pool = self->pool;
    lock(pool);
    while (!pool->closing) {
        take_shards(pool, self->number);
        const int served = pool->posts;
        pthread_mutex_unlock(&pool->lock);
        for (int spin = 0; spin < SPINS && pool->posts == served; spin++)
            relax();
        lock(pool);
        while (pool->posts == served && !pool->closing)
            pthread_cond_wait(&pool->work_posted, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void pool_set_default_threads(int threads)
{
    default_threads = threads;
}

static int usual_threads(void)
{
    cpu_set_t allowed;
    if (default_threads > 0)
        return default_threads;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

int thread_start(pthread_t *handle, void *(*body)(void *), void *argument)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigset_t all, before;
    sigfillset(&all);
    for (int i = 0; i < COUNT_OF(faults); i++) /* a blocked fault would pass by its handler */
        sigdelset(&all, faults[i]);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(handle, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

struct pool *pool_new(int threads, struct error *err)
{
    const int wanted = blas_admit(MIN(threads > 0 ? threads : usual_threads(), POOL_MAX_THREADS));
    OWNED(pool_delete) struct pool *pool = wanted > 0 ? calloc(1, sizeof *pool) : NULL;
    if (!pool) {
        blas_dismiss(wanted);
        return FAIL_NULL(err, "out of memory");
    }
    pool->admitted = wanted;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_posted, NULL);
    pthread_cond_init(&pool->work_done, NULL);
    for (pool->thread_count = 1; pool->thread_count < wanted; pool->thread_count++) {
        struct pool_thread *thread = &pool->threads[pool->thread_count];
        *thread = (struct pool_thread){.pool = pool, .number = pool->thread_count};
        const int failure = thread_start(&thread->handle, serve, thread);
        if (failure)
            return FAIL_NULL(err, "cannot start %d threads: %s", wanted, strerror(failure));
    }
    return TAKE(pool);
}

void pool_delete(struct pool *pool)
{
    if (!pool)
        return;
    lock(pool);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 1; i < pool->thread_count; i++)
        pthread_join(pool->threads[i].handle, NULL);
    pthread_cond_destroy(&pool->work_done);
    pthread_cond_destroy(&pool->work_posted);
    pthread_mutex_destroy(&pool->lock);
    blas_dismiss(pool->admitted);
    free(pool);
}

int pool_threads(const struct pool *pool)
{
    return pool ? pool->thread_count : 1;
}

void pool_run(struct pool *pool, int shards, pool_task *task, void *context)
{
    if (pool_threads(pool) == 1 || shards <= 1) {
        for (int shard = 0; shard < shards; shard++)
            task(context, shard, 0);
        return;
    }
    lock(pool);
    pool->task = task;
    pool->context = context;
    pool->shards = shards;
    pool->next_shard = 0;
    pool->unfinished = shards;
    pool->posts++;
    pthread_cond_broadcast(&pool->work_posted);
    take_shards(pool, 0);
    pthread_mutex_unlock(&pool->lock);
    for (int spin = 0; spin < 4 * SPINS && pool->unfinished > 0; spin++)
        relax();
    lock(pool);
    while (pool->unfinished > 0)
        pthread_cond_wait(&pool->work_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
