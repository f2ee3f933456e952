/* Logarithmic and power terms of objectives. With z = x − origin, they are
 *
 *     weight · log z,   weight · z^exponent,   weight · (z^exponent − 1) / exponent,
 *
 * the last being the isoelastic utility (Box and Cox 1964), which at 0 is the first. */
#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/decide/problem.h"

#include <math.h>

double problem_factor(const struct problem *problem, int objective, const double *weights)
{
    const double weight = weights ? weights[objective] : 1;
    return problem->objectives[objective].maximise ? -weight : weight;
}

static double value_of(const struct formula *formula, const struct situation *situation)
{
    return formula_value(formula, situation->unknowns, situation->signals);
}

struct power_term term_power(const struct term *term, struct situation situation)
{
    const double weight = value_of(term->weight, &situation);
    const double exponent = value_of(term->exponent, &situation);
    return (struct power_term){term->variable,
                               term->kind == TERM_POWER ? weight * exponent : weight, exponent,
                               .origin = value_of(term->origin, &situation)};
}

int problem_build_terms(const struct problem *problem, struct situation situation,
                        struct power_term *powers)
{
    int wrong = -1;
    for (int t = problem->term_count - 1; t >= 0; t--) {
        const struct term *term = &problem->terms[t];
        powers[t] = term_power(term, situation);
        if (problem_factor(problem, term->objective, NULL) * powers[t].scale *
                (powers[t].exponent - 1) <
            0)
            wrong = t;
        powers[t].scale *= problem_factor(problem, term->objective, situation.weights);
    }
    return wrong;
}

double term_value(const struct term *term, struct situation situation, const double *x)
{
    const double weight = value_of(term->weight, &situation),
                 exponent = value_of(term->exponent, &situation);
    const double z = MAX(x[term->variable] - value_of(term->origin, &situation), 0);
    if (weight == 0)
        return 0;
    if (term->kind == TERM_POWER)
        return weight * pow(z, exponent);
    return weight * (exponent == 0 ? log(z) : expm1(exponent * log(z)) / exponent);
}

void term_add_slopes(const struct term *term, const struct power_term *power,
                     struct situation situation, double factor, double *sums, int stride)
{
    const double *unknowns = situation.unknowns, *signals = situation.signals;
    const bool plain = term->kind == TERM_POWER;
    formula_add_slopes(term->weight, unknowns, signals,
                       factor * power->power * (plain ? power->exponent : 1), sums, stride);
    formula_add_slopes(term->origin, unknowns, signals, -power->curvature, sums, stride);
    if (term->kind == TERM_LOG)
        return;
    const double by_scale = plain ? factor * value_of(term->weight, &situation) : 0;
    formula_add_slopes(term->exponent, unknowns, signals,
                       power->power * (power->scale * log(power->distance) + by_scale), sums,
                       stride);
}

bool term_explain(const struct problem *problem, const struct term *term,
                  struct situation situation, struct error *err)
{
    const struct objective *objective = &problem->objectives[term->objective];
    const double weight = value_of(term->weight, &situation),
                 exponent = value_of(term->exponent, &situation);
    error_set(err, "%s: not %s: to %s '%s' it must curve %s, and with the weight %g", term->place,
              objective->maximise ? "concave" : "convex",
              objective->maximise ? "maximise" : "minimise", objective->name,
              objective->maximise ? "downwards" : "upwards", weight);
    if (term->kind != TERM_LOG)
        text_append(err->message, sizeof err->message, " and the exponent %g", exponent);
    text_append(err->message, sizeof err->message, " it does not");
    return false;
}
