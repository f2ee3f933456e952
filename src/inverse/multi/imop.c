/* The stepper round Algorithm 2 (algorithm2.c): its memory, its state, and what follows it. */
#include "imop_private.h"

#include "search.h"

/* Restarts see this many observations. Distances to faces cost far more. */
enum { SAMPLE = 4096, LINEAR_SAMPLE = 256, FACE_TARGETS = 1024, MAX_RESTART_STAGES = 4 };

/* Restarts that remove this share of the loss show deep local minima, so others follow. */
static const double RUGGED = 0.25;

/* A solve and its Jacobian cost about the variables times the variables and unknowns. */
static const double RESTARTS_TIMES_SIZE = 64000;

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
    [IMOP_REFINE] = {"refine",
                     "K fixed weightings bias θ. The observations are cut into more clusters, and "
                     "each one's weighting is fitted together with θ.",
                     "min Σ nₖ ‖cₖ − x(wₖ, θ)‖² over θ and free wₖ"},
    [IMOP_ASSIGN] = {"assign",
                     "Each observation joins the weighting whose optimum is nearest, and the "
                     "centroids are taken again.",
                     "k(y) ← argmin ‖y − x(wₖ, θ)‖²"},
};

struct imop_settings imop_settings_default(const struct problem *problem, uint64_t seed)
{
    const double size =
        (double)problem->variable_count * (problem->variable_count + problem->unknown_count);
    const int restarts = (int)MIN(IMOP_RESTARTS, RESTARTS_TIMES_SIZE / size);
    return (struct imop_settings){.clusters = MAX(restarts < 8 ? 11 : 21, problem->objective_count),
                                  .restarts = restarts,
                                  .refine = true,
                                  .forecast = true,
                                  .rng = rng_from(seed)};
}

static bool restart(struct imop *imop, struct error *err)
{
    const struct rng rng = rng_fork(imop->settings.rng, STREAM_RESTART + 5 * imop->restart_stages);
    const int size = problem_is_linear(imop->work.problem) ? LINEAR_SAMPLE : SAMPLE;
    const int restarts =
        imop->settings.refine ? (imop->settings.restarts + 1) / 2 : imop->settings.restarts;
    SCOPED(arena_done) struct arena arena = {0};
    const struct cloud sample = {point_set_sample(imop->cloud.points, size, rng, &arena),
                                 .cap = imop->cloud.cap};
    if (arena.failed)
        return FAIL_MEMORY(err);
    candidate_copy(&imop->trial, &imop->current, &imop->work);
    if (!imop_search_restarts(&imop->work, &sample, restarts, rng, &imop->trial, err) ||
        !imop_not_cancelled(imop, err))
        return false;
    const double gain = imop_try(imop, &imop->trial);
    imop->settled = gain <= IMOP_SETTLED;
    imop->restarted = ++imop->restart_stages == MAX_RESTART_STAGES || gain <= RUGGED;
    return true;
}

static bool prove(struct imop *imop, struct error *err)
{
    const bool few = imop->cloud.points.count <= IMOP_EXACT_OBSERVATIONS;
    const struct cloud cloud = few ? imop->cloud : imop_centroids(imop);
    struct candidate found = candidate_new(&imop->work, cloud.points);
    bool proved;
    if (imop->work.arena.failed)
        return FAIL_MEMORY(err);
    candidate_copy(&found, &imop->current, &imop->work);
    if (!imop_search_exact(&imop->work, &cloud, &found, &proved, err) ||
        !imop_not_cancelled(imop, err))
        return false;
    imop->searched = imop->settled = imop_try(imop, &found) <= IMOP_SETTLED || few;
    if (proved && imop->searched)
        imop->state.proof = few ? IMOP_BEST : IMOP_BEST_FOR_CLUSTERS;
    return true;
}

/* A linear programme's costs may move, and are left where the clusters' optima are clearly best. */
static void centre(struct imop *imop)
{
    if (!imop->work.forecast || !problem_is_linear(imop->work.problem))
        return;
    const struct fit_goal goal = kmeans_imop_goal(&imop->work, &imop->current, &imop->cloud);
    candidate_copy(&imop->trial, &imop->current, &imop->work);
    fit_centre(imop->work.fit, &goal, imop->trial.unknowns);
    candidate_evaluate(&imop->trial, &imop->work, &imop->cloud);
    if (fabs(imop->trial.loss - imop->current.loss) > 1e-9 * imop->current.loss)
        return;
    dense_copy(imop->current.unknowns, imop->trial.unknowns, imop->work.problem->unknown_count);
    dense_copy(imop->current.points, imop->trial.points,
               imop->work.clusters * imop->cloud.points.dims);
    memcpy(imop->current.faces, imop->trial.faces, imop->work.clusters * sizeof(bool));
}

/* Where Algorithm 2 stops, restarts and then the exact search may find it a better start. */
static enum imop_stage stage_after_algorithm_2(const struct imop *imop)
{
    const bool spent = imop->state.iteration >= IMOP_MAX_ITERATIONS || imop->refinements > 0;
    if (!spent && !imop->restarted)
        return IMOP_RESTART;
    if (!spent && imop->settings.exact && !imop->searched)
        return IMOP_PROVE;
    return imop->settings.refine && !imop->refined ? IMOP_REFINE : IMOP_DONE;
}

/* A face is shown by its point nearest to the cluster's centroid. */
static void find_typical_point(struct imop *imop, int cluster)
{
    const struct problem *problem = imop->work.problem;
    struct population *population = &imop->state.population;
    const int n = problem->variable_count;
    const struct forward_query query = {
        .situation = {imop->current.unknowns, NULL,
                      population->weights + cluster * problem->objective_count},
        .target = imop->work.decision,
        .scales = imop->work.scales,
    };
    work_unscale(&imop->work, imop->current.partition.centroids + cluster * n, imop->work.decision);
    if (forward_solve(imop->work.forward, &query) == QP_OPTIMAL)
        dense_copy(population->points + cluster * n, forward_decision(imop->work.forward), n);
}

static void refresh_state(struct imop *imop)
{
    struct imop_state *state = &imop->state;
    const struct candidate *current = &imop->current;
    const int n = imop->cloud.points.dims;
    state->population.clusters = imop->work.clusters;
    state->unknowns = current->unknowns;
    state->loss = current->uncapped_loss;
    state->capped_loss = current->loss;
    state->cap = imop->cloud.cap;
    state->distances = current->partition.distances;
    state->faces = current->faces;
    for (int k = 0; k < imop->work.clusters; k++) {
        work_unscale(&imop->work, current->points + k * n, state->population.points + k * n);
        work_unscale(&imop->work, imop->clusters.centroids + k * n,
                     state->population.centroids + k * n);
        if (current->faces[k] && !imop->work.forecast)
            find_typical_point(imop, k);
    }
}

bool imop_advance(struct imop *imop, struct error *err)
{
    static bool (*const others[IMOP_DONE])(struct imop *,
                                           struct error *) = {[IMOP_EMBED] = imop_embed,
                                                              [IMOP_RESTART] = restart,
                                                              [IMOP_PROVE] = prove,
                                                              [IMOP_REFINE] = imop_refine};
    struct imop_state *state = &imop->state;
    const enum imop_stage stage = state->next;
    if (stage == IMOP_DONE)
        return true;
    if (!(others[stage] ? others[stage] : imop_algorithm_2)(imop, err))
        return false;
    state->iteration += state->iteration == 0 || (stage > IMOP_START && stage < IMOP_ASSIGN);
    if (stage == IMOP_ASSIGN)
        state->losses[state->iteration - 1] = imop->current.loss;
    if (others[stage])
        state->next = stage == IMOP_EMBED ? IMOP_PARTITION : IMOP_ASSIGN;
    else if (state->next == IMOP_DONE || imop->refinements > 0)
        state->next = stage_after_algorithm_2(imop);
    if (imop->settings.stops_early && cancelled(imop->work.cancel))
        state->next = stage == IMOP_ASSIGN ? IMOP_DONE : IMOP_ASSIGN;
    else if (state->next == IMOP_DONE && imop->refinements == 0)
        centre(imop);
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
        return FAIL(err,
                    "%s: --exact needs all unknowns in linear terms and right-hand sides, "
                    "affine formulas, and no logarithms or powers",
                    problem->source);
    const int targets = observations <= IMOP_EXACT_OBSERVATIONS ? observations : settings->clusters;
    if (settings->exact && !fit_can_be_exact(problem, targets))
        return FAIL(err, "%s: %d clusters of this problem are too many for --exact",
                    problem->source, targets);
    return true;
}

struct imop *imop_new(const struct problem *problem, const struct fit_goal *data,
                      const struct imop_settings *settings, struct error *err)
{
    static const enum imop_stage first_stages[] = {IMOP_PARTITION, IMOP_EMBED, IMOP_ASSIGN};
    OWNED(imop_delete) struct imop *imop = checked(calloc(1, sizeof *imop), err);
    if (!imop || !check_settings(problem, data->count, settings, err))
        return NULL;
    const size_t n = problem->variable_count;
    struct imop_workspace *work = &imop->work;
    struct imop_state *state = &imop->state;
    imop->settings = *settings;
    imop->restarted = settings->restarts == 0;
    const int capacity =
        MAX(settings->clusters, settings->refine ? imop_refined_capacity(data->count) : 0);
    state->population = pareto_population(problem, settings->clusters, capacity, &work->arena);
    imop->spare_weights = ARENA_ARRAY(&work->arena, double, capacity * problem->objective_count);
    *work = (struct imop_workspace){problem,
                                    settings->clusters,
                                    state->population.weights,
                                    data->scales,
                                    settings->pool,
                                    settings->cancel,
                                    FACE_TARGETS,
                                    capacity,
                                    settings->forecast,
                                    settings->watcher,
                                    settings->watcher_context,
                                    .arena = work->arena};
    double *scaled = data->scales ? ARENA_ARRAY(&work->arena, double, data->count *n) : NULL;
    for (int i = 0; scaled && i < data->count; i++)
        work_scale(work, data->points + i * n, scaled + i * n);
    const struct point_set points = {scaled ? scaled : data->points, data->count, (int)n};
    imop->cloud = (struct cloud){points, .cap = INFINITY};
    imop->current = candidate_new(work, points);
    imop->trial = candidate_new(work, points);
    partition_init(&imop->clusters, points, capacity, &work->arena);
    imop->clusters.clusters = settings->clusters;
    if (!imop_work_init(work, err))
        return NULL;

    fit_watch(work->fit, settings->watcher, settings->watcher_context);
    state->population.sizes = imop->clusters.sizes;
    state->labels = imop->clusters.labels;
    state->next = first_stages[settings->start];
    problem_start(problem, imop->trial.unknowns);
    if (settings->guess)
        dense_copy(imop->trial.unknowns, settings->guess, problem->unknown_count);
    candidate_copy(&imop->current, &imop->trial, work);
    candidate_evaluate(&imop->current, work, &imop->cloud);
    refresh_state(imop);
    return TAKE(imop);
}

void imop_delete(struct imop *imop)
{
    if (imop)
        imop_work_done(&imop->work);
    free(imop);
}

const struct imop_state *imop_state(const struct imop *imop)
{
    return &imop->state;
}

bool imop_fit(const struct problem *problem, const struct fit_goal *data,
              struct imop_settings settings, double *unknowns, struct population *found,
              struct error *err)
{
    settings.guess = unknowns;
    OWNED(imop_delete) struct imop *imop = imop_new(problem, data, &settings, err);
    if (!imop)
        return false;
    while (imop->state.next != IMOP_DONE)
        if (!imop_advance(imop, err))
            return false;
    dense_copy(unknowns, imop->state.unknowns, problem->unknown_count);
    if (found) {
        found->clusters = imop->work.clusters;
        dense_copy(found->weights, imop->work.weights, found->clusters * problem->objective_count);
        dense_copy(found->points, imop->state.population.points,
                   found->clusters * problem->variable_count);
    }
    return true;
}

double imop_loss_at(struct imop *imop, const double *unknowns)
{
    candidate_copy(&imop->trial, &imop->current, &imop->work);
    dense_copy(imop->trial.unknowns, unknowns, imop->work.problem->unknown_count);
    candidate_evaluate(&imop->trial, &imop->work, &imop->cloud);
    return imop->trial.uncapped_loss;
}
