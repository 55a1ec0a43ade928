#include "faults/trial.h"

/* FNV-1a. */
static void digest_bytes(uint64_t *digest, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        *digest = (*digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    }
}

static void digest_row(uint64_t *digest, sqlite3_stmt *statement) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        int type = sqlite3_column_type(statement, i);
        digest_bytes(digest, &type, sizeof type);
        if (type == SQLITE_FLOAT || type == SQLITE_INTEGER) {
            double value = sqlite3_column_double(statement, i);
            digest_bytes(digest, &value, sizeof value);
        } else {
            const void *bytes = sqlite3_column_text(statement, i);
            digest_bytes(digest, bytes, (size_t)sqlite3_column_bytes(statement, i));
        }
    }
}

/* A fault is active only while the statement steps: preparation is mostly SQLite's code. */
static Outcome run(sqlite3 *connection, sqlite3_stmt *statement, bool has_fault) {
    Outcome outcome = {};
    for (;; outcome.rows++) {
        fault_activate(has_fault);
        int status = sqlite3_step(statement);
        fault_activate(false);
        if (status != SQLITE_ROW) {
            break;
        }
        digest_row(&outcome.digest, statement);
    }
    outcome.status = sqlite3_reset(statement);
    return outcome;
}

Outcome run_for_outcome(sqlite3 *connection, const char *sql) {
    sqlite3_stmt *statement;
    Outcome outcome = {.status = sqlite3_prepare_v2(connection, sql, -1, &statement, nullptr)};
    if (statement) {
        outcome = run(connection, statement, false);
        sqlite3_finalize(statement);
    }
    return outcome;
}

uint64_t compute_digest(const char *sql) {
    Outcome outcome = run_for_outcome(db, sql);
    if (outcome.status != SQLITE_OK || outcome.rows == 0) {
        fail_msg("%s\n  in: %.600s", outcome.status ? sqlite3_errmsg(db) : "no rows", sql);
    }
    return outcome.digest;
}

static bool is_allowed(FaultSweep sweep, Outcome outcome) {
    return sweep.status != SQLITE_OK && outcome.status == sweep.status &&
           (!sweep.message || sqlite3_strlike(sweep.message, sqlite3_errmsg(db), 0) == 0);
}

int cancel_on_fault(void *unused) {
    return fault_should_fail(FAULT_HOST);
}

size_t run_fault_sweep(FaultSweep sweep, const char *sql) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, nullptr) != SQLITE_OK) {
        fail_msg("%s\n  in: %.600s", sqlite3_errmsg(db), sql);
    }
    Outcome expected = run(db, statement, false);
    const char *expected_message = format("%s", sqlite3_errmsg(db));
    for (size_t runs = 0;; runs++) {
        size_t success_count = runs * (sweep.stride ? sweep.stride : 1);
        fault_plan((Fault){sweep.kinds, success_count, sweep.persists});
        Outcome outcome = run(db, statement, true);
        bool is_as_expected = outcome.status == expected.status &&
                              outcome.digest == expected.digest &&
                              (!outcome.status || !strcmp(sqlite3_errmsg(db), expected_message));
        if (!is_as_expected && !(fault_was_injected() && is_allowed(sweep, outcome))) {
            const char *found = format("%s", outcome.status ? sqlite3_errmsg(db) : "other rows");
            sqlite3_finalize(statement);
            fail_msg("after %zu requests, status %d: %s\n  in: %.600s", success_count,
                     outcome.status, found, sql);
        }
        if (!fault_was_injected()) {
            sqlite3_finalize(statement);
            return runs;
        }
    }
}
