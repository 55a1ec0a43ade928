/* Results are bit-identical under concurrent searches and failed thread starts. ThreadSanitizer
 * detects races. */
#include <pthread.h>

#include "faults/trial.h"
#include "support/learners.h"

#define FOUR_THREADS "'{\"threads\":4}'"

/* Each is enough work for kfold to start threads. */
static const char *const SEARCHES[] = {
    "SELECT *, model FROM cv_ridge('t', 'y', 5, NULL, " FOUR_THREADS ")",
    "SELECT * FROM cv_ridge('t', 'y', 'loo_hat', NULL, " FOUR_THREADS ")",
    "SELECT *, scores FROM cv_elastic_net('t', 'y', 4, '{\"l1_ratio\":0.5}', " FOUR_THREADS ")",
    "SELECT *, model FROM cv_logistic('t', 'y > 0', 4, '[1, 0.1, 0.01]', " FOUR_THREADS ")",
    "SELECT *, model FROM cv_svr('SELECT * FROM t LIMIT 150', 'y', 4, 1, " FOUR_THREADS ")",
    "SELECT * FROM cv_nested('lasso', 't', 'y', 0.2, NULL, " FOUR_THREADS ")",
    "SELECT p.* FROM cv_ridge('t', 'y', 3, NULL, " FOUR_THREADS ") s, cv_predict(s.model, 't') p "
    "WHERE best",
    "SELECT *, model FROM cv_ridge('wordy', 'y', 3, 1, " FOUR_THREADS ")",
    "SELECT *, model FROM cv_logistic('t', '(y > 0) + (y > 2)', 4, '[1, 0.1]', " FOUR_THREADS ")",
    "SELECT *, model FROM cv_boost_classifier('t', '(y > 0) + (y > 2)', 3, "
    "'{\"trees\":[2,5],\"depth\":[2,4],\"row_share\":0.5,\"column_share\":0.5}', " FOUR_THREADS ")",
};

/* Those, plus a search for each other learner, which may be too small to use threads. */
static const char *searches[LENGTH(SEARCHES) + MAX_LEARNERS];
static size_t search_count;

static void list_searches() {
    const char *all = "";
    for (search_count = 0; search_count < LENGTH(SEARCHES); search_count++) {
        searches[search_count] = SEARCHES[search_count];
        all = format("%s%s", all, SEARCHES[search_count]);
    }
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        if (!strstr(all, format("cv_%s(", learner->name))) {
            searches[search_count++] =
                format("SELECT *, model FROM cv_%s('t', %Q, 12, %Q, " FOUR_THREADS ")",
                       learner->name, learner->has_classes ? "y > 0" : "abs(y)", learner->pair);
        }
    }
}

static void create_table() {
    create_counter(5000);
    query(
        "CREATE TABLE t AS SELECT noise() + i %% 3 y, noise() a, noise() b, noise() c, noise() d, "
        "nullif(i %% 9, 0) e, '' || noise() f, 'v' || (i %% 30) level FROM n");
    query("CREATE VIEW wordy AS SELECT t.*, printf('%%d,%%02d €', t.rowid * i, i) price, "
          "nullif(strftime("
          "'%%d/%%m/%%Y %%H:%%M', 2450000 + t.rowid * i * 0.3), '') day, iif(i %% 2, NULL, "
          "upper(level)) "
          "other FROM t, n WHERE i <= 8");
}

static void test_search_handles_thread_creation_failure(void **state) {
    create_table();
    list_searches();
    FaultSweep sweep = {.kinds = FAULT_THREAD, .stride = (size_t)get_sweep_size(7, 1)};
    for (size_t i = 0; i < search_count; i++) {
        assert_int_equal(
            compute_digest(replace_all(searches[i], FOUR_THREADS, "'{\"threads\":1}'")),
            compute_digest(searches[i]));
        if (run_fault_sweep(sweep, searches[i]) == 0 && i < LENGTH(SEARCHES)) {
            fail_msg("no thread was started for: %s", searches[i]);
        }
    }
}

typedef struct {
    const char *file;
    size_t first;
    Outcome outcomes[LENGTH(searches)];
    pthread_t thread;
} Client;

static void *run_searches(void *state) {
    Client *client = state;
    sqlite3 *connection;
    (void)sqlite3_open_v2(client->file, &connection, SQLITE_OPEN_READONLY, nullptr);
    for (size_t i = 0; i < search_count; i++) {
        size_t search = (client->first + i) % search_count;
        client->outcomes[search] = run_for_outcome(connection, searches[search]);
    }
    (void)sqlite3_close(connection);
    return nullptr;
}

/* Two clients run the searches in the same order; two are offset. */
static void test_connections_search_concurrently(void **state) {
    create_table();
    list_searches();
    const char *file = get_scratch_path("shared.db");
    query("VACUUM INTO %Q", file);
    Client clients[4];
    for (size_t i = 0; i < LENGTH(clients); i++) {
        clients[i] = (Client){.file = file, .first = i < 2 ? 0 : i};
        assert_int_equal(pthread_create(&clients[i].thread, nullptr, run_searches, &clients[i]), 0);
    }
    for (size_t i = 0; i < LENGTH(clients); i++) {
        assert_int_equal(pthread_join(clients[i].thread, nullptr), 0);
    }
    for (size_t search = 0; search < search_count; search++) {
        uint64_t expected = compute_digest(searches[search]);
        for (size_t i = 0; i < LENGTH(clients); i++) {
            assert_int_equal(clients[i].outcomes[search].status, SQLITE_OK);
            assert_int_equal(clients[i].outcomes[search].digest, expected);
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_connections_search_concurrently),
        SQL_TEST(test_search_handles_thread_creation_failure),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
