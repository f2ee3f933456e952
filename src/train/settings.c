#include "opo/train/settings.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/data/table.h"
#include "opo/train/trainer.h"

#define AT(field) offsetof(struct settings, field)
#define CHOICES(...)                                                                               \
    .choices = (const char *const[])                                                               \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

const char *const recipe_names[] = {"default", "paper", NULL};

const struct option_row settings_table[] = {
    {"recipe", OPTION_CHOICE, AT(recipe), .choices = recipe_names,
     .help = "the defaults of all other settings: opo's own, or the paper's method"},
    {"seed", OPTION_INT, AT(seed), "N", "the same seed gives the same bits", 0, INT32_MAX},
    {"data", OPTION_TABLE, AT(data), .table = data_options},
    {"acquire", OPTION_TABLE, AT(acquire), .table = acquire_options},
    {"model", OPTION_TABLE, AT(model), .table = model_options},

    {"batch", OPTION_INT, AT(batch), "N", "maps or rows in a step", 1, 4096},
    {"optimiser", OPTION_CHOICE, AT(optimiser), CHOICES("adam", "muon"),
     .help = "Adam for all weights, or Muon for the matrices among them"},
    {"rate", OPTION_REAL, AT(rate), "R", "the rate for the weights", 0, 1e30, .automatic = true,
     .live = true},
    {"schedule", OPTION_CHOICE, AT(schedule), CHOICES("constant", "cycle"), .live = true,
     .help = "hold the rate, or raise it and let it fall to zero"},
    {"weight-decay", OPTION_REAL, AT(weight_decay), "D", "shrinks the weights by D times the rate",
     0, 100, .automatic = true, .live = true},
    {"loss", OPTION_CHOICE, AT(loss), .choices = loss_names, .live = true,
     .help = "what the weights are trained to lower"},
    {"loss-samples", OPTION_INT, AT(loss_samples), "N", "perturbed paths of the Fenchel-Young loss",
     1, MAX_LOSS_SAMPLES, .live = true},
    {"loss-noise", OPTION_REAL, AT(loss_noise), "S",
     "their noise, in standard deviations of the true costs", 0, 100, .live = true},
    {"loss-lambda", OPTION_REAL, AT(loss_lambda), "L", "λ of the blackbox path loss", 1e-6, 1e6,
     .live = true},
    {"path-method", OPTION_CHOICE, AT(path_method), CHOICES("sweep", "lp"),
     .help = "find paths by sweeps, or as the paper's linear programme"},
    {"turning", OPTION_CHOICE, AT(symmetries), CHOICES("auto", "never"), .live = true,
     .help = "also train on mirrored and turned maps, where the data have that symmetry"},
    {"jitter", OPTION_REAL, AT(jitter), "J", "how much colour and grain vary in training", 0, 4,
     .live = true},

    {"masks", OPTION_CHOICE, AT(masks), CHOICES("scattered", "mixed"), .live = true,
     .help = "random masks are scattered tiles, or also shaped like routes"},
    {"epochs", OPTION_REAL, AT(epochs), "E",
     "training of the weights, shared among the phases that are left automatic", 0, 1e5,
     .automatic = true},
    {"pretrain-epochs", OPTION_REAL, AT(pretrain_epochs), "E", "training under random masks", 0,
     1e5, .automatic = true},
    {"search-trials", OPTION_INT, AT(search_trials), "N", "random π to score after pretraining", 0,
     100000},
    {"search-rank", OPTION_INT, AT(search_rank), "N", "go on from the Nth best of them", 1, 100000},
    {"weights-start", OPTION_CHOICE, AT(weights_start), CHOICES("fine-tune", "joint"),
     .help = "then keep the pretrained weights, or start them afresh"},
    {"learn-epochs", OPTION_REAL, AT(learn_epochs), "E", "training of weights and π together", 0,
     1e5, .automatic = true},
    {"tune-epochs", OPTION_REAL, AT(tune_epochs), "E", "training of weights on the final route", 0,
     1e5, .automatic = true},
    {"patience", OPTION_INT, AT(patience), "E",
     "end a phase after this many epochs without gain; 0 for never", 0, 100000},
    {"validate-every", OPTION_INT, AT(validate_every), "N", "steps between validations", 1, 1e9,
     .automatic = true, .live = true},

    {"pi-update", OPTION_CHOICE, AT(pi_update), .choices = pi_update_names, .live = true,
     .help = "hold π, or learn it: by a gradient, by scoring noisy routes, or by swaps"},
    {"pi-start", OPTION_CHOICE, AT(pi_start), CHOICES("random", "flat", "paths"),
     .help = "π starts near 0.5, at 1, or high where the training rows' best decisions vary"},
    {"pi-file", OPTION_PATH, AT(pi_file), "FILE",
     "start from this π (.npy or .csv), with no search"},
    {"pi-share", OPTION_REAL, AT(pi_share), "F",
     "below 1, π moves for this share of --learn-epochs; then all of them tune the best route", 0,
     1, .automatic = true},
    {"pi-rate", OPTION_REAL, AT(pi_rate), "R", "the rate for π", 0, 1e6, .automatic = true,
     .live = true},
    {"pi-lambda", OPTION_REAL, AT(pi_lambda), "L", "λ of the blackbox and smoothed gradients for π",
     1e-6, 1e6, .live = true},
    {"pi-noise", OPTION_REAL, AT(pi_noise), "S", "scoring: the noise added to π", 0, 1e6,
     .live = true},
    {"pi-routes", OPTION_INT, AT(pi_routes), "N", "scoring: routes compared", 2,
     MAX_PERTURBED_ROUTES, .live = true},
    {"pi-maps", OPTION_INT, AT(pi_maps), "N",
     "scoring: maps that each route is flown over; smoothed: maps probed in a step", 1,
     MAX_SCORING_MAPS, .live = true},
    {"pi-every", OPTION_INT, AT(pi_every), "N", "scoring: steps between updates of π", 1, 1e6,
     .live = true},
    {"pi-rounding", OPTION_FLAG, AT(pi_rounding), .live = true,
     .help = "give the solver max(0, round(1000 π)) + range, as the paper does"},
    {"warm-routes", OPTION_FLAG, AT(warm_routes), .live = true,
     .help = "start each route search from the last route"},
    {0},
};

bool setting_differs(const struct option_row *row, const void *a, const void *b)
{
    char first[OPTION_TEXT_SIZE], second[OPTION_TEXT_SIZE];
    option_format(row, a, first, sizeof first);
    option_format(row, b, second, sizeof second);
    return strcmp(first, second) != 0;
}

bool settings_equal(const struct option_row *table, const void *a, const void *b)
{
    struct option_row row;
    for (int i = 0; option_at(table, i, &row); i++)
        if (setting_differs(&row, a, b))
            return false;
    return true;
}

static const struct settings recipes[] = {
    [RECIPE_DEFAULT] = {.model.kind = MODEL_CONV,
                        .batch = 32,
                        .optimiser = OPTIMISER_MUON,
                        .rate = 7e-3,
                        .schedule = SCHEDULE_CYCLE,
                        .weight_decay = 0.05,
                        .loss = LOSS_WEIGHTED,
                        .symmetries = SYMMETRIES_AUTO,
                        .jitter = 1,
                        .masks = MASKS_MIXED,
                        .pretrain_epochs = OPTION_AUTO,
                        .learn_epochs = OPTION_AUTO,
                        .tune_epochs = OPTION_AUTO,
                        .pi_update = PI_SCORING,
                        .pi_start = PI_START_FLAT},
    [RECIPE_PAPER] = {.model.kind = MODEL_VIT,
                      .batch = 64,
                      .rate = 3e-4,
                      .schedule = SCHEDULE_CONSTANT,
                      .loss = LOSS_SQUARED,
                      .symmetries = SYMMETRIES_NEVER,
                      .masks = MASKS_SCATTERED,
                      .pretrain_epochs = 40,
                      .search_trials = 100,
                      .learn_epochs = 15,
                      .patience = 10,
                      .pi_update = PI_BLACKBOX,
                      .pi_start = PI_START_RANDOM,
                      .pi_rounding = true},
};

void settings_defaults(struct settings *settings, enum recipe recipe)
{
    *settings = recipes[recipe];
    settings->recipe = recipe;
    data_defaults(&settings->data);
    acquire_defaults(&settings->acquire);
    model_defaults(&settings->model, recipes[recipe].model.kind);
    settings->epochs = OPTION_AUTO;
    settings->loss_samples = 10;
    settings->loss_noise = 0.3;
    settings->loss_lambda = 10;
    settings->search_rank = 1;
    settings->validate_every = OPTION_AUTO;
    settings->pi_rate = OPTION_AUTO;
    settings->pi_share = OPTION_AUTO;
    settings->pi_lambda = 10;
    settings->pi_noise = 0.4;
    settings->pi_routes = 6;
    settings->pi_maps = 48;
    settings->pi_every = 8;
    settings->warm_routes = true;
}

void settings_switch_recipe(struct settings *settings, enum recipe recipe)
{
    const struct settings before = *settings;
    settings_defaults(settings, recipe);
    settings->seed = before.seed;
    settings->data = before.data;
    settings->acquire = before.acquire;
    if (!*settings->data.table)
        return;
    settings->model.kind = recipe == RECIPE_PAPER ? MODEL_MLP : MODEL_AUTO;
    if (recipe == RECIPE_PAPER)
        return;
    settings->batch = 64;
    settings->rate = settings->weight_decay = OPTION_AUTO;
    settings->optimiser = OPTIMISER_ADAM;
    settings->pi_update = PI_SWAPS;
    settings->pi_start = PI_START_PATHS;
}

bool settings_limit_sensors(const struct settings *settings)
{
    return !*settings->data.table || table_example_find(settings->data.table) ||
           !acquire_has_drone(&settings->acquire);
}

/* A run sees a fixed number of rows, unless that means learning a small set by heart. */
static struct epoch_shares automatic_epochs(const struct settings *settings, int train_rows)
{
    const bool table = *settings->data.table;
    const double usual =
        table ? CLAMP(500000.0 / train_rows, 4, 60) : MIN(300000.0 / train_rows, 200);
    const double epochs = settings->epochs < 0 ? usual : settings->epochs;
    if (!settings_limit_sensors(settings))
        return (struct epoch_shares){0, 0, epochs};
    if (!table || !pi_update_of(settings)->searches)
        return (struct epoch_shares){0.02 * epochs, 0.38 * epochs, 0.6 * epochs};
    /* A search takes a few turns for each sensor, however many rows there are. */
    const int steps =
        settings->acquire.sensors > 0 ? CLAMP(3 * settings->acquire.sensors, 12, 36) : 30;
    return (struct epoch_shares){0, (steps - 0.5) * settings->batch / train_rows, epochs};
}

static void scale_phase(double *epochs, double automatic, double share)
{
    *epochs = (*epochs < 0 ? automatic : *epochs) * share;
}

void settings_scale_epochs(struct settings *settings, int train_rows, struct epoch_shares shares)
{
    const struct epoch_shares automatic = automatic_epochs(settings, train_rows);
    scale_phase(&settings->pretrain_epochs, automatic.pretrain, shares.pretrain);
    scale_phase(&settings->learn_epochs, automatic.learn, shares.learn);
    scale_phase(&settings->tune_epochs, automatic.tune, shares.tune);
}

void settings_resolve(struct settings *settings, int train_rows)
{
    const struct table_example *example = table_example_find(settings->data.table);
    if (example && acquire_has_drone(&settings->acquire))
        settings->acquire.sensors = example->sensors;
    settings_scale_epochs(settings, train_rows, (struct epoch_shares){1, 1, 1});
    model_resolve(&settings->model);
    /* The paper's gradient finds a better route early if at all, and then only wanders. */
    if (settings->pi_share < 0)
        settings->pi_share =
            settings->recipe == RECIPE_PAPER && settings->pi_update == PI_BLACKBOX ? 0.1 : 1;
    /* A table's network is drawn towards its regression, and the more so the fewer the rows. */
    const bool table = *settings->data.table, linear = table && settings->model.blocks <= 0;
    if (settings->rate < 0)
        settings->rate = linear ? 0.08 : recipes[settings->recipe].rate;
    if (settings->weight_decay < 0)
        settings->weight_decay = linear  ? 0
                                 : table ? 40 / sqrt(train_rows)
                                         : recipes[settings->recipe].weight_decay;
}

double settings_epochs(const struct settings *settings, int train_rows)
{
    struct settings resolved = *settings;
    settings_resolve(&resolved, train_rows);
    return resolved.pretrain_epochs + resolved.learn_epochs + resolved.tune_epochs;
}

bool settings_check(const struct settings *settings, struct error *err)
{
    if (settings->search_rank > 1 && settings->search_rank > settings->search_trials)
        return FAIL_USAGE(err, "--search-rank %d needs at least that many --search-trials, not %d",
                          settings->search_rank, settings->search_trials);
    if (*settings->data.table && *settings->acquire.no_fly)
        return FAIL_USAGE(err, "--no-fly is for maps: leave a table's sensor out of the catalogue");
    if (pi_update_of(settings)->searches && !*settings->data.table)
        return FAIL_USAGE(err, "--pi-update %s is for tables, not for maps",
                          pi_update_names[settings->pi_update]);
    return true;
}
