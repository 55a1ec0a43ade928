/* For every failed allocation, a call returns SQLITE_NOMEM or its normal result. AddressSanitizer
 * detects leaks. */
#include "faults/calls.h"
#include "faults/trial.h"
#include "sqlite/kfold.h"

static void fail_allocations(const char *const *calls, bool should_succeed) {
    create_small_tables();
    for (; *calls; calls++) {
        assert_int_equal(run_for_outcome(db, *calls).status,
                         should_succeed ? SQLITE_OK : SQLITE_ERROR);
        FaultSweep once = {.kinds = FAULT_ANY_MEMORY, .status = SQLITE_NOMEM}, persistent = once;
        persistent.persists = true;
        persistent.stride = 7;
        size_t allocation_count = persistent.stride * run_fault_sweep(persistent, *calls);
        assert_true(allocation_count > 0);
        /* A sweep takes quadratic time. */
        once.stride = (size_t)get_sweep_size(1 + (int)allocation_count / 400, 1);
        assert_true(run_fault_sweep(once, *calls) > 0);
    }
}

static void test_searches_handle_allocation_failure(void **state) {
    fail_allocations(get_search_calls(), true);
}

static void test_other_functions_handle_allocation_failure(void **state) {
    fail_allocations(OTHER_CALLS, true);
}

static void test_error_reporting_handles_allocation_failure(void **state) {
    fail_allocations(INVALID_CALLS, false);
}

static void test_utf16_conversion_handles_allocation_failure(void **state) {
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
    assert_int_equal(sqlite3_open16(u":memory:", &db), SQLITE_OK);
    assert_rows("1", "SELECT encoding LIKE 'UTF-16%%' FROM pragma_encoding");
    const char *const calls[] = {OTHER_CALLS[1], OTHER_CALLS[4], OTHER_CALLS[6],
                                 "SELECT model FROM cv_ridge('keyed', 'y', 2, '1')", nullptr};
    fail_allocations(calls, true);
}

/* Counts the allocations to predict each row of n, cycling through the first `models` models. */
static size_t count_predict_allocations(int models) {
    fault_plan((Fault){FAULT_JSON_MEMORY, SIZE_MAX, false});
    fault_activate(true);
    query("SELECT model_predict_row(model, json_object('weight', i)) FROM n CROSS JOIN fits WHERE "
          "fits.rowid <= %d",
          models);
    fault_activate(false);
    return fault_count_requests();
}

/* Parsing a model adds allocations to those for the rows. */
static void test_parses_alternating_models_once(void **state) {
    create_counter(10);
    query("CREATE TABLE fits AS SELECT model FROM cv_ridge('SELECT age, weight FROM seals', 'age', "
          "2, grid_log(100, 0.01, 100))");
    size_t with_parsing = count_predict_allocations(1), for_rows = count_predict_allocations(1);
    assert_true(with_parsing > for_rows);
    assert_int_equal(count_predict_allocations(2), for_rows + with_parsing);
    (void)count_predict_allocations(64);
    assert_int_equal(count_predict_allocations(64), 64 * for_rows);
    /* With more models than the cache holds, each call uses the right one. */
    assert_rows("1000", "SELECT sum(model_predict_row(model, json_object('weight', i)) = (SELECT "
                        "predicted FROM model_predict(model, 'SELECT ' || i || ' AS weight'))) "
                        "FROM n CROSS JOIN fits");
}

static const sqlite3_api_routines *routines;

static int save_routines(sqlite3 *connection, char **message, const sqlite3_api_routines *api) {
    routines = api;
    return SQLITE_OK;
}

static void test_loading_and_planning_handle_allocation_failure(void **state) {
    const char *search = "SELECT * FROM cv_ridge('VALUES (1,2), (2,3), (4,4)', 'column2', 3, 1)";
    uint64_t expected = compute_digest(search);
    sqlite3_reset_auto_extension();
    sqlite3_auto_extension((void (*)())save_routines);
    size_t success_count = 0;
    do {
        sqlite3 *connection;
        sqlite3_stmt *statement = nullptr;
        char *message = nullptr;
        assert_int_equal(sqlite3_open(":memory:", &connection), SQLITE_OK);
        assert_int_equal(run_for_outcome(connection, "SELECT * FROM sqlite_schema").status,
                         SQLITE_OK);
        fault_plan((Fault){FAULT_ANY_MEMORY, success_count++, false});
        fault_activate(true);
        int loading = sqlite3_kfold_init(connection, &message, routines);
        int status = loading ? loading : sqlite3_prepare_v2(connection, search, -1, &statement, 0);
        fault_activate(false);
        assert_true(status == SQLITE_OK || status == SQLITE_NOMEM);
        sqlite3_free(message);
        sqlite3_finalize(statement);
        if (loading != SQLITE_OK) {
            assert_int_equal(sqlite3_kfold_init(connection, &message, routines), SQLITE_OK);
        }
        assert_int_equal(run_for_outcome(connection, search).digest, expected);
        assert_int_equal(sqlite3_close(connection), SQLITE_OK);
    } while (fault_was_injected());
    assert_true(success_count > 50);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_searches_handle_allocation_failure),
        SQL_TEST(test_other_functions_handle_allocation_failure),
        SQL_TEST(test_error_reporting_handles_allocation_failure),
        SQL_TEST(test_utf16_conversion_handles_allocation_failure),
        SQL_TEST(test_parses_alternating_models_once),
        SQL_TEST(test_loading_and_planning_handle_allocation_failure),
    };
    return cmocka_run_group_tests(tests, install_allocators, nullptr);
}
