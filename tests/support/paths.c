#include "support/paths.h"

#include "support/test.h"

static int trace(unsigned event, void *scans, void *statement, void *text) {
    *(int *)scans += sqlite3_strglob("SELECT 1 FROM *kfold_sink(*", sqlite3_sql(statement)) == 0;
    return 0;
}

void count_sql_scans(sqlite3 *connection, int *scans) {
    *scans = 0;
    sqlite3_trace_v2(connection, SQLITE_TRACE_STMT, trace, scans);
}

static int hide_layout(void *unused, int action, const char *name, const char *argument,
                       const char *schema, const char *view) {
    return action == SQLITE_PRAGMA && strcmp(name, "table_xinfo") == 0 ? SQLITE_DENY : SQLITE_OK;
}

void force_sql(sqlite3 *connection, bool is_forced) {
    sqlite3_set_authorizer(connection, is_forced ? hide_layout : nullptr, nullptr);
}

const char *use_database_file() {
    static int files;
    const char *path = get_scratch_path(format("%d.db", ++files));
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    query("PRAGMA synchronous = OFF");
    return path;
}
