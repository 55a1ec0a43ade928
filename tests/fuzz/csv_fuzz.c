/* The first byte picks the flags, and the rest is a file. It is imported, appended to itself, and
 * then read as a search reads it. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "csv/import.h"
#include "csv/records.h"
#include "fuzz/fuzz.h"

static const CsvSettings FLAGS[] = {{.mode = TABLE_NEW},
                                    {.separator = SEPARATOR_SPACES, .has_no_header = true},
                                    {.given.decimal = DECIMAL_COMMA, .given.order = ORDER_MDY},
                                    {.encoding = "utf-16", .skip_is_given = true, .skip = 1}};

/* -1 if there is no table. */
static int count_rows(sqlite3 *db) {
    sqlite3_stmt *query;
    (void)sqlite3_prepare_v2(db, "SELECT count(*) FROM file", -1, &query, nullptr);
    int rows = query && sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : -1;
    (void)sqlite3_finalize(query);
    return rows;
}

static bool import(sqlite3 *db, const CsvSettings *settings) {
    Error error = {};
    Arena arena = {.error = &error};
    ImportReport report;
    int before = count_rows(db);
    bool is_imported = csv_import(db, settings, &arena, &report);
    arena_free(&arena);
    require(is_imported == (error.kind == ERROR_NONE), "a failure, and only that, has a message");
    require(is_imported ? before < 0 || count_rows(db) == 2 * before : count_rows(db) == before,
            "an import is all or nothing");
    return is_imported;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    if (count == 0) {
        return 0;
    }
    sqlite3 *db = fuzz_database();
    int file = memfd_create("csv", 0);
    require(write(file, bytes + 1, count - 1) == (ssize_t)count - 1, "the file is written");
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    CsvSettings settings = FLAGS[(uint8_t)(bytes[0] - '0') % (sizeof FLAGS / sizeof *FLAGS)];
    settings.path = path;
    settings.table = "file";
    if (import(db, &settings)) {
        settings.mode = TABLE_APPEND;
        (void)import(db, &settings);
        fuzz_query("SELECT * FROM cv_columns('file', 'rowid')", nullptr, 0);
    }
    (void)close(file);
    require(sqlite3_exec(db, "DROP TABLE IF EXISTS file", nullptr, nullptr, nullptr) == SQLITE_OK,
            "the connection works");
    return 0;
}
