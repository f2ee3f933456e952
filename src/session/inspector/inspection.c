/* The inspected kind for problem files and their examples: it loads one and picks the method. */
#include "inspection.h"

#include "opo/io/file.h"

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

static bool load_example(struct inspection *self, struct subject *subject, struct error *err)
{
    const struct example *example = self->example = example_find(subject->example, err);
    if (!example || !(self->problem = example_problem(example, err)))
        return false;
    choose_int(&subject->observations, example->observations);
    choose_real(&subject->noise, example->noise);
    choose_real(&subject->rate, example->rate);
    choose_int(&subject->method, example->online ? METHOD_ONLINE : METHOD_BATCH);
    if (example->clusters) {
        choose_int(&subject->clusters, example->clusters);
        choose_int(&subject->refine, 0);
    }
    choose_int(&subject->loss, example->nearest);
    if (example->from_guess)
        choose_int(&subject->start, IMOP_FROM_GUESS);
    self->name = example->name;
    self->story = example->story;
    const struct example_draw draw = {subject->observations, subject->noise, subject->outliers,
                                      subject->seed};
    return example_observe(example, self->problem, draw, &self->data, err);
}

static bool load_files(struct inspection *self, struct subject *subject, struct error *err)
{
    if (subject->noise != OPTION_AUTO || subject->observations != OPTION_AUTO ||
        subject->outliers > 0)
        return FAIL(err, "only an example's observations can be changed");
    if (strcmp(subject->files[0], "-") == 0 || strcmp(subject->files[1], "-") == 0)
        return FAIL(err, "the inspector reads files, not standard input");
    const char *observations = arena_copy_text(self->arena, subject->files[1]);
    if (!observations)
        return FAIL_MEMORY(err);
    struct problem *problem = self->problem = problem_load(subject->files[0], err);
    if (!problem || !observations_load(&self->data, problem, observations, NULL, err))
        return false;
    const bool several = problem->objective_count > 1;
    choose_real(&subject->rate, 0);
    choose_int(&subject->method,
               several && problem->signal_count > 0 ? METHOD_ONLINE : METHOD_BATCH);
    choose_int(&subject->loss, 0);
    if (several) {
        choose_int(&subject->clusters, imop_settings_default(problem, 0).clusters);
        choose_int(&subject->refine, 1);
    }
    self->name = arena_format(self->arena, "%s", basename(subject->files[0]));
    self->story = arena_format(self->arena,
                               "The decisions in %s are taken for noisy optima of %s. Which values "
                               "of the unknowns explain them best?",
                               basename(subject->files[1]), self->name);
    return true;
}

static bool choose_method(struct inspection *self, struct subject *subject, struct error *err)
{
    const bool several = self->several = self->problem->objective_count > 1;
    if (!several && (subject->clusters != OPTION_AUTO || subject->start != OPTION_AUTO ||
                     subject->refine != OPTION_AUTO || subject->robust))
        return FAIL(err,
                    "clusters, their start, refinement and robustness need several objectives");
    if (several)
        choose_int(&subject->start, IMOP_FROM_KMEANS);
    self->method = subject->method == METHOD_ONLINE ? &online_method
                   : several                        ? &clustering_method
                                                    : &batch_method;
    self->subject = *subject;
    /* An example's seed draws its observations, as in `opo example`. */
    self->settings.seed = self->example ? 0 : subject->seed;
    self->settings.forecast = subject->loss == 0;
    self->settings.callbacks.cancel = self->cancel;
    self->imop = imop_settings_default(self->problem, self->settings.seed);
    self->imop.clusters = MAX(subject->clusters, 1);
    self->imop.start = several ? subject->start : IMOP_FROM_KMEANS;
    self->imop.robust = subject->robust;
    self->imop.forecast = self->settings.forecast;
    self->imop.refine = subject->refine > 0 && self->settings.forecast;
    const bool keep_order =
        subject->method == METHOD_ONLINE || (several && imop_keeps_order(self->data.count));
    if (!row_split_init(&self->split, &self->data, &self->settings, keep_order, err))
        return false;
    self->rows = self->split.groups->training;
    return true;
}

/* Snapshots outlive the problem and the data, and so need copies. */
static bool copy_to_arena(struct inspection *self, struct error *err)
{
    const struct problem *problem = self->problem;
    struct arena *arena = self->arena;
    const int n = problem->variable_count;
    double *shown;
    self->variables = ARENA_ARRAY(arena, const char *, n);
    self->objectives = ARENA_ARRAY(arena, const char *, problem->objective_count);
    self->unknown_names = ARENA_ARRAY(arena, const char *, problem->unknown_count);
    self->result = iop_results_new(problem, 1, arena);
    self->run = arena_take(arena, 1, self->method->size);
    self->principal = ARENA_ARRAY(arena, double, 2 * n);
    self->truth = ARENA_ARRAY(arena, double, problem->unknown_count);
    self->shown = inspection_points(self, MIN(self->data.count, INSPECTION_SHOWN), n, &shown);
    if (arena->failed)
        return FAIL_MEMORY(err);
    for (int j = 0; j < n; j++)
        self->variables[j] = arena_format(arena, "%s", problem->variables[j]);
    for (int o = 0; o < problem->objective_count; o++)
        self->objectives[o] = arena_format(arena, "%s", problem->objectives[o].name);
    for (int u = 0; u < problem->unknown_count; u++)
        self->unknown_names[u] = arena_format(arena, "%s", problem->unknowns[u].name);
    for (int i = 0; i < self->shown.count; i++)
        dense_copy(shown + (size_t)i * n, self->rows.points + (size_t)inspection_row(self, i) * n,
                   n);
    if (!self->example || !example_truth(self->example, problem, 0, self->truth))
        self->truth = NULL;
    if (self->several)
        self->true_set = inspection_pareto_set(self, self->truth);
    return principal_directions(self->shown, 2, self->principal, err);
}

static void close_inspection(void *stepper)
{
    struct inspection *self = stepper;
    if (self->run)
        self->method->close(self->run);
    forward_delete(self->forward);
    row_split_done(&self->split);
    observations_done(&self->data);
    problem_delete(self->problem);
}

static void *open_inspection(struct subject *subject, struct arena *arena,
                             const atomic_bool *cancel, struct error *err)
{
    struct inspection *self = checked(ARENA_ARRAY(arena, struct inspection, 1), err);
    if (!self)
        return NULL;
    *self = (struct inspection){.arena = arena, .cancel = cancel, .stage = -1, .true_loss = NAN};
    if ((*subject->example ? load_example : load_files)(self, subject, err) &&
        choose_method(self, subject, err) && (self->forward = forward_new(self->problem, err)) &&
        copy_to_arena(self, err) && self->method->open(self, err))
        return self;
    close_inspection(self);
    return NULL;
}

/* The last stage ends with the commands' verdicts. If those are cancelled, only they run again. */
static bool advance(void *stepper, struct error *err)
{
    struct inspection *self = stepper;
    if (!self->finished && !self->method->advance(self, err))
        return false;
    return !self->finished || (self->method->assess(self, err) &&
                               (!cancelled(self->cancel) || FAIL(err, "interrupted")));
}

static bool save(void *stepper, const struct snapshot *snapshot, const char *path,
                 struct error *err)
{
    double unknowns[PROBLEM_MAX_UNKNOWNS];
    for (int u = 0; u < snapshot->unknown_count; u++)
        unknowns[u] = snapshot->unknowns[u].value;
    return problem_save_fitted(((struct inspection *)stepper)->problem, unknowns, FOLLOWED(path),
                               err);
}

static void describe(void *stepper, struct snapshot *snapshot)
{
    struct inspection *self = stepper;
    self->snapshot = snapshot;
    snapshot->stage = self->stage;
    snapshot->finished = self->finished;
    snapshot->true_loss = self->true_loss;
    snapshot->subject = self->name;
    snapshot->story = self->story;
    snapshot->observations = self->data.count;
    self->method->describe(self, snapshot);
}

const struct inspected_kind inspected_inverse = {
    example_name, NULL, open_inspection, close_inspection, advance, describe, save};
