/* Reading a table from its pages, with many batches and threads, under faults and beside a writer.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "faults/trial.h"
#include "support/paths.h"

/* MANY_ROWS exceeds a 4 MB batch, and a store block of 65,536 rows of 17 cells. */
constexpr int SOME_ROWS = 300;
constexpr int MANY_ROWS = 75000;

static int scans;

/* Some rows lack a target or a weight, and the column `id` overflows its dictionary. */
static const char *create_table(int rows) {
    const char *path = use_database_file(), *padding = "";
    create_counter(rows);
    for (int column = 0; column < 11; column++) {
        padding = format("%s, i %% %d p%d", padding, 3 + column, column);
    }
    query("CREATE TABLE t AS SELECT iif(i %% 50, noise(), NULL) y, sign(i %% 31) w, "
          "nullif(i %% 1000, 7) x, 'level ' || (i %% 5) c, printf('%%.4f', noise()) digits, "
          "'customer number ' || i id %s FROM n",
          padding);
    count_sql_scans(db, &scans);
    return path;
}

static const char *format_search(int threads, int megabytes) {
    return format("SELECT *, model FROM cv_ridge('t', 'y', 2, 1, "
                  "'{\"weights\":\"w\",\"threads\":%d,\"memory_mb\":%d}')",
                  threads, megabytes);
}

static uint64_t digest_by_sql(const char *sql) {
    force_sql(db, true);
    uint64_t digest = compute_digest(sql);
    force_sql(db, false);
    assert_int_equal(scans, 1);
    scans = 0;
    return digest;
}

static void test_threads_and_spilling_give_identical_results(void **state) {
    (void)create_table(MANY_ROWS);
    uint64_t expected = digest_by_sql(format_search(1, 1024));
    for (int threads = 1; threads <= 7; threads += 3) {
        assert_int_equal(compute_digest(format_search(threads, 1024)), expected);
        assert_int_equal(compute_digest(format_search(threads, 8)), expected);
    }
    assert_int_equal(setenv("SQLITE_TMPDIR", get_scratch_path("absent"), 1), 0);
    assert_error("a temporary file", "%s", format_search(3, 8)); /* so it did spill */
    assert_int_equal(unsetenv("SQLITE_TMPDIR"), 0);
    assert_int_equal(scans, 0);
}

static void test_handles_every_allocation_failure(void **state) {
    (void)create_table(SOME_ROWS);
    FaultSweep sweep = {.kinds = FAULT_ANY_MEMORY, .status = SQLITE_NOMEM};
    const char *keyed =
        "SELECT * FROM cv_folds('t', 'y', 2, '{\"key\":\"c\",\"features\":\"id\"}')";
    (void)compute_digest(keyed);
    assert_int_equal(scans, 0);
    assert_true(run_fault_sweep(sweep, keyed) > 100);
}

static void test_handles_worker_allocation_and_start_failures(void **state) {
    (void)create_table(MANY_ROWS / 5);
    FaultSweep memory = {.kinds = FAULT_MEMORY, .stride = 11, .status = SQLITE_NOMEM};
    assert_true(run_fault_sweep(memory, format_search(3, 1024)) > 10);
    assert_true(run_fault_sweep((FaultSweep){.kinds = FAULT_THREAD}, format_search(3, 1024)) >= 4);
    assert_int_equal(scans, 0);
}

static void test_handles_interrupt_at_every_poll(void **state) {
    (void)create_table(MANY_ROWS / 5);
    sqlite3_progress_handler(db, 1000, cancel_on_fault, nullptr);
    quirks.clock_is_fast = true;
    FaultSweep sweep = {.kinds = FAULT_HOST, .stride = 97, .status = SQLITE_INTERRUPT};
    size_t stopped = run_fault_sweep(sweep, format_search(3, 1024));
    quirks.clock_is_fast = false;
    assert_true(stopped >= 4);
    assert_int_equal(scans, 0);
    assert_int_equal(sqlite3_txn_state(db, nullptr), SQLITE_TXN_NONE);
}

static sqlite3_io_methods watched_methods, default_methods;
static bool (*on_long_read)(); /* false to fail it */
static int long_reads, chosen_read;

/* SQLite itself reads a page at a time. */
static int watch_read(sqlite3_file *file, void *bytes, int count, sqlite3_int64 offset) {
    return count > 4096 && ++long_reads == chosen_read && !on_long_read()
               ? SQLITE_IOERR_READ
               : default_methods.xRead(file, bytes, count, offset);
}

static void hook_long_read(int number, bool (*act)()) {
    sqlite3_file *file;
    assert_int_equal(sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file), SQLITE_OK);
    if (file->pMethods != &watched_methods) {
        watched_methods = default_methods = *file->pMethods;
        watched_methods.xRead = watch_read;
        file->pMethods = &watched_methods;
    }
    on_long_read = act;
    chosen_read = number;
    long_reads = 0;
}

static bool reject() {
    return false;
}

static void test_falls_back_to_sql_on_read_failure(void **state) {
    (void)create_table(MANY_ROWS);
    uint64_t expected = digest_by_sql(format_search(3, 8));
    for (int read = 1; read < 80; read += 26) {
        hook_long_read(read, reject);
        scans = 0;
        assert_int_equal(compute_digest(format_search(3, 8)), expected);
        assert_int_equal(scans, 1);
    }
}

static sqlite3 *writer;
static int write_status;

static bool write_and_checkpoint() {
    write_status = sqlite3_exec(writer, "UPDATE t SET y = -y; PRAGMA wal_checkpoint(TRUNCATE)",
                                nullptr, nullptr, nullptr);
    return true;
}

/* With a rollback journal the writer must wait. With WAL it commits, but cannot checkpoint. */
static void test_isolates_read_from_concurrent_write(void **state) {
    for (int is_wal = 0; is_wal < 2; is_wal++) {
        assert_int_equal(sqlite3_open(create_table(MANY_ROWS / 5), &writer), SQLITE_OK);
        query("PRAGMA journal_mode = %s", is_wal ? "WAL" : "DELETE");
        uint64_t before = digest_by_sql(format_search(3, 1024));
        hook_long_read(3, write_and_checkpoint);
        assert_int_equal(compute_digest(format_search(3, 1024)), before);
        assert_int_equal(scans, 0);
        assert_int_equal(write_status, is_wal ? SQLITE_OK : SQLITE_BUSY);
        assert_int_equal(compute_digest(format_search(3, 1024)) != before, is_wal);
        assert_int_equal(scans, is_wal);
        assert_int_equal(sqlite3_close(writer), SQLITE_OK);
    }
}

static atomic_int commits;
static atomic_bool stops;

static void *write_repeatedly(void *unused) {
    while (!stops) {
        commits +=
            sqlite3_exec(writer, "UPDATE t SET y = -y", nullptr, nullptr, nullptr) == SQLITE_OK;
        (void)sqlite3_exec(writer, "PRAGMA wal_checkpoint(TRUNCATE)", nullptr, nullptr, nullptr);
        sqlite3_sleep(1 + commits % 8);
    }
    return nullptr;
}

/* The writer toggles the table between two states. */
static void test_reads_single_committed_snapshot(void **state) {
    for (int is_wal = 0; is_wal < 2; is_wal++) {
        assert_int_equal(sqlite3_open(create_table(3000), &writer), SQLITE_OK);
        query("PRAGMA journal_mode = %s", is_wal ? "WAL" : "DELETE");
        const char *search = "SELECT model FROM cv_ridge('t', 'y', 2, 1)";
        uint64_t states[2];
        int seen[2] = {};
        for (int i = 0; i < 2; i++) {
            states[i] = digest_by_sql(search);
            query("UPDATE t SET y = -y");
        }
        sqlite3_busy_timeout(db, 60000);
        sqlite3_busy_timeout(writer, 60000);
        (void)sqlite3_exec(writer, "PRAGMA synchronous = OFF; PRAGMA cache_size = 5", 0, 0, 0);
        pthread_t thread;
        stops = false;
        assert_int_equal(pthread_create(&thread, nullptr, write_repeatedly, nullptr), 0);
        int unexpected_count = 0;
        for (int run = 0; run < 30000 && !unexpected_count && (seen[0] < 10 || seen[1] < 10);
             run++) {
            scans = 0;
            uint64_t digest = run_for_outcome(db, search).digest;
            unexpected_count += digest != states[0] && digest != states[1];
            seen[digest == states[1]] += scans == 0;
            sqlite3_sleep(1); /* a continuous reader can block log truncation */
        }
        stops = true;
        assert_int_equal(pthread_join(thread, nullptr), 0);
        assert_int_equal(sqlite3_close(writer), SQLITE_OK);
        assert_int_equal(unexpected_count, 0);
        assert_true(seen[0] >= 10 && seen[1] >= 10);
        scans = 0;
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_threads_and_spilling_give_identical_results),
        SQL_TEST(test_handles_every_allocation_failure),
        SQL_TEST(test_handles_worker_allocation_and_start_failures),
        SQL_TEST(test_handles_interrupt_at_every_poll),
        SQL_TEST(test_falls_back_to_sql_on_read_failure),
        SQL_TEST(test_isolates_read_from_concurrent_write),
        SQL_TEST(test_reads_single_committed_snapshot),
    };
    return cmocka_run_group_tests(tests, install_allocators, nullptr);
}
