#include "encoding.h"

#include <fnmatch.h>
#include <math.h>
#include <time.h>

#include "opo/base/macros.h"

enum { WEEKDAYS = 7, DATE_WIDTH = WEEKDAYS + 4, FEW_LEVELS = 4 };

/* So many gaps, and one row in so many, may mean something: no holiday, or no incident. */
enum { FEWEST_GAPS = 10, GAP_SHARE = 7 };

struct level_tally {
    const char *text;
    int rows;
};

static int commonest_first(const void *first, const void *second)
{
    const struct level_tally *a = first, *b = second;
    return a->rows != b->rows ? b->rows - a->rows : strcmp(a->text, b->text);
}

/* A row's number, or a serial number or a time that is named so and only grows. */
static bool numbers_are_labels(const struct cells *cells, int slot, struct column_sample sample)
{
    const bool named = is_label_name(cells, cells->slots[slot].column);
    bool counts = !named && sample.count > 10, grows = named;
    for (int i = 1; (counts || grows) && i < sample.count; i++) {
        const float step =
            cells_row(cells, sample.rows[i])[slot] - cells_row(cells, sample.rows[i - 1])[slot];
        counts = counts && step == (float)(sample.rows[i] - sample.rows[i - 1]);
        grows = grows && step >= 0;
    }
    return counts || grows || csv_is_index(cells->csv, cells->slots[slot].column) ||
           fnmatch("?(*[_ .])id", cells->slots[slot].name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool looks_like_date(const char *text)
{
    static const char pattern[] =
        "@(+([0-9])[-/. ]+([0-9a-z])[-/. ]+([0-9])*|"
        "[12][0-9][0-9][0-9][-/]?(w)[0-9][0-9]|+([a-z]) +([0-9]), +([0-9])*)";
    return strlen(text) < 40 && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Takes 2027-01-31, 08:30 or both, with any seconds and time zone. */
static bool encode_date(const char *text, float *readings)
{
    struct tm when = {0};
    const char *after_day = strptime(text, "%Y-%m-%d", &when);
    const char *clock = after_day ? after_day + strspn(after_day, "t ") : text;
    const char *rest = *clock ? strptime(clock, "%H:%M", &when) : clock;
    if (!rest || strpbrk(rest, "ap") || (after_day && when.tm_year < 0))
        return false;
    const double year = 2 * M_PI * when.tm_yday / 365.25;
    const double day = 2 * M_PI * (when.tm_hour + when.tm_min / 60.0) / 24;
    for (int i = 0; i < WEEKDAYS; i++)
        readings[i] = after_day && when.tm_wday == i;
    readings[WEEKDAYS] = after_day ? (float)sin(year) : 0;
    readings[WEEKDAYS + 1] = after_day ? (float)cos(year) : 0;
    readings[WEEKDAYS + 2] = (float)sin(day);
    readings[WEEKDAYS + 3] = (float)cos(day);
    return true;
}

/* What stands round the number in "12 kg" or "$3.50"; NULL if the text is not like that. */
static const char *unit_of(const char *text, size_t *prefix)
{
    *prefix = strspn(text, "-$€£¥ ");
    const size_t digits = strspn(text + *prefix, "0123456789.,-");
    return digits && !strpbrk(text + *prefix + digits, "0123456789") ? text + *prefix + digits
                                                                     : NULL;
}

static bool have_one_unit(const struct level_tally *levels, int count)
{
    const char *first = NULL;
    for (int i = 0; i < count; i++) {
        size_t prefix;
        const char *unit = *levels[i].text ? unit_of(levels[i].text, &prefix) : first;
        if (*levels[i].text &&
            (!unit || (!*unit && prefix < 1) || (first && strcmp(unit, first) != 0)))
            return false;
        first = unit;
    }
    return count > FEW_LEVELS;
}

static enum column_verdict judge_levels(const struct level_tally *levels, int count, int rows,
                                        bool listed, json_t *stored, struct error *err)
{
    const char *usual = levels[!*levels->text && count > 1].text;
    float unused[DATE_WIDTH];
    if (have_one_unit(levels, count)) {
        error_set(err, "'%s' is not a plain number; move the unit to the header", usual);
        return COLUMN_FAULTY;
    }
    if (looks_like_date(usual) || (count > TABLE_MAX_LEVELS && encode_date(usual, unused))) {
        if (!listed)
            return COLUMN_LABEL;
        json_object_set_new(stored, "date", json_true());
        return COLUMN_USABLE;
    }
    int covered = 0;
    for (int i = 0; i < MIN(count, TABLE_MAX_LEVELS); i++)
        covered += levels[i].rows;
    if (count > FEW_LEVELS && (count > rows / 2 || covered < rows / 2))
        return COLUMN_LABEL;
    json_t *list = json_array();
    /* A value that occurs once is probably a slip, and nothing can be learnt about it. */
    for (int i = 0; i < MIN(count, TABLE_MAX_LEVELS) && (!i || levels[i].rows > 1); i++)
        json_array_append_new(list, json_string(levels[i].text));
    json_object_set_new(stored, "levels", list);
    return COLUMN_USABLE;
}

enum column_verdict column_fit(struct cells *cells, int slot, struct column_sample sample,
                               bool listed, json_t *stored, struct error *err)
{
    if (!sample.numbers && !sample.texts)
        return COLUMN_EMPTY;
    if (sample.numbers > sample.texts) {
        const int gaps = sample.count - sample.numbers - sample.texts;
        if (gaps >= MAX(FEWEST_GAPS, sample.code != 0 ? 0 : sample.count / GAP_SHARE) &&
            !cells->slots[slot].numbers_only)
            json_object_set_new(stored, "gaps", json_true());
        if (sample.code != 0)
            json_object_set_new(stored, "empty", json_real(sample.code));
        return !listed && numbers_are_labels(cells, slot, sample) ? COLUMN_LABEL : COLUMN_USABLE;
    }
    if (!cells_make_text(cells, slot, err))
        return COLUMN_FAULTY;
    int count = (int)json_array_size(cells->slots[slot].texts);
    struct level_tally *levels = calloc((size_t)count, sizeof *levels);
    if (!levels) {
        error_set(err, "out of memory");
        return COLUMN_FAULTY;
    }
    for (int i = 0; i < count; i++)
        levels[i].text = slot_text(&cells->slots[slot], i);
    for (int i = 0; i < sample.count; i++)
        levels[cell_text_number(cells_row(cells, sample.rows[i])[slot])].rows++;
    qsort(levels, (size_t)count, sizeof *levels, commonest_first);
    while (!levels[count - 1].rows)
        count--;
    const enum column_verdict verdict =
        judge_levels(levels, count, sample.count, listed, stored, err);
    free(levels);
    if (verdict == COLUMN_FAULTY)
        error_locate(err, "%s: column '%s'", cells->path, cells->slots[slot].name);
    return verdict;
}

bool column_load(struct table_column *column, const json_t *stored, struct arena *arena)
{
    const json_t *levels = json_object_get(stored, "levels");
    const int count = (int)json_array_size(levels);
    *column =
        (struct table_column){.name = json_string_value(json_object_get(stored, "name")),
                              .width = 1 + json_is_true(json_object_get(stored, "gaps")),
                              .code = (float)json_number_value(json_object_get(stored, "empty"))};
    if (json_is_true(json_object_get(stored, "date"))) {
        column->kind = COLUMN_DATE;
        column->width = DATE_WIDTH;
    } else if (levels) {
        if (count < 1 || count > TABLE_MAX_LEVELS ||
            !(column->levels = ARENA_ARRAY(arena, const char *, count)))
            return false;
        column->kind = COLUMN_CATEGORY;
        column->level_count = count;
        column->width = count > 2 ? count : 1;
        for (int i = 0; i < count; i++)
            if (!(column->levels[i] = json_string_value(json_array_get(levels, (size_t)i))))
                return false;
    }
    return column->name != NULL;
}

static bool encode_level(const struct table_column *column, const char *text, float *readings)
{
    int level = 0;
    while (level < column->level_count && strcmp(column->levels[level], text) != 0)
        level++;
    for (int i = 0; i < column->width; i++)
        readings[i] = i == level;
    return level < column->level_count;
}

/* Fails at the first row that has this text or, for NO_TEXT, any. */
static bool fail_at_text(const struct cells *cells, int slot, int number, const char *complaint,
                         struct error *err)
{
    int row = 0, found;
    while ((found = cell_text_number(cells_row(cells, row)[slot])) == NO_TEXT ||
           (number != NO_TEXT && found != number))
        row++;
    error_set(err, "'%s' %s", slot_text(&cells->slots[slot], found), complaint);
    return cells_locate(cells, row, slot, err);
}

bool column_reader_init(struct column_reader *reader, const struct table_column *column,
                        struct cells *cells, int slot, struct error *err)
{
    *reader = (struct column_reader){.slot = slot, .width = column->width};
    if (slot == NO_SLOT)
        return true;
    for (int row = 0; column->code != 0 && row < cells->rows; row++)
        if (cells_row(cells, row)[slot] == column->code)
            cells_row(cells, row)[slot] = NAN;
    if (column->kind == COLUMN_NUMBER)
        return !cells->slots[slot].texts ||
               fail_at_text(cells, slot, NO_TEXT,
                            "is not a number below 1e15, in a column of numbers", err);
    if (!cells_make_text(cells, slot, err))
        return false;
    const int count = (int)json_array_size(cells->slots[slot].texts);
    float *readings =
        arena_take(&cells->arena, (size_t)count, (size_t)column->width * sizeof *readings);
    if (!(reader->by_text = readings))
        return FAIL_MEMORY(err);
    for (int number = 0; number < count; number++, readings += column->width) {
        const char *text = slot_text(&cells->slots[slot], number);
        if (column->kind == COLUMN_DATE ? *text && encode_date(text, readings)
                                        : encode_level(column, text, readings))
            continue;
        if (*text && column->kind == COLUMN_DATE)
            return fail_at_text(cells, slot, number,
                                "is not a date such as 2027-01-31 or 2027-01-31 18:30", err);
        reader->has_new_levels = reader->has_new_levels || *text;
        for (int i = 0; i < column->width; i++)
            readings[i] = NAN;
    }
    return true;
}
