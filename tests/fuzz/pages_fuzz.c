/* The input is a database file with a table t. However it is damaged, reading t from its pages
 * must end as reading it through SQL does. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "sql/memory_database.h"

static const char *const QUERIES[] = {
    "SELECT * FROM cv_columns('t', 'y')",
    "SELECT * FROM cv_folds('t', 'y', 2, '{\"key\":\"c\",\"weights\":\"w\",\"features\":\"x\"}')",
    "SELECT mse, n FROM cv_ridge('t', 'y', 2, 1)"};

/* Without this pragma, kfold cannot decode a record and must use SQL. */
static int hide_layout([[maybe_unused]] void *unused, int action, const char *name,
                       [[maybe_unused]] const char *argument, [[maybe_unused]] const char *schema,
                       [[maybe_unused]] const char *view) {
    return action == SQLITE_PRAGMA && strcmp(name, "table_xinfo") == 0 ? SQLITE_DENY : SQLITE_OK;
}

static int append_row(void *text, int count, char **values, [[maybe_unused]] char **names) {
    for (int i = 0; i < count; i++) {
        sqlite3_str_appendf(text, "%Q,", values[i]);
    }
    return 0;
}

/* The rows, and then the message. */
static char *query_result(sqlite3 *db, const char *sql) {
    sqlite3_str *text = sqlite3_str_new(nullptr);
    (void)sqlite3_exec(db, sql, append_row, text, nullptr);
    sqlite3_str_appendall(text, sqlite3_errmsg(db));
    require(!sqlite3_next_stmt(db, nullptr), "no statement is left open");
    return sqlite3_str_finish(text);
}

/* A view or a generated column could make a query slow, or its result random. */
static bool has_only_plain_tables(sqlite3 *db) {
    char *found = query_result(db, "SELECT count(*) FROM sqlite_schema WHERE sql NOT LIKE 'CREATE "
                                   "TABLE %' OR sql LIKE '%random%' OR sql LIKE '%current%'");
    bool is_plain = strncmp(found, "'0',", 4) == 0;
    sqlite3_free(found);
    return is_plain;
}

/* With auto_vacuum, SQLite skips overflow pages by way of its pointer maps. kfold follows the chain
 * itself, so it is blind to damage in those maps. */
static bool has_pointer_maps(const uint8_t *bytes, size_t count) {
    constexpr int LARGEST_ROOT = 52;
    return count >= LARGEST_ROOT + 4 && memcmp(bytes + LARGEST_ROOT, (char[4]){}, 4) != 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    sqlite3 *db;
    sqlite3_file *file;
    (void)fuzz_database(); /* which adds kfold to every later connection */
    require(memory_database_open(&db, SQLITE_OPEN_READWRITE) == SQLITE_OK &&
                sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK &&
                file->pMethods->xWrite(file, bytes, (int)count, 0) == SQLITE_OK &&
                sqlite3_exec(db, "PRAGMA writable_schema = RESET", nullptr, nullptr, nullptr) ==
                    SQLITE_OK,
            "the database opens");
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, 1 << 20);
    bool is_plain = has_only_plain_tables(db);
    for (size_t i = 0; is_plain && i < sizeof QUERIES / sizeof *QUERIES; i++) {
        sqlite3_set_authorizer(db, nullptr, nullptr);
        char *by_pages = query_result(db, QUERIES[i]);
        sqlite3_set_authorizer(db, hide_layout, nullptr);
        char *by_sql = query_result(db, QUERIES[i]);
        require(strcmp(by_pages, by_sql) == 0 || has_pointer_maps(bytes, count),
                "pages and SQL agree");
        sqlite3_free(by_pages);
        sqlite3_free(by_sql);
    }
    require(sqlite3_close(db) == SQLITE_OK, "the database closes");
    return 0;
}
