/* A checkpoint file: a signature, a line of JSON, the tensors' bytes and a checksum. */
#pragma once

#include <jansson.h>

#include "opo/base/arena.h"
#include "opo/train/trainer.h"

#define CHECKPOINT_FILE "checkpoint.opo"
#define PREVIOUS_CHECKPOINT_FILE "checkpoint-previous.opo"
#define UNFINISHED_CHECKPOINT_FILE "checkpoint.new"

struct checkpoint {
    json_t *header;
    struct tensor *tensors;
    int tensor_count;
    struct arena arena;
};

/* A checkpoint as it lies on disk. free() the bytes. */
struct checkpoint_image {
    char *bytes;
    size_t size;
};

/* `facts` is an object whose members join the header. */
bool checkpoint_encode(struct checkpoint_image *image, json_t *facts, const struct trainer *trainer,
                       struct error *err);

/* Makes the image the folder's newest checkpoint, and the newest its previous one. */
bool checkpoint_store(const struct checkpoint_image *image, const char *folder, struct error *err);

enum checkpoint_status {
    CHECKPOINT_SOUND,
    CHECKPOINT_MISSING,
    CHECKPOINT_DAMAGED,
    CHECKPOINT_REFUSED, /* whole, as far as is known, but not readable by this program or user */
};

/* `err` is set for every status but the first. Call checkpoint_done() afterwards in any case. */
enum checkpoint_status checkpoint_read(struct checkpoint *checkpoint, const char *path,
                                       struct error *err);
void checkpoint_done(struct checkpoint *checkpoint);

const struct tensor *checkpoint_tensor(const struct checkpoint *checkpoint, const char *name);

/* Fills every tensor of the trainer from the one of that name. */
bool checkpoint_restore(const struct checkpoint *checkpoint, struct trainer *trainer,
                        struct error *err);
