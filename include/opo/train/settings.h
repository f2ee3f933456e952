/* Everything that decides a run's result. Flags, --help, `:set` and the saved run all read
 * settings_table. */
#pragma once

#include "opo/acquire/acquire.h"
#include "opo/data/dataset.h"
#include "opo/predict/model.h"

enum recipe { RECIPE_DEFAULT, RECIPE_PAPER };
enum loss_kind { LOSS_SQUARED, LOSS_WEIGHTED, LOSS_FENCHEL_YOUNG, LOSS_SPO_PLUS, LOSS_BLACKBOX };
enum pi_update { PI_FIXED, PI_BLACKBOX, PI_SCORING };
enum pi_start { PI_START_RANDOM, PI_START_FLAT, PI_START_PATHS };
enum weights_start { WEIGHTS_FINE_TUNE, WEIGHTS_JOINT };
enum mask_kind { MASKS_SCATTERED, MASKS_MIXED };
enum optimiser { OPTIMISER_ADAM, OPTIMISER_MUON };
enum schedule { SCHEDULE_CONSTANT, SCHEDULE_CYCLE };
enum turning { TURN_AUTO, TURN_NEVER };

enum { MAX_LOSS_SAMPLES = 64, MAX_SCORING_MAPS = 4096 };

/* Each ends with NULL. */
extern const char *const recipe_names[], *const loss_names[], *const pi_update_names[];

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
    int turning;
    double jitter;

    int masks;
    double pretrain_epochs, learn_epochs, tune_epochs;
    int patience;
    int validate_every;

    int search_trials, search_rank;
    int weights_start;

    int pi_update, pi_start;
    char pi_file[OPTION_TEXT_SIZE];
    double pi_rate, pi_lambda, pi_noise;
    int pi_routes, pi_maps, pi_every;
    bool pi_rounding, warm_routes;
};

extern const struct option_row settings_table[];

/* For one row, and for all rows of a table; `a` and `b` are the structs that it describes. */
bool setting_differs(const struct option_row *row, const void *a, const void *b);
bool settings_equal(const struct option_row *table, const void *a, const void *b);

/* A recipe is a set of defaults, no more. */
void settings_defaults(struct settings *settings, enum recipe recipe);

/* Takes the other recipe's defaults, and keeps the seed, the data and the acquisition problem. */
void settings_switch_recipe(struct settings *settings, enum recipe recipe);

/* Replaces epochs that are OPTION_AUTO with what a training split of this size gets. */
void settings_resolve_epochs(struct settings *settings, int train_maps);
