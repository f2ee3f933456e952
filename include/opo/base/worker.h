/* A thread that takes requests, and gives back immutable frames and messages. Neither side waits
 * for the other: its one client sees the worker as of the last worker_latch(). */
#pragma once

#include "opo/base/arena.h"
#include "opo/base/cancel.h"
#include "opo/base/error.h"

/* A shared block is a zeroed struct with an arena for its arrays. It is freed, arena and all, when
 * its last holder releases it. The first holder is its maker. */
void *shared_block_new(size_t size);
struct arena *shared_block_arena(void *block);
const void *shared_block_hold(const void *block);
void shared_block_release(const void *block); /* may be NULL */

static inline void shared_block_release_owned(void *pointer)
{
    shared_block_release(*(void **)pointer);
}

/* Makes a block hold another (or NULL) that it points into; two at most. */
void shared_block_keep(void *block, const void *other);

/* A wakeup is a file descriptor for poll(): readable from when it is signalled until it is cleared.
 */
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

/* `wakeup` (or -1) is signalled for every frame and message, and when the worker falls idle. */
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

/* Takes the newest frame, in place of the last, and the messages so far. True if it is another. */
bool worker_latch(struct worker *worker);

/* Waits until the worker is idle, and latches. Not for the screen's thread. */
void worker_wait(struct worker *worker);

/* NULL before the first. */
const void *worker_frame(const struct worker *worker);

/* Whether a request waits, or work is under way or timed. If not, frame and messages are final. */
bool worker_busy(const struct worker *worker);

enum message_kind {
    MESSAGE_RESULT,  /* what a command was asked to print; it may have several lines */
    MESSAGE_NOTE,    /* a breakpoint was hit, a branch was made */
    MESSAGE_FAILURE, /* of a command's work on a worker */
};

struct message {
    enum message_kind kind;
    char text[sizeof(struct error)];
};

/* The oldest that was latched; false if there is none. */
bool worker_take_message(struct worker *worker, struct message *message);

/* For the worker's own thread. Publishing takes over the block. */
void worker_publish(struct worker *worker, const void *block);
void worker_say(struct worker *worker, enum message_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);
const atomic_bool *worker_cancel_flag(const struct worker *worker);

/* Whether work that could be left for later should make way. */
bool worker_has_request(struct worker *worker);

/* Whether enough time has passed since the last frame, for work that could publish too often. */
bool worker_frame_due(const struct worker *worker);
