/* A thread that takes requests and publishes immutable frames. Neither side waits for the other. */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/cancel.h"
#include "opo/base/error.h"

/* A block is a zeroed struct with an arena for its arrays. It is freed, arena and all, when its
 * last holder releases it. The first holder is its maker. */
void *shared_block_new(size_t size);
struct arena *shared_block_arena(void *block);
const void *shared_block_hold(const void *block);
void shared_block_release(const void *block); /* may be NULL */

/* Makes a block hold one other (or NULL) that it points into. */
void shared_block_keep(void *block, const void *other);

/* A copy that lives as long as the arena; NULL, with `failed` set, if there is no room. */
void *arena_copy(struct arena *arena, const void *source, size_t bytes);

/* A wakeup is a file descriptor for poll(): readable from when it is rung until it is silenced. */
int wakeup_open(struct error *err); /* -1 on failure; close() it */
void wakeup_signal(int wakeup);
void wakeup_clear(int wakeup);

struct worker;

/* Both run on the worker's thread. */
struct worker_ops {
    size_t request_size;
    void (*handle)(struct worker *worker, void *context, const void *request);
    /* May be NULL. Called while no request waits, for a short piece of work. It returns the seconds
     * until it should be called again: 0 for at once, WORKER_IDLE for after the next request. */
    double (*work)(struct worker *worker, void *context);
};

#define WORKER_IDLE (-1.0)

/* `wakeup` (or -1) is rung for every frame, and when the worker falls idle. */
struct worker *worker_new(const struct worker_ops *ops, void *context, int wakeup,
                          struct error *err);

/* Cancels the work under way, handles the requests that still wait, and ends the thread. */
void worker_delete(struct worker *worker);

enum urgency {
    WORKER_IN_TURN,
    WORKER_INTERRUPT, /* sets the cancel flag until the request is taken up */
};

/* Copies the request. False if there is no memory. */
bool worker_post(struct worker *worker, const void *request, enum urgency urgency);

/* Whether a request waits, or work is under way or timed. */
bool worker_busy(struct worker *worker);
void worker_wait(struct worker *worker);

/* The newest frame, or NULL before the first. It lasts until the next call; one thread calls. */
const void *worker_frame(struct worker *worker);

/* For the worker's own thread. Publishing takes over the block. */
void worker_publish(struct worker *worker, const void *block);
const atomic_bool *worker_cancel_flag(const struct worker *worker);

/* Whether work that could be left for later should make way. */
bool worker_has_request(struct worker *worker);

/* Whether enough time has passed since the last frame, for work that could publish too often. */
bool worker_frame_due(const struct worker *worker);
