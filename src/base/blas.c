#include "opo/base/blas.h"

#include <cblas.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "opo/base/macros.h"
#include "opo/base/pool.h"

/* OpenBLAS exports these but declares them in no public header. Freed buffers stay mapped. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

enum { BUFFER_BYTES = 129 << 20, MAX_BUFFERS = 48, STACK_BYTES = 2 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int buffers, admitted;

static rlim_t memory_limit(void)
{
    struct rlimit space, data;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    return MIN(space.rlim_cur, data.rlim_cur);
}

static bool has_room(void)
{
    void *trial =
        mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, BUFFER_BYTES) == 0;
}

static void map_buffers(int wanted)
{
    void *held[MAX_BUFFERS];
    int count = 0;
    while (buffers < wanted && count < MIN(wanted, MAX_BUFFERS) && has_room())
        held[count++] = blas_memory_alloc(0);
    buffers = MAX(buffers, count);
    while (count > 0)
        blas_memory_free(held[--count]);
}

bool blas_start(struct error *err)
{
    openblas_set_num_threads(1);
    if (memory_limit() == RLIM_INFINITY)
        return true;
    mallopt(M_ARENA_MAX, 1); /* each further one would take 64 MB of the limit */
    pthread_attr_t thread;
    pthread_attr_init(&thread);
    pthread_attr_setstacksize(&thread, STACK_BYTES);
    pthread_setattr_default_np(&thread);
    pthread_attr_destroy(&thread);
    map_buffers(1);
    return buffers > 0 || FAIL(err, "out of memory: the limit of %.0f MB (see ulimit) is too low",
                               (double)memory_limit() / (1 << 20));
}

/* Beyond a pool's first thread, buffers get a quarter of the limit at most. */
int blas_admit(int wanted)
{
    if (memory_limit() == RLIM_INFINITY)
        return wanted;
    pthread_mutex_lock(&lock);
    const int affordable = (int)MIN(memory_limit() / 4 / BUFFER_BYTES, MAX_BUFFERS / 2);
    map_buffers(admitted + CLAMP(affordable - admitted, 1, wanted));
    const int threads = MIN(wanted, buffers - admitted);
    admitted += threads;
    pthread_mutex_unlock(&lock);
    return threads;
}

void blas_dismiss(int threads)
{
    pthread_mutex_lock(&lock);
    admitted = MAX(admitted - threads, 0);
    pthread_mutex_unlock(&lock);
}
