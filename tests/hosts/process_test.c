/* kfold.so in a process that is crowded, short of memory, exiting, or using Jansson itself. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"
#include "util/platform.h"

static const char *file, *search;
static atomic_int searches_done;

/* A table of noise, and a search of it that has work for `folds` threads. */
static void prepare_search(int rows, int columns, int folds) {
#ifdef KFOLD_SHARED_BLAS
    skip();
#endif
    const char *list = "noise() y";
    for (int i = 0; i < columns; i++) {
        list = format("%s, noise() x%d", list, i);
    }
    create_counter(rows);
    file = get_scratch_path("noise.db");
    query("CREATE TABLE t AS SELECT %s FROM n; VACUUM INTO %Q", list, file);
    search = format("SELECT sum(mse) FROM cv_ridge('t', 'y', %d, NULL, '{\"threads\":64}')", folds);
}

/* Sets the double at `result` from a new connection, to NaN if anything fails. */
static void *search_once(void *result) {
    sqlite3 *connection;
    sqlite3_stmt *statement = nullptr;
    bool has_row = sqlite3_open(file, &connection) == SQLITE_OK &&
                   sqlite3_enable_load_extension(connection, true) == SQLITE_OK &&
                   sqlite3_load_extension(connection, EXTENSION, nullptr, nullptr) == SQLITE_OK &&
                   sqlite3_prepare_v2(connection, search, -1, &statement, nullptr) == SQLITE_OK &&
                   sqlite3_step(statement) == SQLITE_ROW;
    *(double *)result = has_row ? sqlite3_column_double(statement, 0) : NAN;
    sqlite3_finalize(statement);
    sqlite3_close(connection);
    searches_done++;
    return nullptr;
}

static void test_concurrent_connections_give_identical_results(void **state) {
    constexpr int MAX_CONNECTIONS = 32;
    const int connection_count = get_sweep_size(4, MAX_CONNECTIONS);
    double expected, results[MAX_CONNECTIONS];
    pthread_t threads[MAX_CONNECTIONS];
    prepare_search(1600, get_sweep_size(250, 700), 10);
    search_once(&expected);
    for (int i = 0; i < connection_count; i++) {
        assert_int_equal(pthread_create(&threads[i], nullptr, search_once, &results[i]), 0);
    }
    for (int i = 0; i < connection_count; i++) {
        pthread_join(threads[i], nullptr);
    }
    for (int i = 0; i < connection_count; i++) {
        assert_true(results[i] == expected);
    }
}

static void *search_forever(void *result) {
    for (;;) {
        search_once(result);
    }
    return nullptr;
}

/* As a host's own clean-up would, this lets the searches run on after the libraries' destructors.
 */
static ssize_t sleep_in_thread(void *cookie, const char *bytes, size_t length) {
    usleep(5000);
    return (ssize_t)length;
}

static void test_process_exits_during_search(void **state) {
    prepare_search(200, 100, 5);
    (void)fflush(nullptr);
    const int trial_count = get_sweep_size(40, 200);
    for (int trial = 0; trial < trial_count; trial++) {
        pid_t child = fork();
        if (child == 0) {
            static double result;
            pthread_t thread;
            (void)signal(SIGSEGV, SIG_DFL);
            searches_done = 0;
            pthread_create(&thread, nullptr, search_forever, &result);
            while (searches_done == 0) {
                usleep(500);
            }
            usleep(10000 * trial / trial_count);
            (void)fputc(
                '.', fopencookie(nullptr, "w", (cookie_io_functions_t){.write = sleep_in_thread}));
            exit(0);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
}

/* `timeout` gives 124 for a hang, and the shell over 128 for a crash. */
static int wait_for_status(int megabytes, const char *command, const char **output) {
    int status;
    const char *script = format("ulimit -v %d; timeout 60 %s", 1024 * megabytes, command);
    *output =
        run_program((const char *[]){"sh", "-c", script, file, search, nullptr}, nullptr, &status);
    return status;
}

static void test_address_space_limit_gives_result_or_error(void **state) {
    const char *const commands[] = {"sqlite3 \"$0\" '.load " EXTENSION "' \"$1\"",
                                    REPL " \"$0\" \"$1\""};
    prepare_search(5000, 100, 10);
    for (size_t i = 0; i < LENGTH(commands); i++) {
        const char *expected, *output;
        assert_int_equal(wait_for_status(1 << 20, commands[i], &expected), 0);
        int status = 0, step_divisor = get_sweep_size(3, 10);
        for (int megabytes = 50; megabytes <= 2048; megabytes += megabytes / step_divisor) {
            status = wait_for_status(megabytes, commands[i], &output);
            bool is_rejection = strstr(output, "memory") || strstr(output, "shared");
            if (status == 0 ? strcmp(output, expected) != 0
                            : status == 124 || status >= 128 || !is_rejection) {
                fail_msg("in %d MB, status %d and: %s", megabytes, status, output);
            }
        }
        assert_int_equal(status, 0);
    }
}

static void test_preserves_host_jansson_allocator(void **state) {
    void *jansson = dlopen("libjansson.so.4", RTLD_NOW | RTLD_GLOBAL), *allocate, *release;
    assert_non_null(jansson);
    double result;
    prepare_search(100, 2, 2);
    search_once(&result);
    assert_true(result > 0);
    ((void (*)(void **, void **))dlsym(jansson, "json_get_alloc_funcs"))(&allocate, &release);
    assert_ptr_equal(allocate, dlsym(RTLD_DEFAULT, "malloc"));
    assert_ptr_equal(release, dlsym(RTLD_DEFAULT, "free"));
}

/* `files` is a script that writes them, in a folder that stands for /sys/fs/cgroup. */
static size_t read_quota(const char *groups, const char *files) {
    const char *root = get_scratch_path("root");
    const char *script = format("rm -rf $0; mkdir -p $0/proc/self $0/sys/fs/cgroup; printf '%s' "
                                ">$0/proc/self/cgroup; cd $0/sys/fs/cgroup; %s",
                                groups, files);
    int status;
    run_program((const char *[]){"sh", "-ec", script, root, nullptr}, nullptr, &status);
    assert_int_equal(status, 0);
    size_t quota = read_cpu_quota(root);
    run_program((const char *[]){"rm", "-r", root, nullptr}, nullptr, &status);
    return quota;
}

static void test_cpu_quota_is_minimum_over_cgroups(void **state) {
    assert_int_equal(read_quota("0::/\\n", "echo max 100000 >cpu.max"), SIZE_MAX);
    assert_int_equal(read_quota("0::/\\n", "echo 150000 100000 >cpu.max"), 2);
    assert_int_equal(read_quota("0::/a/b\\n", "mkdir -p a/b; echo 300000 100000 >a/cpu.max; "
                                              "echo 800000 100000 >a/b/cpu.max"),
                     3);
    const char *version_1 = "mkdir cpu,cpuacct; cd cpu,cpuacct; echo 100000 >cpu.cfs_period_us; "
                            "echo %d >cpu.cfs_quota_us";
    const char *groups = "5:memory:/docker/1\\n4:cpu,cpuacct:/docker/1\\n";
    assert_int_equal(read_quota(groups, format(version_1, 50000)), 1);
    assert_int_equal(read_quota(groups, format(version_1, -1)), SIZE_MAX);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_process_exits_during_search),
        SQL_TEST(test_concurrent_connections_give_identical_results),
        SQL_TEST(test_address_space_limit_gives_result_or_error),
        SQL_TEST(test_preserves_host_jansson_allocator),
        SQL_TEST(test_cpu_quota_is_minimum_over_cgroups),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
