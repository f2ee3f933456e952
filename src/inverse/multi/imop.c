#include "imop_private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imop_search.h"
#include "opo/base/macros.h"
#include "opo/inverse/pareto.h"
#include "opo/solve/dense.h"

/* Restarts see this many observations, and the cap is judged from as many. Distances to faces cost
 * far more. */
enum { SAMPLE = 4096, LINEAR_SAMPLE = 256, FACE_TARGETS = 1024 };

enum { MAX_RESTART_STAGES = 4 };

/* Updates have settled when one removes less than this share of the loss. */
static const double SETTLED = 1e-6;

/* Restarts that remove this share of the loss show deep local minima, so others follow. */
static const double RUGGED = 0.25;

const char *const imop_start_names[] = {"kmeans", "manifold", "guess", NULL};

const struct iop_stage imop_stages[IMOP_DONE] = {
    [IMOP_EMBED] = {"embed",
                    "Isomap unrolls the observations, keeping distances along the cloud, so that "
                    "clusters will follow the Pareto set and not the noise.",
                    "y ↦ z, with ‖z − z′‖ ≈ the geodesic from y to y′"},
    [IMOP_PARTITION] = {"k-means",
                        "K-means groups the observations. Its centroids may lie anywhere: it knows "
                        "nothing of the objectives.",
                        "min Σ ‖y − cₖ‖² over free centroids cₖ"},
    [IMOP_START] = {"start",
                    "Each centroid is matched with a weighting of the objectives, and θ is chosen "
                    "to bring that weighting's optimum close to it.",
                    "min Σ nₖ ‖cₖ − x(w, θ)‖² over θ and each k's w"},
    [IMOP_UPDATE] = {"update",
                     "θ moves so that each weighting's optimum comes closer to its cluster's "
                     "centroid. Large clusters pull harder.",
                     "θ ← argmin Σ nₖ ‖cₖ − x(wₖ, θ)‖²"},
    [IMOP_RESTART] = {"restart",
                      "Updates gain no more, but this may be a local minimum. Whole runs from "
                      "other starts are tried, and a better one is kept.",
                      "θ ← the best of θ and the restarts"},
    [IMOP_PROVE] = {"prove",
                    "Branch and bound tries every matching of centroids with weightings, and "
                    "every active set.",
                    "global min Σ nₖ ‖cₖ − x(w, θ)‖²"},
    [IMOP_ASSIGN] = {"assign",
                     "Each observation joins the weighting whose optimum is nearest, and the "
                     "centroids are taken again.",
                     "k(y) ← argmin ‖y − x(wₖ, θ)‖²"},
};

int imop_default_clusters(const struct problem *problem)
{
    return MAX(21, problem->objective_count);
}

bool imop_carry_on(const struct imop *imop, struct error *err)
{
    return !cancelled(imop->kit.cancel) || FAIL(err, "interrupted");
}

/* With normal noise in one direction this is 2.6 standard deviations, and with more it is more. */
double imop_reach(double *distances, int count)
{
    dense_sort(distances, count);
    return fmax(5 * distances[count * 3 / 4], 1e-12 * distances[count - 1]);
}

/* The cap only falls, so the capped loss never rises. Returns whether it fell by much. */
static bool tighten_cap(struct imop *imop)
{
    double distances[SAMPLE];
    const int total = imop->cloud.points.count, count = MIN(total, SAMPLE);
    for (int i = 0; i < count; i++)
        distances[i] = imop->current.partition.distances[(int64_t)i * total / count];
    const double reach = imop_reach(distances, count);
    if (reach >= 0.95 * imop->cloud.reach)
        return false;
    imop->cloud.reach = reach;
    partition_tally(&imop->current.partition, imop->cloud.points, reach, imop->kit.pool);
    imop->current.loss = imop->current.partition.loss;
    return true;
}

static bool assign(struct imop *imop, struct error *err)
{
    struct imop_state *state = &imop->state;
    const struct partition *nearest = &imop->current.partition;
    struct partition *clusters = &imop->clusters;
    if (!isfinite(imop->current.loss))
        return hypothesis_explain(&imop->current, &imop->kit, err);
    if (imop->settings.robust && tighten_cap(imop))
        imop->settled = false;
    state->changed = state->outliers = 0;
    for (int i = 0; i < imop->cloud.points.count; i++) {
        state->changed += clusters->labels[i] != nearest->labels[i];
        state->outliers += nearest->distances[i] > imop->cloud.reach;
        clusters->labels[i] = nearest->labels[i];
    }
    memcpy(clusters->sizes, nearest->sizes, clusters->clusters * sizeof *clusters->sizes);
    memcpy(clusters->centroids, nearest->centroids,
           (size_t)clusters->clusters * imop->cloud.points.dims * sizeof *clusters->centroids);
    return true;
}

static bool update(struct imop *imop, struct error *err)
{
    (void)err;
    imop->settled =
        hypothesis_update(&imop->current, &imop->trial, &imop->kit, &imop->cloud) < SETTLED;
    return true;
}

static bool restart(struct imop *imop, struct error *err)
{
    const struct rng rng =
        rng_fork(imop->settings.rng, STREAM_RESTART + STREAM_COUNT * imop->restart_stages);
    struct arena arena = {0};
    struct cloud sample = imop->cloud;
    sample.points = point_set_sample(
        sample.points, problem_is_linear(imop->kit.problem) ? LINEAR_SAMPLE : SAMPLE, rng, &arena);
    hypothesis_copy(&imop->trial, &imop->current, &imop->kit);
    const bool ok = (!arena.failed || FAIL_MEMORY(err)) &&
                    imop_search_restarts(&imop->kit, &sample, imop->settings.restarts, rng,
                                         &imop->trial, err) &&
                    imop_carry_on(imop, err);
    arena_done(&arena);
    if (!ok)
        return false;
    imop->restart_stages++;
    const double before = imop->current.loss;
    hypothesis_challenge(&imop->current, &imop->trial, &imop->kit, &imop->cloud);
    imop->settled = imop->current.loss >= before * (1 - SETTLED);
    imop->restarted =
        imop->current.loss >= before * (1 - RUGGED) || imop->restart_stages == MAX_RESTART_STAGES;
    return true;
}

static bool few_observations(const struct imop *imop)
{
    return imop->cloud.points.count <= IMOP_EXACT_OBSERVATIONS;
}

static bool prove(struct imop *imop, struct error *err)
{
    const struct cloud cloud = few_observations(imop) ? imop->cloud : imop_centroids(imop);
    struct hypothesis found;
    bool proved, ok = hypothesis_init(&found, &imop->kit, cloud.points, err);
    if (ok)
        hypothesis_copy(&found, &imop->current, &imop->kit);
    ok = ok && imop_search_exact(&imop->kit, &cloud, &found, &proved, err) &&
         imop_carry_on(imop, err);
    if (ok) {
        const double before = imop->current.loss;
        hypothesis_copy(&imop->trial, &found, &imop->kit);
        hypothesis_challenge(&imop->current, &imop->trial, &imop->kit, &imop->cloud);
        imop->settled = few_observations(imop) || imop->current.loss >= before * (1 - SETTLED);
        imop->searched = imop->settled;
        if (proved && imop->searched)
            imop->state.proof = few_observations(imop) ? IMOP_BEST : IMOP_BEST_FOR_CLUSTERS;
    }
    hypothesis_done(&found);
    return ok;
}

static enum imop_stage stage_after_assignment(const struct imop *imop)
{
    const bool restarts_left = !imop->restarted && imop->settings.restarts > 0;
    const int iteration = imop->state.iteration;
    if (iteration == IMOP_MAX_ITERATIONS)
        return IMOP_DONE;
    if (!imop->settled && !(restarts_left && iteration >= IMOP_MAX_ITERATIONS / 2))
        return IMOP_UPDATE;
    if (restarts_left)
        return IMOP_RESTART;
    return imop->settings.exact && !imop->searched ? IMOP_PROVE : IMOP_DONE;
}

/* A face is shown by its point nearest to the cluster's centroid. */
static void find_typical_point(struct imop *imop, int cluster)
{
    const struct problem *problem = imop->kit.problem;
    struct population *population = &imop->state.population;
    const int n = problem->variable_count;
    const struct forward_query query = {
        .situation = {imop->current.unknowns, NULL,
                      population->weights + cluster * problem->objective_count},
        .target = imop->kit.decision,
        .scales = imop->kit.scales,
    };
    kit_unscale(&imop->kit, imop->current.partition.centroids + cluster * n, imop->kit.decision);
    if (forward_solve(imop->kit.forward, &query) == QP_OPTIMAL)
        memcpy(population->points + cluster * n, forward_decision(imop->kit.forward),
               n * sizeof *population->points);
}

static void refresh_state(struct imop *imop)
{
    struct imop_state *state = &imop->state;
    const struct hypothesis *current = &imop->current;
    const int n = imop->cloud.points.dims;
    state->unknowns = current->unknowns;
    state->loss = current->uncapped_loss;
    state->capped_loss = current->loss;
    state->reach = imop->cloud.reach;
    state->distances = current->partition.distances;
    state->faces = current->faces;
    for (int k = 0; k < imop->kit.clusters; k++) {
        kit_unscale(&imop->kit, current->points + k * n, state->population.points + k * n);
        kit_unscale(&imop->kit, imop->clusters.centroids + k * n,
                    state->population.centroids + k * n);
        if (current->faces[k])
            find_typical_point(imop, k);
    }
}

bool imop_advance(struct imop *imop, struct error *err)
{
    static bool (*const stages[IMOP_DONE])(struct imop *, struct error *) = {
        imop_embed, imop_partition, imop_start, update, restart, prove, assign};
    struct imop_state *state = &imop->state;
    const enum imop_stage stage = state->next;
    if (stage == IMOP_DONE)
        return true;
    if (!stages[stage](imop, err))
        return false;
    state->iteration += state->iteration == 0 || (stage > IMOP_START && stage < IMOP_ASSIGN);
    if (stage == IMOP_ASSIGN) {
        imop->losses[state->iteration - 1] = imop->current.loss;
        state->next = stage_after_assignment(imop);
    } else {
        state->next = stage < IMOP_START ? stage + 1 : IMOP_ASSIGN;
    }
    refresh_state(imop);
    return true;
}

static bool check_settings(const struct problem *problem, int observations,
                           const struct imop_settings *settings, struct error *err)
{
    if (problem->signal_count > 0)
        return FAIL(err,
                    "%s: %s: '%s' is not an unknown, so it is a signal, and signals need --online",
                    problem->source, problem->signal_places[0], problem->signals[0]);
    if (observations < 1)
        return FAIL(err, "there are no observations");
    if (settings->exact && settings->robust)
        return FAIL_USAGE(err, "--exact and --robust do not go together");
    if (settings->exact && !problem_is_affine(problem))
        return FAIL(err, "%s: --exact needs all unknowns in linear terms and right-hand sides",
                    problem->source);
    const int targets = observations <= IMOP_EXACT_OBSERVATIONS ? observations : settings->clusters;
    if (settings->exact && !fit_can_be_exact(problem, targets))
        return FAIL(err, "%s: %d clusters of this problem are too many for --exact",
                    problem->source, targets);
    return true;
}

static bool take_memory(struct imop *imop, const struct observations *data, struct error *err)
{
    struct imop_kit *kit = &imop->kit;
    struct population *population = &imop->state.population;
    const int n = data->variable_count, clusters = kit->clusters;
    population->clusters = clusters;
    population->weights =
        ARENA_ARRAY(&kit->arena, double, clusters * kit->problem->objective_count);
    population->points = ARENA_ARRAY(&kit->arena, double, clusters *n);
    population->centroids = ARENA_ARRAY(&kit->arena, double, clusters *n);
    imop->losses = ARENA_ARRAY(&kit->arena, double, IMOP_MAX_ITERATIONS);
    double *scaled = data->scales ? ARENA_ARRAY(&kit->arena, double, (size_t)data->count *n) : NULL;
    for (size_t i = 0; scaled && i < (size_t)data->count; i++)
        kit_scale(kit, data->decisions + i * n, scaled + i * n);
    const struct point_set points = {scaled ? scaled : data->decisions, data->count, n};
    imop->cloud = (struct cloud){points, .reach = INFINITY};
    return kit_init(kit, err) && hypothesis_init(&imop->current, kit, points, err) &&
           hypothesis_init(&imop->trial, kit, points, err) &&
           partition_init(&imop->clusters, points, clusters, err);
}

struct imop *imop_new(const struct problem *problem, const struct observations *data,
                      const struct imop_settings *settings, struct error *err)
{
    static const enum imop_stage first_stages[] = {IMOP_PARTITION, IMOP_EMBED, IMOP_ASSIGN};
    if (!check_settings(problem, data->count, settings, err))
        return NULL;
    struct imop *imop = calloc(1, sizeof *imop);
    if (!imop) {
        FAIL_MEMORY(err);
        return NULL;
    }
    imop->settings = *settings;
    imop->kit = (struct imop_kit){problem,
                                  settings->clusters,
                                  .scales = data->scales,
                                  .pool = settings->pool,
                                  .cancel = settings->cancel,
                                  .face_targets = FACE_TARGETS};
    if (!take_memory(imop, data, err)) {
        imop_delete(imop);
        return NULL;
    }
    struct imop_state *state = &imop->state;
    pareto_weights(problem->objective_count, settings->clusters, state->population.weights);
    imop->kit.weights = state->population.weights;
    state->population.sizes = imop->clusters.sizes;
    state->labels = imop->clusters.labels;
    state->losses = imop->losses;
    state->next = first_stages[settings->start];
    problem_start(problem, imop->trial.unknowns);
    if (settings->guess)
        memcpy(imop->trial.unknowns, settings->guess, problem->unknown_count * sizeof(double));
    hypothesis_copy(&imop->current, &imop->trial, &imop->kit);
    hypothesis_evaluate(&imop->current, &imop->kit, &imop->cloud);
    refresh_state(imop);
    return imop;
}

void imop_delete(struct imop *imop)
{
    if (!imop)
        return;
    partition_done(&imop->clusters);
    hypothesis_done(&imop->current);
    hypothesis_done(&imop->trial);
    kit_done(&imop->kit);
    free(imop);
}

const struct imop_state *imop_state(const struct imop *imop)
{
    return &imop->state;
}

bool imop_finish(struct imop *imop, struct error *err)
{
    while (imop->state.next != IMOP_DONE)
        if (!imop_advance(imop, err))
            return false;
    return true;
}

double imop_loss_at(struct imop *imop, const double *unknowns)
{
    hypothesis_copy(&imop->trial, &imop->current, &imop->kit);
    memcpy(imop->trial.unknowns, unknowns, imop->kit.problem->unknown_count * sizeof *unknowns);
    hypothesis_evaluate(&imop->trial, &imop->kit, &imop->cloud);
    return imop->trial.uncapped_loss;
}
