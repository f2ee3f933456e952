#include "opo/study/comparison.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "opo/base/macros.h"
#include "opo/io/csv.h"

/* Random sets are drawn for about two seconds, as guessed from sizes alone. */
enum { FEWEST_DRAWS = 5, MOST_DRAWS = 20, DRAWING_MICROSECONDS = 2000000 };

const char *const compared_names[] = {"objective", "regression", "none",     "random",
                                      "greedy",    "all",        "contested"};

struct purchase purchase_of(const struct table_schema *table, const uint8_t *seen)
{
    struct purchase purchase = {0};
    for (int i = 0; i < table->counts.sensors; i++)
        if ((!seen || seen[i]) && table->prices[i] > 0) {
            purchase.sensors++;
            purchase.spent += table->prices[i];
        }
    return purchase;
}

uint8_t *free_sensors(const struct table_schema *table, struct arena *arena)
{
    uint8_t *known = ARENA_ARRAY(arena, uint8_t, table->counts.sensors);
    for (int i = 0; known && i < table->counts.sensors; i++)
        known[i] = table->prices[i] == 0;
    return known;
}

void comparison_done(struct comparison *comparison)
{
    arena_done(&comparison->arena);
}

static struct interval regret_above(const struct comparison *comparison, const double *objectives,
                                    enum compared_kind other)
{
    return interval_times(interval_of_difference(objectives, comparison->methods[other].objectives,
                                                 comparison->optimal, comparison->rows),
                          decision_sense(dataset_problem(comparison->data)));
}

static void set_objectives(struct comparison *comparison, enum compared_kind kind,
                           const double *objectives)
{
    struct compared_method *method = &comparison->methods[kind];
    method->objectives = objectives;
    method->regret = interval_of_regret(objectives, comparison->optimal, comparison->rows);
    method->difference = regret_above(comparison, objectives, COMPARED_RESULT);
    method->excess = comparison->methods[COMPARED_REGRESSION].objectives
                         ? regret_above(comparison, objectives, COMPARED_REGRESSION)
                         : method->difference;
}

/* With a NULL predictor, the split's best single decision. */
static bool score(struct comparison *comparison, enum compared_kind kind,
                  struct predictor *predictor, const uint8_t *seen, struct error *err)
{
    struct compared_method *method = &comparison->methods[kind];
    double *objectives = checked(ARENA_ARRAY(&comparison->arena, double, comparison->rows), err);
    if (!objectives ||
        (predictor ? !predictor_evaluate(predictor, comparison->data, comparison->split, seen,
                                         &method->evaluation, objectives, comparison->optimal, err)
                   : !blind_evaluate(comparison->data, comparison->split, NULL, &method->evaluation,
                                     objectives, NULL, err)))
        return false;
    method->seen = seen;
    set_objectives(comparison, kind, objectives);
    return true;
}

bool comparison_add_result(struct comparison *comparison, struct predictor *predictor,
                           const uint8_t *seen, struct error *err)
{
    comparison->rows = dataset_count(comparison->data, comparison->split);
    comparison->optimal = ARENA_ARRAY(&comparison->arena, double, comparison->rows);
    return checked(comparison->optimal, err) &&
           score(comparison, COMPARED_RESULT, predictor, seen, err) &&
           (dataset_table(comparison->data) || score(comparison, COMPARED_NONE, NULL, NULL, err));
}

static bool score_refit(struct comparison *comparison, enum compared_kind kind, struct refit *refit,
                        const uint8_t *seen, struct error *err)
{
    const bool for_validation = comparison->split == SPLIT_VAL && !comparison->in_sample;
    struct predictor *predictor = refit_predictor(refit, seen, for_validation, err);
    return predictor && score(comparison, kind, predictor, seen, err);
}

/* For a second, independent source of error. */
static void widen(struct interval *interval, double margin)
{
    interval->low = interval->value - hypot(interval->value - interval->low, margin);
    interval->high = interval->value + hypot(interval->high - interval->value, margin);
}

static bool score_random(struct comparison *comparison, struct refit *refit,
                         const struct settings *settings, struct route *route, struct error *err)
{
    const int rows = comparison->rows;
    const struct data_counts *counts = dataset_counts(comparison->data);
    const double reading = 0.01 * counts->sensors * counts->readings + 0.1 * counts->costs;
    const double microseconds =
        2 * rows * (dataset_problem(comparison->data)->solve_microseconds + reading);
    const int draws = (int)CLAMP(DRAWING_MICROSECONDS / microseconds, FEWEST_DRAWS, MOST_DRAWS);
    struct compared_method *random = &comparison->methods[COMPARED_RANDOM];
    struct evaluation mean = {0};
    double regrets[MOST_DRAWS], zeros[MOST_DRAWS] = {0};
    double *means = checked(ARENA_ARRAY(&comparison->arena, double, rows), err);
    if (!means)
        return false;
    for (int draw = 0; draw < draws; draw++) {
        if (!refit_random(refit, &settings->acquire, (uint64_t)draw, route, err) ||
            !score_refit(comparison, COMPARED_RANDOM, refit, route->seen, err))
            return false;
        for (int row = 0; row < rows; row++)
            means[row] += (random->objectives[row] - means[row]) / (draw + 1);
        regrets[draw] = random->evaluation.regret;
        mean.regret += random->evaluation.regret / draws;
        mean.mean_cost += random->evaluation.mean_cost / draws;
        mean.mse += random->evaluation.mse / draws;
    }
    mean.mean_optimal_cost = random->evaluation.mean_optimal_cost;
    *random = (struct compared_method){.evaluation = mean};
    comparison->draws = draws;
    set_objectives(comparison, COMPARED_RANDOM, means);
    const struct interval draw_error = interval_of_difference(regrets, zeros, NULL, draws);
    widen(&random->regret, draw_error.high - draw_error.value);
    widen(&random->difference, draw_error.high - draw_error.value);
    widen(&random->excess, draw_error.high - draw_error.value);
    random->regret.low = random->regret.low < 0 ? 0 : random->regret.low;
    return true;
}

bool comparison_add_baseline(struct comparison *comparison, enum compared_kind kind,
                             struct refit *refit, const struct settings *settings,
                             struct error *err)
{
    const struct table_schema *table = dataset_table(comparison->data);
    const uint8_t *chosen = comparison->methods[COMPARED_RESULT].seen;
    const int sensors = table->counts.sensors;
    struct route *route = arena_take(&comparison->arena, route_size(sensors), 1);
    if (!route)
        return FAIL_MEMORY(err);
    if (kind == COMPARED_REGRESSION)
        return score_refit(comparison, kind, refit, chosen, err);
    if (kind == COMPARED_RANDOM)
        return score_random(comparison, refit, settings, route, err);
    if (kind == COMPARED_GREEDY &&
        !refit_greedy(refit, &settings->acquire, BY_SQUARED_ERROR, route, err))
        return false;
    for (int i = 0; kind != COMPARED_GREEDY && i < sensors; i++)
        route->seen[i] = kind == COMPARED_NONE ? chosen[i] && table->prices[i] == 0
                                               : chosen[i] || settings_limit_sensors(settings);
    return score_refit(comparison, kind, refit, route->seen, err);
}

bool comparison_add_contested(struct comparison *comparison, const struct settings *settings,
                              const struct run_goal *goal, struct pool *pool, struct error *err)
{
    struct settings fixed = *settings;
    fixed.pi_update = PI_FIXED;
    fixed.pi_start = PI_START_PATHS;
    fixed.pi_file[0] = '\0';
    fixed.search_trials = 0;
    fixed.search_rank = 1;
    OWNED(dataset_close)
    struct dataset *data = dataset_open(&fixed.data, 1U << SPLIT_TRAIN | 1U << SPLIT_VAL, err);
    OWNED(trainer_delete)
    struct trainer *trainer = data ? trainer_new(&fixed, data, pool, err) : NULL;
    OWNED(predictor_delete)
    struct predictor *predictor = trainer ? predictor_for_data(&fixed, data, pool, err) : NULL;
    struct policy policy;
    double val_regret;
    if (!predictor || run_train(NULL, trainer, goal, &val_regret, err) != ADVANCE_OK ||
        !trainer_result(trainer, &policy, &val_regret, err))
        return FAIL_AT(err, "the baseline");
    predictor_load(predictor, policy.weights);
    const uint8_t *seen =
        arena_copy(&comparison->arena, policy.route->seen, (size_t)dataset_counts(data)->sensors);
    return seen ? score(comparison, COMPARED_CONTESTED, predictor, seen, err) : FAIL_MEMORY(err);
}

bool comparison_may_replace(const char *path)
{
    static const char *const names[] = {"regret", "optimal", "objective"};
    struct stat status;
    struct error why;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    OWNED(csv_close)
    struct csv_reader *csv =
        csv_open(path, names, COUNT_OF(names), (int[COUNT_OF(names)]){0}, &why);
    return csv != NULL;
}

void comparison_print_csv(const struct comparison *comparison, FILE *stream)
{
    const struct dataset *data = comparison->data;
    const struct compared_method *methods = comparison->methods;
    const bool table = dataset_table(data), labelled = table && table_label_column(data);
    struct csv_writer csv = {.stream = stream};
    csv_put_text(&csv, table ? "line" : "map");
    if (labelled)
        csv_put_text(&csv, table_label_column(data));
    csv_put_text(&csv, "regret");
    csv_put_text(&csv, "optimal");
    for (int kind = 0; kind < COMPARED_COUNT; kind++)
        if (methods[kind].objectives)
            csv_put_text(&csv, compared_names[kind]);
    csv_end_row(&csv);
    for (int row = 0; row < comparison->rows; row++) {
        const double optimal = comparison->optimal[row];
        const double regret = regret_of(dataset_problem(data), methods->objectives[row], optimal);
        csv_put_int(&csv, table ? table_row_line(data, comparison->split, row) : row);
        if (labelled)
            csv_put_text(&csv, table_row_label(data, comparison->split, row));
        csv_put_real(&csv, isfinite(regret) ? regret : NAN);
        csv_put_real(&csv, optimal);
        for (int kind = 0; kind < COMPARED_COUNT; kind++)
            if (methods[kind].objectives)
                csv_put_real(&csv, methods[kind].objectives[row]);
        csv_end_row(&csv);
    }
}
