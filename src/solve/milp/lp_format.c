/* The CPLEX LP format, as CPLEX, Gurobi, HiGHS, SCIP and PuLP write it. GLPK's own reader refuses
 * much of that: brackets in names, constants, ranges, squares, and keywords after a blank. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "formats.h"
#include "lp_tokens.h"

enum { OBJECTIVE = -1 };

struct lp_parser {
    struct lp_scanner token;
    struct milp *milp;
    int last_line; /* of the token before */
    struct error *err;
};

static void advance(struct lp_parser *parser)
{
    parser->last_line = parser->token.line;
    lp_scan(&parser->token);
}

static bool skip(struct lp_parser *parser, int kind)
{
    const bool there = parser->token.kind == kind;
    if (there)
        advance(parser);
    return there;
}

static bool in_section(const struct lp_parser *parser)
{
    return parser->token.kind != TOKEN_SECTION && parser->token.kind != TOKEN_EOF;
}

static bool at_comparison(const struct lp_parser *parser)
{
    const int kind = parser->token.kind;
    return kind == '<' || kind == '>' || kind == '=';
}

static bool expected(struct lp_parser *parser, const char *what)
{
    if (!parser->token.starts_line)
        return FAIL(parser->err, "expected %s, not '%.40s'", what, parser->token.text);
    parser->token.line = parser->last_line ? parser->last_line : parser->token.line;
    return FAIL(parser->err, "expected %s after this line, not '%.40s'", what, parser->token.text);
}

/* Gives whether there was any. */
static bool read_signs(struct lp_parser *parser, double *sign)
{
    bool any = false;
    for (*sign = 1; parser->token.kind == '+' || parser->token.kind == '-'; advance(parser)) {
        *sign *= parser->token.kind == '-' ? -1 : 1;
        any = true;
    }
    return any;
}

static bool read_number(struct lp_parser *parser, double *value)
{
    read_signs(parser, value);
    *value *= parser->token.number;
    return skip(parser, TOKEN_NUMBER);
}

static bool read_variable(struct lp_parser *parser, int *variable)
{
    if (parser->token.kind != TOKEN_NAME)
        return expected(parser, "a variable");
    *variable = milp_find(parser->milp, parser->token.text);
    if (*variable < 0)
        *variable = milp_add_variable(parser->milp, parser->token.text);
    advance(parser);
    return *variable >= 0 || FAIL_MEMORY(parser->err);
}

/* Multiplies `value` by the number here, if there is one. */
static bool read_factor(struct lp_parser *parser, double *value)
{
    if (parser->token.kind != TOKEN_NUMBER)
        return true;
    if (parser->token.number > MILP_LARGEST)
        return FAIL(parser->err, "%s is too large; the limit is %g", parser->token.text,
                    MILP_LARGEST);
    *value *= parser->token.number;
    advance(parser);
    return true;
}

/* [ 2 x ^ 2 + x * y ] / 2, after its first bracket. */
static bool read_squares(struct lp_parser *parser, double sign)
{
    struct milp *milp = parser->milp;
    const int before = milp->square_count;
    while (!skip(parser, ']')) {
        double value, power;
        int first = 0, second = 0;
        if (!read_signs(parser, &value) && milp->square_count > before)
            return expected(parser, "+, - or ]");
        if (!read_factor(parser, &value) || !read_variable(parser, &first))
            return false;
        if (skip(parser, '^') && read_number(parser, &power) && power == 2)
            second = first;
        else if (!skip(parser, '*'))
            return expected(parser, "^ 2, or * and a variable");
        else if (!read_variable(parser, &second))
            return false;
        milp_add_square(milp, first, second, sign * value / 2);
    }
    double divisor;
    return (skip(parser, '/') && read_number(parser, &divisor) && divisor == 2) ||
           expected(parser, "/ 2 after the squares");
}

static void add_term(struct milp *milp, int row, int variable, double value)
{
    if (row != OBJECTIVE) {
        milp_add_term(milp, row, variable, value);
        return;
    }
    milp->variables[variable].cost += value;
    milp->variables[variable].priced = true;
}

/* Adds a sum's terms to a row or to the objective, and its bare numbers to `constant`. */
static bool read_sum(struct lp_parser *parser, int row, double *constant)
{
    double value;
    for (bool first = true; in_section(parser) && !at_comparison(parser); first = false) {
        if (!read_signs(parser, &value) && !first)
            break;
        if (skip(parser, '[')) {
            if (row != OBJECTIVE)
                return FAIL(parser->err, "quadratic constraints are not supported");
            if (!read_squares(parser, value))
                return false;
            continue;
        }
        const bool number = parser->token.kind == TOKEN_NUMBER;
        int variable = 0;
        if (!read_factor(parser, &value))
            return false;
        if (number && !skip(parser, '*') && parser->token.kind != TOKEN_NAME)
            *constant += value;
        else if (!read_variable(parser, &variable))
            return false;
        else
            add_term(parser->milp, row, variable, value);
    }
    return true;
}

/* Sets the ends for "x comparison value", or for "value comparison x" if `reversed`. */
static bool limit(struct lp_parser *parser, int comparison, bool reversed, double value,
                  double *lower, double *upper)
{
    if (comparison != (reversed ? '>' : '<'))
        *lower = value;
    if (comparison != (reversed ? '<' : '>'))
        *upper = value;
    if (ends_are_reachable(*lower, *upper, parser->err))
        return true;
    parser->token.line = parser->last_line;
    return false;
}

/* An optional "number comparison" before a sum or a variable. Gives the comparison, or 0. */
static int read_left_end(struct lp_parser *parser, double *value)
{
    const int kind = parser->token.kind;
    if (kind != TOKEN_NUMBER && kind != '+' && kind != '-')
        return 0;
    struct lp_parser ahead = *parser;
    if (!read_number(&ahead, value) || !at_comparison(&ahead))
        return 0;
    const int comparison = ahead.token.kind;
    advance(&ahead);
    *parser = ahead;
    return comparison;
}

/* "comparison number", which ends its line. */
static bool read_right_end(struct lp_parser *parser, double constant, double *lower, double *upper)
{
    const int comparison = parser->token.kind;
    double value;
    advance(parser);
    if (read_number(parser, &value) &&
        (parser->token.starts_line || parser->token.kind == TOKEN_LABEL))
        return limit(parser, comparison, false, value - constant, lower, upper);
    if (parser->token.kind == '-' && *parser->token.rest == '>')
        return FAIL(parser->err, "indicator constraints are not supported");
    parser->token.line = parser->last_line;
    return FAIL(parser->err, "write variables on the left and one number on the right, as in "
                             "x - 2 y <= 0.5");
}

static bool read_constraint(struct lp_parser *parser)
{
    struct milp *milp = parser->milp;
    const char *name = parser->token.kind == TOKEN_LABEL ? parser->token.text : NULL;
    const int number = milp_add_row(milp, name, -INFINITY, INFINITY);
    if (number < 0)
        return FAIL_MEMORY(parser->err);
    struct milp_row *row = &milp->rows[number];
    skip(parser, TOKEN_LABEL);
    double left, constant = 0;
    const int comparison = read_left_end(parser, &left);
    if (!read_sum(parser, number, &constant) ||
        (comparison && !limit(parser, comparison, true, left - constant, &row->lower, &row->upper)))
        return false;
    if (at_comparison(parser))
        return read_right_end(parser, constant, &row->lower, &row->upper);
    return (comparison && parser->token.starts_line) || expected(parser, "+, -, <=, >= or =");
}

static bool read_bound(struct lp_parser *parser)
{
    double left;
    int number = 0;
    const int comparison = read_left_end(parser, &left);
    if (!read_variable(parser, &number))
        return false;
    struct milp_variable *x = &parser->milp->variables[number];
    x->bounded = true;
    if (comparison && !limit(parser, comparison, true, left, &x->lower, &x->upper))
        return false;
    if (at_comparison(parser))
        return read_right_end(parser, 0, &x->lower, &x->upper);
    if (comparison)
        return true;
    x->lower = -INFINITY;
    x->upper = INFINITY;
    return (!strcasecmp(parser->token.text, "free") && skip(parser, TOKEN_NAME)) ||
           expected(parser, "<=, >=, = or free");
}

static bool read_whole(struct lp_parser *parser, bool binary)
{
    int number = 0;
    if (!read_variable(parser, &number))
        return false;
    parser->milp->variables[number].integer = true;
    parser->milp->variables[number].binary |= binary;
    return true;
}

/* Text that does not count must hold no constraint, which would be lost without a word. */
static bool pass_over(struct lp_parser *parser)
{
    if (at_comparison(parser))
        return FAIL(parser->err, "a constraint that is not between Subject To and End");
    advance(parser);
    return true;
}

static bool read_objective(struct lp_parser *parser)
{
    skip(parser, TOKEN_LABEL);
    return read_sum(parser, OBJECTIVE, &parser->milp->constant) &&
           (!in_section(parser) || expected(parser, "+, - or Subject To"));
}

static bool read_section(struct lp_parser *parser, enum lp_section section, bool with_objective)
{
    char title[32];
    snprintf(title, sizeof title, "%s", parser->token.text);
    skip(parser, section == LP_START ? -1 : TOKEN_SECTION);
    bool ok = true;
    while (ok && in_section(parser)) {
        if (section == LP_UNSUPPORTED) {
            parser->token.line = parser->last_line;
            return FAIL(parser->err, "a %s section is not supported", title);
        }
        if (section == LP_CONSTRAINTS)
            ok = read_constraint(parser);
        else if (section == LP_BOUNDS)
            ok = read_bound(parser);
        else if (section == LP_GENERAL || section == LP_BINARY)
            ok = read_whole(parser, section == LP_BINARY);
        else if (with_objective && section != LP_START && section != LP_END)
            ok = read_objective(parser);
        else
            ok = pass_over(parser);
    }
    return ok;
}

bool lp_format_read(struct milp *milp, const char *text, bool with_objective, int *line,
                    struct error *err)
{
    struct lp_parser parser = {{milp, text}, milp, .err = err};
    bool seen[LP_END + 1] = {0};
    advance(&parser);
    bool ok = read_section(&parser, LP_START, with_objective);
    while (ok && parser.token.kind != TOKEN_EOF) {
        if (seen[LP_END] && parser.token.section == LP_END) {
            ok = FAIL(err, "a second End; if the first is a variable, indent it");
            break;
        }
        const enum lp_section section = seen[LP_END] ? LP_END : parser.token.section;
        seen[section] = true;
        ok = read_section(&parser, section, with_objective);
    }
    milp->maximise = seen[LP_MAXIMISE];
    *line = ok ? 0 : parser.token.line;
    if (!ok)
        return false;
    if (with_objective ? !seen[LP_MINIMISE] && !seen[LP_MAXIMISE] : !seen[LP_CONSTRAINTS])
        return FAIL(err, "no line says %s, as in a CPLEX LP file",
                    with_objective ? "Minimize or Maximize" : "Subject To");
    return seen[LP_END] || FAIL(err, "no line says End; the file may be cut off");
}
