#include "unit.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>

#include "opo/io/file.h"
#include "opo/train/run.h"

struct fixture {
    char home[PATH_SIZE], folder[PATH_SIZE];
    struct settings settings;
    struct dataset *data;
    struct trainer *trainer;
};

static struct error err;

static int set_up(void **state)
{
    static struct fixture f;
    const char *temporary = getenv("TMPDIR");
    require(mkdtemp(path_join(f.home, temporary ? temporary : "/tmp", "opo-test-XXXXXX")));
    path_join(f.folder, f.home, "run");
    setenv("XDG_STATE_HOME", f.home, 1);
    settings_defaults(&f.settings, RECIPE_DEFAULT);
    static const char *const small[][2] = {
        {"size", "4"}, {"maps", "32"}, {"held-out", "4"}, {"batch", "2"}, {"pi-maps", "2"}};
    for (size_t i = 0; i < sizeof small / sizeof *small; i++)
        require_ok(option_set_named(settings_table, &f.settings, small[i][0], small[i][1], &err),
                   err);
    require_ok(f.data = dataset_open(&f.settings.data, 1U << SPLIT_TRAIN, &err), err);
    require_ok(f.trainer = trainer_new(&f.settings, f.data, NULL, &err), err);
    *state = &f;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state)
{
    struct fixture *f = *state;
    trainer_delete(f->trainer);
    dataset_close(f->data);
    return nftw(f->home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void train_to(struct run *run, struct trainer *trainer, int64_t step)
{
    const struct run_goal goal = {.step = step, .phase = PHASE_DONE};
    double regret;
    require_ok(run_train(run, trainer, &goal, &regret, &err) == ADVANCE_OK, err);
}

static void a_branch_replaces_the_rows_and_settings(void **state)
{
    struct fixture *f = *state;
    struct run *run = run_create(f->folder, f->trainer, f->data, &err);
    void *fork = malloc(trainer_state_size(f->trainer));
    require_ok(run && fork, err);
    train_to(run, f->trainer, 4);
    trainer_save(f->trainer, fork);
    train_to(run, f->trainer, 9);
    train_to(run, f->trainer, 12);

    trainer_restore(f->trainer, fork);
    f->settings.rate = 0;
    require_ok(trainer_configure(f->trainer, &f->settings, &err), err);
    train_to(run, f->trainer, 7);
    run_close(run);
    free(fork);

    struct saved_run saved;
    struct metric_row *rows;
    size_t count;
    require_ok(saved_run_read(&saved, f->folder, &err), err);
    assert_int_equal(saved.step, 7);
    assert_near(saved.settings.rate, 0, 0);
    saved_run_done(&saved);
    require_ok(run_read_metrics(f->folder, 100, &rows, &count, &err), err);
    require(count == 7);
    for (int i = 0; i < 7; i++) {
        assert_int_equal(rows[i].step, i + 1);
        assert_int_equal(rows[i].record.rate == 0, i >= 4);
    }
    assert_near(rows[6].record.loss, trainer_status(f->trainer)->record.loss, 0);
    free(rows);

    require_ok(run = run_resume(f->folder, f->trainer, f->data, &err), err);
    require(run_milestone_count(run) == 1); /* step 9 is of the branch that was left */
    require_ok(run_restore_milestone(run, 0, f->trainer, &err), err);
    assert_int_equal(trainer_status(f->trainer)->step, 4);
    run_close(run);
}

static void a_save_between_any_stages_restores_every_bit(void **state)
{
    struct fixture *f = *state;
    const size_t size = trainer_state_size(f->trainer);
    struct run *run = run_create(f->folder, f->trainer, f->data, &err);
    struct trainer *copy = trainer_new(&f->settings, f->data, NULL, &err);
    char *states = malloc(2 * size);
    require_ok(run && copy && states, err);
    for (int stage = 0; stage < 9; stage++) {
        double regret;
        struct saved_run saved;
        require_ok(run_advance(run, f->trainer, NULL, &err) == ADVANCE_OK, err);
        require_ok(run_finish(run, f->trainer, &regret, &err), err);
        require_ok(saved_run_read(&saved, f->folder, &err), err);
        require_ok(saved_run_restore(&saved, copy, &err), err);
        assert_near(saved.val_regret, regret, 0);
        saved_run_done(&saved);
        trainer_save(f->trainer, states);
        trainer_save(copy, states + size);
        assert_memory_equal(states, states + size, size);
    }
    free(states);
    trainer_delete(copy);
    run_close(run);
}

static void milestones_are_few_and_even(void **state)
{
    struct fixture *f = *state;
    struct run *run = run_create(f->folder, f->trainer, f->data, &err);
    require_ok(run, err);
    for (int step = 1; step <= 70; step++)
        train_to(run, f->trainer, step);
    run_close(run);
    require_ok(run = run_resume(f->folder, f->trainer, f->data, &err), err);
    assert_in_range(run_milestone_count(run), 35, 48);
    int64_t before = 0;
    for (int i = 0; i < run_milestone_count(run); i++) {
        require_ok(run_restore_milestone(run, i, f->trainer, &err), err);
        assert_in_range(trainer_status(f->trainer)->step - before, 1, 2);
        before = trainer_status(f->trainer)->step;
    }
    run_close(run);
}

static void only_runs_that_never_stepped_are_dropped(void **state)
{
    struct fixture *f = *state;
    struct run *oldest = run_create(NULL, f->trainer, f->data, &err);
    require_ok(oldest, err);
    char path[PATH_SIZE];
    for (int i = 0; i < 14; i++) {
        struct run *run = run_create(NULL, f->trainer, f->data, &err);
        require_ok(run, err);
        if (i == 0)
            require_ok(folder_make(path_join(path, run_folder(run), BRANCHES_FOLDER "/2"), &err),
                       err);
        run_close(run);
    }
    for (int i = 0; i < 12; i++) {
        struct run *run = run_create(NULL, f->trainer, f->data, &err);
        require_ok(run, err);
        train_to(run, f->trainer, 1);
        run_close(run);
    }
    glob_t runs;
    require(glob(path_join(path, f->home, "opo/runs/*"), 0, NULL, &runs) == 0);
    assert_int_equal(runs.gl_pathc, 1 + 1 + 12); /* in use, branched, and trained */
    globfree(&runs);
    assert_true(run_exists(run_folder(oldest)));
    assert_null(run_resume(run_folder(oldest), f->trainer, f->data, &err));
    assert_contains(err.message, "in use");
    run_close(oldest);
}

static void a_newer_checkpoint_is_refused_and_kept(void **state)
{
    struct fixture *f = *state;
    struct run *run = run_create(f->folder, f->trainer, f->data, &err);
    require_ok(run, err);
    train_to(run, f->trainer, 1);
    run_close(run);
    char path[PATH_SIZE];
    size_t size;
    char *bytes = file_read(path_join(path, f->folder, "checkpoint.opo"), 1 << 26, &size, &err);
    require_ok(bytes, err);
    strstr(bytes, "\"version\":2")[strlen("\"version\":")] = '7';
    const uint64_t sum = checksum(bytes, size - sizeof sum, 0);
    memcpy(bytes + size - sizeof sum, &sum, sizeof sum);
    require_ok(file_write(path, bytes, size, FILE_QUICK, &err), err);
    free(bytes);
    assert_null(run_resume(f->folder, f->trainer, f->data, &err));
    assert_contains(err.message, "version 7");
    assert_true(file_exists(path));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_branch_replaces_the_rows_and_settings),
        TEST(a_save_between_any_stages_restores_every_bit),
        TEST(milestones_are_few_and_even),
        TEST(only_runs_that_never_stepped_are_dropped),
        TEST(a_newer_checkpoint_is_refused_and_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
