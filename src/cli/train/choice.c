#include "choice.h"

#include <math.h>

#include "../output.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { LINE_COLUMNS = 78, MOST_NAMES = 60 };

json_t *chosen_json(const struct dataset *data, const uint8_t *seen)
{
    const struct table_schema *table = dataset_table(data);
    const char *const *names = table ? table->sensors.names : dataset_problem(data)->names;
    json_t *list = json_array();
    for (int i = 0; seen && i < dataset_counts(data)->sensors; i++)
        if (seen[i] && (!table || table->prices[i] > 0))
            json_array_append_new(list, output_text(names[i]));
    return list;
}

static void print_names(const struct table_schema *table, const uint8_t *seen, bool bought,
                        const char *heading)
{
    char line[1024];
    int count = 0;
    snprintf(line, sizeof line, "%s", heading);
    for (int i = 0; i < table->counts.sensors; i++) {
        const char *name = table->sensors.names[i];
        if (!seen[i] || (table->prices[i] > 0) != bought || count++ >= MOST_NAMES)
            continue;
        text_append(line, sizeof line, "%s", count > 1 ? "," : "");
        if (count > 1 && printed_width(line) + 1 + printed_width(name) > LINE_COLUMNS) {
            output_line("%s", line);
            snprintf(line, sizeof line, " ");
        }
        text_append(line, sizeof line, " %s", name);
    }
    if (count > 0)
        output_line("%s", line);
    if (count > MOST_NAMES)
        output_line("  and %d more, which --json lists", count - MOST_NAMES);
}

void print_choice(const struct table_schema *table, const uint8_t *seen)
{
    const struct purchase chosen = purchase_of(table, seen), all = purchase_of(table, NULL);
    char price[64] = "";
    if (all.spent != all.sensors)
        snprintf(price, sizeof price, ", for %.10g of %.10g", chosen.spent, all.spent);
    output_line("%d of %d sensors%s%s", chosen.sensors, all.sensors, price,
                chosen.sensors ? ":" : "");
    print_names(table, seen, true, " ");
    print_names(table, seen, false, "Free:");
}

json_t *interval_json(struct interval interval)
{
    return json_pack("[oo]", output_number(interval.low), output_number(interval.high));
}

/* So that nothing prints as -0.00. */
static double rounded(double value, int decimals)
{
    return fabs(value) * pow(10, decimals) < 0.5 ? 0 : value;
}

void sheet_interval(struct sheet *sheet, struct interval interval, int decimals, const char *unit)
{
    char value[400] = "", ends[800] = "";
    if (!isnan(interval.value))
        snprintf(value, sizeof value, "%.*f%s", decimals, rounded(interval.value, decimals), unit);
    if (!isnan(interval.low))
        snprintf(ends, sizeof ends, "(%.*f to %.*f)", decimals, rounded(interval.low, decimals),
                 decimals, rounded(interval.high, decimals));
    sheet_figure(sheet, value, interval.value);
    sheet_text(sheet, ends);
}

int decimals_for(double size)
{
    return isnormal(size) ? (int)CLAMP(2 - floor(log10(fabs(size))), 0, 12) : 2;
}

void print_data_notes(const struct dataset *data)
{
    for (int i = 0; dataset_note(data, i); i++)
        output_note("%s", dataset_note(data, i));
}
