/* From a grid of settings to its jobs. */
#include "opo/study/sweep.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/train/settings_file.h"

#define PAPER "recipe=paper"
#define BOTH_LOSSES "loss=squared,fenchel-young"

enum { PAPER_TRIALS = 1000, FEWEST_TRIALS = 10 };

const struct sweep_preset sweep_presets[] = {
    {"figure2", "Figure 2: random routes over a pretrained model",
     PAPER " pi-update=fixed learn-epochs=0", BOTH_LOSSES, NULL},
    {"table1", "Table 1: π fixed or learnt, weights fine-tuned or trained jointly", PAPER,
     BOTH_LOSSES " pi-update=fixed,blackbox weights-start=fine-tune,joint"
                 " search-rank=1,2,3,4,median",
     "search-rank"},
    {"table2", "Table 2: eight rates for π", PAPER,
     BOTH_LOSSES " pi-rate=1e-5,3e-5,1e-4,3e-4,7e-4,1e-3,3e-3,1e-2", "pi-rate"},
    {"lambda", "The paper's method over λ and the rate for π", PAPER,
     "pi-lambda=0.01,0.1,1,10,100 pi-rate=1e-5,1e-4,7e-4,3e-3", NULL},
    {0},
};

bool sweep_on_table(const struct sweep *sweep)
{
    return sweep_job_value(sweep, 0, "table") != NULL;
}

const char *sweep_baseline_name(const struct sweep *sweep, int baseline)
{
    static const char *const names[][1 + BASELINE_COUNT] = {
        {"no drone", "random route", "widest coverage", "full sight"},
        {"no sensors", "random sensors", "by squared error", "all sensors"}};
    return names[sweep_on_table(sweep)][1 + baseline];
}

static bool is_median(const char *name, const char *value)
{
    return value && strcmp(name, "search-rank") == 0 && strcmp(value, "median") == 0;
}

/* A value in its usual spelling, so that equal values compare equal. */
static json_t *usual_value(const char *name, const char *value, struct error *err)
{
    if (is_median(name, value))
        return json_string(value);
    struct settings scratch = {0};
    struct option_row row;
    char text[PATH_SIZE];
    if (!option_set_named(settings_table, &scratch, name, value, err))
        return NULL;
    option_find(settings_table, name, &row);
    if (row.type != OPTION_PATH || !realpath(value, text))
        option_format(&row, &scratch, text, sizeof text);
    json_t *string = json_string(text);
    return string ? string
                  : FAIL_NULL(err, "--%s cannot be stored, since '%s' is not UTF-8", name, text);
}

bool sweep_fix(struct sweep *sweep, const char *name, const char *value, struct error *err)
{
    json_t *usual = usual_value(name, value, err);
    json_object_del(sweep->varied, name);
    return usual && (json_object_set_new(sweep->fixed, name, usual) == 0 || FAIL_MEMORY(err));
}

/* A tile has a comma of its own, so its values take two numbers each. */
static bool add_values(json_t *values, const struct option_row *row, const char *list,
                       struct error *err)
{
    for (;; list++) {
        size_t length = strcspn(list, ",");
        if (row->type == OPTION_TILE && list[length] && strncmp(list, "auto", length) != 0)
            length += 1 + strcspn(list + length + 1, ",");
        char value[OPTION_TEXT_SIZE];
        snprintf(value, sizeof value, "%.*s", (int)length, list);
        if (json_array_size(values) == SWEEP_MAX_JOBS)
            return FAIL_USAGE(err, "a sweep has at most %d jobs", SWEEP_MAX_JOBS);
        json_auto_t *usual = usual_value(row->name, value, err);
        if (!usual)
            return false;
        for (size_t i = 0; i < json_array_size(values); i++)
            if (json_equal(json_array_get(values, i), usual))
                return FAIL_USAGE(err, "%s has the value %s twice", row->name, value);
        if (json_array_append(values, usual) != 0)
            return FAIL_MEMORY(err);
        list += length;
        if (!*list)
            return true;
    }
}

bool sweep_vary(struct sweep *sweep, const char *axis, struct error *err)
{
    const char *equals = strchr(axis, '=');
    if (!equals)
        return FAIL_USAGE(err, "--vary takes NAME=VALUE,VALUE, not '%s'", axis);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)(equals - axis), axis);
    struct option_row row;
    if (!option_find(settings_table, name, &row))
        return FAIL_USAGE(err, "--vary: there is no setting '%s'", name);
    json_t *values = json_array();
    json_object_del(sweep->fixed, name);
    json_object_del(sweep->varied, name); /* so that the axes stand in the order last given */
    if (json_object_set_new(sweep->varied, name, values) != 0)
        return FAIL_MEMORY(err);
    return add_values(values, &row, equals + 1, err) || FAIL_AT(err, "--vary");
}

static bool take_preset(struct sweep *sweep, struct error *err)
{
    char words[256], *rest = words;
    snprintf(words, sizeof words, "%s", sweep->preset->fixed);
    for (char *word; (word = strsep(&rest, " "));) {
        const char *name = strsep(&word, "=");
        if (!sweep_fix(sweep, name, word, err))
            return false;
    }
    rest = words;
    snprintf(words, sizeof words, "%s", sweep->preset->varied);
    for (const char *axis; (axis = strsep(&rest, " "));)
        if (!sweep_vary(sweep, axis, err))
            return false;
    return true;
}

bool sweep_init(struct sweep *sweep, const char *preset, double budget, struct error *err)
{
    *sweep = (struct sweep){.budget = budget, .fixed = json_object(), .varied = json_object()};
    if (!sweep->fixed || !sweep->varied)
        return FAIL_MEMORY(err);
    if (!preset)
        return true;
    char names[128] = "";
    for (sweep->preset = sweep_presets; sweep->preset->name; sweep->preset++) {
        if (strcmp(sweep->preset->name, preset) == 0)
            return take_preset(sweep, err);
        text_append(names, sizeof names, "%s%s", *names ? ", " : "", sweep->preset->name);
    }
    return FAIL_USAGE(err, "there is no preset '%s'; there are %s", preset, names);
}

void sweep_done(struct sweep *sweep)
{
    json_decref(sweep->fixed);
    json_decref(sweep->varied);
    *sweep = (struct sweep){0};
}

int sweep_grid_size(const struct sweep *sweep)
{
    size_t size = 1;
    const char *name;
    const json_t *values;
    json_object_foreach(sweep->varied, name, values) size =
        MIN(size * json_array_size(values), (size_t)SWEEP_MAX_JOBS + 1);
    return (int)size;
}

int sweep_job_count(const struct sweep *sweep)
{
    return sweep_grid_size(sweep) + BASELINE_COUNT;
}

void sweep_job_name(int index, char *name)
{
    snprintf(name, JOB_NAME_SIZE, "job-%03d", index + 1);
}

int sweep_axis_stride(const struct sweep *sweep, const char *axis)
{
    int stride = sweep_grid_size(sweep);
    const char *name;
    const json_t *values;
    json_object_foreach(sweep->varied, name, values)
    {
        stride /= (int)json_array_size(values);
        if (strcmp(name, axis) == 0)
            break;
    }
    return stride;
}

static int axis_position(const struct sweep *sweep, int index, const char *axis)
{
    const int length = (int)json_array_size(json_object_get(sweep->varied, axis));
    return index / sweep_axis_stride(sweep, axis) % length;
}

const char *sweep_job_value(const struct sweep *sweep, int index, const char *axis)
{
    const json_t *values = json_object_get(sweep->varied, axis);
    const json_t *value = values ? json_array_get(values, axis_position(sweep, index, axis))
                                 : json_object_get(sweep->fixed, axis);
    return json_string_value(value);
}

void sweep_job_label(const struct sweep *sweep, int index, char *text, size_t size)
{
    const int baseline = index - sweep_grid_size(sweep);
    snprintf(text, size, "%s", baseline >= 0 ? sweep_baseline_name(sweep, baseline) : "");
    const char *name;
    const json_t *values;
    json_object_foreach(sweep->varied, name, values)
    {
        if (baseline < 0)
            text_append(text, size, "%s%s=%s", *text ? " " : "", name,
                        sweep_job_value(sweep, index, name));
    }
}

static bool is_given(const struct sweep *sweep, const char *name)
{
    return sweep_job_value(sweep, 0, name) != NULL;
}

struct grid_point {
    const struct sweep *sweep;
    int index;
};

static const char *point_text(const void *source, const char *name)
{
    const struct grid_point *point = source;
    const char *value = sweep_job_value(point->sweep, point->index, name);
    return is_median(name, value) ? NULL : value;
}

/* The budget scales the lengths that are not given. */
static bool grid_settings(const struct sweep *sweep, int index, struct settings *settings,
                          struct error *err)
{
    if (!settings_from_text(settings, point_text, &(struct grid_point){sweep, index}, err))
        return false;
    if (!is_given(sweep, "pi-share")) /* an experiment is to show where π itself leads */
        settings->pi_share = 1;
    const int trials = sweep->preset ? PAPER_TRIALS : settings->search_trials;
    if (trials > 0 && !is_given(sweep, "search-trials"))
        settings->search_trials = MAX((int)ceil(trials * sweep->budget), FEWEST_TRIALS);
    struct option_row row;
    for (int i = 0; option_at(data_options, i, &row); i++)
        if (is_given(sweep, row.name) && !data_check_given(&settings->data, row.name, err))
            return false;
    if (is_median("search-rank", sweep_job_value(sweep, index, "search-rank")))
        settings->search_rank = MAX((settings->search_trials + 1) / 2, 1);
    return acquire_check(&settings->acquire, err) && settings_check(settings, err);
}

static void apply_budget(const struct sweep *sweep, struct settings *settings, int train_rows)
{
    const double budget = is_given(sweep, "epochs") ? 1 : sweep->budget;
    const struct epoch_shares shares = {is_given(sweep, "pretrain-epochs") ? 1 : budget,
                                        is_given(sweep, "learn-epochs") ? 1 : budget,
                                        is_given(sweep, "tune-epochs") ? 1 : budget};
    settings_scale_epochs(settings, train_rows, shares);
}

bool sweep_complete(struct sweep *sweep, struct error *err)
{
    if (json_object_size(sweep->varied) == 0 && !sweep->preset)
        return FAIL_USAGE(err, "sweep needs a preset or --vary NAME=VALUE,VALUE");
    if (json_object_size(sweep->varied) > SWEEP_MAX_AXES)
        return FAIL_USAGE(err, "a sweep varies at most %d settings", SWEEP_MAX_AXES);
    if (sweep_grid_size(sweep) > SWEEP_MAX_JOBS)
        return FAIL_USAGE(err, "a sweep has at most %d jobs", SWEEP_MAX_JOBS);
    struct settings settings;
    for (int index = 0; index < sweep_grid_size(sweep); index++)
        if (!grid_settings(sweep, index, &settings, err))
            return false;
    return true;
}

static bool acts_after_pretraining(const char *name, const struct settings *settings)
{
    static const char *const later[] = {"search-rank", "weights-start", "pi-update", "pi-rate",
                                        "pi-lambda",   "pi-noise",      "pi-routes", "pi-maps",
                                        "pi-every",    "pi-share"};
    for (int i = 0; i < COUNT_OF(later); i++)
        if (strcmp(name, later[i]) == 0)
            return true;
    /* A cycle spans all phases, so their lengths shape its start. */
    return settings->schedule == SCHEDULE_CONSTANT &&
           (strcmp(name, "learn-epochs") == 0 || strcmp(name, "tune-epochs") == 0);
}

/* The first job whose pretraining is the same as this one's. */
static int pretraining_leader(const struct sweep *sweep, int index, const struct settings *settings)
{
    int leader = index;
    const char *name;
    const json_t *values;
    json_object_foreach(sweep->varied, name, values)
    {
        if (acts_after_pretraining(name, settings))
            leader -= axis_position(sweep, index, name) * sweep_axis_stride(sweep, name);
    }
    return leader;
}

static void make_baseline(struct settings *settings, enum baseline baseline, struct grid grid)
{
    settings->search_trials = 0;
    settings->pi_file[0] = '\0';
    settings->pi_update = PI_FIXED;
    settings->pi_start = baseline == BASELINE_RANDOM ? PI_START_RANDOM : PI_START_FLAT;
    if (baseline == BASELINE_FULL_SIGHT) {
        acquire_defaults(&settings->acquire);
        settings->acquire.sensors = grid_size(grid);
    }
}

bool sweep_job(const struct sweep *sweep, int index, struct job_runner *runner,
               struct study_job *job, struct error *err)
{
    const int baseline = index - sweep_grid_size(sweep), point = baseline >= 0 ? 0 : index;
    if (!grid_settings(sweep, point, &job->settings, err) ||
        !job_runner_open_data(runner, &job->settings.data, err))
        return false;
    apply_budget(sweep, &job->settings, dataset_count(runner->data, SPLIT_TRAIN));
    sweep_job_name(index, job->name);
    job->leader = index;
    job->pretraining_name[0] = '\0';
    if (sweep_on_table(sweep)) /* which starts from a regression, and has little to share */
        return true;
    const int leader = pretraining_leader(sweep, point, &job->settings);
    if (!grid_settings(sweep, leader, &job->pretraining, err))
        return false;
    apply_budget(sweep, &job->pretraining, dataset_count(runner->data, SPLIT_TRAIN));
    job->pretraining.weights_start = WEIGHTS_FINE_TUNE;
    job->pretraining.search_rank = 1;
    if (baseline >= 0) {
        job->settings = job->pretraining;
        make_baseline(&job->settings, baseline, dataset_shape(runner->data)->grid);
    }
    job->leader = leader;
    snprintf(job->pretraining_name, JOB_NAME_SIZE, "pretraining-%03d", leader + 1);
    return true;
}
