#include "unit.h"

#include "opo/base/arena.h"
#include "opo/base/grid.h"
#include "opo/base/option.h"
#include "opo/base/pool.h"
#include "opo/base/random.h"
#include "opo/base/text.h"

static void count_visit(void *context, int shard, int thread)
{
    ((int *)context)[shard] += thread < 3;
}

static void pool_runs_each_shard_once(void **state)
{
    struct error err;
    struct pool *pool = pool_new(3, &err);
    require_ok(pool, err);
    int visits[40] = {0};
    for (int shards = 0; shards <= 40; shards++)
        pool_run(pool, shards, count_visit, visits);
    pool_delete(pool);
    for (int shard = 0; shard < 40; shard++)
        assert_int_equal(visits[shard], 40 - shard);
}

static void forked_streams_are_normal_and_unrelated(void **state)
{
    enum { DRAWS = 20000 };
    double sum = 0, squares = 0, products = 0, previous = 0;
    for (int i = 0; i < DRAWS; i++) {
        struct rng rng = rng_fork(rng_from(7), i);
        const double value = rng_normal(&rng);
        sum += value;
        squares += value * value;
        products += value * previous;
        previous = value;
    }
    assert_near(sum / DRAWS, 0, 0.03);
    assert_near(squares / DRAWS, 1, 0.04);
    assert_near(products / DRAWS, 0, 0.03);
}

static void arena_refuses_sizes_that_overflow(void **state)
{
    struct arena arena = {0};
    assert_int_equal((uintptr_t)ARENA_ARRAY(&arena, float, 3) % 64, 0);
    assert_false(arena.failed);
    assert_null(ARENA_ARRAY(&arena, double, SIZE_MAX / 4));
    assert_true(arena.failed);
    arena_done(&arena);
}

static void control_characters_never_reach_a_terminal(void **state)
{
    char text[] = "π\033[2J\xc2\x9b\xff\xc0\x9b\n";
    text_make_printable(text);
    assert_string_equal(text, "π?[2J?????");
}

struct sample {
    int count;
    struct part {
        double rate;
        struct tile base;
    } part;
};

static void options_read_back_what_they_print(void **state)
{
    const struct option_row inner[] = {
        {"rate", OPTION_REAL, offsetof(struct part, rate), .max = 1},
        {"base", OPTION_TILE, offsetof(struct part, base), .automatic = true},
        {0}};
    const struct option_row table[] = {
        {"part", OPTION_TABLE, offsetof(struct sample, part), .table = inner},
        {"count", OPTION_INT, offsetof(struct sample, count), .min = 1, .max = 9},
        {0}};
    const struct sample from = {4, {0.1 + 0.2, {OPTION_AUTO, OPTION_AUTO}}};
    struct sample to = {0};
    struct option_row row;
    struct error err;
    for (int i = 0; option_at(table, i, &row); i++) {
        char text[64];
        option_format(&row, &from, text, sizeof text);
        require_ok(option_set(&row, &to, text, &err), err);
    }
    assert_true(to.part.rate == from.part.rate && tile_equal(to.part.base, from.part.base));
    assert_false(option_set_named(table, &to, "count", "2.5", &err));
    assert_string_equal(err.message, "count must be a whole number from 1 to 9, not '2.5'");
    assert_int_equal(to.count, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pool_runs_each_shard_once),
        cmocka_unit_test(forked_streams_are_normal_and_unrelated),
        cmocka_unit_test(arena_refuses_sizes_that_overflow),
        cmocka_unit_test(control_characters_never_reach_a_terminal),
        cmocka_unit_test(options_read_back_what_they_print),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
