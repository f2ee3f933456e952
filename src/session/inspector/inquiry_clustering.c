/* Algorithms 2 and 3 in the inspector. */
#include "inquiry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/inverse/manifold.h"

enum { MAX_RIVALS = 6 };

struct clustering {
    struct imop *imop;
    struct imop_settings settings;
    int stage; /* the last one, or -1 */
    double true_loss, former_loss;

    /* On the tape. */
    const char **stage_names;
    double *losses;
    struct point_set embedding, true_set, true_frontier;
    const int16_t *groups;
    struct layer rivals[MAX_RIVALS]; /* the frontiers for other values of K */
    int rival_count;
};

static void close_clustering(void *stepper)
{
    imop_delete(((struct clustering *)stepper)->imop);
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

static bool open_clustering(struct inquiry *inquiry, struct error *err)
{
    const struct subject *subject = &inquiry->subject;
    struct clustering *run = inquiry->stepper = calloc(1, sizeof *run);
    if (!run)
        return FAIL_MEMORY(err);
    run->stage = -1;
    run->settings = (struct imop_settings){subject->clusters,
                                           subject->start,
                                           IMOP_RESTARTS,
                                           .robust = subject->robust,
                                           .rng = rng_from(subject->seed),
                                           .cancel = inquiry->cancel};
    run->imop = imop_new(inquiry->problem, &inquiry->data, &run->settings, err);
    if (!run->imop)
        return false;
    double *places;
    run->embedding = inquiry_points(inquiry, inquiry->shown.count, 2, &places);
    run->stage_names = ARENA_ARRAY(inquiry->tape, const char *, IMOP_DONE);
    run->losses = ARENA_ARRAY(inquiry->tape, double, 2 * IMOP_MAX_ITERATIONS);
    if (inquiry->tape->failed)
        return FAIL_MEMORY(err);
    list_stages(subject->start, -1, run->stage_names);
    run->true_loss = inquiry->truth ? imop_loss_at(run->imop, inquiry->truth) : NAN;
    run->true_set = inquiry_pareto_set(inquiry, inquiry->truth);
    run->true_frontier = inquiry_outcomes(inquiry, inquiry->truth, run->true_set);
    return isomap(inquiry->shown, 2, run->settings.rng, NULL, places, err);
}

static bool add_rival(struct inquiry *inquiry, int clusters, struct error *err)
{
    struct clustering *run = inquiry->stepper;
    struct imop_settings settings = run->settings;
    settings.clusters = clusters;
    struct imop *imop = imop_new(inquiry->problem, &inquiry->data, &settings, err);
    const bool ok = imop && imop_finish(imop, err);
    if (ok) {
        const double *unknowns = imop_state(imop)->unknowns;
        run->rivals[run->rival_count] = (struct layer){
            LAYER_RIVAL, tape_text(inquiry->tape, "K=%d", clusters),
            inquiry_outcomes(inquiry, unknowns, inquiry_pareto_set(inquiry, unknowns)),
            .series = run->rival_count};
        run->rival_count++;
    }
    imop_delete(imop);
    return ok;
}

/* The runs with other values of K go with the restarts, the one stage that may take a while. */
static bool advance(struct inquiry *inquiry, struct error *err)
{
    struct clustering *run = inquiry->stepper;
    const struct imop_state *state = imop_state(run->imop);
    const int *others = inquiry->example ? inquiry->example->other_clusters : NULL;
    const enum imop_stage stage = state->next;
    while (stage == IMOP_RESTART && others && run->rival_count < MAX_RIVALS &&
           others[run->rival_count])
        if (!add_rival(inquiry, others[run->rival_count], err))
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

static const int16_t *shown_groups(struct inquiry *inquiry, const struct imop_state *state)
{
    int16_t *groups = ARENA_ARRAY(inquiry->tape, int16_t, inquiry->shown.count);
    for (int i = 0; groups && i < inquiry->shown.count; i++) {
        const int row = inquiry_row(inquiry, i);
        groups[i] =
            (int16_t)(state->distances[row] > state->cap ? GROUP_OUTLIER : state->labels[row]);
    }
    return groups;
}

/* Empty clusters have none. After the start, a centroid still has K-means' number, so it takes
 * that of the nearest optimum. */
static struct layer centroid_layer(struct inquiry *inquiry, const struct population *population,
                                   bool renamed)
{
    const int n = inquiry->shown.dims;
    double *values;
    struct point_set points = inquiry_points(inquiry, population->clusters, n, &values);
    int16_t *groups = ARENA_ARRAY(inquiry->tape, int16_t, population->clusters);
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

static void add_spaces(struct inquiry *inquiry, struct layer observed, struct snapshot *snapshot)
{
    const struct clustering *run = inquiry->stepper;
    const struct imop_state *state = imop_state(run->imop);
    const int clusters = state->population.clusters;
    const struct point_set estimate = inquiry_pareto_set(inquiry, state->unknowns);
    struct layer optima = {LAYER_OPTIMUM, "optimum",
                           inquiry_copy(inquiry, state->population.points,
                                        isfinite(state->loss) ? clusters : 0, estimate.dims),
                           .groups = run->stage >= IMOP_START ? inquiry_numbers(inquiry, clusters)
                                                              : NULL};
    struct chart *chart = inquiry_decision_chart(
        inquiry,
        "Dots are observations, coloured by cluster, and glyphs their centroids. Rings are the "
        "optima of the K weightings; they lie on the estimated Pareto set.",
        snapshot);
    chart_add_layer(chart, (struct layer){LAYER_ESTIMATE, "estimate", .points = estimate});
    chart_add_layer(chart, (struct layer){LAYER_TRUTH, "truth", .points = run->true_set});
    chart_add_layer(chart, centroid_layer(inquiry, &state->population, run->stage == IMOP_START));
    chart_add_layer(chart, optima);
    chart_add_layer(chart, observed);

    chart = snapshot_add_chart(
        snapshot,
        (struct chart){"objectives", "Objective space|Objectives",
                       "The frontier of the first two objectives, where one improves only "
                       "at the other's cost. Other objectives can share one Pareto set, so "
                       "the frontiers may differ.",
                       2, .axis_names = inquiry->objectives});
    observed.points = inquiry_outcomes(inquiry, state->unknowns, observed.points);
    optima.points = inquiry_outcomes(inquiry, state->unknowns, optima.points);
    chart_add_layer(chart,
                    (struct layer){LAYER_ESTIMATE, "frontier",
                                   .points = inquiry_outcomes(inquiry, state->unknowns, estimate)});
    chart_add_layer(chart, (struct layer){LAYER_TRUTH, "truth", .points = run->true_frontier});
    chart_add_layer(chart, optima);
    chart_add_layer(chart, observed);
}

static void add_embedding(const struct clustering *run, struct layer observed,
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

static void add_rivals(struct inquiry *inquiry, struct snapshot *snapshot)
{
    const struct clustering *run = inquiry->stepper;
    struct chart *chart = snapshot_add_chart(
        snapshot, (struct chart){"by-k", "Frontiers for several K|By K",
                                 "The estimated frontier comes closer to the true one as more "
                                 "weightings are sampled. These runs are made with the restarts.",
                                 2, .axis_names = inquiry->objectives});
    for (int r = 0; r < run->rival_count; r++)
        chart_add_layer(chart, run->rivals[r]);
    chart_add_layer(chart, (struct layer){LAYER_TRUTH, "truth", .points = run->true_frontier});
}

static const char *outcome_of(struct inquiry *inquiry, const struct imop_state *state, int changed)
{
    const struct clustering *run = inquiry->stepper;
    if (state->next == IMOP_DONE)
        return "finished: no update or restart lowers the loss";
    if (run->stage == IMOP_ASSIGN)
        return tape_text(inquiry->tape, "%d of %d observations changed cluster", changed,
                         inquiry->data.count);
    if (run->stage < IMOP_START)
        return NULL;
    if (state->capped_loss >= run->former_loss)
        return "no lower loss was found";
    return tape_text(inquiry->tape, "loss %.5g → %.5g", run->former_loss, state->capped_loss);
}

static void describe(struct inquiry *inquiry, struct snapshot *snapshot)
{
    struct clustering *run = inquiry->stepper;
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
        inquiry_show_stage(&imop_stages[run->stage], snapshot);
    snapshot->iteration = state->iteration;
    snapshot->ends_iteration = assigned || run->stage < 0;
    snapshot->finished = state->next == IMOP_DONE;
    snapshot->dwell = 1.2 / (1 + state->iteration * 0.7);
    snapshot->loss = state->loss;
    snapshot->true_loss = run->true_loss;
    snapshot->clusters = state->population.clusters;
    snapshot->changed = assigned && !first_clusters ? state->changed : 0;
    snapshot->outcome = outcome_of(inquiry, state, snapshot->changed);
    inquiry_show_unknowns(inquiry, state->unknowns, inquiry->truth, snapshot);

    snapshot_add_fact(snapshot, "clusters K", tape_text(inquiry->tape, "%d", snapshot->clusters));
    snapshot_add_fact(snapshot, "start", imop_start_names[run->settings.start]);
    inquiry_show_data(inquiry, snapshot);
    if (run->settings.robust)
        snapshot_add_fact(snapshot, "outliers !", tape_text(inquiry->tape, "%d", state->outliers));

    const int16_t *former = run->groups;
    run->groups = shown_groups(inquiry, state);
    const struct layer observed = {LAYER_OBSERVED, NULL, inquiry->shown, run->groups,
                                   .former_groups = assigned ? former : NULL};
    struct population population = state->population;
    if (state->iteration == 0 || (state->iteration == 1 && !assigned))
        population.clusters = 0;
    add_spaces(inquiry, observed, snapshot);
    if (inquiry->example && inquiry->example->other_clusters)
        add_rivals(inquiry, snapshot);
    inquiry_weight_chart(inquiry, &population, snapshot);
    inquiry_loss_chart(
        inquiry, (struct point_set){run->losses, state->iteration - !snapshot->ends_iteration, 2},
        snapshot);
    add_embedding(run, observed, snapshot);
}

const struct inquiry_method clustering_method = {open_clustering, close_clustering, advance,
                                                 describe};
