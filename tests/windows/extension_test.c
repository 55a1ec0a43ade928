/* What the extension asks of Windows itself: loading, spilling, threads, interrupts and locales. */
#include <locale.h>
#include <pthread.h>
#include <windows.h>

#include "support/learners.h"
#include "support/test.h"

static const char *create_directory(const char *name) {
    const char *path = get_scratch_path(name);
    assert_true(CreateDirectoryA(path, nullptr));
    return path;
}

/* Runs SQL in the stock shell, on a database file, with a copy of kfold.dll that is on no PATH. */
static const char *run_in_stock_shell(const char *sql) {
    static int directories;
    const char *directory = create_directory(format("Mes modèles Ж %d", ++directories));
    const char *library = replace_all(format("%s/kfold.dll", directory), "/", "\\");
    assert_true(CopyFileA(EXTENSION, library, true));
    const char *rows = run_in_shell(format(".load '%s'\n.open '%s/phoques à.db'\n.load '%s'\n"
                                           ".import --csv data/seals.csv seals\n%s;\n",
                                           library, directory, library, sql));
    return replace_all(rows, "\r", "");
}

static void test_loads_by_path_in_sqlite3_shell(void **state) {
    const char *search = "SELECT printf('%.6f', mse) FROM cv_ridge('seals', 'age', 5, 10)";
    assert_string_equal(run_in_stock_shell(search), format("%s\n", query("%s", search)));
}

/* The searches reach matrix products, Cholesky, the tridiagonal form and the SVD. */
static void test_blas_kernels_agree(void **state) {
    const char *search =
        "CREATE TABLE t AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c "
        "LIMIT 2000) SELECT i * i % 101 / 50.0 y, i * i % 37 x, 'v' || (i * i * i % 151) c FROM c;"
        "SELECT (SELECT sum(mse) FROM cv_ridge('t', 'y', 3, '[0, 0.1, 1]')) + "
        "(SELECT sum(mse) FROM cv_ridge('t', 'y', 'loo_hat')) + "
        "(SELECT sum(mse) FROM cv_lasso('t', 'y', 3, 0.001)) + "
        "(SELECT sum(log_loss) FROM cv_logistic('t', 'round(y)', 3, 1))";
    double expected = query_number("%s", search);
    const char *const kernels[] = {"Prescott", "Haswell", "SkylakeX"};
    const bool can_run[] = {true, __builtin_cpu_supports("avx2"),
                            __builtin_cpu_supports("avx512vl")};
    SetEnvironmentVariableA("OPENBLAS_VERBOSE", "2");
    for (size_t i = 0; i < LENGTH(kernels) && can_run[i]; i++) {
        SetEnvironmentVariableA("OPENBLAS_CORETYPE", kernels[i]);
        const char *output = run_in_stock_shell(search);
        const char *banner = format("Core: %s\n", i == 0 ? "Katmai" : kernels[i]); /* one table */
        assert_contains(output, banner);
        assert_close(strtod(replace_all(output, banner, ""), nullptr), expected, 1e-8);
    }
    SetEnvironmentVariableA("OPENBLAS_VERBOSE", nullptr);
    SetEnvironmentVariableA("OPENBLAS_CORETYPE", nullptr);
}

static void create_table(int rows) {
    create_counter(rows);
    const char *padding = "";
    for (int column = 0; column < 14; column++) {
        padding = format("%s, i %% %d p%d", padding, 3 + column, column);
    }
    query("CREATE TABLE t AS SELECT abs(noise()) y, nullif(i %% 1000, 7) x %s FROM n", padding);
}

static void test_spilling_preserves_results_and_leaves_no_file(void **state) {
    create_table(300000);
    const char *search = "SELECT *, model FROM cv_ridge('t', 'y', 3, 1, '{\"memory_mb\":%d}')";
    const char *expected = query(search, 1024), *directory = get_scratch_path("Fichiers à jeter Ж");
    SetEnvironmentVariableA("SQLITE_TMPDIR", directory);
    assert_error("a temporary file%failed (No such file%set TMPDIR", search, 16);
    assert_true(CreateDirectoryA(directory, nullptr));
    assert_rows(expected, search, 16);
    assert_true(RemoveDirectoryA(directory)); /* so it is empty */
    SetEnvironmentVariableA("SQLITE_TMPDIR", nullptr);
    SetEnvironmentVariableA("TMPDIR", nullptr);
    assert_rows(expected, search, 16);
}

static void test_results_are_independent_of_thread_count(void **state) {
    create_table(1500);
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        const char *search = "SELECT *, model FROM cv_%s('t', %Q, 20, %Q, '{\"threads\":%d}')";
        const char *target = learner->has_classes ? "y > 1" : "y";
        assert_rows(query(search, learner->name, target, learner->pair, 1), search, learner->name,
                    target, learner->pair, 4);
    }
}

static void *interrupt_soon(void *connection) {
    Sleep(300);
    sqlite3_interrupt(connection);
    return nullptr;
}

/* Left alone, the search would take minutes. */
static void test_interrupts_search_from_another_thread(void **state) {
    create_table(20000);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, interrupt_soon, db), 0);
    assert_error("interrupted", "SELECT * FROM cv_svr('t', 'y', 50, NULL, '{\"threads\":3}')");
    assert_int_equal(pthread_join(thread, nullptr), 0);
}

static void test_ignores_locale_decimal_comma(void **state) {
    const char *search = "SELECT model, model_sql(model) FROM cv_ridge('SELECT age, weight || "
                         "''000000000000000001'' "
                         "w FROM seals', 'age', 0.25, '{\"lambda\":1.5}')";
    const char *expected = query("%s", search);
    assert_non_null(setlocale(LC_ALL, "German_Germany.1252"));
    const char *actual = query("%s", search);
    char point = *localeconv()->decimal_point;
    assert_non_null(setlocale(LC_ALL, "C"));
    assert_string_equal(actual, expected);
    assert_int_equal(point, ',');
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_loads_by_path_in_sqlite3_shell),
        SQL_TEST(test_blas_kernels_agree),
        SQL_TEST(test_spilling_preserves_results_and_leaves_no_file),
        SQL_TEST(test_results_are_independent_of_thread_count),
        SQL_TEST(test_interrupts_search_from_another_thread),
        SQL_TEST(test_ignores_locale_decimal_comma),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
