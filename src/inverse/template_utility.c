/* The utilities of the templates for a consumer. */
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/decide/formula.h"
#include "opo/solve/dense.h"
#include "template_draft.h"

/* A good of no weight is never bought, and so gives a search no slope. A CES weight goes as the
 * good's amount to the power 1 − rho. */
static const double LEAST_SHARE = 1e-9, LEAST_CES_WEIGHT = 1e-30;

/* Among this share of the poorest rows, an outlier has less than that share of the others' least.
 */
static const double POOREST = 0.05, OUTLYING = 0.7;

enum { MOST_SCALED = 100 }; /* goods, as each one's formula then names them all */

/* Prices this many times apart are taken to be of goods in other units. */
static const double OTHER_UNIT = 20;

/* At an optimum, marginal utilities are in the ratio of the prices, which so gives each its unit.
 */
void draft_quadratic_utility(struct draft *draft, const struct column_list *prices)
{
    json_t *linear = json_object(), *quadratic = json_object();
    for (int i = 0; i < draft->variables.count; i++) {
        const struct preview_column *good = draft->variables.columns[i];
        const double ratio = prices->columns[i]->mean / prices->columns[0]->mean;
        const double unit = isnormal(ratio) ? fabs(ratio) : 1;
        const double slope = unit / (good->max > 0 ? good->max : 1);
        json_object_set_new(linear, good->name,
                            i ? add_unknown(draft, "value", good->name, 0, 100 * unit, unit)
                              : json_integer(1));
        json_t *curvature =
            add_unknown(draft, "curvature", good->name, -200 * slope, -1e-3 * slope, -slope);
        json_object_set_new(quadratic, good->name, json_pack("{so}", good->name, curvature));
    }
    json_array_append_new(draft->objectives,
                          json_pack("{ss ss so so}", "name", "utility", "sense", "max", "linear",
                                    linear, "quadratic", quadratic));
}

/* Weights that sum to 1 and start at the mean budget shares. The largest is 1 less the others, as
 * it is the least likely to fall below zero. */
static json_t *add_weights(struct draft *draft, const struct column_list *prices,
                           const char *prefix, double least)
{
    const struct column_list *goods = &draft->variables;
    double costs[PREVIEW_MAX_COLUMNS] = {0}, total = 0;
    int largest = 0;
    for (int i = 0; i < goods->count; i++) {
        for (int r = 0; r < draft->preview.rows; r++)
            costs[i] += fabs(goods->columns[i]->values[r] * prices->columns[i]->values[r]);
        total += costs[i];
        largest = costs[i] >= costs[largest] ? i : largest;
    }
    json_t *weights = json_array(), *rest = json_string("1");
    for (int i = 0; i < goods->count; i++) {
        if (i == largest)
            continue;
        json_t *name = add_unknown(draft, prefix, goods->columns[i]->name, least, 1,
                                   total > 0 ? MAX(costs[i] / total, least) : 1.0 / goods->count);
        json_auto_t *before = rest;
        rest = json_sprintf("%s - %s", json_string_value(before),
                            formula_quoted(&draft->arena, json_string_value(name)));
        json_array_append_new(weights, name);
    }
    json_array_insert_new(weights, (size_t)largest, rest);
    return weights;
}

/* How far from the least amounts bought towards the mean ones every budget reaches. Each budget's
 * share of the mean amounts goes to `wealths`, in rising order. */
static double affordable_share(const struct draft *draft, const struct column_list *prices,
                               const double *budgets, double *wealths)
{
    double share = 1;
    for (int r = 0; r < draft->preview.rows; r++) {
        double least = 0, more = 0;
        for (int i = 0; i < prices->count; i++) {
            const struct preview_column *good = draft->variables.columns[i];
            least += prices->columns[i]->values[r] * good->min;
            more += prices->columns[i]->values[r] * (good->mean - good->min);
        }
        share = more > 0 ? MIN(share, (0.99 * budgets[r] - least) / more) : share;
        wealths[r] = least + more > 0 ? budgets[r] / (least + more) : 1;
    }
    dense_sort(wealths, draft->preview.rows);
    return share;
}

/* A row that cannot afford the subsistence amounts buys them in proportion. */
static void scale_origins(struct draft *draft, const struct column_list *prices, const char *budget,
                          json_t *terms)
{
    json_auto_t *cost = json_string("");
    for (int i = 0; i < prices->count; i++) {
        const json_t *term = json_object_get(terms, draft->variables.columns[i]->name);
        json_auto_t *before = cost;
        cost = json_sprintf(
            "%s%s%s*%s", json_string_value(before), i ? " + " : "",
            formula_quoted(&draft->arena, prices->columns[i]->name),
            formula_quoted(&draft->arena, json_string_value(json_object_get(term, "origin"))));
    }
    for (int i = 0; i < prices->count; i++) {
        json_t *term = json_object_get(terms, draft->variables.columns[i]->name);
        json_object_set_new(
            term, "origin",
            json_sprintf(
                "%s / max(1, (%s) / (0.999*%s))",
                formula_quoted(&draft->arena, json_string_value(json_object_get(term, "origin"))),
                json_string_value(cost), budget));
    }
}

/* Grams beside kilograms would need weights 1000^rho apart, so such a good is counted in a unit
 * that costs about as much as the first good. */
static json_t *ces_weight(struct draft *draft, json_t *weight, const struct column_list *prices,
                          int good)
{
    const double ratio = fabs(prices->columns[0]->mean / prices->columns[good]->mean);
    if (!isnormal(ratio) || MAX(ratio, 1 / ratio) < OTHER_UNIT)
        return json_incref(weight);
    const char *text = json_string_value(weight);
    const bool remainder = *text == '1';
    return json_sprintf(remainder ? "(%s) / %g^rho" : "%s / %g^rho",
                        remainder ? text : formula_quoted(&draft->arena, text),
                        pow(10, round(log10(ratio))));
}

/* No subsistence amounts in their ranges are beyond a row's budget, unless that is an outlier.
 * Those below zero let a good go unbought. */
bool draft_concave_utility(struct draft *draft, const struct column_list *prices,
                           const double *budgets, const char *budget)
{
    const bool ces = draft->request->kind == TEMPLATE_CES;
    if (prices->count < 2)
        return FAIL(draft->err, "%s: this utility needs two goods or more", draft->preview.path);
    json_auto_t *weights =
        add_weights(draft, prices, ces ? "weight" : "share", ces ? LEAST_CES_WEIGHT : LEAST_SHARE);
    json_t *terms = json_object();
    double wealths[PREVIEW_MAX_ROWS] = {0};
    const double affordable = affordable_share(draft, prices, budgets, wealths);
    const bool outliers = !ces && prices->count <= MOST_SCALED &&
                          *wealths < OUTLYING * wealths[(int)(POOREST * draft->preview.rows)];
    const double share = outliers ? 1 : affordable;
    for (int i = 0; i < prices->count; i++) {
        const struct preview_column *good = draft->variables.columns[i];
        const double most = MAX(good->min + share * (good->mean - good->min), 0);
        json_t *other =
            ces ? json_string("rho")
                : add_unknown(draft, "subsistence", good->name, -fabs(good->max), most, 0);
        json_t *weight = json_array_get(weights, (size_t)i);
        json_object_set_new(
            terms, good->name,
            json_pack("{so so}", "weight",
                      ces ? ces_weight(draft, weight, prices, i) : json_incref(weight),
                      ces ? "exponent" : "origin", other));
    }
    if (outliers)
        scale_origins(draft, prices, budget, terms);
    if (ces)
        json_object_set_new(draft->unknowns, "rho",
                            json_pack("{si sf si}", "min", -20, "max", 0.99, "start", 0));
    json_array_append_new(draft->objectives, json_pack("{ss ss so}", "name", "utility", "sense",
                                                       "max", ces ? "isoelastic" : "log", terms));
    return true;
}
