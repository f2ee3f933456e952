#include "trip_attributes.h"

#include <math.h>
#include <string.h>

#include "opo/base/macros.h"
#include "opo/base/text.h"
#include "opo/solve/dense.h"

/* A column with more texts than this names its arcs, as streets do, and does not sort them. */
enum { MOST_LABELS = 32 };

enum { WIDEST = 50 };

/* Numbers that name an arc say nothing of its cost. */
static bool is_identifier(const struct arc_attribute *column)
{
    const size_t length = strlen(column->name);
    return !length || (length > 3 && strcasecmp(column->name + length - 3, "_id") == 0) ||
           text_among(column->name, "id fid gid osmid objectid index row key");
}

/* Whether each run of letters in the name is one of these words. */
static bool has_only(const char *name, const char *words)
{
    char word[32];
    int count = 0;
    for (int used = 0; *name; name += MAX(used, 1), used = 0)
        if (sscanf(name, "%31[A-Za-z]%n", word, &used) == 1 && (count++, !text_among(word, words)))
            return false;
    return count > 0;
}

#define LENGTH_WORDS                                                                               \
    "length len distance dist m metres meters km kilometres kilometers mi miles ft feet"

/* How surely a column is the length; 0 if it cannot be. */
static int length_rank(const struct arc_attribute *column, int arcs)
{
    const char *name = column->name;
    const bool mentions = strcasestr(name, "length") || strcasestr(name, "distance");
    bool positive = column->numeric && !is_identifier(column);
    for (int arc = 0; positive && arc < arcs; arc++)
        positive = column->numbers[arc] > 0;
    if (mentions)
        return 3 + 2 * has_only(name, LENGTH_WORDS " in arc link edge road segment shape");
    if (positive && has_only(name, LENGTH_WORDS))
        return 4;
    return positive *
           (1 + (strcasestr(name, "time") || text_among(name, "minutes seconds hours duration")));
}

static const struct arc_attribute *find_length(const struct graph *graph)
{
    const struct arc_attribute *found = NULL;
    for (int k = 0, best = 0; k < graph->attribute_count; k++) {
        const int rank = length_rank(&graph->attributes[k], graph->network.arcs);
        found = rank > best ? &graph->attributes[k] : found;
        best = MAX(best, rank);
    }
    return found;
}

/* Divides a column by its mean size, which it returns, into every `stride`-th of `scaled`. An empty
 * cell takes the mean. In these means no size counts for more than WIDEST times the median, or one
 * closed road would shrink all others. It returns 0 for a column of zeros. */
static double scale_column(const double *numbers, int arcs, float *scaled, size_t stride,
                           double *scratch)
{
    int count = 0;
    for (int arc = 0; arc < arcs; arc++)
        if (isfinite(numbers[arc]) && numbers[arc] != 0)
            scratch[count++] = fabs(numbers[arc]);
    if (count == 0)
        return 0;
    dense_sort(scratch, count);
    const double most = WIDEST * scratch[count / 2];
    double sum = 0, size = 0, known = 0;
    for (int arc = 0; arc < arcs; arc++)
        if (isfinite(numbers[arc])) {
            sum += CLAMP(numbers[arc], -most, most);
            size += fmin(fabs(numbers[arc]), most);
            known++;
        }
    for (int arc = 0; arc < arcs; arc++)
        scaled[arc * stride] =
            (float)((!isfinite(numbers[arc]) ? sum : numbers[arc] * known) / size);
    return size / known;
}

static bool read_lengths(struct trip_evidence *evidence, const struct arc_attribute *column,
                         float *lengths, double *scratch, struct error *err)
{
    const int arcs = evidence->drawing.count;
    if (column && *column->why.message)
        return FAIL(err, "%s", column->why.message);
    for (int arc = 0; column && arc < arcs; arc++)
        if (!(column->numbers[arc] >= 0 && isfinite(column->numbers[arc])))
            return FAIL(err, "the arc '%s' needs a finite %s of 0 or more",
                        evidence->drawing.names[arc], column->name);
    evidence->length_unit = column ? scale_column(column->numbers, arcs, lengths, 1, scratch) : 1;
    for (int arc = 0; arc < arcs; arc++)
        lengths[arc] = column ? fmaxf(lengths[arc], 1e-6F) : 1;
    return evidence->length_unit > 0 || FAIL(err, "every arc has a length of 0");
}

/* How many costs a column adds. The first text column gives the classes; in a further one, each
 * text but the first costs more or less by length. */
static int cost_count(const struct arc_attribute *column, bool gives_classes)
{
    const int labels = (int)json_object_size(column->label_numbers);
    return column->numeric                      ? !is_identifier(column)
           : labels < 2 || labels > MOST_LABELS ? 0
                                                : labels - !gives_classes;
}

static void add_labels(struct trip_class *legend, const struct arc_attribute *column, int first,
                       struct arena *arena)
{
    const char *label;
    json_t *number;
    json_object_foreach(column->label_numbers, label, number)
    {
        if (json_integer_value(number) >= first)
            legend[json_integer_value(number) - first] = (struct trip_class){
                .name = arena_format(arena, "%s=%s", column->name, label), .unit = 1};
    }
}

bool trip_attributes_read(struct trip_evidence *evidence, const struct graph *graph,
                          struct arena *arena, struct error *err)
{
    const int arcs = graph->network.arcs;
    const struct arc_attribute *const end = graph->attributes + graph->attribute_count;
    const struct arc_attribute *length = find_length(graph), *classes = NULL;
    char left_out[512] = "", filled[512] = "";
    for (const struct arc_attribute *column = graph->attributes; column < end; column++) {
        if (column == length)
            continue;
        /* Numbers with a slip among them must not pass for texts. */
        if (*column->why.message && !isnan(column->numbers[0]))
            return FAIL(err, "%s", column->why.message);
        int gaps = 0;
        for (int arc = 0; column->numeric && arc < arcs; arc++)
            gaps += !isfinite(column->numbers[arc]);
        if (gaps > 0 && cost_count(column, false) > 0)
            text_append(filled, sizeof filled, "%s%d of %s", *filled ? ", " : "", gaps,
                        column->name);
        if (cost_count(column, false) == 0)
            text_append(left_out, sizeof left_out, "%s%s", *left_out ? ", " : "", column->name);
        else if (!classes && !column->numeric)
            classes = column;
        else
            evidence->attributes += cost_count(column, false);
    }
    const int count = evidence->attributes, first = classes ? cost_count(classes, true) : 1;
    if ((evidence->classes = first + count) > TRIP_MAX_CLASSES)
        return FAIL(err, "the attributes have %d costs, and the limit is %d", evidence->classes,
                    TRIP_MAX_CLASSES);
    float *lengths = ARENA_ARRAY(arena, float, arcs);
    float *values = arena_take(arena, arcs, count * sizeof *values);
    double *scratch = ARENA_ARRAY(arena, double, arcs);
    uint8_t *class_of = ARENA_ARRAY(arena, uint8_t, arcs);
    evidence->terrain = arena_copy(arena, &class_of, sizeof class_of);
    evidence->length_name = arena_copy_text(arena, length ? length->name : "arcs");
    evidence->left_out = arena_copy_text(arena, left_out);
    evidence->filled = arena_copy_text(arena, filled);
    if (arena->failed)
        return FAIL_MEMORY(err);
    evidence->lengths = lengths;
    evidence->values = values;
    if (!read_lengths(evidence, length, lengths, scratch, err))
        return false;
    evidence->legend[0] = (struct trip_class){.name = evidence->length_name, .unit = 1};
    int k = 0;
    for (const struct arc_attribute *column = graph->attributes; column < end; column++) {
        if (column == length || cost_count(column, false) == 0)
            continue;
        if (column == classes) {
            add_labels(evidence->legend, column, 0, arena);
            for (int arc = 0; arc < arcs; arc++)
                class_of[arc] = (uint8_t)column->labels[arc];
            continue;
        }
        if (column->numeric) {
            const double size = scale_column(column->numbers, arcs, values + k, count, scratch);
            evidence->legend[first + k] =
                (struct trip_class){.name = arena_copy_text(arena, column->name),
                                    .unit = size > 0 ? evidence->length_unit / size : 0};
        } else {
            add_labels(evidence->legend + first + k, column, 1, arena);
            for (int arc = 0; arc < arcs; arc++)
                if (column->labels[arc] > 0)
                    values[(size_t)arc * count + k + column->labels[arc] - 1] = lengths[arc];
        }
        k += cost_count(column, false);
    }
    for (int j = 0; j < evidence->classes; j++)
        evidence->legend[j].number = j;
    evidence->classifier.count = evidence->classes;
    return trip_drop_collinear(evidence, values, arena) || FAIL_MEMORY(err);
}
