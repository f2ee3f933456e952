/* The inspected kind for problem files and their examples: it loads one and picks the method. */
#include "inspection.h"

#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/inverse/manifold.h"

static const char *example_name(int index)
{
    return example_at(index) ? example_at(index)->name : NULL;
}

static void choose_int(int *setting, int value)
{
    if (*setting == OPTION_AUTO)
        *setting = value;
}

static void choose_real(double *setting, double value)
{
    if (*setting == OPTION_AUTO)
        *setting = value;
}

static bool load_example(struct inspection *inspection, struct subject *subject, struct error *err)
{
    const struct example *example = inspection->example = example_find(subject->example, err);
    if (!example || !(inspection->problem = example_problem(example, err)))
        return false;
    choose_int(&subject->observations, example->observations);
    choose_real(&subject->noise, example->noise);
    choose_real(&subject->rate, example->rate);
    choose_int(&subject->method, example->online ? METHOD_ONLINE : METHOD_BATCH);
    if (example->clusters)
        choose_int(&subject->clusters, example->clusters);
    if (example->from_guess)
        choose_int(&subject->start, IMOP_FROM_GUESS);
    inspection->name = example->name;
    inspection->story = example->story;
    const struct example_draw draw = {subject->observations, subject->noise, subject->outliers,
                                      subject->seed};
    return example_observe(example, inspection->problem, draw, &inspection->data, err);
}

static bool load_files(struct inspection *inspection, struct subject *subject, struct error *err)
{
    if (subject->noise != OPTION_AUTO || subject->observations != OPTION_AUTO ||
        subject->outliers > 0)
        return FAIL(err, "only an example's observations can be changed");
    if (strcmp(subject->files[0], "-") == 0 || strcmp(subject->files[1], "-") == 0)
        return FAIL(err, "the inspector reads files, not standard input");
    const char *observations = arena_format(inspection->arena, "%s", subject->files[1]);
    const struct problem *problem = inspection->problem = problem_load(subject->files[0], err);
    if (!problem || !observations_load(&inspection->data, problem, observations, NULL, err))
        return false;
    const bool several = problem->objective_count > 1;
    choose_real(&subject->rate, 0);
    choose_int(&subject->method,
               several && problem->signal_count > 0 ? METHOD_ONLINE : METHOD_BATCH);
    if (several)
        choose_int(&subject->clusters, imop_settings_default(problem, 0).clusters);
    inspection->name = arena_format(inspection->arena, "%s", basename(subject->files[0]));
    inspection->story =
        arena_format(inspection->arena,
                     "The decisions in %s are taken for noisy optima of %s. Which values "
                     "of the unknowns explain them best?",
                     basename(subject->files[1]), inspection->name);
    return true;
}

static bool choose_method(struct inspection *inspection, struct subject *subject, struct error *err)
{
    const bool several = inspection->problem->objective_count > 1;
    if (!several &&
        (subject->clusters != OPTION_AUTO || subject->start != OPTION_AUTO || subject->robust))
        return FAIL(err, "clusters, their start and robustness need several objectives");
    if (several)
        choose_int(&subject->start, IMOP_FROM_KMEANS);
    inspection->method = subject->method == METHOD_ONLINE ? &online_method
                         : several                        ? &clustering_method
                                                          : &batch_method;
    inspection->subject = *subject;
    /* An example's seed draws its observations, as in `opo example`. */
    inspection->settings.seed = inspection->example ? 0 : subject->seed;
    if (!row_split_init(&inspection->split, &inspection->data, &inspection->settings,
                        inspection->method != &batch_method, err))
        return false;
    inspection->rows = inspection->split.groups->training;
    return true;
}

/* Snapshots outlive the problem and the data, so what they need of those goes in the recording's
 * arena. */
static bool copy_to_arena(struct inspection *inspection, struct error *err)
{
    const struct problem *problem = inspection->problem;
    struct arena *arena = inspection->arena;
    const int n = problem->variable_count;
    double *shown;
    inspection->variables = ARENA_ARRAY(arena, const char *, n);
    inspection->objectives = ARENA_ARRAY(arena, const char *, problem->objective_count);
    inspection->unknown_names = ARENA_ARRAY(arena, const char *, problem->unknown_count);
    inspection->principal = ARENA_ARRAY(arena, double, 2 * n);
    inspection->truth = ARENA_ARRAY(arena, double, problem->unknown_count);
    inspection->shown =
        inspection_points(inspection, MIN(inspection->data.count, INSPECTION_SHOWN), n, &shown);
    if (arena->failed)
        return FAIL_MEMORY(err);
    for (int j = 0; j < n; j++)
        inspection->variables[j] = arena_format(arena, "%s", problem->variables[j]);
    for (int o = 0; o < problem->objective_count; o++)
        inspection->objectives[o] = arena_format(arena, "%s", problem->objectives[o].name);
    for (int u = 0; u < problem->unknown_count; u++)
        inspection->unknown_names[u] = arena_format(arena, "%s", problem->unknowns[u].name);
    for (int i = 0; i < inspection->shown.count; i++)
        memcpy(shown + (size_t)i * n,
               inspection->rows.points + (size_t)inspection_row(inspection, i) * n,
               n * sizeof *shown);
    if (!inspection->example || !example_truth(inspection->example, problem, 0, inspection->truth))
        inspection->truth = NULL;
    return principal_directions(inspection->shown, 2, inspection->principal, err);
}

static void close_inspection(void *stepper)
{
    struct inspection *inspection = stepper;
    if (inspection->stepper)
        inspection->method->close(inspection->stepper);
    forward_delete(inspection->forward);
    row_split_done(&inspection->split);
    observations_done(&inspection->data);
    problem_delete(inspection->problem);
    free(inspection);
}

static void *open_inspection(struct subject *subject, struct arena *arena,
                             const atomic_bool *cancel, struct error *err)
{
    struct inspection *inspection = calloc(1, sizeof *inspection);
    if (!inspection) {
        FAIL_MEMORY(err);
        return NULL;
    }
    inspection->arena = arena;
    inspection->cancel = cancel;
    if ((*subject->example ? load_example : load_files)(inspection, subject, err) &&
        choose_method(inspection, subject, err) && copy_to_arena(inspection, err) &&
        (inspection->forward = forward_new(inspection->problem, err)) &&
        inspection->method->open(inspection, err))
        return inspection;
    close_inspection(inspection);
    return NULL;
}

static bool advance(void *stepper, struct error *err)
{
    struct inspection *inspection = stepper;
    return inspection->method->advance(inspection, err);
}

static void describe(void *stepper, struct snapshot *snapshot)
{
    struct inspection *inspection = stepper;
    snapshot->subject = inspection->name;
    snapshot->story = inspection->story;
    snapshot->observations = inspection->data.count;
    inspection->method->describe(inspection, snapshot);
}

const struct inspected_kind inspected_inverse = {
    .example = example_name,
    .open = open_inspection,
    .close = close_inspection,
    .advance = advance,
    .describe = describe,
};
