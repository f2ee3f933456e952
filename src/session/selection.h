/* What the user has chosen to look at, and the frame that shows it. All of this runs on the
 * screen's thread, at the cost of one row's prediction, so it never waits for training. */
#pragma once

#include "evaluator.h"
#include "opo/data/table.h"

enum { MAX_PAINTS = 5 };

/* A kind of terrain, as one of the validation maps shows it. */
struct paint {
    float cost;
    int map, tile;
};

enum override { AS_CHOSEN, REVEALED, HIDDEN };

/* A member of the batch may stand in for the row, while there is a batch and no what-if. The views
 * that look inside a step begin on one, unless a row or a member was asked for. */
enum member_choice { ROW_ASKED_FOR = -1, MEMBER_NONE, MEMBER_AUTOMATIC, MEMBER_ASKED_FOR };

/* Arrays are (sensors) unless noted. */
struct selection {
    const struct dataset *data;
    const struct map_shape *shape; /* one of these two is NULL */
    const struct table_schema *table;
    const struct drawing *sensors, *variables;
    struct data_counts counts;
    int cursor, cost_cursor;

    enum split split;
    int row;
    float *readings, *costs; /* as the data set gives them, but for paint */
    uint8_t *painted;
    struct paint paints[MAX_PAINTS]; /* cheapest first */
    int paint_count;

    enum member_choice member_choice;
    int member;

    uint8_t *overrides; /* of enum override */
    bool drawing;
    int32_t strokes[ROUTE_MAX_RANGE + 1]; /* the drawn walk, without the way home */
    int stroke_count;
    struct route *drawn;
    int64_t changes; /* to which sensors are seen */

    struct predictor_cache cache, compared_cache;
    struct arena arena;
};

bool selection_init(struct selection *selection, const struct dataset *data, struct error *err);
void selection_done(struct selection *selection);

/* Loses the repainting. */
void selection_show_row(struct selection *selection, enum split split, int row);

/* Each also moves the other cursor, if that sensor reads that cost. */
void selection_pick_sensor(struct selection *selection, int sensor);
void selection_pick_cost(struct selection *selection, int cost);

/* With no regrets. */
struct what_if selection_what_if(const struct selection *selection);

/* Whether a drawn route, or a revealed or hidden sensor, is in force; and the end of those. */
bool selection_changes_seen(const struct selection *selection);
void selection_reset_seen(struct selection *selection);

/* seen (sensors): the drawn route or else `learnt`, with sensors revealed and hidden. */
void selection_seen(const struct selection *selection, const struct route *learnt, uint8_t *seen);

/* frame.c: a shared block. `wanted` is of enum detail, and `analysis` may be NULL. */
struct frame *frame_new(struct selection *selection, const struct trainer_snapshot *snapshot,
                        const struct analysis *analysis, unsigned wanted, struct error *err);

/* verdicts.c: the points in (after, last], and their mean or NaN. */
struct series series_between(struct series series, double after, double last);
double series_mean(struct series series);

/* tensor_list.c: lists the tensors. With a model, the layers' and the traced row's too. */
void list_tensors(struct frame_details *details, const struct prediction *prediction,
                  const struct trainer_snapshot *snapshot, const struct model *model,
                  struct arena *arena);
