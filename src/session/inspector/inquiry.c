/* The inspected kind for problem files and their examples: it loads one and picks the method. */
#include "inquiry.h"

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

static bool load_example(struct inquiry *inquiry, struct subject *subject, struct error *err)
{
    const struct example *example = inquiry->example = example_find(subject->example, err);
    if (!example || !(inquiry->problem = example_problem(example, err)))
        return false;
    choose_int(&subject->observations, example->observations);
    choose_real(&subject->noise, example->noise);
    choose_real(&subject->rate, example->rate);
    choose_int(&subject->method, example->online ? METHOD_ONLINE : METHOD_BATCH);
    if (example->clusters)
        choose_int(&subject->clusters, example->clusters);
    if (example->from_guess)
        choose_int(&subject->start, IMOP_FROM_GUESS);
    inquiry->name = example->name;
    inquiry->story = example->story;
    const struct example_draw draw = {subject->observations, subject->noise, subject->outliers,
                                      subject->seed};
    return example_observe(example, inquiry->problem, draw, &inquiry->data, err);
}

static bool load_files(struct inquiry *inquiry, struct subject *subject, struct error *err)
{
    if (subject->noise != OPTION_AUTO || subject->observations != OPTION_AUTO ||
        subject->outliers > 0)
        return FAIL(err, "only an example's observations can be changed");
    if (strcmp(subject->files[0], "-") == 0 || strcmp(subject->files[1], "-") == 0)
        return FAIL(err, "the inspector reads files, not standard input");
    const char *observations = tape_text(inquiry->tape, "%s", subject->files[1]);
    const struct problem *problem = inquiry->problem = problem_load(subject->files[0], err);
    if (!problem || !observations_load(&inquiry->data, problem, observations, NULL, err))
        return false;
    const bool several = problem->objective_count > 1;
    choose_real(&subject->rate, 0);
    choose_int(&subject->method,
               several && problem->signal_count > 0 ? METHOD_ONLINE : METHOD_BATCH);
    if (several)
        choose_int(&subject->clusters, imop_default_clusters(problem));
    inquiry->name = tape_text(inquiry->tape, "%s", basename(subject->files[0]));
    inquiry->story = tape_text(inquiry->tape,
                               "The decisions in %s are taken for noisy optima of %s. Which values "
                               "of the unknowns explain them best?",
                               basename(subject->files[1]), inquiry->name);
    return true;
}

static bool choose_method(struct inquiry *inquiry, struct subject *subject, struct error *err)
{
    const bool several = inquiry->problem->objective_count > 1;
    if (!several &&
        (subject->clusters != OPTION_AUTO || subject->start != OPTION_AUTO || subject->robust))
        return FAIL(err, "clusters, their start and robustness need several objectives");
    if (several)
        choose_int(&subject->start, IMOP_FROM_KMEANS);
    inquiry->method = subject->method == METHOD_ONLINE ? &online_method
                      : several                        ? &clustering_method
                                                       : &batch_method;
    inquiry->subject = *subject;
    return true;
}

/* Snapshots outlive the problem and the data, so what they need of those goes on the tape. */
static bool copy_to_tape(struct inquiry *inquiry, struct error *err)
{
    const struct problem *problem = inquiry->problem;
    struct arena *tape = inquiry->tape;
    const int n = problem->variable_count;
    double *shown;
    inquiry->variables = ARENA_ARRAY(tape, const char *, n);
    inquiry->objectives = ARENA_ARRAY(tape, const char *, problem->objective_count);
    inquiry->unknown_names = ARENA_ARRAY(tape, const char *, problem->unknown_count);
    inquiry->principal = ARENA_ARRAY(tape, double, 2 * n);
    inquiry->truth = ARENA_ARRAY(tape, double, problem->unknown_count);
    inquiry->shown = inquiry_points(inquiry, MIN(inquiry->data.count, INQUIRY_SHOWN), n, &shown);
    if (tape->failed)
        return FAIL_MEMORY(err);
    for (int j = 0; j < n; j++)
        inquiry->variables[j] = tape_text(tape, "%s", problem->variables[j]);
    for (int o = 0; o < problem->objective_count; o++)
        inquiry->objectives[o] = tape_text(tape, "%s", problem->objectives[o].name);
    for (int u = 0; u < problem->unknown_count; u++)
        inquiry->unknown_names[u] = tape_text(tape, "%s", problem->unknowns[u].name);
    for (int i = 0; i < inquiry->shown.count; i++)
        memcpy(shown + (size_t)i * n, inquiry->data.decisions + (size_t)inquiry_row(inquiry, i) * n,
               n * sizeof *shown);
    if (!inquiry->example || !example_truth(inquiry->example, problem, 0, inquiry->truth))
        inquiry->truth = NULL;
    return principal_directions(inquiry->shown, 2, inquiry->principal, err);
}

static void close_inquiry(void *stepper)
{
    struct inquiry *inquiry = stepper;
    if (inquiry->stepper)
        inquiry->method->close(inquiry->stepper);
    forward_delete(inquiry->forward);
    observations_done(&inquiry->data);
    problem_delete(inquiry->problem);
    free(inquiry);
}

static void *open_inquiry(struct subject *subject, struct arena *tape, const atomic_bool *cancel,
                          struct error *err)
{
    struct inquiry *inquiry = calloc(1, sizeof *inquiry);
    if (!inquiry) {
        FAIL_MEMORY(err);
        return NULL;
    }
    inquiry->tape = tape;
    inquiry->cancel = cancel;
    if ((*subject->example ? load_example : load_files)(inquiry, subject, err) &&
        choose_method(inquiry, subject, err) && copy_to_tape(inquiry, err) &&
        (inquiry->forward = forward_new(inquiry->problem, err)) &&
        inquiry->method->open(inquiry, err))
        return inquiry;
    close_inquiry(inquiry);
    return NULL;
}

static bool advance(void *stepper, struct error *err)
{
    struct inquiry *inquiry = stepper;
    return inquiry->method->advance(inquiry, err);
}

static void describe(void *stepper, struct snapshot *snapshot)
{
    struct inquiry *inquiry = stepper;
    snapshot->subject = inquiry->name;
    snapshot->story = inquiry->story;
    snapshot->observations = inquiry->data.count;
    inquiry->method->describe(inquiry, snapshot);
}

const struct inspected_kind inspected_inverse = {
    .example = example_name,
    .open = open_inquiry,
    .close = close_inquiry,
    .advance = advance,
    .describe = describe,
};
