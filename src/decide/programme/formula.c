/* Formulas are read by recursive descent,
 *
 *     sum = product {(+ | -) product}        product = factor {(* | /) factor}
 *     factor = (+ | -) factor | atom [(^ | **) factor]
 *     atom = number | name | 'name' | `name` | (sum) | function(sum {, sum})
 *
 * and differentiated in reverse mode (Griewank and Walther 2008), in time linear in their length.
 */
#include "opo/decide/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "opo/base/macros.h"

static const struct {
    const char *name;
    enum formula_op op;
} functions[] = {{"log", FORMULA_LOG},   {"ln", FORMULA_LOG},  {"exp", FORMULA_EXP},
                 {"sqrt", FORMULA_SQRT}, {"abs", FORMULA_ABS}, {"min", FORMULA_MIN},
                 {"max", FORMULA_MAX}};

struct formula_parser {
    const char *at;
    int depth, count;
    struct formula_step *steps;
    struct arena *arena;
    struct error *err;
};

static bool is_binary(enum formula_op op)
{
    return op >= FORMULA_ADD;
}

static size_t name_length(const char *text)
{
    const unsigned char *letters = (const unsigned char *)text;
    size_t length = 0;
    /* The signs − × · ÷ and the no-break space, which come with pasted text, are no letters. */
    for (; letters[length] >= 0x80 || isalpha(letters[length]) || text[length] == '_' ||
           (length > 0 && (isdigit(letters[length]) || text[length] == '.'));
         length++) {
        static const char *const signs[] = {"−", "×", "·", "÷", "\u00a0"};
        for (int i = 0; letters[length] >= 0x80 && i < COUNT_OF(signs); i++)
            if (strncmp(text + length, signs[i], strlen(signs[i])) == 0)
                return length;
    }
    return length;
}

bool formula_is_plain_name(const char *name)
{
    return *name && !name[name_length(name)];
}

const char *formula_quoted(struct arena *arena, const char *name)
{
    const char *quote = formula_is_plain_name(name) ? "" : strchr(name, '\'') ? "`" : "'";
    return arena_format(arena, "%s%s%s", quote, name, quote);
}

static bool accept(struct formula_parser *parser, const char *sign)
{
    parser->at += strspn(parser->at, " \t\r\n");
    const bool found = strncmp(parser->at, sign, strlen(sign)) == 0;
    parser->at += found ? strlen(sign) : 0;
    return found;
}

static bool emit(struct formula_parser *parser, struct formula_step step)
{
    if (parser->count == FORMULA_MAX_STEPS)
        return FAIL(parser->err, "more than %d numbers, names and operations", FORMULA_MAX_STEPS);
    parser->steps[parser->count++] = step;
    return true;
}

/* Reads an operation's last operand. Its first, if it has two, was read last. */
static bool operate(struct formula_parser *parser, enum formula_op op,
                    bool (*operand)(struct formula_parser *))
{
    const int first = parser->count - 1;
    return operand(parser) &&
           emit(parser, (struct formula_step){op, .index = is_binary(op) ? first : 0});
}

static bool parse_sum(struct formula_parser *parser);

static bool parse_closing(struct formula_parser *parser)
{
    return accept(parser, ")") || FAIL(parser->err, "expected an operator or ')'");
}

static bool parse_call(struct formula_parser *parser, const char *name, size_t length)
{
    for (int i = 0; i < COUNT_OF(functions); i++) {
        if (strlen(functions[i].name) != length || strncmp(functions[i].name, name, length) != 0)
            continue;
        const enum formula_op op = functions[i].op;
        if (!is_binary(op))
            return operate(parser, op, parse_sum) && parse_closing(parser);
        bool ok = parse_sum(parser);
        while (ok && accept(parser, ","))
            ok = operate(parser, op, parse_sum);
        return ok && parse_closing(parser);
    }
    parser->at = name;
    return FAIL(parser->err, "'%.*s' is no function; there are log, exp, sqrt, abs, min and max",
                (int)MIN(length, 40), name);
}

static bool emit_name(struct formula_parser *parser, const char *name, size_t length)
{
    char *copy = checked(ARENA_ARRAY(parser->arena, char, length + 1), parser->err);
    return copy &&
           emit(parser, (struct formula_step){FORMULA_SIGNAL, .name = memcpy(copy, name, length)});
}

static bool parse_atom(struct formula_parser *parser)
{
    if (accept(parser, "("))
        return parse_sum(parser) && parse_closing(parser);
    const char *start = parser->at;
    if (*start == '\'' || *start == '`') {
        const size_t length = strcspn(start + 1, (char[]){*start, '\0'});
        if (length == 0 || !start[1 + length])
            return FAIL(parser->err, "expected a name and a closing quote");
        parser->at += length + 2;
        return emit_name(parser, start + 1, length);
    }
    if (isdigit((unsigned char)start[*start == '.'])) {
        char *end;
        const double number = strtod(start, &end);
        if (isinf(number))
            return FAIL(parser->err, "the number is too large");
        parser->at = end;
        return emit(parser, (struct formula_step){FORMULA_NUMBER, .number = number});
    }
    const size_t length = name_length(start);
    if (length == 0)
        return FAIL(parser->err, "expected a number, a name or '('");
    parser->at += length;
    return accept(parser, "(") ? parse_call(parser, start, length)
                               : emit_name(parser, start, length);
}

/* Every cycle of the grammar passes here. */
static bool parse_factor(struct formula_parser *parser)
{
    if (parser->depth++ > FORMULA_MAX_DEPTH)
        return FAIL(parser->err, "nested more than %d deep", FORMULA_MAX_DEPTH);
    bool ok;
    if (accept(parser, "-"))
        ok = operate(parser, FORMULA_NEGATE, parse_factor);
    else if (accept(parser, "+"))
        ok = parse_factor(parser);
    else if ((ok = parse_atom(parser)) && (accept(parser, "^") || accept(parser, "**")))
        ok = operate(parser, FORMULA_POWER, parse_factor);
    parser->depth--;
    return ok;
}

static bool parse_product(struct formula_parser *parser)
{
    bool ok = parse_factor(parser);
    for (bool times; ok && ((times = accept(parser, "*")) || accept(parser, "/"));)
        ok = operate(parser, times ? FORMULA_MULTIPLY : FORMULA_DIVIDE, parse_factor);
    return ok;
}

static bool parse_sum(struct formula_parser *parser)
{
    bool ok = parse_product(parser);
    for (bool plus; ok && ((plus = accept(parser, "+")) || accept(parser, "-"));)
        ok = operate(parser, plus ? FORMULA_ADD : FORMULA_SUBTRACT, parse_product);
    return ok;
}

static struct formula *formula_new(const char *text, const struct formula_step *steps, int count,
                                   struct arena *arena)
{
    struct formula *formula = arena_take(arena, 1, sizeof *formula + count * sizeof *steps);
    if (formula) {
        *formula = (struct formula){text, .count = count};
        memcpy(formula->steps, steps, count * sizeof *steps);
    }
    return formula;
}

struct formula *formula_parse(const char *text, struct arena *arena, struct error *err)
{
    struct formula_step steps[FORMULA_MAX_STEPS];
    struct formula_parser parser = {text, .steps = steps, .arena = arena, .err = err};
    if (parse_sum(&parser) && (!*parser.at || FAIL(err, "expected one of + - * / ^")))
        return checked(formula_new(text, steps, parser.count, arena), err);
    int place = 1;
    for (const char *byte = text; byte < parser.at; byte++)
        place += (*byte & 0xc0) != 0x80;
    error_locate(err, *parser.at ? "at character %d" : "at its end", place);
    return NULL;
}

struct formula *formula_of(struct formula_step step, struct arena *arena)
{
    return formula_new(step.op == FORMULA_NUMBER ? "" : step.name, &step, 1, arena);
}

static double apply(enum formula_op op, double a, double b)
{
    switch (op) {
    case FORMULA_NEGATE:
        return -b;
    case FORMULA_LOG:
        return log(b);
    case FORMULA_EXP:
        return exp(b);
    case FORMULA_SQRT:
        return sqrt(b);
    case FORMULA_ABS:
        return fabs(b);
    case FORMULA_ADD:
        return a + b;
    case FORMULA_SUBTRACT:
        return a - b;
    case FORMULA_MULTIPLY:
        return a * b;
    case FORMULA_DIVIDE:
        return a / b;
    case FORMULA_POWER:
        return pow(a, b);
    default:
        return isunordered(a, b) ? NAN : (a <= b) == (op == FORMULA_MIN) ? a : b;
    }
}

/* Gives the last step's value. */
static double evaluate(const struct formula *formula, const double *unknowns, const double *signals,
                       double *values)
{
    double last = 0;
    values[0] = 0;
    for (int i = 0; i < formula->count; i++) {
        const struct formula_step *step = &formula->steps[i];
        values[i] = last = step->op == FORMULA_NUMBER   ? step->number
                           : step->op == FORMULA_SIGNAL ? signals[step->index]
                           : step->op == FORMULA_UNKNOWN
                               ? unknowns[step->index]
                               : apply(step->op, values[step->index], last);
    }
    return last;
}

double formula_value(const struct formula *formula, const double *unknowns, const double *signals)
{
    double values[FORMULA_MAX_STEPS];
    return evaluate(formula, unknowns, signals, values);
}

/* Of an operation's value, by its first and its last operand. */
struct partials {
    double first, last;
};

static struct partials partials_of(enum formula_op op, double a, double b, double value)
{
    switch (op) {
    case FORMULA_NEGATE:
        return (struct partials){0, -1};
    case FORMULA_LOG:
        return (struct partials){0, 1 / b};
    case FORMULA_EXP:
        return (struct partials){0, value};
    case FORMULA_SQRT:
        return (struct partials){0, 0.5 / value};
    case FORMULA_ABS:
        return (struct partials){0, b < 0 ? -1 : 1};
    case FORMULA_ADD:
        return (struct partials){1, 1};
    case FORMULA_SUBTRACT:
        return (struct partials){1, -1};
    case FORMULA_MULTIPLY:
        return (struct partials){b, a};
    case FORMULA_DIVIDE:
        return (struct partials){1 / b, -value / b};
    case FORMULA_POWER:
        return (struct partials){b * pow(a, b - 1), value == 0 ? 0 : value * log(a)};
    default:
        return (struct partials){value == a, value != a};
    }
}

void formula_add_slopes(const struct formula *formula, const double *unknowns,
                        const double *signals, double factor, double *sums, int stride)
{
    double values[FORMULA_MAX_STEPS], adjoints[FORMULA_MAX_STEPS];
    const int count = formula->count;
    memset(values, 0, count * sizeof *values);
    memset(adjoints, 0, count * sizeof *adjoints);
    evaluate(formula, unknowns, signals, values);
    adjoints[count - 1] = factor;
    for (int i = count - 1; i >= 0; i--) {
        const struct formula_step *step = &formula->steps[i];
        if (step->op == FORMULA_UNKNOWN && isfinite(adjoints[i]))
            sums[step->index * stride] += adjoints[i];
        if (step->op <= FORMULA_UNKNOWN || i == 0)
            continue;
        const struct partials partials =
            partials_of(step->op, values[step->index], values[i - 1], values[i]);
        if (is_binary(step->op))
            adjoints[step->index] = adjoints[i] * partials.first;
        adjoints[i - 1] = adjoints[i] * partials.last;
    }
}

bool formula_is_affine(const struct formula *formula)
{
    bool varies[FORMULA_MAX_STEPS] = {0}, last = false;
    for (int i = 0; i < formula->count; i++) {
        const enum formula_op op = formula->steps[i].op;
        if (op <= FORMULA_UNKNOWN) {
            varies[i] = last = op == FORMULA_UNKNOWN;
            continue;
        }
        const bool first = is_binary(op) && varies[formula->steps[i].index];
        const bool additive = op == FORMULA_NEGATE || op == FORMULA_ADD || op == FORMULA_SUBTRACT;
        if (op == FORMULA_MULTIPLY ? first && last
            : op == FORMULA_DIVIDE ? last
                                   : !additive && (first || last))
            return false;
        varies[i] = last = first || last;
    }
    return true;
}
