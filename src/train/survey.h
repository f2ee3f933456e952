/* What a look at the training maps tells, before any training. */
#pragma once

#include "opo/base/arena.h"
#include "opo/data/dataset.h"
#include "turn.h"

/* It follows the model's weights in a policy, so that a policy predicts without its data. */
struct calibration {
    float cost_unit;  /* the costs' standard deviation: the network works in this unit */
    float cost_floor; /* in that unit */
    float pixel_mean[3], pixel_scale;
    float tile_weights[]; /* (tiles), of the weighted loss, with mean 1 */
};

size_t calibration_floats(struct grid grid);

struct survey {
    struct calibration *calibration;
    float *prior;      /* (tiles): mean costs, in the cost unit */
    float *path_share; /* (tiles): how often a tile is on the best path */
    float *stakes;     /* (tiles): how much a wrong cost there tends to mislead the path */
    int turns[TURN_COUNT], turn_count; /* those that leave the data's statistics as they are */
};

bool survey_take(struct survey *survey, const struct dataset *data, struct arena *arena,
                 struct error *err);

/* Fills in turns and turn_count. */
bool survey_symmetries(struct survey *survey, const struct dataset *data, struct error *err);

/* A survey reads at most so many maps, spread over the split. */
enum { SURVEY_MAPS = 4096, SURVEY_PHOTO_MAPS = 256 };

static inline int survey_map(int sample, int samples, int maps)
{
    return (int)((int64_t)sample * maps / samples);
}
