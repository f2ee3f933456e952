/* What to load on a market van. Each kind of goods has its own demand, which multiplies the day's
 * profit on them, and a survey and a poll that foretell it. Profits on coffee and flowers vary
 * most, but they are always worth their room, and melons and firewood never are. The other kinds
 * compete for the room that is left. */
#include <math.h>

#include "examples.h"
#include "opo/base/macros.h"

enum { DAYS = 1500, GOODS_A_KIND = 3, CAPACITY = 125 };

static const struct kind {
    const char *name, *goods[GOODS_A_KIND];
    int weights[GOODS_A_KIND]; /* in kilograms */
    double profit, spread;     /* for a kilogram, and the deviation of its logarithm */
    double summer;             /* the rise of that logarithm */
} kinds[] = {
    {"coffee", {"espresso", "beans", "cocoa"}, {5, 7, 4}, 32, 0.35, -0.1},
    {"flowers", {"roses", "tulips", "lilies"}, {6, 5, 4}, 30, 0.35, 0.1},
    {"melon", {"melons", "pumpkins", "marrows"}, {60, 70, 55}, 2.2, 0.45, 0.1},
    {"fuel", {"logs", "coal", "peat"}, {70, 80, 60}, 2, 0.45, -0.2},
    {"fruit", {"apples", "pears", "plums"}, {18, 15, 12}, 7, 0.3, 0.15},
    {"dairy", {"cheese", "butter", "yoghurt"}, {16, 13, 17}, 7, 0.3, 0},
    {"bakery", {"bread", "pies", "cakes"}, {19, 14, 11}, 7, 0.3, -0.1},
    {"fish", {"trout", "herring", "crab"}, {15, 18, 13}, 7, 0.3, 0},
};

enum { GOODS = COUNT_OF(kinds) * GOODS_A_KIND };

static const char *good_name(int good)
{
    return kinds[good / GOODS_A_KIND].goods[good % GOODS_A_KIND];
}

static int good_weight(int good)
{
    return kinds[good / GOODS_A_KIND].weights[good % GOODS_A_KIND];
}

static void write_decision(FILE *stream)
{
    fputs("Maximize\n profit:", stream);
    for (int good = 0; good < GOODS; good++)
        fprintf(stream, "%s + %s", good % GOODS_A_KIND ? "" : "\n ", good_name(good));
    fputs("\nSubject To\n weight:", stream);
    for (int good = 0; good < GOODS; good++)
        fprintf(stream, "%s + %d %s", good % GOODS_A_KIND ? "" : "\n ", good_weight(good),
                good_name(good));
    fprintf(stream, " <= %d\nBinary", CAPACITY);
    for (int good = 0; good < GOODS; good++)
        fprintf(stream, "%s %s", good % GOODS_A_KIND ? "" : "\n ", good_name(good));
    fputs("\nEnd\n", stream);
}

static void write_sensors(FILE *stream)
{
    fputs("sensor,price\nseason,0\n", stream);
    for (int i = 0; i < COUNT_OF(kinds); i++)
        fprintf(stream, "%s_survey,3\n%s_poll,1\n", kinds[i].name, kinds[i].name);
}

static void write_day(FILE *stream, int day, struct rng *rng)
{
    static const char *const seasons[] = {"winter", "spring", "summer", "autumn"};
    const double year = day / 365.25;
    double demand[COUNT_OF(kinds)];
    example_put_date(stream, day);
    fprintf(stream, ",%s", seasons[(int)(4 * year + 0.4) % 4]);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        demand[i] = rng_normal(rng);
        fprintf(stream, ",%.1f", 100 + 15 * (demand[i] + 0.2 * rng_normal(rng)));
        fprintf(stream, ",%.1f", 100 + 15 * (demand[i] + rng_normal(rng)));
    }
    for (int good = 0; good < GOODS; good++) {
        const struct kind *kind = &kinds[good / GOODS_A_KIND];
        const double swing =
            kind->spread * demand[good / GOODS_A_KIND] - kind->summer * cos(2 * M_PI * year);
        fprintf(stream, ",%.1f",
                good_weight(good) * kind->profit * exp(swing + 0.06 * rng_normal(rng)));
    }
    fputc('\n', stream);
}

static void write_table(FILE *stream)
{
    struct rng rng = rng_from(1);
    fputs("date,season", stream);
    for (int i = 0; i < COUNT_OF(kinds); i++)
        fprintf(stream, ",%s_survey,%s_poll", kinds[i].name, kinds[i].name);
    for (int good = 0; good < GOODS; good++)
        fprintf(stream, ",%s", good_name(good));
    fputc('\n', stream);
    for (int day = 0; day < DAYS; day++)
        write_day(stream, day, &rng);
}

const struct table_example knapsack_example = {
    .name = "example:knapsack",
    .summary = "which surveys to buy, for the most profitable load of a market van",
    .sensors = 4,
    .decision = "decision.lp",
    .files = (const struct example_file[]){{"table.csv", write_table},
                                           {"sensors.csv", write_sensors},
                                           {"decision.lp", write_decision},
                                           {0}},
};
