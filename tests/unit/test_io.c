#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "opo/base/macros.h"
#include "opo/io/json.h"
#include "opo/io/npy.h"
#include "opo/io/png.h"
#include "sample_files.h"

static struct error err;

static void a_write_follows_links_only_if_told_to(void **state)
{
    struct stat status;
    (void)state;
    require_ok(folder_make("a/b/", &err), err);
    require(symlink("b/real", "a/link") == 0);
    require_ok(file_write(FOLLOWED("a/link"), "first", 5, FILE_QUICK, &err), err);
    require(chmod("a/b/real", 0600) == 0);
    require_ok(file_write(FOLLOWED("a/link"), "second", 6, FILE_DURABLE, &err), err);
    assert_file_holds("a/b/real", "second");
    assert_true(lstat("a/link", &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat("a/link", &status) == 0 && (status.st_mode & 0777) == 0600);
    assert_true(file_same("a/link", "a/b/real"));
    assert_fails(folder_make("a/link/c", &err), err, "a/link/c: cannot make the folder");
    assert_fails(file_write("a/b", "", 0, FILE_QUICK, &err), err, "a/b: cannot write");
    assert_fails(file_read("a/link", 5, NULL, &err), err, "larger than the limit");
    assert_fails(subfolder_make("a/link", &err), err, "a/link is a link");
    assert_fails(file_lock("a/link", false, NULL, &err) >= 0, err, "a/link is a link");
    require(link("a/b/real", "a/hard") == 0);
    require_ok(file_write("a/link", "third", 5, FILE_QUICK, &err), err);
    require_ok(file_write("a/hard", "third", 5, FILE_QUICK, &err), err);
    assert_file_holds("a/b/real", "second");
}

static void a_failed_write_leaves_the_old_file_and_no_litter(void **state)
{
    static const char zeros[1 << 16];
    struct rlimit usual;
    (void)state;
    require_ok(folder_make("full", &err), err);
    scratch_text("full/kept", "old");
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    const bool written = file_write("full/kept", zeros, sizeof zeros, FILE_QUICK, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_fails(written, err, "full/kept: cannot write: File too large");
    assert_file_holds("full/kept", "old");
    unlink("full/kept");
    assert_true(folder_is_empty("full"));
}

static void a_pipe_is_written_directly(void **state)
{
    int ends[2];
    char path[32], got[8] = "";
    (void)state;
    require(pipe(ends) == 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    require_ok(file_write(path, "text", 4, FILE_DURABLE, &err), err);
    assert_int_equal(read(ends[0], got, sizeof got - 1), 4);
    assert_string_equal(got, "text");
    close(ends[0]);
    close(ends[1]);
}

static void json_is_checked(void **state)
{
    char deep[2 * JSON_MAX_DEPTH + 5] = "";
    (void)state;
    memset(deep, ']', sizeof deep - 1);
    memset(deep, '[', sizeof deep / 2);
    assert_fails(json_file_load(scratch_text("j", deep), &err), err, "nested more than");
    assert_fails(json_file_load(scratch_text("j", "{\"a\": 1,\n\"a\": 2}"), &err), err,
                 "j:2:3: dup");
    json_t *root =
        json_file_load(scratch_text("j", "\xef\xbb\xbf{\"format\":\"f\",\"version\":2}"), &err);
    require_ok(root && json_check_format(root, "j", "f", 2, &err), err);
    assert_fails(json_check_format(root, "j", "f", 1, &err), err, "version 2 of 'f' needs a newer");
    assert_fails(json_check_format(root, "j", "g", 2, &err), err, "not a file of the format 'g'");
    json_decref(root);
}

static void assert_array_holds(const char *path, const double *expected, size_t count)
{
    struct npy array;
    double values[16];
    require_ok(npy_open(&array, path, &err), err);
    assert_int_equal(array.count, count);
    for (size_t first = 0; first < count; first++) {
        npy_read(&array, first, count - first, values);
        assert_memory_equal(values, expected + first, (count - first) * sizeof *values);
    }
    npy_done(&array);
}

static void every_number_type_reads_in_both_byte_orders(void **state)
{
    static const struct {
        const char *code, *big_endian;
        double value;
    } cases[] = {
        {"b1", "\x02", 1},
        {"u1", "\xfe", 254},
        {"i1", "\xfe", -2},
        {"u2", "\xff\x01", 65281},
        {"i2", "\xff\x01", -255},
        {"u4", "\xff\0\0\x01", 4278190081},
        {"i4", "\xff\xff\xff\xfd", -3},
        {"u8", "\x80\0\0\0\0\0\0\0", 0x1p63},
        {"i8", "\x80\0\0\0\0\0\0\0", -0x1p63},
        {"f2", "\x3a\x66", 0.7998046875},
        {"f2", "\x80\x01", -0x1p-24},
        {"f2", "\x7b\xff", 65504},
        {"f2", "\xfc\0", -INFINITY},
        {"f4", "\xc0\x20\0\0", -2.5},
        {"f8", "\x3f\xb9\x99\x99\x99\x99\x99\x9a", 0.1},
    };
    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++)
        for (int little = 0; little < 2; little++) {
            const char type[] = {"><"[little], cases[i].code[0], cases[i].code[1], '\0'};
            const int size = type[2] - '0';
            char bytes[8];
            for (int byte = 0; byte < size; byte++)
                bytes[byte] = cases[i].big_endian[little ? size - 1 - byte : byte];
            assert_array_holds(sample_npy("a.npy", type, false, "1,", bytes, size), &cases[i].value,
                               1);
        }
}

static void fortran_order_reads_in_c_order(void **state)
{
    static const uint8_t columns[] = {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11};
    (void)state;
    assert_array_holds(sample_npy("a.npy", "|u1", true, "2, 3, 2", columns, 12),
                       (double[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 12);
    assert_array_holds(sample_npy("a.npy", "|u1", true, "2, 2, 1", columns, 4),
                       (double[]){0, 2, 6, 8}, 4);
}

static void the_writer_matches_numpy(void **state)
{
    static const char header[] = "\x93NUMPY\1\0v\0{'descr': '|u1', 'fortran_order': False, "
                                 "'shape': (2,), }";
    size_t size;
    (void)state;
    require_ok(npy_write("a.npy", NPY_U8, 1, (size_t[]){2}, "ab", &err), err);
    char *bytes = file_read("a.npy", 1000, &size, &err);
    require(bytes && size == 130);
    assert_memory_equal(bytes, header, sizeof header - 1);
    assert_string_equal(bytes + 126, " \nab");
    free(bytes);
}

static void damaged_arrays_are_refused_by_name(void **state)
{
    static const char *const cases[][3] = {
        {"<f4", "3, 4", "a.npy: cut off: the shape (3, 4) of float32 needs 48 bytes"},
        {"<f4", "99999999999, 99999999999", "too large"},
        {"<f4", "-1,", "not a list of sizes"},
        {"<f4", "1,1,1,1,1,1,1,1,1", "more than 8 axes"},
        {"|O", "1,", "Python objects"},
        {"<c8", "1,", "unusual type"},
    };
    struct npy array;
    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        sample_npy("a.npy", cases[i][0], false, cases[i][1], "12345678", 8);
        assert_fails(npy_open(&array, "a.npy", &err), err, cases[i][2]);
    }
    assert_fails(npy_open(&array, scratch_text("a.npy", "1,2"), &err), err, "not a NumPy array");
}

static void npz_members_read_stored_and_compressed(void **state)
{
    struct npy array;
    (void)state;
    sample_npy("a.npy", "|u1", false, "2,", "\1\2", 2);
    sample_npy("b.npy", "|u1", false, "1,", "\3", 1);
    for (int packed = 0; packed < 2; packed++) {
        const char *method = packed ? "deflate" : "store";
        sample_zip("one.npz", method, (const char *[]){"a.npy", NULL});
        sample_zip("two.npz", method, (const char *[]){"a.npy", "b.npy", NULL});
        assert_array_holds("one.npz", (double[]){1, 2}, 2);
        assert_array_holds("two.npz:b", (double[]){3}, 1);
        assert_fails(npy_open(&array, "two.npz", &err), err, "holds 2 arrays (a, b)");
        assert_fails(npy_open(&array, "two.npz:c", &err), err, "no such array");
        size_t size;
        char *bytes = file_read("one.npz", 1000, &size, &err);
        require(bytes);
        ((char *)memmem(bytes, size, "PK\7\b", 4))[-4] ^= 0x10; /* near the member's end */
        require_ok(file_write("one.npz", bytes, size, FILE_QUICK, &err), err);
        free(bytes);
        assert_fails(npy_open(&array, "one.npz", &err), err, "one.npz: the archive is damaged");
        require(truncate("one.npz", 100) == 0);
        assert_fails(npy_open(&array, "one.npz", &err), err, "one.npz: the archive is damaged");
    }
}

static void every_kind_of_picture_reads(void **state)
{
    static const struct {
        int type, depth;
        uint8_t row[16], rgb[3]; /* the second pixel */
        uint32_t value;
    } cases[] = {
        {PNG_COLOR_TYPE_GRAY, 1, {0x40}, {255, 255, 255}, 1},
        {PNG_COLOR_TYPE_GRAY, 2, {0x20}, {170, 170, 170}, 2},
        {PNG_COLOR_TYPE_GRAY, 4, {0x03}, {51, 51, 51}, 3},
        {PNG_COLOR_TYPE_GRAY, 8, {0, 42}, {42, 42, 42}, 42},
        {PNG_COLOR_TYPE_GRAY, 16, {0, 0, 42, 42}, {42, 42, 42}, 42 * 257},
        {PNG_COLOR_TYPE_GRAY_ALPHA, 8, {0, 0, 42, 7}, {42, 42, 42}, 42},
        {PNG_COLOR_TYPE_GRAY_ALPHA, 16, {[4] = 42, 42, 7, 7}, {42, 42, 42}, 42 * 257},
        {PNG_COLOR_TYPE_PALETTE, 1, {0x40}, {10, 20, 30}, 1},
        {PNG_COLOR_TYPE_PALETTE, 8, {0, 1}, {10, 20, 30}, 1},
        {PNG_COLOR_TYPE_RGB, 8, {[3] = 1, 2, 3}, {1, 2, 3}, 0x010203},
        {PNG_COLOR_TYPE_RGB, 16, {[6] = 1, 1, 2, 2, 3, 3}, {1, 2, 3}, 0x010203},
        {PNG_COLOR_TYPE_RGBA, 8, {[4] = 1, 2, 3, 0}, {1, 2, 3}, 0x010203},
        {PNG_COLOR_TYPE_RGBA, 16, {[8] = 1, 1, 2, 2, 3, 3, 9, 9}, {1, 2, 3}, 0x010203},
    };
    struct npy rgb, values;
    bool colours;
    (void)state;
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        const int kind = i / 2;
        sample_png("p.png", cases[kind].type, cases[kind].depth, i % 2, cases[kind].row);
        double pixel[3], value;
        require_ok(picture_read(&rgb, "p.png", &err) && rgb.count == 6 &&
                       picture_read_values(&values, "p.png", &colours, &err),
                   err);
        npy_read(&rgb, 3, 3, pixel);
        npy_read(&values, 1, 1, &value);
        for (int channel = 0; channel < 3; channel++)
            assert_near(pixel[channel],
                        cases[kind].rgb[channel] * (cases[kind].depth == 16 ? 257 : 1), 0);
        assert_near(value, cases[kind].value, 0);
        assert_int_equal(colours, cases[kind].value == 0x010203);
        npy_done(&rgb);
        npy_done(&values);
    }
    require(truncate("p.png", 60) == 0);
    assert_fails(picture_read(&rgb, "p.png", &err), err, "p.png: the picture is cut off");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_follows_links_only_if_told_to),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_and_no_litter),
        cmocka_unit_test(a_pipe_is_written_directly),
        cmocka_unit_test(json_is_checked),
        cmocka_unit_test(every_number_type_reads_in_both_byte_orders),
        cmocka_unit_test(fortran_order_reads_in_c_order),
        cmocka_unit_test(the_writer_matches_numpy),
        cmocka_unit_test(damaged_arrays_are_refused_by_name),
        cmocka_unit_test(npz_members_read_stored_and_compressed),
        cmocka_unit_test(every_kind_of_picture_reads),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
