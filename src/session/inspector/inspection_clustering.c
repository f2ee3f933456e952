/* Algorithms 2 and 3 in the inspector. */
#include "inspection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/inverse/manifold.h"

enum { MAX_COMPARED = 6 };

struct inspected_clustering {
    struct imop *imop;
    struct imop_settings settings;
    int stage; /* the last one, or -1 */
    double true_loss, former_loss;

    /* In the recording's arena. */
    const char **stage_names;
    double *losses;
    struct point_set embedding, true_set, true_frontier;
    const int16_t *groups;
    struct layer compared[MAX_COMPARED]; /* the frontiers for other values of K */
    int compared_count;
};

static void close_clustering(void *stepper)
{
    imop_delete(((struct inspected_clustering *)stepper)->imop);
    free(stepper);
}

/* The stages that this start has, in order. Returns the place of `stage` among them, or -1. */
static int list_stages(enum imop_start start, int stage, const char **names)
{
    const int first = start == IMOP_FROM_MANIFOLD ? IMOP_EMBED
                      : start == IMOP_FROM_KMEANS ? IMOP_PARTITION
                                                  : IMOP_UPDATE;
    const int order[] = {IMOP_EMBED,  IMOP_PARTITION, IMOP_START,
                         IMOP_ASSIGN, IMOP_UPDATE,    IMOP_RESTART};
    int place = -1;
    for (int i = 0, count = 0; i < COUNT_OF(order); i++) {
        if (order[i] < first)
            continue;
        place = order[i] == stage ? count : place;
        if (names)
            names[count] = imop_stages[order[i]].name;
        count++;
    }
    return place;
}

static bool open_clustering(struct inspection *inspection, struct error *err)
{
    const struct subject *subject = &inspection->subject;
    struct inspected_clustering *run = inspection->stepper = calloc(1, sizeof *run);
    if (!run)
        return FAIL_MEMORY(err);
    run->stage = -1;
    run->settings = imop_settings_default(inspection->problem, inspection->settings.seed);
    run->settings.clusters = subject->clusters;
    run->settings.start = subject->start;
    run->settings.robust = subject->robust;
    run->settings.cancel = inspection->cancel;
    run->imop = imop_new(inspection->problem, &inspection->rows, &run->settings, err);
    if (!run->imop)
        return false;
    double *places;
    run->embedding = inspection_points(inspection, inspection->shown.count, 2, &places);
    run->stage_names = ARENA_ARRAY(inspection->arena, const char *, IMOP_DONE);
    run->losses = ARENA_ARRAY(inspection->arena, double, 2 * IMOP_MAX_ITERATIONS);
    if (inspection->arena->failed)
        return FAIL_MEMORY(err);
    list_stages(subject->start, -1, run->stage_names);
    run->true_loss = inspection->truth ? imop_loss_at(run->imop, inspection->truth) : NAN;
    run->true_set = inspection_pareto_set(inspection, inspection->truth);
    run->true_frontier = inspection_outcomes(inspection, inspection->truth, run->true_set);
    return isomap(inspection->shown, 2, run->settings.rng, NULL, places, err);
}

static bool fit_compared(struct inspection *inspection, int clusters, struct error *err)
{
    struct inspected_clustering *run = inspection->stepper;
    struct imop_settings settings = run->settings;
    double unknowns[PROBLEM_MAX_UNKNOWNS];
    settings.clusters = clusters;
    problem_start(inspection->problem, unknowns);
    if (!imop_fit(inspection->problem, &inspection->rows, settings, unknowns, err))
        return false;
    run->compared[run->compared_count] = (struct layer){
        LAYER_SERIES, arena_format(inspection->arena, "K=%d", clusters),
        inspection_outcomes(inspection, unknowns, inspection_pareto_set(inspection, unknowns)),
        .series = run->compared_count};
    run->compared_count++;
    return true;
}

/* The runs with other values of K go with the restarts, the one stage that may take a while. */
static bool advance(struct inspection *inspection, struct error *err)
{
    struct inspected_clustering *run = inspection->stepper;
    const struct imop_state *state = imop_state(run->imop);
    const int *others = inspection->example ? inspection->example->other_clusters : NULL;
    const enum imop_stage stage = state->next;
    while (stage == IMOP_RESTART && others && run->compared_count < MAX_COMPARED &&
           others[run->compared_count])
        if (!fit_compared(inspection, others[run->compared_count], err))
            return false;
    run->former_loss = state->capped_loss;
    if (!imop_advance(run->imop, err))
        return false;
    run->stage = stage;
    if (stage == IMOP_ASSIGN) {
        run->losses[2 * state->iteration - 2] = state->iteration;
        run->losses[2 * state->iteration - 1] = state->capped_loss;
    }
    return true;
}

static const int16_t *shown_groups(struct inspection *inspection, const struct imop_state *state)
{
    int16_t *groups = ARENA_ARRAY(inspection->arena, int16_t, inspection->shown.count);
    for (int i = 0; groups && i < inspection->shown.count; i++) {
        const int row = inspection_row(inspection, i);
        groups[i] =
            (int16_t)(state->distances[row] > state->cap ? GROUP_OUTLIER : state->labels[row]);
    }
    return groups;
}

/* Empty clusters have none. After the start, a centroid still has K-means' number, so it takes
 * that of the nearest optimum. */
static struct layer centroid_layer(struct inspection *inspection,
                                   const struct population *population, bool renamed)
{
    const int n = inspection->shown.dims;
    double *values;
    struct point_set points = inspection_points(inspection, population->clusters, n, &values);
    int16_t *groups = ARENA_ARRAY(inspection->arena, int16_t, population->clusters);
    points.count = 0;
    for (int k = 0; values && groups && k < population->clusters; k++) {
        const double *centroid = population->centroids + k * n;
        int group = k;
        for (int other = 0; renamed && other < population->clusters; other++)
            if (squared_distance(centroid, population->points + other * n, n) <
                squared_distance(centroid, population->points + group * n, n))
                group = other;
        memcpy(values + points.count * n, centroid, n * sizeof *values);
        groups[points.count] = (int16_t)group;
        points.count += population->sizes[k] > 0;
    }
    return (struct layer){LAYER_CENTROID, "centroid", points, .groups = groups};
}

static void add_spaces(struct inspection *inspection, struct layer observed,
                       struct snapshot *snapshot)
{
    const struct inspected_clustering *run = inspection->stepper;
    const struct imop_state *state = imop_state(run->imop);
    const int clusters = state->population.clusters;
    const struct point_set estimate = inspection_pareto_set(inspection, state->unknowns);
    struct layer optima = {
        LAYER_OPTIMUM, "optimum",
        inspection_copy(inspection, state->population.points, isfinite(state->loss) ? clusters : 0,
                        estimate.dims),
        .groups = run->stage >= IMOP_START ? inspection_numbers(inspection, clusters) : NULL};
    struct chart *chart = inspection_decision_chart(
        inspection,
        "Dots are observations, coloured by cluster, and glyphs their centroids. Rings are the "
        "optima of the K weightings; they lie on the estimated Pareto set.",
        snapshot);
    chart_add_layer(chart, (struct layer){LAYER_ESTIMATE, "estimate", .points = estimate});
    chart_add_layer(chart, (struct layer){LAYER_TRUTH, "truth", .points = run->true_set});
    chart_add_layer(chart,
                    centroid_layer(inspection, &state->population, run->stage == IMOP_START));
    chart_add_layer(chart, optima);
    chart_add_layer(chart, observed);

    chart = snapshot_add_chart(
        snapshot,
        (struct chart){"objectives", "Objective space|Objectives",
                       "The frontier of the first two objectives, where one improves only "
                       "at the other's cost. Other objectives can share one Pareto set, so "
                       "the frontiers may differ.",
                       2, .axis_names = inspection->objectives});
    observed.points = inspection_outcomes(inspection, state->unknowns, observed.points);
    optima.points = inspection_outcomes(inspection, state->unknowns, optima.points);
    chart_add_layer(chart, (struct layer){LAYER_ESTIMATE, "frontier",
                                          .points = inspection_outcomes(inspection, state->unknowns,
                                                                        estimate)});
    chart_add_layer(chart, (struct layer){LAYER_TRUTH, "truth", .points = run->true_frontier});
    chart_add_layer(chart, optima);
    chart_add_layer(chart, observed);
}

static void add_embedding(const struct inspected_clustering *run, struct layer observed,
                          struct snapshot *snapshot)
{
    static const char *const axes[] = {"z1", "z2"};
    observed.points = run->embedding;
    chart_add_layer(
        snapshot_add_chart(snapshot, (struct chart){"manifold", "Isomap embedding|Isomap",
                                                    "The observations unrolled: z1 is "
                                                    "distance along the cloud. The manifold "
                                                    "start cuts its clusters here.",
                                                    2, .axis_names = axes}),
        observed);
}

static void add_compared_frontiers(struct inspection *inspection, struct snapshot *snapshot)
{
    const struct inspected_clustering *run = inspection->stepper;
    struct chart *chart = snapshot_add_chart(
        snapshot, (struct chart){"by-k", "Frontiers for several K|By K",
                                 "The estimated frontier comes closer to the true one as more "
                                 "weightings are sampled. These runs are made with the restarts.",
                                 2, .axis_names = inspection->objectives});
    for (int r = 0; r < run->compared_count; r++)
        chart_add_layer(chart, run->compared[r]);
    chart_add_layer(chart, (struct layer){LAYER_TRUTH, "truth", .points = run->true_frontier});
}

static const char *outcome_of(struct inspection *inspection, const struct imop_state *state,
                              int changed)
{
    const struct inspected_clustering *run = inspection->stepper;
    if (state->next == IMOP_DONE)
        return "finished: no update or restart lowers the loss";
    if (run->stage == IMOP_ASSIGN)
        return arena_format(inspection->arena, "%d of %d observations changed cluster", changed,
                            inspection->data.count);
    if (run->stage < IMOP_START)
        return NULL;
    if (state->capped_loss >= run->former_loss)
        return "no lower loss was found";
    return arena_format(inspection->arena, "loss %.5g → %.5g", run->former_loss,
                        state->capped_loss);
}

static void describe(struct inspection *inspection, struct snapshot *snapshot)
{
    struct inspected_clustering *run = inspection->stepper;
    const struct imop_state *state = imop_state(run->imop);
    const bool assigned = run->stage == IMOP_ASSIGN;
    const bool first_clusters = run->settings.start == IMOP_FROM_GUESS && state->iteration == 1;
    snapshot->method = run->settings.start == IMOP_FROM_MANIFOLD
                           ? "Algorithm 3: clustering on a manifold"
                           : "Algorithm 2: clustering";
    snapshot->stages = run->stage_names;
    snapshot->stage = list_stages(run->settings.start, run->stage, NULL);
    snapshot->formula = "min over θ of the mean of ‖y − x(w, θ)‖², each y with its best w";
    if (run->stage >= 0)
        inspection_show_stage(&imop_stages[run->stage], snapshot);
    snapshot->iteration = state->iteration;
    snapshot->ends_iteration = assigned || run->stage < 0;
    snapshot->finished = state->next == IMOP_DONE;
    snapshot->dwell = 1.2 / (1 + state->iteration * 0.7);
    snapshot->loss = state->loss;
    snapshot->true_loss = run->true_loss;
    snapshot->clusters = state->population.clusters;
    snapshot->changed = assigned && !first_clusters ? state->changed : 0;
    snapshot->outcome = outcome_of(inspection, state, snapshot->changed);
    inspection_show_unknowns(inspection, state->unknowns, inspection->truth, snapshot);

    snapshot_add_fact(snapshot, "clusters K",
                      arena_format(inspection->arena, "%d", snapshot->clusters));
    snapshot_add_fact(snapshot, "start", imop_start_names[run->settings.start]);
    inspection_show_data(inspection, snapshot);
    if (run->settings.robust)
        snapshot_add_fact(snapshot, "outliers !",
                          arena_format(inspection->arena, "%d", state->outliers));

    const int16_t *former = run->groups;
    run->groups = shown_groups(inspection, state);
    const struct layer observed = {LAYER_OBSERVED, NULL, inspection->shown, run->groups,
                                   .former_groups = assigned ? former : NULL};
    struct population population = state->population;
    if (state->iteration == 0 || (state->iteration == 1 && !assigned))
        population.clusters = 0;
    add_spaces(inspection, observed, snapshot);
    if (inspection->example && inspection->example->other_clusters)
        add_compared_frontiers(inspection, snapshot);
    inspection_weight_chart(inspection, &population, snapshot);
    inspection_loss_chart(
        inspection,
        (struct point_set){run->losses, state->iteration - !snapshot->ends_iteration, 2}, snapshot);
    add_embedding(run, observed, snapshot);
}

const struct inspection_method clustering_method = {open_clustering, close_clustering, advance,
                                                    describe};
