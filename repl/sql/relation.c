#include "sql/relation.h"

#include <string.h>

#include "sqlite/kfold.h"

bool relation_lookup(sqlite3 *db, const char *name, NamedTable *relation, Arena *arena) {
    char *sql;
    int status = kfold_find_table(db, name, &sql);
    *relation = (NamedTable){};
    if (status != SQLITE_OK) {
        return status == SQLITE_INTERRUPT ? FAIL_INTERRUPTED(arena->error)
                                          : FAIL(arena->error, "%s", sqlite3_errstr(status));
    }
    if (!sql) {
        return true;
    }
    relation->sql = arena_adopt(arena, sql, sqlite3_free);
    const Rows *columns = rows_query(db, arena, "SELECT * FROM %s LIMIT 0", relation->sql);
    if (columns) {
        relation->names = columns->names;
        relation->count = columns->width;
    }
    return columns != nullptr;
}

bool relation_find(sqlite3 *db, const char *name, NamedTable *relation, Arena *arena) {
    if (!relation_lookup(db, name, relation, arena)) {
        return false;
    }
    if (relation->sql) {
        return true;
    }
    const Rows *tables = rows_query(db, arena,
                                    "SELECT name FROM pragma_table_list WHERE name NOT LIKE "
                                    "'sqlite%%' ORDER BY schema <> 'temp', schema <> 'main'");
    Suggester names = {.unknown = name};
    for (size_t i = 0; tables && i < tables->count; i++) {
        suggester_add(&names, rows_get_text(tables, i, "name"));
    }
    return FAIL(arena->error, "there is no table \"%s\"; %s", FORMAT_EXCERPT(name),
                suggester_format_advice(&names, "tables").text);
}

bool relation_has_column(const NamedTable *relation, const char *column) {
    return equals_any_ignoring_case(column, strlen(column), relation->names, relation->count);
}
