#include "sql/savepoint.h"

#include "sql/rows.h"

bool savepoint_open(Savepoint *savepoint, sqlite3 *db, Arena *arena) {
    *savepoint = (Savepoint){db, sqlite3_get_autocommit(db)};
    return sql_run(db, arena, "SAVEPOINT kfold");
}

bool savepoint_restart(const Savepoint *savepoint, Arena *arena) {
    return sql_run(savepoint->db, arena, "ROLLBACK TO kfold");
}

bool savepoint_close(const Savepoint *savepoint, bool ok, Arena *arena) {
    if (ok && sql_run(savepoint->db, arena, "RELEASE kfold")) {
        return true;
    }
    (void)sqlite3_exec(savepoint->db,
                       savepoint->owns_transaction ? "ROLLBACK"
                                                   : "ROLLBACK TO kfold; RELEASE kfold",
                       nullptr, nullptr, nullptr);
    return false;
}
