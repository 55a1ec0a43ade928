/* kfold.so carries its own BLAS, and must not disturb a host that has another. */
#include <dlfcn.h>

#include "support/test.h"

#define SEARCH                                                                                     \
    "SELECT sum(mse) FROM cv_ridge('WITH RECURSIVE t(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM " \
    "t LIMIT 3000) "                                                                               \
    "SELECT sin(i) y, cos(i * i) x, ''v'' || (i * i % 97) c FROM t', 'y', 10, NULL, "              \
    "'{\"threads\":3}')"

/* The search's result through kfold.so on a new connection, or NaN. */
static double search_with_extension() {
    sqlite3 *connection;
    sqlite3_stmt *statement = nullptr;
    bool has_row = sqlite3_open(":memory:", &connection) == SQLITE_OK &&
                   sqlite3_enable_load_extension(connection, true) == SQLITE_OK &&
                   sqlite3_load_extension(connection, EXTENSION, nullptr, nullptr) == SQLITE_OK &&
                   sqlite3_prepare_v2(connection, SEARCH, -1, &statement, nullptr) == SQLITE_OK &&
                   sqlite3_step(statement) == SQLITE_ROW;
    double result = has_row ? sqlite3_column_double(statement, 0) : NAN;
    sqlite3_finalize(statement);
    sqlite3_close(connection);
    return result;
}

static const char *inspect(const char *program, const char *option, const char *another) {
    const char *arguments[] = {program, option, another, EXTENSION, nullptr};
    int status;
    const char *output = run_program(arguments, nullptr, &status);
    assert_int_equal(status, 0);
    return output;
}

static void test_exports_only_entry_point(void **state) {
    const char *symbols = inspect("nm", "--dynamic", "--defined-only");
    assert_string_equal(strchr(symbols, ' '), " T sqlite3_kfold_init\n");
}

static void skip_unless_private() {
#ifdef KFOLD_SHARED_BLAS
    skip();
#endif
}

static void test_loads_without_system_blas(void **state) {
    skip_unless_private();
    const char *dynamic = inspect("readelf", "--dynamic", "--wide");
    assert_contains(dynamic, "NODELETE");
    assert_null(strstr(dynamic, "libsqlite"));
    const char *mapped =
        run_in_shell(".load build/ext/kfold\n" SEARCH ";\n.system cat /proc/$PPID/maps");
    assert_contains(mapped, "/kfold.so");
    const char *const libraries[] = {"libblas", "libopenblas", "liblapack", "libgfortran"};
    for (size_t i = 0; i < LENGTH(libraries); i++) {
        assert_null(strstr(mapped, libraries[i]));
    }
}

static long count_threads() {
    return strtol(strstr(read_file("/proc/self/status"), "Threads:") + strlen("Threads:"), nullptr,
                  10);
}

static void test_preserves_host_blas_and_threads(void **state) {
    skip_unless_private();
    void *blas = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_GLOBAL);
    assert_non_null(blas);
    void (*set_threads)(int) = (void (*)(int))dlsym(blas, "openblas_set_num_threads");
    int (*get_threads)(void) = (int (*)())dlsym(blas, "openblas_get_num_threads");
    set_threads(3);
    long threads = count_threads();
    assert_true(search_with_extension() == query_number("%s", SEARCH));
    assert_int_equal(get_threads(), 3);
    assert_int_equal(count_threads(), threads);
}

/* The system's Python, since that is the one that the system's NumPy is for. */
static void test_preserves_numpy_blas_and_threads(void **state) {
    skip_unless_private();
    const char *arguments[] = {"/usr/bin/python3", "tests/hosts/numpy_host.py", EXTENSION, nullptr};
    int status;
    assert_string_equal(run_program(arguments, nullptr, &status), "");
    assert_int_equal(status, 0);
}

/* LAPACK prints to standard output if it is given a bad size. */
static void test_minimal_dimensions_print_no_diagnostics(void **state) {
    const char *script = ".load build/ext/kfold\n.import --csv data/seals.csv seals\n"
                         "SELECT count(*) FROM generate_series(2, 7) r, json_each('[\"weight\", "
                         "\"weight, heart, liver, kidney\", \"1 c\"]') f, "
                         "json_each('[\"loo\", 0.5, \"loo_hat\"]') k, cv_ridge('SELECT age, rowid "
                         "< 3 AS b, ' || f.value || ' FROM seals LIMIT ' || r.value, "
                         "'age', k.value, '[1, 0]', iif(f.key = 2, '{\"features\":[\"c\"]}', "
                         "NULL)) WHERE model NOT NULL;";
    assert_string_equal(run_in_shell(script), "108\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_exports_only_entry_point),
        SQL_TEST(test_loads_without_system_blas),
        SQL_TEST(test_preserves_host_blas_and_threads),
        SQL_TEST(test_preserves_numpy_blas_and_threads),
        SQL_TEST(test_minimal_dimensions_print_no_diagnostics),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
