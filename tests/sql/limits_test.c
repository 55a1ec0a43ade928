/* Each documented limit, just inside and just outside, under a cap on time and resident memory. */
#include "data/store.h"
#include "support/host.h"
#include "support/test.h"

static void test_limits_level_count(void **state) {
    create_counter(6003);
    const char *search =
        "SELECT n FROM cv_lasso('SELECT i y, ''v'' || (i / 3 %% %d) c FROM n', 'y', 0.9, 1e6, %Q)";
    assert_rows("6003", search, 2000, "{}");
    assert_error("\"c\" was skipped%over 2,000 levels", search, 2001, "{}");
    assert_error("\"c\"%limit of 2000 levels", search, 2001, "{\"features\":\"c\"}");
    assert_error("\"c\"%limit of 2000 levels", search, 2001, "{\"categorical\":\"c\"}");
}

static void test_limits_grid_size(void **state) {
    create_counter(10001);
    const char *const grids[][2] = {
        {"grid_log(1, 10, 10000)", "(SELECT json_group_array(i) FROM n)"},
        {"'SELECT i FROM n LIMIT 10000'", "'n'"},
        {"json_object('lambda', grid_log(1, 9, 100), 'l1_ratio', grid_linear(0, 1, 100))",
         "json_object('lambda', grid_log(1, 9, 137), 'l1_ratio', grid_linear(0, 1, 73))"},
    };
    const char *search = "SELECT count(mse) FROM cv_elastic_net('SELECT age, weight FROM seals', "
                         "'age', 2, %s)";
    for (size_t i = 0; i < LENGTH(grids); i++) {
        const char *call = i < 2 ? replace_all(search, "elastic_net", "ridge") : search;
        assert_rows("10000", call, grids[i][0]);
        assert_error("limit of 10,000", call, grids[i][1]);
    }
    assert_rows("10000", search, "grid_log(1, 9, 2500)");
    assert_error("limit of 10,000", search, "grid_log(1, 9, 2501)"); /* by four default ratios */
}

static void test_limits_fold_count(void **state) {
    create_counter(100001);
    const char *search = "SELECT n FROM cv_ridge('SELECT i %% 7 y, i FROM n LIMIT %d', 'y', %s, 1)";
    assert_rows("100000", search, 100000, "'loo'");
    assert_error("limit of 100,000", search, 100001, "'loo'");
    assert_error("limit of 100,000", search, 100001, "'i'");
    assert_rows("100", search, 100, "'{\"k\":100,\"repeats\":1000}'");
    assert_error("limit of 100,000", search, 100, "'{\"k\":11,\"repeats\":9091}'");
}

static void test_limits_nesting(void **state) {
    query("CREATE TEMP VIEW loop AS SELECT * FROM cv_ridge('loop', 'mse')");
    assert_error("cv_ridge: calls are nested over the limit of 8", "SELECT * FROM loop");
    query("CREATE TEMP VIEW v0 AS SELECT age, weight FROM seals");
    for (int depth = 1; depth <= 9; depth++) {
        query("CREATE TEMP VIEW v%d AS SELECT fold AS age, position AS weight FROM cv_folds('v%d', "
              "'age')",
              depth, depth - 1);
    }
    assert_rows("30", "SELECT count(*) FROM v8");
    assert_error("limit of 8", "SELECT count(*) FROM v9");
}

static void test_limits_workspace_size(void **state) {
    create_counter(3000);
    query("CREATE TABLE t AS SELECT noise() y, 'v' || (i %% 500) c FROM n");
    const char *search = "SELECT count(*) FROM cv_ridge('t', 'y', 2, 0, '{\"memory_mb\":%d}')";
    assert_error("MB of workspace, over the memory_mb limit of 2", search, 2);
    assert_int_equal(sqlite3_exec(db, format(search, 2), nullptr, nullptr, nullptr), SQLITE_ERROR);
    int needed = (int)strtol(strstr(sqlite3_errmsg(db), "needs ") + strlen("needs "), nullptr, 10);
    assert_rows("1", search, needed);
    assert_error("workspace", search, needed - 1);
}

static void test_limits_svr_row_count(void **state) {
    create_counter(100001);
    const char *search = "SELECT n FROM cv_svr('SELECT i %% 7 y, i FROM n LIMIT %d', 'y', 0.001, "
                         "'{\"cost\":1,\"epsilon\":9}', json_object('kernel', %Q))";
    assert_rows("20000", search, 20000, "rbf");
    assert_error("20001 rows is over the limit of 20000 for svr; use cv_boost", search, 20001,
                 "rbf");
    assert_rows("100001", search, 100001, "linear");
}

/* A source this long would take 16 GB, so the store is told that it has the rows. */
static void test_limits_row_count(void **state) {
    Error error = {};
    Arena arena = {.error = &error};
    Job job = {.threads = 1};
    Store store;
    assert_true(store_init(&store, 1, &job, &arena));
    store.block_count = ((size_t)MAX_ROWS >> store.block_bits) + 1;
    store.count = MAX_ROWS - 1;
    assert_true(store_reserve(&store));
    store.count++;
    assert_false(store_reserve(&store));
    assert_contains(error.message, "limit of 2147483647 rows");
    arena_free(&arena);
}

static void test_limits_number_magnitude(void **state) {
    const char *search = "SELECT r2 FROM cv_%s('SELECT (rowid > 12) * %s y, (age + 0 > 20) * %s x "
                         "FROM seals', 'y', 5, %s)";
    const char *const learners[][2] = {{"ridge", "0"}, {"lasso", "0"}, {"svr", "1"}};
    const char *const inside[] = {"0.99e100", "1.01e-100"};
    for (size_t i = 0; i < LENGTH(learners); i++) {
        const char *name = learners[i][0], *grid = learners[i][1];
        for (size_t pair = 0; pair < 4; pair++) {
            assert_matches(format(search, name, inside[pair / 2], inside[pair % 2], grid),
                           format(search, name, "1", "1", grid),
                           strcmp(name, "svr") == 0 ? 1e-3 : 1e-10);
        }
    }
    assert_error("below 1e100", search, "ridge", "1", "1.01e100", "0");
    assert_error("below 1e100", search, "ridge", "-1.01e100", "1", "0");
    assert_error("less than 1e-100", search, "ridge", "1", "0.99e-100", "0");
    assert_error("less than 1e-100", search, "ridge", "0.99e-100", "1", "0");
}

/* Each test takes about a second. The cap is on work that runs away, and says nothing of speed. */
constexpr int MAX_SECONDS = 120;
constexpr int MAX_MEGABYTES = 1024;

static int open_under_caps(void **state) {
    set_timeout(MAX_SECONDS);
    return open_database(state);
}

static int close_under_caps(void **state) {
    assert_in_range(get_peak_megabytes(), 1, MAX_MEGABYTES);
    return close_database(state);
}

#define CAPPED_TEST(test) cmocka_unit_test_setup_teardown(test, open_under_caps, close_under_caps)

int main() {
    const struct CMUnitTest tests[] = {
        CAPPED_TEST(test_limits_level_count),    CAPPED_TEST(test_limits_grid_size),
        CAPPED_TEST(test_limits_fold_count),     CAPPED_TEST(test_limits_nesting),
        CAPPED_TEST(test_limits_workspace_size), CAPPED_TEST(test_limits_svr_row_count),
        CAPPED_TEST(test_limits_row_count),      CAPPED_TEST(test_limits_number_magnitude),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
