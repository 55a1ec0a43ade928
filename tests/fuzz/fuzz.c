#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "sqlite/kfold.h"

constexpr int MAX_POLLS = 200;
constexpr int STEPS_PER_POLL = 500;
constexpr int MAX_TEXT_BYTES = 1 << 20;

static const char CREATE_TABLE[] =
    "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 12) "
    "SELECT 50 + 40 * sin(i) age, iif(i % 5, '' || (i * 7 % 11), 'NA') weight, "
    "date('2020-01-01', i || ' days') day, CASE i % 3 WHEN 0 THEN 'east' WHEN 1 THEN 'west' END "
    "colony, i % 3 size, iif(i % 2, 'yes', 'no') heavy FROM n";

void require(bool holds, const char *invariant) {
    if (!holds) {
        (void)fprintf(stderr, "broken: %s\n", invariant);
        abort();
    }
}

sqlite3 *fuzz_database() {
    static sqlite3 *db;
    if (!db) {
        sqlite3_auto_extension((void (*)())sqlite3_kfold_init);
        require(sqlite3_open(":memory:", &db) == SQLITE_OK &&
                    sqlite3_exec(db, CREATE_TABLE, nullptr, nullptr, nullptr) == SQLITE_OK,
                "the database opens");
        sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MAX_TEXT_BYTES);
    }
    return db;
}

static int has_run_too_long(void *polls) {
    return ++*(int *)polls > MAX_POLLS;
}

void fuzz_query(const char *sql, const Argument *arguments, int argument_count) {
    sqlite3 *db = fuzz_database();
    int changes = sqlite3_total_changes(db), polls = 0;
    sqlite3_stmt *query;
    require(sqlite3_prepare_v2(db, sql, -1, &query, nullptr) == SQLITE_OK, sql);
    for (int i = 0; i < argument_count; i++) {
        if (arguments[i].count > 0) {
            (void)sqlite3_bind_text(query, i + 1, (const char *)arguments[i].bytes,
                                    (int)arguments[i].count, SQLITE_STATIC);
        }
    }
    sqlite3_progress_handler(db, STEPS_PER_POLL, has_run_too_long, &polls);
    while (sqlite3_step(query) == SQLITE_ROW) {
    }
    sqlite3_progress_handler(db, 0, nullptr, nullptr);
    (void)sqlite3_finalize(query);
    require(sqlite3_total_changes(db) == changes && sqlite3_get_autocommit(db), "nothing changes");
    require(!sqlite3_next_stmt(db, nullptr), "no statement is left open");
}
