/* sqlite3_interrupt and progress handlers cancel any call at any stage. */
#include <pthread.h>
#include <unistd.h>

#include "faults/calls.h"
#include "faults/trial.h"
#include "support/learners.h"

static int interrupt_on_fault(void *unused) {
    if (fault_should_fail(FAULT_HOST)) {
        sqlite3_interrupt(db);
    }
    return 0;
}

static void interrupt_at_each_step(const char *const *calls, int steps, int (*handler)(void *)) {
    for (; *calls; calls++) {
        sqlite3_progress_handler(db, steps, handler, nullptr);
        FaultSweep sweep = {.kinds = FAULT_HOST, .status = SQLITE_INTERRUPT};
        if (run_fault_sweep(sweep, *calls) == 0) {
            fail_msg("never stopped, with a turn every %d steps: %s", steps, *calls);
        }
    }
}

static void test_interrupts_every_internal_statement(void **state) {
    create_small_tables();
    interrupt_at_each_step(get_search_calls(), 30, cancel_on_fault);
    interrupt_at_each_step(OTHER_CALLS, 3, cancel_on_fault);
    interrupt_at_each_step(OTHER_CALLS, 3, interrupt_on_fault);
}

static int count_step(void *steps) {
    ++*(int *)steps;
    return 0;
}

/* With maximal polling there are hundreds of polls, so evenly spaced ones are cancelled. */
static void stop_at_polls(const char *const *calls, int indexes, int (*handler)(void *)) {
    quirks.clock_is_fast = true;
    for (; *calls; calls++) {
        int steps = 0;
        sqlite3_progress_handler(db, 1, count_step, &steps);
        (void)compute_digest(*calls);
        interrupt_at_each_step((const char *[]){*calls, nullptr}, steps / indexes, handler);
    }
    quirks.clock_is_fast = false;
}

/* A cancelled fit must never be returned as a result. */
static void test_interrupts_search_at_every_poll(void **state) {
    create_small_tables();
    stop_at_polls(get_search_calls(), get_sweep_size(5, 25), cancel_on_fault);
}

#define LEVELS "'SELECT y, ''a'' || (rowid % 90) a, ''b'' || (rowid % 71) b FROM t'"

/* Row loops poll periodically, and later loops must not read their incomplete output. The sort
 * polls only if it has thousands of items. */
static void test_interrupts_row_loops(void **state) {
    create_counter(4500);
    query("CREATE TABLE big AS SELECT noise() y, nullif(i %% 50, 7) x, 'id ' || i id, 1 + i %% 2 w "
          "FROM n; CREATE TABLE t AS SELECT * FROM big LIMIT 400;"
          "CREATE TABLE fit AS SELECT model, scores FROM cv_svr('SELECT y, x FROM t LIMIT 140', "
          "'y', 'loo', '{\"cost\":1,\"epsilon\":1}')");
    const char *const calls[] = {
        "SELECT * FROM cv_ridge('t', 'y', '{\"test\":0.5,\"stratify\":\"y\"}', NULL, "
        "'{\"weights\":\"w\",\"categorical\":\"x\",\"missing\":\"drop_rows\"}')",
        "SELECT * FROM cv_ridge('t', 'y', '{\"k\":2,\"time\":\"y\"}', 0)",
        "SELECT * FROM cv_ridge('t', 'y', '{\"k\":2,\"group\":\"id\"}', 1)",
        "SELECT * FROM cv_logistic('t', 'y > 0', '{\"column\":\"w\",\"test_value\":1}', 1)",
        "SELECT * FROM cv_nested('ridge', 't', 'y', 0.2, 1, '{\"inner\":0.5}')",
        "SELECT * FROM cv_columns('SELECT y, iif(rowid > 300, ''1,5'', x) x FROM t', 'y')",
        "SELECT fold FROM (VALUES (1), (2)) LEFT JOIN cv_folds('t', 'y') ON position = column1",
        /* The padding differs in each run, so these models are not cached. */
        "SELECT model_predict_row(model || printf('%.*c', abs(noise()) * 1e4, ' '), '{\"x\":1}') "
        "FROM fit, (VALUES (1), (2))",
        "SELECT s.* FROM fit, cv_scores(scores) s",
        "SELECT *, model FROM cv_boost_classifier('t', '(y > 0) + (y > 1)', "
        "'{\"k\":2,\"group\":\"id\",\"stratify\":\"y\"}', '{\"trees\":2,\"depth\":[1,2]}', "
        "'{\"weights\":\"w\"}')",
        "SELECT *, model FROM cv_logistic('t', '(y > 0) + (y > 1)', 2, 1)",
        "SELECT *, model FROM cv_poisson('t', 'abs(y)', 2, 1, '{\"exposure\":\"w\"}')",
        "SELECT *, model, df FROM cv_logistic(" LEVELS
        ", 'y > 0', 2, '{\"lambda\":0.01,\"l1_ratio\":[0,1]}')",
        "SELECT *, df FROM cv_ridge(" LEVELS ", 'y', 2, 0, '{\"standardize\":false}')",
        "SELECT model FROM cv_svr('SELECT y, x FROM t LIMIT 60', 'y', 0.1, "
        "'{\"cost\":1,\"epsilon\":0}')",
        nullptr};
    const char *const sorts[] = {
        "SELECT auc(w - 1, y) FROM big",
        "SELECT sum(fold * position) FROM cv_folds('big', 'y', 'id')",
        "SELECT sum(fold * position) FROM cv_folds('big', 'y', "
        "'{\"k\":3,\"group\":\"x\",\"stratify\":\"w\"}', '{\"where\":\"x NOT NULL\"}')",
        nullptr};
    quirks.clock_stride = get_sweep_size(7, 1);
    stop_at_polls(calls, get_sweep_size(5, 30), cancel_on_fault);
    stop_at_polls(sorts, 12, interrupt_on_fault);
    quirks.clock_stride = 1;
}

/* A call runs a few statements to read its source, and then one for each poll. */
constexpr int STATEMENTS_BEFORE_STOPPING = 25;

static size_t statements;

static int count_statement(unsigned event, void *to_interrupt, void *statement, void *sql) {
    if (++statements == STATEMENTS_BEFORE_STOPPING && to_interrupt) {
        sqlite3_interrupt(to_interrupt);
    }
    return 0;
}

static int reject_after_some_polls(void *unused) {
    return statements >= STATEMENTS_BEFORE_STOPPING;
}

static void assert_stops_at_once(const char *sql, bool by_interrupt) {
    statements = 0;
    sqlite3_trace_v2(db, SQLITE_TRACE_STMT, count_statement, by_interrupt ? db : nullptr);
    sqlite3_progress_handler(db, 100, by_interrupt ? nullptr : reject_after_some_polls, nullptr);
    assert_int_equal(run_for_outcome(db, sql).status, SQLITE_INTERRUPT);
    assert_string_equal(sqlite3_errmsg(db), "interrupted");
    assert_int_equal(statements, STATEMENTS_BEFORE_STOPPING);
    sqlite3_trace_v2(db, 0, nullptr, nullptr);
    sqlite3_progress_handler(db, 0, nullptr, nullptr);
}

static void assert_stops_cleanly(const char *call) {
    const char *quick = "SELECT * FROM cv_ridge('seals', 'age', 5, 1)";
    uint64_t expected = compute_digest(quick);
    assert_stops_at_once(format("SELECT * FROM %s", call), true);
    assert_stops_at_once(format("SELECT * FROM %s", call), false);
    assert_int_equal(compute_digest(quick), expected);
}

#define MANY_FOLDS "'{\"k\":100,\"repeats\":1000}'"

/* Each would take far longer than its polls allow. Those with one split are stopped inside their
 * only fit. */
static void test_interrupt_terminates_worker_threads(void **state) {
    create_counter(3000);
    query("CREATE TABLE t AS SELECT noise() y, noise() x, 'v' || (i %% 40) c FROM n;"
          "CREATE TABLE fit AS SELECT model FROM cv_ridge('t', 'y', 2, 1)");
    const char *const calls[] = {
        "cv_svr('t', 'y', 0.1, '{\"cost\":1e9,\"epsilon\":0}')",
        "cv_boost('t', 'y', 0.1, '{\"trees\":10000,\"depth\":12,\"min_rows\":2,\"rate\":0.001}')",
        "cv_logistic('t', 'c', " MANY_FOLDS ")",
        "cv_nested('lasso', 't', 'y', " MANY_FOLDS ")",
        "fit, cv_predict(model, 't', " MANY_FOLDS ")",
    };
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_stops_cleanly(calls[i]);
    }
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        assert_stops_cleanly(format("cv_%s('t', %Q, " MANY_FOLDS ")", learner->name,
                                    learner->has_classes ? "y > 0" : "abs(y)"));
    }
}

static void *interrupt_soon(void *connection) {
    usleep(100000);
    sqlite3_interrupt(connection);
    return nullptr;
}

/* The search takes minutes, and reading its table is fast. */
static void test_interrupts_search_from_another_thread(void **state) {
    create_counter(3000);
    query("CREATE TABLE t AS SELECT noise() y, 'v' || (i %% 300) c FROM n");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, interrupt_soon, db), 0);
    assert_int_equal(run_for_outcome(db, "SELECT * FROM cv_ridge('t', 'y', " MANY_FOLDS ")").status,
                     SQLITE_INTERRUPT);
    pthread_join(thread, nullptr);
    assert_rows("2", "SELECT count(*) FROM cv_ridge('seals', 'age', 5, '[1, 2]')");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_interrupts_every_internal_statement),
        SQL_TEST(test_interrupts_search_at_every_poll),
        SQL_TEST(test_interrupts_row_loops),
        SQL_TEST(test_interrupt_terminates_worker_threads),
        SQL_TEST(test_interrupts_search_from_another_thread),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
