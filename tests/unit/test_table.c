#include <math.h>

#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/data/table.h"
#include "opo/io/csv.h"
#include "scratch.h"

enum { ROWS = 20, ALL = (1 << SPLIT_COUNT) - 1 };

static struct error err;
static struct data_settings settings;

static struct dataset *open_table(const char *catalogue)
{
    data_defaults(&settings);
    snprintf(settings.table, OPTION_TEXT_SIZE, "%s", "t.csv");
    snprintf(settings.decision, OPTION_TEXT_SIZE, "%s",
             scratch_text("d.lp", "Minimize\n c: a + b + 7 spare\nSubject To\n"
                                  " one: a + b + spare = 1\nEnd\n"));
    if (catalogue)
        snprintf(settings.catalogue, OPTION_TEXT_SIZE, "%s", scratch_text("s.csv", catalogue));
    return dataset_open(&settings, ALL, &err);
}

/* Row `odd` is written as `odd_text`. */
static void write_table(int odd, const char *odd_text)
{
    static const char *const skies[] = {"Sun", "rain", "sun", "Fog"};
    FILE *file = fopen("t.csv", "w");
    require(file);
    fputs("My cases\n,Date,sky,Wind Speed,A,b\n", file);
    for (int row = 0; row < ROWS; row++)
        if (row == odd)
            fprintf(file, "%s\n", odd_text);
        else
            fprintf(file, "%d,2027-01-%02d,%s,%g,%d,%d\n", row, row + 1, skies[row % 4],
                    row % 7 / 2.0, row, -row);
    fclose(file);
}

static void assert_row(const struct dataset *data, enum split split, int row, const float *expected,
                       int count)
{
    float readings[32];
    assert_int_equal(dataset_counts(data)->sensors * dataset_counts(data)->readings, count);
    dataset_readings(data, split, row, NULL, readings);
    for (int i = 0; i < count; i++)
        assert_true(isnan(expected[i]) ? isnan(readings[i])
                                       : fabsf(readings[i] - expected[i]) < 1e-3);
}

static void columns_become_sensors_costs_and_labels(void **state)
{
    float costs[3];
    (void)state;
    write_table(17, "17,2027-01-18,snow,NA,17,-17");
    OWNED(dataset_close) struct dataset *data = open_table(NULL);
    require_ok(data, err);
    const struct table_schema *table = dataset_table(data);
    assert_true(dataset_count(data, SPLIT_TRAIN) == 14 && dataset_count(data, SPLIT_VAL) == 2);
    assert_string_equal(table->sensors.names[1], "Wind Speed");
    assert_row(data, SPLIT_TRAIN, 1, (float[]){0, 1, 0, 0.5F, 0, 0}, 6);
    assert_row(data, SPLIT_TRAIN, 2, (float[]){1, 0, 0, 1, 0, 0}, 6);
    assert_row(data, SPLIT_TEST, 1, (float[]){NAN, NAN, NAN, NAN, 0, 0}, 6);
    dataset_costs(data, SPLIT_VAL, 1, costs);
    assert_memory_equal(costs, ((float[]){15, -15, 7}), sizeof costs);
    assert_string_equal(table_row_label(data, SPLIT_TEST, 0), "2027-01-17");
    assert_int_equal(table_row_line(data, SPLIT_TEST, 0), 19);
    assert_true(table->cost_reading[0] == -1 && !table->reads_cost[1] && !table->cost_columns[2]);
}

static void a_catalogue_groups_and_prices_columns(void **state)
{
    (void)state;
    write_table(-1, NULL);
    OWNED(dataset_close)
    struct dataset *data =
        open_table("Sensor;Columns;Price;x;y\ndate;;0\nmast;wind_speed b;2,5;1;2\n");
    require_ok(data, err);
    const struct table_schema *table = dataset_table(data);
    assert_true(table->prices[0] == 0 && table->prices[1] == 2.5 && table->sensors.y[1] == 2);
    assert_true(table->widths[1] == 2 && table->cost_reading[1] == 11 + 1 && table->reads_cost[1]);
    /* 2027-01-02 is a Saturday. */
    assert_row(data, SPLIT_TRAIN, 1, (float[22]){[6] = 1, 0.0172F, 1, 0, 1, 0.5F, -1}, 22);
}

static void test_rows_change_nothing_that_training_reads(void **state)
{
    (void)state;
    write_table(-1, NULL);
    OWNED(dataset_close) struct dataset *data = open_table(NULL);
    write_table(18, "x,someday,hail,1e9,,5");
    OWNED(dataset_close) struct dataset *other = open_table(NULL);
    write_table(3, "3,2027-01-04,fog,1.5,3,-3.5");
    OWNED(dataset_close) struct dataset *changed = open_table(NULL);
    require_ok(data && other && changed, err);
    assert_true(json_equal(dataset_table(data)->stored, dataset_table(other)->stored));
    assert_true(dataset_identity(data) == dataset_identity(other));
    assert_true(dataset_add_split(data, SPLIT_TEST, 0) != dataset_add_split(other, SPLIT_TEST, 0));
    assert_true(dataset_identity(data) != dataset_identity(changed));
    assert_true(dataset_add_split(data, SPLIT_TEST, 0) ==
                dataset_add_split(changed, SPLIT_TEST, 0));
}

static void new_rows_need_only_the_chosen_columns(void **state)
{
    (void)state;
    write_table(-1, NULL);
    OWNED(dataset_close) struct dataset *data = open_table(NULL);
    require_ok(data, err);
    json_t *stored = dataset_table(data)->stored;
    unlink("t.csv");
    scratch_text("new.csv", "SKY\nfog\n\nsun\n");
    OWNED(dataset_close)
    struct dataset *rows =
        dataset_open_rows(&settings, stored, "new.csv", (uint8_t[]){1, 0}, ROW_COSTS_SENSED, &err);
    require_ok(rows, err);
    assert_int_equal(dataset_count(rows, SPLIT_TEST), 2);
    assert_non_null(strstr(dataset_note(rows, 0), "unknown readings: 3"));
    assert_row(rows, SPLIT_TEST, 0, (float[]){0, 0, 1, NAN, 0, 0}, 6);
    assert_fails(dataset_open_rows(&settings, stored, "new.csv", NULL, ROW_COSTS_SENSED, &err), err,
                 "no column 'Wind Speed'");
}

static void a_row_that_lacks_a_cost_is_left_out(void **state)
{
    (void)state;
    write_table(3, "3,2027-01-04,fog,1.5,,-3");
    OWNED(dataset_close) struct dataset *data = open_table(NULL);
    require_ok(data, err);
    assert_true(dataset_count(data, SPLIT_TRAIN) == 13 &&
                table_row_line(data, SPLIT_TRAIN, 3) == 7);
}

static void faults_are_named(void **state)
{
    static const char *const cases[][3] = {
        {"5,,sun,calm,1,1", NULL, "t.csv:22: column 'Wind Speed': 'calm' is not a number"},
        {"5,,sun,1,x,1", NULL, "t.csv:22: column 'A': 'x' is not"},
        {"5,,sun,inf,1,1", NULL, "'inf' is not a finite number"},
        {"5,Total,,1,1,1", NULL, "t.csv:22: the row 'Total' sums up"},
        {"", "sensor\nsky\nmoon\n", "s.csv:3: t.csv has no column 'moon'"},
        {"", "sensor\nsky\nsky\n", "s.csv:3: the sensor 'sky' is listed twice"},
        {"", "sensor,price\nsky,-1\n", "s.csv:2: the price -1 is negative"},
        {"5,5/1/27,sun,1,1,1", "sensor\ndate\n", "t.csv:22: column 'Date': '5/1/27' is not a date"},
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_table(ROWS - 1, cases[i][0]);
        assert_fails(open_table(cases[i][1]), err, cases[i][2]);
    }
}

static void quick_numbers_are_those_of_strtof(void **state)
{
    enum { COUNT = 20000 };
    static float expected[COUNT];
    struct rng rng = rng_from(2);
    FILE *file = fopen("n.csv", "w");
    (void)state;
    require(file);
    fputs("0.5\n", file);
    for (int i = 0; i < COUNT; i++) {
        char text[128];
        snprintf(text, sizeof text,
                 i % 3 == 0   ? "%.*f"
                 : i % 3 == 1 ? "%.*g"
                              : "%.*e",
                 rng_below(&rng, 30), rng_normal(&rng) * pow(10, rng_below(&rng, 50) - 30));
        expected[i] = strtof(text, NULL);
        fprintf(file, "%s\n", text);
    }
    fclose(file);
    OWNED(csv_close) struct csv_reader *csv = csv_open_numbers("n.csv", &err);
    require_ok(csv && csv_next(csv, &err) == CSV_ROW && csv_real(csv, 0, &(double){0}, &err), err);
    for (int i = 0; i < COUNT; i++) {
        float value;
        require_ok(csv_next(csv, &err) == CSV_ROW && csv_float(csv, 0, &value), err);
        assert_near(value, expected[i], 1.2e-7 * fabsf(expected[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_become_sensors_costs_and_labels),
        cmocka_unit_test(a_catalogue_groups_and_prices_columns),
        cmocka_unit_test(test_rows_change_nothing_that_training_reads),
        cmocka_unit_test(new_rows_need_only_the_chosen_columns),
        cmocka_unit_test(a_row_that_lacks_a_cost_is_left_out),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(quick_numbers_are_those_of_strtof),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
