#include "opo/base/macros.h"
#include "opo/base/random.h"
#include "opo/io/csv.h"
#include "opo/io/grids.h"
#include "scratch.h"

static const char *const names[] = {"x1", "price"};
static struct error err;

/* Reads the two columns of up to 4 rows, and returns the number of rows or -1. */
static int read_pairs(const char *text, double *values)
{
    int columns[2], rows = 0;
    struct csv_reader *csv = csv_open(scratch_text("t.csv", text), names, 2, columns, &err);
    enum csv_status status = CSV_FAILED;
    while (csv && rows < 4 && (status = csv_next(csv, &err)) == CSV_ROW &&
           csv_real(csv, columns[0], values++, &err) && csv_real(csv, columns[1], values++, &err))
        rows++;
    csv_close(csv);
    return status == CSV_END ? rows : -1;
}

static void every_dialect_gives_the_same_numbers(void **state)
{
    static const char *const files[] = {
        "x1,price\n1.125,-2.5\n3,1234.5\n",
        "x1,price\r\n1.125,-2.5\r\n3,1234.5",
        "x1,price\r1.125,-2.5\r3,1234.5\r",
        "\xef\xbb\xbf\"x1\",\"price\"\n\"1.125\",\"-2.5\"\n+3,\"1,234.5\"\n",
        "x1;price\n1,125;-2,5\n3;1.234,5\n",
        "x1;price\n1.125;-2.5\n3;1234.5\n",
        "x1\tprice\n1,125\t\u22122,5\n3\t1\u00a0234,5\n",
        "x1|price\n1125e-3|-25E-1\n3.|1.2345e+03\n",
        "x1,price\n\"1,125\",\"-2,5\"\n3,\"1234,5\"\n",
        "Prices, by x1\nsep=,\n\n X 1 , PRICE ,\n,,\n 1.125 , -2.5 ,\n\n3\u00a0,1234.5,\n\n",
        ",\"long\nnote\",price,x1\n0,\"a,\n\"\"b\"\"\",-2.5,1.125\n1,5\" disk,1234.5,3\n",
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(files); i++) {
        double values[8];
        if (read_pairs(files[i], values) != 2)
            fail_msg("file %d: %s", i, err.message);
        assert_memory_equal(values, ((double[]){1.125, -2.5, 3, 1234.5}), 4 * sizeof(double));
    }
}

static void faults_are_named_with_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"", "t.csv: the file is empty"},
        {"Title\nx1,cost\n1,2\n", "t.csv:2: the header has no column 'price'"},
        {"1,2\n3,4\n", "t.csv:1: the file has no header"},
        {"\"x1\" \"price\"\n\"1\" 2 3\n", "t.csv:2: cells are parted by spaces"},
        {"x1,price,price\n", "more than one column 'price'"},
        {"x1,price\r\n\r\n1,abc\r\n", "t.csv:3: column 'price': 'abc' is not a finite number"},
        {"x1,price,n\n1,2,\"a\nb\"\n1,nan\n", "t.csv:4: column 'price': 'nan'"},
        {"x1,price\n1,0x10\n", "'0x10' is not"},
        {"x1,price\n1,--2\n", "'--2' is not"},
        {"x1,price\n1,1.2.3\n", "'1.2.3' is not"},
        {"x1,price\n1\n", "t.csv:2: column 'price': the cell is empty"},
        {"x1,price\n1,5,2,5\n", "t.csv:2: 4 cells, but the header has 2"},
        {"x1,price\n1,\"1,234\"\n", "could be 1.234 or 1234"},
        {"x1;price\n1,5;1.234\n", "could be 1.234 or 1234"},
        {"x1,price\n1,\"2\n", "t.csv:2: a quote is never closed"},
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_fails(read_pairs(cases[i][0], (double[8]){0}) >= 0, err, cases[i][1]);
}

static void names_match_as_people_write_them(void **state)
{
    (void)state;
    assert_true(csv_same_name("Price Tea", "price_tea") && csv_same_name("x[1, 2]", "X_1_2"));
    assert_false(csv_same_name("x_1_12", "x_11_2") || csv_same_name("", "") ||
                 csv_same_name("é", "e"));
}

static void names_may_differ_by_case_alone(void **state)
{
    static const char *const both[] = {"x", "X"};
    int columns[2];
    (void)state;
    struct csv_reader *csv = csv_open(scratch_text("t.csv", "X,x\n"), both, 2, columns, &err);
    require_ok(csv, err);
    assert_memory_equal(columns, ((int[]){1, 0}), sizeof columns);
    csv_close(csv);
    assert_fails(csv_open(scratch_text("t.csv", "x,y\n"), both, 2, columns, &err), err, "'X'");
}

/* The file is several buffers long, and its numbers take both the short and the long way. */
static void numbers_read_as_strtod_reads_them(void **state)
{
    enum { ROWS = 20000 };
    static double expected[ROWS];
    struct rng rng = rng_from(1);
    FILE *file = fopen("t.csv", "w");
    (void)state;
    require(file);
    fputs("x1\r\n", file);
    for (int i = 0; i < ROWS; i++) {
        char text[64];
        snprintf(text, sizeof text, i % 3 ? "%.*f" : "%.*g", rng_below(&rng, 21),
                 rng_normal(&rng) * pow(10, rng_below(&rng, 12) - 6));
        expected[i] = strtod(text, NULL);
        fprintf(file, "%s\r\n", text);
    }
    fclose(file);
    int column;
    struct csv_reader *csv = csv_open("t.csv", names, 1, &column, &err);
    require_ok(csv, err);
    for (int i = 0; i < ROWS; i++) {
        double value;
        require_ok(csv_next(csv, &err) == CSV_ROW && csv_real(csv, column, &value, &err), err);
        assert_true(value == expected[i] && csv_line(csv) == i + 2);
    }
    assert_int_equal(csv_next(csv, &err), CSV_END);
    csv_close(csv);
}

/* The pipe stays open, so a reader that waited for more would hang until the alarm. */
static void a_pipe_gives_each_row_when_it_ends(void **state)
{
    int ends[2], columns[2];
    char path[32];
    (void)state;
    require(pipe(ends) == 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    alarm(60);
    dprintf(ends[1], "x1,price\n");
    struct csv_reader *csv = csv_open(path, names, 2, columns, &err);
    require_ok(csv, err);
    for (int i = 0; i < 3; i++) {
        int value;
        dprintf(ends[1], "%d,2%s", i, i ? "\r" : "\r\n");
        require_ok(csv_next(csv, &err) == CSV_ROW && csv_int(csv, columns[0], &value, &err), err);
        assert_int_equal(value, i);
    }
    close(ends[1]);
    assert_int_equal(csv_next(csv, &err), CSV_END);
    alarm(0);
    close(ends[0]);
    csv_close(csv);
}

static void an_endless_row_is_refused(void **state)
{
    static char text[2 * CSV_MAX_ROW_BYTES];
    (void)state;
    memset(text, ',', sizeof text - 1);
    assert_fails(read_pairs(text, (double[8]){0}) >= 0, err, "longer than 1 MB");
}

static void results_are_written_beside_the_rows_without_formulas(void **state)
{
    int columns[2];
    (void)state;
    scratch_text("t.csv", "x1;price;@note\n-1,5;2;\"=A1;\"\"b\"\"\"\n3;4\n");
    struct csv_reader *csv = csv_open("t.csv", names, 2, columns, &err);
    FILE *file = fopen("out.csv", "w");
    require(csv && file);
    struct csv_writer writer = csv_writer_like(file, csv);
    csv_put_header(&writer, csv);
    csv_put_text(&writer, "fit");
    csv_end_row(&writer);
    while (csv_next(csv, &err) == CSV_ROW) {
        csv_put_row(&writer, csv);
        csv_put_real(&writer, csv_line(csv) == 2 ? -0.1 : NAN);
        csv_end_row(&writer);
    }
    fclose(file);
    csv_close(csv);
    assert_file_holds("out.csv", "x1;price;'@note;fit\n-1,5;2;\"'=A1;\"\"b\"\"\";-0,1\n3;4;;\n");
}

static void grids_read_in_every_dialect(void **state)
{
    static const char *const files[] = {
        "1,2.5,3\n4,5,6\n",
        "1;2,5;3;\n\n4;5;6;\n",
        "# costs in 2 rows\n 1.0e+00  2.5e+00  3\n 4  5  6\n",
        "Costs\na\tb\tc\n1\t2,5\t3\n4\t5\t6",
        ",,,\n,1,2.5,3\n,4,5,6\n",
        ",0,1,2\n0,1,2.5,3\n1,4,5,6\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1,2.5,3\n\"2\",4,5,6\n",
        "ncols 3\nnrows 2\nxllcorner 0\ncellsize 30\nNODATA_value -1\n1 2.5 3\n4 5 6\n",
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(files); i++) {
        double values[6];
        require_ok(grid_read(scratch_text("g.csv", files[i]), (struct grid){2, 3}, values, &err),
                   err);
        assert_memory_equal(values, ((double[]){1, 2.5, 3, 4, 5, 6}), sizeof values);
    }
}

static void a_faulty_grid_never_loses_a_row(void **state)
{
    static const char *const cases[][2] = {
        {"1,x,3\n4,5,6\n7,8,9\n", "g.csv:1: column 2: 'x'"},
        {"nan,nan,nan\n4,5,6\n", "tile 0,0 is not a finite number"},
        {"#N/A,#N/A,3\n4,5,6\n", "tile 0,0 is not a finite number"},
        {"ncols 3\nnrows 2\nNODATA_value 0\n1 2 3\n4 0 6\n", "tile 1,1 is not"},
        {"ncols 2\nnrows 3\n1 2 3\n4 5 6\n", "but nrows and ncols say 3×2"},
        {"1 x 3\n4 5 6\n7 8 9\n", "g.csv:1: column 2: 'x'"},
        {"1,2,3\n4,5\n", "g.csv:2: 2 cells, but the first row has 3"},
        {"0,1,2\n5,5,5\n5,5,5\n", "may be a header"},
        {"0,1.5,2\n1,4,5\n2,6,7\n", "may number the rows"},
        {"1,2\n3,4\n", "the grid is 2×2, not 2×3"},
        {"only words\n", "no row of numbers"},
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_fails(grid_read(scratch_text("g.csv", cases[i][0]), (struct grid){2, 3},
                               (double[6]){0}, &err),
                     err, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dialect_gives_the_same_numbers),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(names_match_as_people_write_them),
        cmocka_unit_test(names_may_differ_by_case_alone),
        cmocka_unit_test(numbers_read_as_strtod_reads_them),
        cmocka_unit_test(a_pipe_gives_each_row_when_it_ends),
        cmocka_unit_test(an_endless_row_is_refused),
        cmocka_unit_test(results_are_written_beside_the_rows_without_formulas),
        cmocka_unit_test(grids_read_in_every_dialect),
        cmocka_unit_test(a_faulty_grid_never_loses_a_row),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
