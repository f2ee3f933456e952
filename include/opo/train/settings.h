/* Everything that decides a run's result. Flags, --help, `:set` and the saved run all read
 * settings_table. */
#pragma once

#include "opo/acquire/acquire.h"
#include "opo/data/dataset.h"
#include "opo/predict/model.h"
#include "opo/train/methods.h"

enum recipe { RECIPE_DEFAULT, RECIPE_PAPER };
enum pi_start { PI_START_RANDOM, PI_START_FLAT, PI_START_PATHS };
enum weights_start { WEIGHTS_FINE_TUNE, WEIGHTS_JOINT };
enum mask_kind { MASKS_SCATTERED, MASKS_MIXED };
enum optimiser { OPTIMISER_ADAM, OPTIMISER_MUON };
enum schedule { SCHEDULE_CONSTANT, SCHEDULE_CYCLE };
enum symmetry_use { SYMMETRIES_AUTO, SYMMETRIES_NEVER };
enum path_solving { PATH_METHOD_SWEEP, PATH_METHOD_LP };

enum { MAX_LOSS_SAMPLES = 64, MAX_SCORING_MAPS = 4096 };

extern const char *const recipe_names[]; /* ends with NULL */

struct settings {
    int recipe;
    int seed;
    struct data_settings data;
    struct acquire_settings acquire;
    struct model_settings model;

    int batch;
    double rate, weight_decay;
    int optimiser, schedule;
    int loss;
    int loss_samples;
    double loss_noise, loss_lambda;
    int path_method;
    int symmetries;
    double jitter;

    int masks;
    double epochs, pretrain_epochs, learn_epochs, tune_epochs;
    int patience;
    int validate_every;

    int search_trials, search_rank;
    int weights_start;

    int pi_update, pi_start;
    char pi_file[OPTION_TEXT_SIZE];
    double pi_share, pi_rate, pi_lambda, pi_noise;
    int pi_routes, pi_maps, pi_every;
    bool pi_rounding, warm_routes;
};

extern const struct option_row settings_table[];

/* For one row, and for all rows of a table; `a` and `b` are the structs that it describes. */
bool setting_differs(const struct option_row *row, const void *a, const void *b);
bool settings_equal(const struct option_row *table, const void *a, const void *b);

/* A recipe is a set of defaults, no more. */
void settings_defaults(struct settings *settings, enum recipe recipe);

/* Takes the other recipe's defaults, and keeps the seed, the data and the acquisition problem. A
 * table has defaults of its own. */
void settings_switch_recipe(struct settings *settings, enum recipe recipe);

/* False for plain predict-then-optimise, where a table's sensors are all read, but no cost is. */
bool settings_limit_sensors(const struct settings *settings);

struct epoch_shares {
    double pretrain, learn, tune;
};

/* Gives automatic epochs the values for so many training rows, then multiplies each by its share.
 */
void settings_scale_epochs(struct settings *settings, int train_rows, struct epoch_shares shares);

/* Of all phases together. */
double settings_epochs(const struct settings *settings, int train_rows);

/* Fills in automatic epochs, model sizes, rates and an example's number of sensors. A run stores
 * the result, so that it still opens when a later release has other defaults. */
void settings_resolve(struct settings *settings, int train_rows);

/* Refuses settings that exclude each other, as a usage error. */
bool settings_check(const struct settings *settings, struct error *err);
