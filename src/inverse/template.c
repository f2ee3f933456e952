#include "opo/inverse/template.h"

#include <ctype.h>
#include <strings.h>

#include "choice/choice_layout.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/decide/problem.h"
#include "opo/io/csv.h"
#include "opo/solve/dense.h"
#include "template_draft.h"

/* A budget counts as spent if this share of the rows is within this share of it. */
static const double MOST_ROWS = 0.9, NEARLY = 0.03;

/* A logarithmic or CES utility spends all that it has. Its budget is no constant if spending varies
 * by more than this share, and no column if this share of that is left over. */
static const double VARYING = 0.15, SAVED = 0.05;

enum { NAME_SIZE = 512 };

static bool is_budget(const char *name)
{
    return csv_same_name(name, "budget") || csv_same_name(name, "income") ||
           csv_same_name(name, "wealth");
}

static bool is_label(const struct preview_column *column)
{
    return column->index ||
           text_among(column->name, "id row index subject person customer household investor group "
                                    "round trial period time date day week month year");
}

/* Whether `name` is `stem` with one of the affixes before or after it. A separator or a digit must
 * part them, so that "pears" is not the price of "ears". */
static bool find_stem(const char *name, const char *const *affixes, char *stem)
{
    static const char separators[] = "_-. ";
    const size_t length = strlen(name);
    for (; *affixes; affixes++) {
        const size_t size = strlen(*affixes);
        if (length <= size)
            continue;
        const size_t gap = strspn(name + size, separators);
        if (strncasecmp(name, *affixes, size) == 0 && (gap || isdigit((unsigned char)name[size])))
            return snprintf(stem, NAME_SIZE, "%s", name + size + gap) > 0;
        if (strcasecmp(name + length - size, *affixes) == 0 &&
            strchr(separators, name[length - size - 1]))
            return snprintf(stem, NAME_SIZE, "%.*s", (int)(length - size - 1), name) > 0;
    }
    snprintf(stem, NAME_SIZE, "%s", name);
    return false;
}

static const char *const price_affixes[] = {"price", "cost", "p", NULL};
static const char *const amount_affixes[] = {"quantity", "amount", "qty", "x", "q", NULL};

static bool select_named(struct draft *draft, const char *list, struct column_list *selection)
{
    char *rest = arena_copy_text(&draft->arena, list);
    for (char *name; (name = strsep(&rest, ","));) {
        const struct preview_column *column =
            preview_find(&draft->preview, name + strspn(name, " "), draft->err);
        if (!column)
            return false;
        for (int i = 0; i < selection->count; i++)
            if (selection->columns[i] == column)
                return FAIL_USAGE(draft->err, "the column '%s' is named twice", column->name);
        selection->columns[selection->count++] = column;
    }
    return true;
}

static const struct preview_column *price_of(const struct preview *preview, const char *good)
{
    char wanted[NAME_SIZE], stem[NAME_SIZE];
    find_stem(good, amount_affixes, wanted);
    for (int c = 0; c < preview->column_count; c++)
        if (find_stem(preview->columns[c].name, price_affixes, stem) &&
            (csv_same_name(stem, wanted) || csv_same_name(stem, good)))
            return &preview->columns[c];
    return NULL;
}

static bool select_variables(struct draft *draft)
{
    const struct preview *preview = &draft->preview;
    const bool priced = template_is_priced(draft->request->kind);
    struct column_list *variables = &draft->variables;
    if (*draft->request->variables)
        return select_named(draft, draft->request->variables, variables);
    for (const struct preview_column *c = preview->columns;
         c < preview->columns + preview->column_count; c++) {
        char stem[NAME_SIZE];
        const bool good = !find_stem(c->name, price_affixes, stem) &&
                          (find_stem(c->name, amount_affixes, stem) || price_of(preview, c->name));
        if (priced ? !good : is_label(c) || is_budget(c->name) || (c->why && !c->broken))
            continue;
        if (c->why)
            return FAIL(draft->err, "%s", c->why);
        variables->columns[variables->count++] = c;
    }
    return variables->count > 0 ||
           FAIL(draft->err, "%s: cannot tell which columns are decisions; name them with %s",
                preview->path, priced ? "--variables and --prices" : "--variables");
}

/* The number of fewest digits that noise in a mean could have come from. */
static json_t *roundest(double mean)
{
    for (int digits = 1;; digits++) {
        json_t *number = rounded(mean, digits);
        if (fabs(json_real_value(number) - mean) <= NEARLY / 10 * fabs(mean) || digits == 3)
            return number;
        json_decref(number);
    }
}

static json_t *all_ones(const struct column_list *variables)
{
    json_t *ones = json_object();
    for (int i = 0; i < variables->count; i++)
        json_object_set_new(ones, variables->columns[i]->name, json_integer(1));
    return ones;
}

static bool select_prices(struct draft *draft, struct column_list *prices)
{
    const struct column_list *goods = &draft->variables;
    if (*draft->request->prices)
        return select_named(draft, draft->request->prices, prices) &&
               (prices->count == goods->count ||
                FAIL_USAGE(draft->err, "%d prices for %d variables", prices->count, goods->count));
    for (; prices->count < goods->count; prices->count++) {
        const char *good = goods->columns[prices->count]->name;
        const struct preview_column *price = price_of(&draft->preview, good);
        if (!price)
            return FAIL(draft->err, "%s: no price column matches '%s'; name them with --prices",
                        draft->preview.path, good);
        if (price->why)
            return FAIL(draft->err, "%s", price->why);
        prices->columns[prices->count] = price;
    }
    return true;
}

/* The budget is a column, or else the number `amount`. */
static bool is_spent(const struct draft *draft, const double *spending,
                     const struct preview_column *column, double amount)
{
    int near = 0;
    for (int r = 0; r < draft->preview.rows; r++) {
        const double budget = column ? column->values[r] : amount;
        near += fabs(spending[r] - budget) <= NEARLY * budget;
    }
    return near >= MOST_ROWS * draft->preview.rows;
}

static bool check_steady(const struct draft *draft, const double *spending, double mean)
{
    double squares = 0, least = INFINITY;
    for (int r = 0; r < draft->preview.rows; r++) {
        squares += (spending[r] - mean) * (spending[r] - mean) / draft->preview.rows;
        least = MIN(least, spending[r]);
    }
    return sqrt(squares) <= VARYING * mean ||
           FAIL(draft->err,
                "%s: the rows spend from %.4g to %.4g; add a column 'budget' with what each "
                "spends, or name it with --budget",
                draft->preview.path, least, dense_largest(spending, draft->preview.rows));
}

/* A given budget; else a column with a telling name; else what every row spends; else an unknown.
 * A budget that is known takes the place of each row's spending. Gives its formula, or NULL. */
static const char *add_spending(struct draft *draft, json_t *prices, double *spending)
{
    const struct preview *preview = &draft->preview;
    const char *given = draft->request->budget;
    for (int c = 0; !*given && c < preview->column_count; c++)
        given = is_budget(preview->columns[c].name) ? preview->columns[c].name : given;
    double amount = 0;
    for (int r = 0; r < preview->rows; r++)
        amount += spending[r] / preview->rows;
    const bool named = *given && !text_to_real(given, &amount);
    const struct preview_column *column = named ? preview_find(preview, given, draft->err) : NULL;
    const bool insatiable = draft->request->kind != TEMPLATE_BUDGET;
    if ((named && !column) || (insatiable && !*given && !check_steady(draft, spending, amount)))
        return NULL;
    const double share = column && insatiable && amount > 0 && amount < (1 - SAVED) * column->mean
                             ? amount / column->mean
                             : 1;
    const bool spent = is_spent(draft, spending, column, amount);
    json_t *budget =
        column && share < 1
            ? json_sprintf("%.3g*%s", share, formula_quoted(&draft->arena, column->name))
        : column ? json_string(column->name)
        : *given ? json_real(amount)
        : spent  ? roundest(amount)
                 : add_unknown(draft, "total", "budget", 0,
                               2 * dense_largest(spending, preview->rows), fabs(amount));
    for (int r = 0; (column || json_is_number(budget)) && r < preview->rows; r++)
        spending[r] = column ? share * column->values[r] : json_number_value(budget);
    const char *text = json_string_value(budget);
    const char *formula = !text ? arena_format(&draft->arena, "%.17g", json_number_value(budget))
                          : share < 1 ? arena_copy_text(&draft->arena, text)
                                      : formula_quoted(&draft->arena, text);
    json_array_append_new(draft->constraints, json_pack("{ss sO so}", "name", "spending", "linear",
                                                        prices, spent ? "equals" : "max", budget));
    return formula;
}

static bool draft_budget(struct draft *draft)
{
    const struct preview *preview = &draft->preview;
    struct column_list prices = {0};
    double spending[PREVIEW_MAX_ROWS] = {0};
    if (!select_prices(draft, &prices))
        return false;
    json_auto_t *names = json_object();
    for (int i = 0; i < prices.count; i++) {
        const struct preview_column *good = draft->variables.columns[i], *price = prices.columns[i];
        json_object_set_new(names, good->name, json_string(price->name));
        for (int r = 0; r < preview->rows; r++)
            spending[r] += good->values[r] * price->values[r];
    }
    json_object_set_new(draft->root, "lower", json_integer(0));
    if (draft->request->kind == TEMPLATE_BUDGET)
        draft_quadratic_utility(draft, &prices);
    const char *budget = add_spending(draft, names, spending);
    return budget && (draft->request->kind == TEMPLATE_BUDGET ||
                      draft_concave_utility(draft, &prices, spending, budget));
}

static double covariance(const struct preview_column *a, const struct preview_column *b, int rows)
{
    double sum = 0;
    for (int r = 0; r < rows; r++)
        sum += (a->values[r] - a->mean) * (b->values[r] - b->mean);
    return sum / MAX(rows - 1, 1);
}

static bool draft_portfolio(struct draft *draft)
{
    const struct column_list *assets = &draft->variables;
    const bool known = *draft->request->returns;
    const struct preview_column *history[PREVIEW_MAX_COLUMNS]; /* each asset's past returns */
    struct preview past = {0};
    if (known && !preview_load(&past, draft->request->returns, &draft->arena, draft->err))
        return false;
    for (int i = 0; known && i < assets->count; i++)
        if (!(history[i] = preview_find(&past, assets->columns[i]->name, draft->err)))
            return false;
    double total = 0;
    for (int i = 0; i < assets->count; i++)
        total += assets->columns[i]->mean;
    if (fabs(total - 1) > 0.25)
        return FAIL(draft->err,
                    "%s: the rows sum to %.4g on average; a portfolio's shares sum to 1",
                    draft->preview.path, total);
    json_t *gains = json_object(), *risks = json_object();
    for (int i = 0; i < assets->count; i++) {
        const char *name = assets->columns[i]->name;
        const double mean = known ? history[i]->mean : 0;
        const double spread = known ? 2 * sqrt(covariance(history[i], history[i], past.rows)) : 2;
        json_object_set_new(
            gains, name,
            i ? add_unknown(draft, "return", name, mean - spread, mean + spread, mean)
              : rounded(mean, 6));
        json_t *row = json_object();
        for (int j = 0; j < assets->count; j++)
            if (known || i == j)
                json_object_set_new(
                    row, assets->columns[j]->name,
                    rounded(known ? 2 * covariance(history[i], history[j], past.rows) : 2, 12));
        json_object_set_new(risks, name, row);
    }
    json_object_update_new(draft->root, json_pack("{si si}", "lower", 0, "upper", 1));
    json_array_append_new(draft->objectives, json_pack("{ss ss so}", "name", "return", "sense",
                                                       "max", "linear", gains));
    json_array_append_new(draft->objectives, json_pack("{ss ss so}", "name", "variance", "sense",
                                                       "min", "quadratic", risks));
    json_array_append_new(draft->constraints, json_pack("{ss so si}", "name", "invested", "linear",
                                                        all_ones(assets), "equals", 1));
    return true;
}

static bool draft_linear(struct draft *draft)
{
    const struct column_list *variables = &draft->variables;
    json_t *costs = json_object(), *lower = json_object(), *upper = json_object();
    for (int i = 0; i < variables->count; i++) {
        const struct preview_column *column = variables->columns[i];
        const int lean = column->mean - column->min <= column->max - column->mean ? 1 : -1;
        const double ratio =
            (variables->columns[0]->max - variables->columns[0]->min) / (column->max - column->min);
        const double unit = isnormal(ratio) ? ratio : 1;
        json_object_set_new(costs, column->name,
                            i ? add_unknown(draft, "cost", column->name, -10 * MAX(unit, 1),
                                            10 * MAX(unit, 1), lean * unit)
                              : json_integer(lean));
        json_object_set_new(lower, column->name, rounded(column->min, 6));
        json_object_set_new(upper, column->name, rounded(column->max, 6));
    }
    double least = INFINITY, most = -INFINITY;
    for (int r = 0; r < draft->preview.rows; r++) {
        double total = 0;
        for (int i = 0; i < variables->count; i++)
            total += variables->columns[i]->values[r];
        least = MIN(least, total);
        most = MAX(most, total);
    }
    json_object_update_new(draft->root, json_pack("{so so}", "lower", lower, "upper", upper));
    json_array_append_new(draft->objectives,
                          json_pack("{ss ss so}", "name", "cost", "sense", "min", "linear", costs));
    json_array_append_new(draft->constraints,
                          json_pack("{ss so so so}", "name", "total", "linear", all_ones(variables),
                                    "min", rounded(least, 6), "max", rounded(most, 6)));
    return true;
}

static const struct {
    bool (*draft)(struct draft *draft);
    const char *description;
} templates[] = {
    {draft_budget, "A concave quadratic utility under a budget. The first good's value is fixed at "
                   "1, as only ratios show in choices."},
    {draft_budget, "A Cobb-Douglas utility above subsistence amounts. What the budget leaves after "
                   "those is spent in fixed shares, which sum to 1."},
    {draft_budget,
     "A CES utility under a budget, with weights that sum to 1. The elasticity of substitution is "
     "1/(1 - rho): rho is 0 for Cobb-Douglas, and near 1 for perfect substitutes."},
    {draft_portfolio, "Return against variance, from past returns if given and else with equal, "
                      "independent risks. The first return is fixed, as only differences show."},
    {draft_linear, "Linear costs. The first is fixed, as only ratios show. The bounds and the "
                   "constraint are the range of the data: put the real ones in their place."},
};

static bool fill(struct draft *draft)
{
    if (!preview_load(&draft->preview, draft->request->path, &draft->arena, draft->err))
        return false;
    if (!select_variables(draft))
        return false;
    for (int i = 0; i < draft->variables.count; i++)
        if (json_array_append_new(json_object_get(draft->root, "variables"),
                                  json_string(draft->variables.columns[i]->name)) != 0)
            return FAIL(draft->err, "%s: the header is not UTF-8 text", draft->preview.path);
    return templates[draft->request->kind].draft(draft);
}

static bool make_from_numbers(const struct template_request *request, json_t *root,
                              struct error *err)
{
    struct draft draft = {request,
                          .root = root,
                          .unknowns = json_object(),
                          .objectives = json_array(),
                          .constraints = json_array(),
                          .err = err};
    json_object_set_new(root, "description", json_string(templates[request->kind].description));
    const bool filled = fill(&draft);
    json_object_update_new(root, json_pack("{so so so}", "unknowns", draft.unknowns, "objectives",
                                           draft.objectives, "constraints", draft.constraints));
    arena_done(&draft.arena);
    return filled;
}

json_t *template_make(const struct template_request *request, struct error *err)
{
    json_auto_t *root = json_pack("{ss si ss s[]}", "format", PROBLEM_FORMAT, "version",
                                  PROBLEM_VERSION, "description", "", "variables");
    const bool filled = (request->kind == TEMPLATE_CHOICE ? choice_template
                                                          : make_from_numbers)(request, root, err);
    /* Columns can clash with the names that a template makes up, so it is read back. */
    OWNED(free) char *text = filled ? checked(json_dumps(root, 0), err) : NULL;
    OWNED(problem_delete)
    struct problem *problem =
        text ? problem_parse(text, strlen(text), "the new problem", err) : NULL;
    if (!problem)
        return NULL;
    json_object_set_new(root, "version", json_integer(problem_version(problem)));
    return TAKE(root);
}
