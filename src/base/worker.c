#include "opo/base/worker.h"

#include <errno.h>
#include <math.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

#include "opo/base/clock.h"
#include "opo/base/pool.h"

static const double frame_seconds = 0.05;

struct shared_block {
    atomic_int holders;
    struct arena arena;
    const void *kept[2];
    alignas(max_align_t) char contents[];
};

/* A request or a message. */
struct queue_entry {
    struct queue_entry *next;
    enum urgency urgency;
    alignas(max_align_t) char contents[];
};

struct queue {
    struct queue_entry *first, *last;
};

struct worker {
    const struct worker_ops *ops;
    void *context;
    int wakeup;
    pthread_t thread;
    atomic_bool cancel;
    double published_at;

    /* The client's. */
    const void *frame;
    struct queue inbox;
    bool busy;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct queue requests, messages;
    int interrupts; /* among the requests */
    bool idle, ending;
    const void *newest; /* not yet latched */
};

static struct queue_entry *entry_new(const void *contents, size_t size, enum urgency urgency)
{
    struct queue_entry *entry = malloc(sizeof *entry + size);
    if (entry) {
        *entry = (struct queue_entry){NULL, urgency};
        memcpy(entry->contents, contents, size);
    }
    return entry;
}

static void queue_push(struct queue *queue, struct queue_entry *entry)
{
    entry->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
}

static struct queue_entry *queue_pop(struct queue *queue)
{
    struct queue_entry *entry = queue->first;
    if (entry)
        queue->first = entry->next;
    return entry;
}

static struct shared_block *shared_block_of(const void *contents)
{
    /* The contents are immutable; the count of their holders is not. */
    union {
        const char *contents;
        char *bytes;
    } start = {contents};
    return (void *)(start.bytes - offsetof(struct shared_block, contents));
}

void *shared_block_new(size_t size)
{
    struct shared_block *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    atomic_init(&block->holders, 1);
    return block->contents;
}

struct arena *shared_block_arena(void *block)
{
    return &shared_block_of(block)->arena;
}

const void *shared_block_hold(const void *block)
{
    if (block)
        atomic_fetch_add(&shared_block_of(block)->holders, 1);
    return block;
}

void shared_block_release(const void *block)
{
    struct shared_block *header = block ? shared_block_of(block) : NULL;
    if (!header || atomic_fetch_sub(&header->holders, 1) > 1)
        return;
    shared_block_release(header->kept[0]);
    shared_block_release(header->kept[1]);
    arena_done(&header->arena);
    free(header);
}

void shared_block_keep(void *block, const void *other)
{
    const void **kept = shared_block_of(block)->kept;
    kept[kept[0] != NULL] = shared_block_hold(other);
}

int wakeup_open(struct error *err)
{
    const int wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wakeup < 0)
        error_set(err, "cannot make an event descriptor: %s", strerror(errno));
    return wakeup;
}

void wakeup_signal(int wakeup)
{
    if (wakeup >= 0)
        eventfd_write(wakeup, 1);
}

void wakeup_clear(int wakeup)
{
    eventfd_t count;
    eventfd_read(wakeup, &count);
}

/* These three are called with the lock held, and let go of it while they work or sleep. */
static void handle_first(struct worker *worker)
{
    struct queue_entry *entry = queue_pop(&worker->requests);
    worker->interrupts -= entry->urgency == WORKER_INTERRUPT;
    atomic_store(&worker->cancel, worker->interrupts > 0 || worker->ending);
    pthread_mutex_unlock(&worker->lock);
    worker->ops->handle(worker, worker->context, entry->contents);
    free(entry);
    pthread_mutex_lock(&worker->lock);
}

static double work_once(struct worker *worker)
{
    if (!worker->ops->work)
        return WORKER_IDLE;
    pthread_mutex_unlock(&worker->lock);
    const double delay = worker->ops->work(worker, worker->context);
    pthread_mutex_lock(&worker->lock);
    return delay;
}

static void rest(struct worker *worker, double seconds)
{
    const double end = clock_seconds() + seconds;
    const struct timespec until = {(time_t)end, (long)((end - floor(end)) * 1e9)};
    while (!worker->requests.first && !worker->ending) {
        if (seconds < 0) {
            worker->idle = true;
            pthread_cond_broadcast(&worker->changed);
            wakeup_signal(worker->wakeup);
            pthread_cond_wait(&worker->changed, &worker->lock);
        } else if (pthread_cond_clockwait(&worker->changed, &worker->lock, CLOCK_MONOTONIC, &until))
            return;
    }
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    pthread_mutex_lock(&worker->lock);
    while (worker->requests.first || !worker->ending) {
        if (worker->requests.first) {
            handle_first(worker);
            continue;
        }
        const double delay = work_once(worker);
        if (delay != 0)
            rest(worker, delay);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

struct worker *worker_new(const struct worker_ops *ops, void *context, int wakeup,
                          struct error *err)
{
    OWNED(free) struct worker *worker = checked(malloc(sizeof *worker), err);
    if (!worker)
        return NULL;
    *worker = (struct worker){.ops = ops,
                              .context = context,
                              .wakeup = wakeup,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .busy = true};
    const int failure = thread_start(&worker->thread, serve, worker);
    return failure ? FAIL_NULL(err, "cannot start a thread: %s", strerror(failure)) : TAKE(worker);
}

void worker_delete(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->ending = true;
    atomic_store(&worker->cancel, true);
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    worker_latch(worker);
    shared_block_release(worker->frame);
    while (worker->inbox.first)
        free(queue_pop(&worker->inbox));
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

bool worker_post(struct worker *worker, const void *request, enum urgency urgency)
{
    struct queue_entry *entry = entry_new(request, worker->ops->request_size, urgency);
    if (!entry)
        return false;
    worker->busy = true;
    pthread_mutex_lock(&worker->lock);
    queue_push(&worker->requests, entry);
    worker->idle = false;
    if (urgency == WORKER_INTERRUPT) {
        worker->interrupts++;
        atomic_store(&worker->cancel, true);
    }
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    return true;
}

bool worker_latch(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    const void *newest = worker->newest;
    worker->newest = NULL;
    worker->busy = !worker->idle;
    while (worker->messages.first)
        queue_push(&worker->inbox, queue_pop(&worker->messages));
    pthread_mutex_unlock(&worker->lock);
    if (newest) {
        shared_block_release(worker->frame);
        worker->frame = newest;
    }
    return newest;
}

void worker_wait(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (!worker->idle)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
    worker_latch(worker);
}

const void *worker_frame(const struct worker *worker)
{
    return worker->frame;
}

bool worker_busy(const struct worker *worker)
{
    return worker->busy;
}

bool worker_take_message(struct worker *worker, struct message *message)
{
    struct queue_entry *entry = queue_pop(&worker->inbox);
    if (!entry)
        return false;
    memcpy(message, entry->contents, sizeof *message);
    free(entry);
    return true;
}

void worker_say(struct worker *worker, enum message_kind kind, const char *format, ...)
{
    struct message message = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    struct queue_entry *entry = entry_new(&message, sizeof message, WORKER_IN_TURN);
    pthread_mutex_lock(&worker->lock);
    if (entry)
        queue_push(&worker->messages, entry);
    pthread_mutex_unlock(&worker->lock);
    wakeup_signal(worker->wakeup);
}

void worker_publish(struct worker *worker, const void *block)
{
    pthread_mutex_lock(&worker->lock);
    const void *unread = worker->newest;
    worker->newest = block;
    pthread_mutex_unlock(&worker->lock);
    shared_block_release(unread);
    worker->published_at = clock_seconds();
    wakeup_signal(worker->wakeup);
}

const atomic_bool *worker_cancel_flag(const struct worker *worker)
{
    return &worker->cancel;
}

bool worker_has_request(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    const bool wanted = worker->requests.first || worker->ending;
    pthread_mutex_unlock(&worker->lock);
    return wanted;
}

bool worker_frame_due(const struct worker *worker)
{
    return clock_seconds() - worker->published_at >= frame_seconds;
}
