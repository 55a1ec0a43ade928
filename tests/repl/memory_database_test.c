/* The shell's database in memory behaves as ":memory:" does, and searches read its pages. */
#include "sql/memory_database.h"
#include "support/paths.h"
#include "support/repl.h"
#include "system/system.h"

static void use_memory_database() {
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
    assert_int_equal(memory_database_open(&db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE),
                     SQLITE_OK);
}

/* The table grows past a chunk of 8 MB, and shrinks again. */
static const char *changes_and_search() {
    create_counter(3000);
    return query("CREATE TABLE t AS SELECT noise() y, noise() x, zeroblob(i) b FROM n;"
                 "INSERT INTO t SELECT x, y, b FROM t;"
                 "PRAGMA cache_size = 10; BEGIN; INSERT INTO t SELECT * FROM t; ROLLBACK;"
                 "PRAGMA journal_mode = DELETE; BEGIN; UPDATE t SET y = 0; ROLLBACK;"
                 "SELECT mse FROM cv_ridge('t', 'y', 3, 1);"
                 "DELETE FROM t WHERE rowid %% 3; VACUUM; PRAGMA integrity_check;"
                 "SELECT mse FROM cv_ridge('t', 'y', 3, 1)");
}

static void test_reads_same_rows_without_sql_scan(void **state) {
    int scans;
    count_sql_scans(db, &scans);
    const char *expected = replace_all(changes_and_search(), "memory", "delete");
    assert_int_equal(scans, 2);
    use_memory_database();
    count_sql_scans(db, &scans);
    assert_string_equal(changes_and_search(), expected);
    assert_int_equal(scans, 0);
    assert_null(fopen(sqlite3_db_filename(db, "main"), "r"));
}

static void test_shell_opens_separate_memory_databases(void **state) {
    assert_contains(kfold("data/seals.csv", "PRAGMA database_list"), MEMORY_FILE_NAME);
    assert_contains(kfold_fails("data/seals.csv", ".open", "SELECT * FROM seals"), "no such table");
}

static void test_commit_spans_attached_files(void **state) {
    const char *a = get_scratch_path("a.db"), *b = get_scratch_path("b.db");
    (void)kfold(":memory:", format("ATTACH %Q AS a; ATTACH %Q AS b; BEGIN; CREATE TABLE t(x);"
                                   "CREATE TABLE a.u AS SELECT 1; CREATE TABLE b.v AS SELECT 2;"
                                   "COMMIT",
                                   a, b));
    assert_rows("1|2", "ATTACH %Q AS a; ATTACH %Q AS b; SELECT * FROM u, v", a, b);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_reads_same_rows_without_sql_scan),
        SQL_TEST(test_shell_opens_separate_memory_databases),
        SQL_TEST(test_commit_spans_attached_files),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
