#include "sqlite/catalog.h"

#include <string.h>

#include "sqlite/kfold.h"

static const char ERROR_CONTEXT[] = "cannot read the schema";

/* PRAGMA statements are used, as a table can shadow their table-valued forms. */
enum { LIST_SCHEMA, LIST_NAME, LIST_TYPE, LIST_WITHOUT_ROWID = 4 };
enum { INDEX_NAME = 2, INDEX_DESCENDING, INDEX_COLLATION, INDEX_IS_KEY };
constexpr int INFO_KEY = 5;

bool catalog_has_row(Call *call, sqlite3_stmt *statement) {
    return call_step(call, statement, ERROR_CONTEXT);
}

/* If `schema` is NULL, a TEMP table takes precedence, as in SQL. */
static bool find_relation(Call *call, const char *schema, const char *name, Relation *relation) {
    if (!name) {
        return false;
    }
    /* The PRAGMA lists the schema tables by their new names, but finds them only by the old. */
    name = names_equal(name, "sqlite_schema")        ? "sqlite_master"
           : names_equal(name, "sqlite_temp_schema") ? "sqlite_temp_master"
                                                     : name;
    sqlite3_stmt *list =
        call_prepare(call, call_format(call, "PRAGMA table_list(%Q)", name), ERROR_CONTEXT);
    while (catalog_has_row(call, list)) {
        const char *found = call_column_text(call, list, LIST_SCHEMA);
        const char *type = call_column_text(call, list, LIST_TYPE);
        if (found && type &&
            (schema ? names_equal(found, schema) : !relation->name || names_equal(found, "temp"))) {
            bool is_view = strcmp(type, "view") == 0;
            *relation =
                (Relation){.schema = found,
                           .name = call_column_text(call, list, LIST_NAME),
                           .is_view = is_view,
                           .is_virtual = strcmp(type, "virtual") == 0,
                           .has_rowid = !is_view && !sqlite3_column_int(list, LIST_WITHOUT_ROWID)};
        }
    }
    return !call_has_failed(call);
}

bool catalog_find(Call *call, const char *text, const Token *tokens, Relation *relation) {
    Arena *arena = &call->arena;
    *relation = (Relation){};
    if (!find_relation(call, nullptr, text, relation) || relation->name) {
        return !call_has_failed(call);
    }
    if (token_is_name(tokens) && tokens[1].kind == TOKEN_END) {
        return find_relation(call, nullptr, token_get_name(tokens, arena), relation);
    }
    if (token_is_name(tokens) && token_is_symbol(&tokens[1], '.') && token_is_name(&tokens[2]) &&
        tokens[3].kind == TOKEN_END) {
        const char *schema = token_get_name(tokens, arena);
        return schema && find_relation(call, schema, token_get_name(&tokens[2], arena), relation);
    }
    const char *dot = strchr(text, '.');
    const char *schema = dot ? arena_text(arena, text, (size_t)(dot - text)) : nullptr;
    return !dot || (schema && find_relation(call, schema, dot + 1, relation));
}

int kfold_find_table(sqlite3 *db, const char *text, char **name) {
    Call call;
    Relation relation;
    call_begin(&call, db, "kfold_find_table");
    const Token *tokens = tokenize(text, &call.arena);
    *name = nullptr;
    if (tokens && catalog_find(&call, text, tokens, &relation) && relation.name) {
        *name = sqlite3_mprintf("\"%w\".\"%w\"", relation.schema, relation.name);
        if (!*name) {
            (void)FAIL_MEMORY(&call.error);
        }
    }
    arena_free(&call.arena);
    return call_has_failed(&call) ? call_get_status(&call) : SQLITE_OK;
}

void catalog_report_unknown(Call *call, const char *text, const char *subject) {
    sqlite3_stmt *list = call_prepare(call, "PRAGMA table_list", ERROR_CONTEXT);
    Suggester tables = {.unknown = text};
    while (catalog_has_row(call, list)) {
        const char *schema = call_column_text(call, list, LIST_SCHEMA);
        const char *name = call_column_text(call, list, LIST_NAME);
        if (schema && name && strncmp(name, "sqlite_", 7) != 0) {
            name = strchr(text, '.') ? call_format(call, "%s.%s", schema, name) : name;
            suggester_add(&tables, name ? name : "");
        }
    }
    bool is_file = has_suffix(text, ".csv") || has_suffix(text, ".tsv");
    (void)FAIL(&call->error, "no such table or view \"%s\" for the %s; %s (%s)",
               FORMAT_EXCERPT(text), subject, suggester_format_advice(&tables, "tables").text,
               is_file ? "a file must be imported first, with .import" : CTE_ADVICE);
}

const char *catalog_get_key_order(Call *call, const Relation *relation) {
    sqlite3_stmt *key = call_prepare(
        call, call_format(call, "PRAGMA \"%w\".index_xinfo(%Q)", relation->schema, relation->name),
        ERROR_CONTEXT);
    const char *order = "";
    while (catalog_has_row(call, key)) {
        if (sqlite3_column_int(key, INDEX_IS_KEY)) {
            order =
                call_format(call, "%s%s\"%w\".\"%w\" COLLATE \"%w\"%s", order, *order ? ", " : "",
                            relation->name, call_column_text(call, key, INDEX_NAME),
                            call_column_text(call, key, INDEX_COLLATION),
                            sqlite3_column_int(key, INDEX_DESCENDING) ? " DESC" : "");
        }
    }
    return call_has_failed(call) ? nullptr : order;
}

ColumnMetadata catalog_describe_column(Call *call, const char *schema, const char *table,
                                       const char *column) {
    const char *collation = nullptr;
    int is_in_key = false;
    if (sqlite3_table_column_metadata(call->db, schema, table, column, nullptr, &collation, nullptr,
                                      &is_in_key, nullptr) == SQLITE_NOMEM) {
        call_record_sql_error(call, ERROR_CONTEXT);
    }
    bool is_binary = collation && names_equal(collation, "BINARY");
    const char *pragma =
        is_in_key ? call_format(call, "PRAGMA \"%w\".table_info(%Q)", schema, table) : nullptr;
    sqlite3_stmt *columns = call_prepare(call, pragma, ERROR_CONTEXT);
    size_t key_column_count = 0;
    while (catalog_has_row(call, columns)) {
        key_column_count += sqlite3_column_int(columns, INFO_KEY) > 0;
    }
    return (ColumnMetadata){.is_key = is_in_key &&
                                      (key_column_count <= 1 || names_equal(column, "rowid")),
                            .has_binary_collation = is_binary};
}

static bool is_like(const char *text, const char *pattern) {
    return sqlite3_strlike(pattern, text, 0) == 0;
}

/* The rules of "Determination of column affinity" in SQLite's manual. */
Affinity get_affinity(const char *type) {
    if (!type || is_like(type, "%INT%")) {
        return AFFINITY_OTHER;
    }
    if (is_like(type, "%CHAR%") || is_like(type, "%CLOB%") || is_like(type, "%TEXT%")) {
        return AFFINITY_TEXT;
    }
    bool is_real = is_like(type, "%REAL%") || is_like(type, "%FLOA%") || is_like(type, "%DOUB%");
    return is_real && !is_like(type, "%BLOB%") ? AFFINITY_REAL : AFFINITY_OTHER;
}

const char *catalog_query_text(Call *call, const char *sql, const char *error_context) {
    sqlite3_stmt *statement = call_prepare(call, sql, error_context);
    const char *text =
        catalog_has_row(call, statement) ? call_column_text(call, statement, 0) : nullptr;
    (void)sqlite3_reset(statement);
    return text;
}
