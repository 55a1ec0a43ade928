/* Rows beyond memory_mb go to a temporary file, which changes no result and is never
 * left behind. */
#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults/trial.h"

/* A block of the store holds 65,536 rows of this width, in 8.5 MB. The first always stays in
 * memory; with four blocks, both alternating write buffers have been reused. */
constexpr int BLOCK_ROWS = 65536;
constexpr int TWO_BLOCKS = BLOCK_ROWS + 100;
constexpr int FOUR_BLOCKS = 3 * BLOCK_ROWS + 100;

static const char *directory;

/* 17 columns, mostly cheap to generate and parse. */
static void create_wide_table(int rows) {
    create_counter(rows);
    const char *padding = "";
    for (int column = 0; column < 14; column++) {
        padding = format("%s, i %% %d p%d", padding, 3 + column, column);
    }
    query("CREATE TABLE t AS SELECT noise() + i %% 2 y, nullif(i %% 1000, 7) x, "
          "iif(i %% 50, i %% 2, NULL) c %s FROM n",
          padding);
    directory = get_scratch_path("spill");
    assert_int_equal(mkdir(directory, 0700), 0);
    assert_int_equal(unsetenv("SQLITE_TMPDIR"), 0);
    assert_int_equal(setenv("TMPDIR", directory, 1), 0);
}

static size_t count_entries(const char *path) {
    struct dirent **entries;
    int count = scandir(path, &entries, nullptr, nullptr);
    assert_true(count >= 2);
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    return (size_t)count - 2;
}

static void assert_nothing_is_left(size_t open_files) {
    assert_int_equal(count_entries(directory), 0);
    assert_int_equal(count_entries("/proc/self/fd"), open_files);
    assert_null(strstr(read_file("/proc/self/maps"), directory));
}

static const char *format_with_budget(const char *sql, int megabytes) {
    return replace_all(sql, "BUDGET", format("'{\"memory_mb\":%d,\"threads\":3}'", megabytes));
}

static const char RIDGE[] = "SELECT *, model FROM cv_ridge('t', 'y', 2, 1, BUDGET)";
static const char FAILED_FILE[] =
    "cv_ridge: the rows exceed memory_mb, and a temporary file%TMPDIR%";

static void assert_spilling_changes_no_bit(const char *sql, int megabytes) {
    uint64_t expected = compute_digest(format_with_budget(sql, 1024));
    assert_int_equal(compute_digest(format_with_budget(sql, megabytes)), expected);
    assert_int_equal(setenv("SQLITE_TMPDIR", get_scratch_path("absent"), 1), 0);
    assert_error("a temporary file", "%s",
                 format_with_budget(sql, megabytes)); /* so it did spill */
    assert_int_equal(unsetenv("SQLITE_TMPDIR"), 0);
}

static void test_spilling_preserves_results_of_every_function(void **state) {
    create_wide_table(TWO_BLOCKS);
    size_t open_files = count_entries("/proc/self/fd");
    query("CREATE TABLE fit AS %s", format_with_budget(RIDGE, 1024));
    const char *const calls[] = {
        "SELECT *, model FROM cv_ridge('t', 'y', 'loo_hat', 1, BUDGET)",
        "SELECT *, model FROM cv_lasso('t', 'y', '{\"k\":2,\"repeats\":2}', 0.01, BUDGET)",
        "SELECT *, model FROM cv_logistic('t', 'y > 0', 2, 1, BUDGET)",
        "SELECT p.* FROM fit, cv_predict(model, 't', '{\"k\":2,\"time\":\"p9\"}', BUDGET) p",
        "SELECT *, model FROM cv_nested('ridge', 't', 'y', 2, '[1, 0.01]', BUDGET)",
    };
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_spilling_changes_no_bit(calls[i], 16);
    }
    assert_nothing_is_left(open_files);
}

static void test_spilling_preserves_boosting_and_glm_results(void **state) {
    create_wide_table(TWO_BLOCKS);
    const char *const calls[] = {
        "SELECT *, model FROM cv_boost('t', 'y', 2, '{\"trees\":2,\"depth\":[1,3]}', BUDGET)",
        "SELECT *, model FROM cv_boost_classifier('t', 'p0', "
        "'{\"k\":2,\"group\":\"p8\",\"stratify\":\"p0\"}', '{\"trees\":1,\"depth\":2}', BUDGET)",
        "SELECT *, model FROM cv_logistic('t', 'p0', 2, 1, BUDGET)",
        "SELECT *, model FROM cv_poisson('t', 'p1', 2, 1, BUDGET)",
    };
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_spilling_changes_no_bit(calls[i], 16);
    }
}

static void test_spills_at_any_block_with_short_writes(void **state) {
    create_wide_table(FOUR_BLOCKS);
    assert_spilling_changes_no_bit(RIDGE, 8);
    quirks.writes_are_short = true;
    assert_spilling_changes_no_bit(RIDGE, 20);
    quirks.writes_are_short = false;
}

static void test_handles_failure_of_each_spill_step(void **state) {
    create_wide_table(TWO_BLOCKS);
    size_t open_files = count_entries("/proc/self/fd");
    const char *search = format_with_budget(RIDGE, 8);
    FaultSweep mapping = {.kinds = FAULT_MAPPING, .status = SQLITE_ERROR, .message = FAILED_FILE};
    assert_int_equal(run_fault_sweep(mapping, search), 1);
    /* Half of the writes store the rows, and half rearrange them. */
    FaultSweep writes = {.kinds = FAULT_WRITE,
                         .stride = (size_t)get_sweep_size(75, 45),
                         .status = SQLITE_ERROR,
                         .message = FAILED_FILE};
    assert_true(run_fault_sweep(writes, search) >= 4);
    size_t stride = (size_t)get_sweep_size(4, 1);
    FaultSweep memory = {.kinds = FAULT_LARGE_MEMORY, .stride = stride, .status = SQLITE_NOMEM};
    assert_true(run_fault_sweep(memory, search) >= 4);
    assert_true(run_fault_sweep((FaultSweep){.kinds = FAULT_THREAD, .stride = stride}, search) >=
                2);
    assert_nothing_is_left(open_files);
}

static void test_interrupt_leaves_no_spill_file(void **state) {
    create_wide_table(TWO_BLOCKS);
    size_t open_files = count_entries("/proc/self/fd");
    quirks.clock_stride = get_sweep_size(20, 1);
    sqlite3_progress_handler(db, get_sweep_size(10000, 100000), cancel_on_fault, nullptr);
    quirks.clock_is_fast = true;
    size_t stride = (size_t)get_sweep_size(125, 20); /* of about 900 progress callbacks */
    FaultSweep sweep = {.kinds = FAULT_HOST, .stride = stride, .status = SQLITE_INTERRUPT};
    assert_true(run_fault_sweep(sweep, format_with_budget(RIDGE, 8)) >= 4);
    quirks.clock_is_fast = false;
    quirks.clock_stride = 1;
    assert_nothing_is_left(open_files);
}

/* Exceeding the limit raises SIGXFSZ, which kills the host. */
static void test_reports_file_size_limit(void **state) {
    create_wide_table(TWO_BLOCKS);
    struct rlimit original_limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &original_limit), 0);
    for (unsigned threads_fail = 0; threads_fail < 2; threads_fail++) {
        const char *search = format_with_budget(RIDGE, 8);
        assert_int_equal(
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, original_limit.rlim_max}), 0);
        fault_plan((Fault){FAULT_THREAD, 0, true});
        fault_activate(threads_fail);
        int status = sqlite3_exec(db, search, nullptr, nullptr, nullptr);
        fault_activate(false);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &original_limit), 0);
        assert_int_equal(status, SQLITE_ERROR);
        assert_contains(sqlite3_errmsg(db), "(File too large); free some disk space");
    }
}

static void test_reports_unusable_spill_directory(void **state) {
    create_wide_table(TWO_BLOCKS);
    const char *const cases[][2] = {{get_scratch_path("absent"), "No such file or directory"},
                                    {write_file("plain", ""), "Not a directory"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_int_equal(setenv("TMPDIR", cases[i][0], 1), 0);
        assert_error(format("in %s failed (%s)%%set TMPDIR", cases[i][0], cases[i][1]), "%s",
                     format_with_budget(RIDGE, 8));
    }
}

static void test_killed_process_leaves_no_spill_file(void **state) {
    create_wide_table(TWO_BLOCKS);
    pid_t child = fork();
    if (child == 0) {
        quirks.write_kills = true;
        _exit(run_for_outcome(db, format_with_budget(RIDGE, 8)).status);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    assert_int_equal(count_entries(directory), 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_spilling_preserves_results_of_every_function),
        SQL_TEST(test_spilling_preserves_boosting_and_glm_results),
        SQL_TEST(test_spills_at_any_block_with_short_writes),
        SQL_TEST(test_handles_failure_of_each_spill_step),
        SQL_TEST(test_interrupt_leaves_no_spill_file),
        SQL_TEST(test_reports_unusable_spill_directory),
        SQL_TEST(test_killed_process_leaves_no_spill_file),
        SQL_TEST(test_reports_file_size_limit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
