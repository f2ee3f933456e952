/* Algorithms 2 and 3 in the inspector. */
#include "inspection.h"

static const struct chart objective_chart = {
    "objectives", "Objective space|Objectives",
    "The frontier of the first two objectives, where one improves only at the other's cost. Other "
    "objectives can share one Pareto set, so the frontiers may differ.",
    .dims = 2};

static const struct chart compared_chart = {
    "by-k", "Frontiers for several K|By K",
    "The estimated frontier comes closer to the true one as more weightings are sampled. These "
    "runs are made with the restarts.",
    .dims = 2};

static const struct chart embedding_chart = {"manifold", "Isomap embedding|Isomap",
                                             "The observations unrolled: z1 is distance along the "
                                             "cloud. The manifold start cuts its clusters here.",
                                             2, .axis_names = (const char *const[]){"z1", "z2"}};

struct inspected_clustering {
    struct imop *imop;
    struct imop_settings settings;
    double former_loss;
    const char *stage_names[IMOP_DONE];
    int places[IMOP_DONE];             /* of each stage among those */
    double losses[IMOP_MAX_LOSSES][2]; /* iteration, loss */
    struct point_set embedding, true_frontier;
    const int16_t *groups;
    struct chart compared; /* a layer for each other value of K, so far */
};

static void close_clustering(void *stepper)
{
    imop_delete(((struct inspected_clustering *)stepper)->imop);
}

/* The first two objectives at each decision. */
static struct point_set outcomes_of(struct inspection *self, const double *unknowns,
                                    struct point_set decisions)
{
    const struct situation situation = {.unknowns = unknowns};
    double *values;
    const struct point_set outcomes = inspection_points(self, decisions.count, 2, &values);
    for (int i = 0; i < outcomes.count; i++) {
        const double *decision = point_at(decisions, i);
        for (int o = 0; o < 2; o++)
            values[2 * i + o] =
                isnan(*decision) ? NAN : problem_objective(self->problem, o, situation, decision);
    }
    return outcomes;
}

/* The stages that this start has, in the order in which they first run. */
static void list_stages(struct inspected_clustering *run)
{
    static const int firsts[] = {IMOP_PARTITION, IMOP_EMBED, IMOP_UPDATE};
    static const int order[] = {IMOP_EMBED,  IMOP_PARTITION, IMOP_START, IMOP_ASSIGN,
                                IMOP_UPDATE, IMOP_RESTART,   IMOP_REFINE};
    for (int i = 0, count = 0; i < COUNT_OF(order) - !run->settings.refine; i++)
        if (order[i] >= firsts[run->settings.start]) {
            run->places[order[i]] = count;
            run->stage_names[count++] = imop_stages[order[i]].name;
        }
}

static bool open_clustering(struct inspection *self, struct error *err)
{
    struct inspected_clustering *run = self->run;
    run->settings = self->imop;
    run->settings.cancel = self->cancel;
    run->imop = imop_new(self->problem, &self->rows, &run->settings, err);
    if (!run->imop)
        return false;
    double *places;
    run->embedding = inspection_points(self, self->shown.count, 2, &places);
    if (!places)
        return FAIL_MEMORY(err);
    list_stages(run);
    run->compared = compared_chart;
    run->compared.axis_names = self->objectives;
    SCOPED(imop_online_done) struct imop_online matcher = {self->problem, .batch = self->imop};
    if (self->truth && run->settings.refine && !imop_online_init(&matcher, err))
        return false;
    if (self->truth)
        self->true_loss = run->settings.refine ? inspection_matched_true_loss(self, &matcher)
                                               : imop_loss_at(run->imop, self->truth);
    run->true_frontier = outcomes_of(self, self->truth, self->true_set);
    return isomap(self->shown, 2, run->settings.rng, NULL, places, err);
}

static bool fit_compared(struct inspection *self, int clusters, struct error *err)
{
    struct inspected_clustering *run = self->run;
    struct imop_settings settings = run->settings;
    double unknowns[PROBLEM_MAX_UNKNOWNS];
    settings.clusters = clusters;
    settings.refine = false;
    problem_start(self->problem, unknowns);
    if (!imop_fit(self->problem, &self->rows, settings, unknowns, NULL, err))
        return false;
    const struct point_set frontier =
        outcomes_of(self, unknowns, inspection_pareto_set(self, unknowns));
    const int series = run->compared.layer_count++;
    run->compared.layers[series] = (struct layer){
        LAYER_SERIES, arena_format(self->arena, "K=%d", clusters), frontier, .series = series};
    return true;
}

/* The runs with other values of K go with the restarts, the one stage that may take a while. */
static bool advance(struct inspection *self, struct error *err)
{
    struct inspected_clustering *run = self->run;
    const struct imop_state *state = imop_state(run->imop);
    const int *others = self->example ? self->example->other_clusters : NULL;
    const enum imop_stage stage = state->next;
    while (stage == IMOP_RESTART && others && others[run->compared.layer_count])
        if (!fit_compared(self, others[run->compared.layer_count], err))
            return false;
    run->former_loss = state->capped_loss;
    /* Refined clusters have no members until they are assigned. */
    if (!imop_advance(run->imop, err) || (stage == IMOP_REFINE && !imop_advance(run->imop, err)))
        return false;
    self->stage = stage;
    self->finished = state->next == IMOP_DONE;
    if (stage == IMOP_ASSIGN || stage == IMOP_REFINE) {
        run->losses[state->iteration - 1][0] = state->iteration;
        run->losses[state->iteration - 1][1] = state->capped_loss;
    }
    return true;
}

static bool assess(struct inspection *self, struct error *err)
{
    const struct imop_state *state = imop_state(((struct inspected_clustering *)self->run)->imop);
    dense_copy(self->result->estimate.unknowns, state->unknowns, self->problem->unknown_count);
    return imop_assess(self->problem, &self->imop, &state->population, self->split.groups,
                       &self->settings, self->result, NULL, err);
}

/* `bins` is NULL, or gives each cluster its group. */
static const int16_t *shown_groups(struct inspection *self, const struct imop_state *state,
                                   const int *bins)
{
    int16_t *groups = ARENA_ARRAY(self->arena, int16_t, self->shown.count);
    for (int i = 0; groups && i < self->shown.count; i++) {
        const int row = inspection_row(self, i);
        groups[i] = (int16_t)(state->distances[row] > state->cap ? GROUP_OUTLIER
                              : bins                             ? bins[state->labels[row]]
                                                                 : state->labels[row]);
    }
    return groups;
}

/* Empty clusters have none. After the start, a centroid still has K-means' number, so it takes
 * that of the nearest optimum. */
static struct layer centroid_layer(struct inspection *self, const struct population *population,
                                   bool renamed)
{
    const int n = self->shown.dims;
    double *values;
    struct point_set points = inspection_points(self, population->clusters, n, &values);
    int16_t *groups = ARENA_ARRAY(self->arena, int16_t, population->clusters);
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

static void add_spaces(struct inspection *self, const struct population *population,
                       struct layer observed)
{
    const struct inspected_clustering *run = self->run;
    const struct imop_state *state = imop_state(run->imop);
    const int clusters = self->stage == IMOP_REFINE ? 0 : population->clusters;
    const struct point_set estimate = inspection_pareto_set(self, state->unknowns);
    struct layer optima = {LAYER_OPTIMUM, "optimum",
                           inspection_copy(self, state->population.points,
                                           isfinite(state->loss) ? clusters : 0, estimate.dims),
                           .groups = self->stage >= IMOP_START ? inspection_numbers(self, clusters)
                                                               : NULL};
    struct chart *chart = inspection_decision_chart(
        self,
        "Dots are observations, coloured by cluster, and glyphs their centroids. Rings are the "
        "optima of the K weightings; they lie on the estimated Pareto set.");
    chart_add(chart, LAYER_ESTIMATE, "estimate", estimate);
    chart_add(chart, LAYER_TRUTH, "truth", self->true_set);
    chart_add_layer(chart, centroid_layer(self, population, self->stage == IMOP_START));
    chart_add_layer(chart, optima);
    chart_add_layer(chart, observed);

    chart = snapshot_add_chart(self->snapshot, objective_chart);
    chart->axis_names = self->objectives;
    observed.points = outcomes_of(self, state->unknowns, observed.points);
    optima.points = outcomes_of(self, state->unknowns, optima.points);
    chart_add(chart, LAYER_ESTIMATE, "frontier", outcomes_of(self, state->unknowns, estimate));
    chart_add(chart, LAYER_TRUTH, "truth", run->true_frontier);
    chart_add_layer(chart, optima);
    chart_add_layer(chart, observed);
}

static const char *outcome_of(struct inspection *self, const struct imop_state *state, int changed)
{
    const struct inspected_clustering *run = self->run;
    if (state->next == IMOP_DONE)
        return "finished: nothing lowers the loss further";
    if (self->stage == IMOP_ASSIGN)
        return arena_format(self->arena, "%d of %d observations changed cluster", changed,
                            self->data.count);
    if (self->stage < IMOP_START)
        return NULL;
    if (state->capped_loss >= run->former_loss)
        return "no lower loss was found";
    return arena_format(self->arena, "loss %.5g → %.5g", run->former_loss, state->capped_loss);
}

static void describe(struct inspection *self, struct snapshot *snapshot)
{
    struct inspected_clustering *run = self->run;
    const struct imop_state *state = imop_state(run->imop);
    const bool assigned = self->stage == IMOP_ASSIGN;
    const bool first_clusters = run->settings.start == IMOP_FROM_GUESS && state->iteration == 1;
    snapshot->method = run->settings.start == IMOP_FROM_MANIFOLD
                           ? "Algorithm 3: clustering on a manifold"
                           : "Algorithm 2: clustering";
    snapshot->stages = run->stage_names;
    snapshot->stage = self->stage < 0 ? -1 : run->places[self->stage];
    snapshot->formula = "min over θ of the mean of ‖y − x(w, θ)‖², each y with its best w";
    snapshot->iteration = state->iteration;
    snapshot->ends_iteration = assigned || self->stage < 0 || self->stage == IMOP_REFINE;
    snapshot->dwell = 1.2 / (1 + state->iteration * 0.7);
    snapshot->loss = state->loss;
    snapshot->clusters = state->population.clusters;
    snapshot->changed = assigned && !first_clusters ? state->changed : 0;
    snapshot->outcome = outcome_of(self, state, snapshot->changed);
    inspection_show(self, state->unknowns, imop_stages);

    inspection_fact(self, "clusters K", "%d", snapshot->clusters);
    snapshot_add_fact(snapshot, "start", imop_start_names[run->settings.start]);
    inspection_show_data(self);
    if (run->settings.robust)
        inspection_fact(self, "outliers !", "%d", state->outliers);

    /* Refined clusters are too many to tell apart, so they are shown in bins. */
    int *bins = self->stage == IMOP_REFINE
                    ? ARENA_ARRAY(self->arena, int, state->population.clusters)
                    : NULL;
    struct population population = bins
                                       ? pareto_histogram(self->problem, &state->population,
                                                          run->settings.clusters, bins, self->arena)
                                       : state->population;
    const int16_t *former = run->groups;
    run->groups = shown_groups(self, state, bins);
    struct layer observed = {LAYER_OBSERVED, NULL, self->shown, run->groups,
                             .former_groups = assigned ? former : NULL};
    add_spaces(self, &population, observed);
    if (state->iteration == 0 || (state->iteration == 1 && !assigned))
        population.clusters = 0;
    if (self->example && self->example->other_clusters) {
        struct chart *chart = snapshot_add_chart(snapshot, run->compared);
        chart_add(chart, LAYER_TRUTH, "truth", run->true_frontier);
    }
    if (bins && self->problem->objective_count > 2)
        inspection_weight_chart(self, &state->population, bins);
    else
        inspection_weight_chart(self, &population, NULL);
    inspection_loss_chart(
        self, (struct point_set){*run->losses, state->iteration - !snapshot->ends_iteration, 2});
    observed.points = run->embedding;
    chart_add_layer(snapshot_add_chart(snapshot, embedding_chart), observed);
}

const struct inspection_method clustering_method = {sizeof(struct inspected_clustering),
                                                    open_clustering,
                                                    close_clustering,
                                                    advance,
                                                    assess,
                                                    describe};
