#include "sqlite/writer.h"

#include "data/lookup.h"
#include "sqlite/catalog.h"
#include "sqlite/program.h"

typedef struct {
    Call *call;
    const Source *source;
    const char *dependencies; /* from format_dependencies */
    const Token *tokens;      /* of the statement that writes */
    Program writer, reader;
    bool is_joined_insert;
} WriteCheck;

/* A table that the scan reads and the statement writes. */
typedef struct {
    const char *schema, *name;
    const Token *definition;
    Storage storage; /* the table itself, or one of its indexes */
    bool is_index;
} SharedTable;

static const char ERROR_CONTEXT[] = "cannot check what the statement changes";

#define STORE_FIRST                                                                                \
    "store the call's rows with CREATE TEMP TABLE ... AS SELECT first, and read them from there"

/* If all of an INSERT's calls are in one SELECT's inner join, each runs once before the first
 * write. */
static bool has_only_joined_calls(const WriteCheck *check) {
    size_t call_count = 0;
    for (const Token *token = check->tokens; token->kind != TOKEN_END; token++) {
        call_count += token->depth == 0 && token_is_symbol(token + 1, '(') &&
                      !token_is_word(token - 1, "IN") &&
                      (token_is_word(token, "model_predict") ||
                       sqlite3_strnicmp(token->text, "cv_", (int)strlen("cv_")) == 0);
    }
    return call_count == program_count_opcodes(&check->writer, "VOpen") &&
           tokens_find_keyword(check->tokens, "UNION LEFT RIGHT FULL")->kind == TOKEN_END;
}

static bool is_mentioned_twice(const Token *tokens, const char *name) {
    return tokens_have_name(tokens, name) &&
           tokens_have_name(tokens_find_name(tokens, name) + 1, name);
}

/* A subquery that SQLite cannot flatten, such as one with a window function, reads every column of
 * its `*`. A column that neither the scan nor its views name is still unused, unless whole rows are
 * compared. */
static bool is_unused_in_source(const WriteCheck *check, const SharedTable *table,
                                const char *name) {
    Call *call = check->call;
    const char *sql = catalog_query_text(
        call,
        call_format(
            call,
            "WITH used(sql) AS (SELECT %Q UNION SELECT s.sql FROM used, (SELECT * FROM "
            "\"%w\".sqlite_schema "
            "UNION ALL SELECT * FROM sqlite_temp_master) s WHERE type = 'view' AND (name GLOB "
            "'*[\"`'']*' OR "
            "instr(lower(used.sql), lower(name)))) SELECT group_concat(sql, char(10)) FROM used",
            check->dependencies, table->schema),
        ERROR_CONTEXT);
    const Token *token = sql ? tokenize(sql, &call->arena) : nullptr;
    for (; token && token->kind != TOKEN_END; token++) {
        if (token_matches_name(token, name) ||
            token_is_word(token, "DISTINCT NATURAL UNION EXCEPT INTERSECT") ||
            (token_is_word(token, "BY") && token[1].kind == TOKEN_LITERAL)) {
            return false;
        }
    }
    return find_column(&check->source->table, name) && !is_mentioned_twice(table->definition, name);
}

/* Whether the scan depends on the column: through its field, through a stored generated column that
 * may be computed from it, or through an index that the statement changes. A name that is no
 * column's is the rowid's, and a key sets the order of the rows. */
static bool reads_column(const WriteCheck *check, const SharedTable *table, const char *name) {
    enum { IS_ASSIGNED, IS_KEY, IS_GENERATED, FIELD };
    Call *call = check->call;
    sqlite3_stmt *columns = call_prepare(
        call,
        call_format(call,
                    "SELECT name = %Q COLLATE NOCASE, pk, hidden = 3, coalesce((SELECT seqno FROM "
                    "pragma_index_xinfo(%Q, %Q) i WHERE i.name = c.name), sum(hidden <> 2) OVER "
                    "(ORDER BY cid) - 1) FROM pragma_table_xinfo(%Q, %Q) c",
                    name, table->name, table->schema, table->name, table->schema),
        ERROR_CONTEXT);
    bool is_column = false,
         is_read = table->is_index &&
                   program_has_access(&check->writer, table->storage, ACCESS_DELETE, -1);
    while (catalog_has_row(call, columns)) {
        bool is_assigned = sqlite3_column_int(columns, IS_ASSIGNED);
        is_column |= is_assigned && !sqlite3_column_int(columns, IS_KEY);
        is_read |= !table->is_index &&
                   (is_assigned || (sqlite3_column_int(columns, IS_GENERATED) &&
                                    is_mentioned_twice(table->definition, name))) &&
                   program_has_access(&check->reader, table->storage, ACCESS_READ_FIELD,
                                      sqlite3_column_int(columns, FIELD));
    }
    return !is_column || (is_read && (table->is_index || !is_unused_in_source(check, table, name)));
}

/* A search skips a candidate feature that is NULL on every row, as a new column is. That does not
 * hold for a model's columns, or for one that an argument names. */
static bool is_empty_candidate(const WriteCheck *check, const SharedTable *table,
                               const char *name) {
    Call *call = check->call;
    for (size_t i = 0; i < MAX_ARGUMENTS && call->argument_names[i]; i++) {
        const char *argument = call->argument_names[i];
        const char *text =
            call->arguments[i] ? (const char *)sqlite3_value_text(call->arguments[i]) : nullptr;
        if (names_equal(argument, "model") ||
            (text && sql_contains_word(text, name) && !names_equal(argument, "source"))) {
            return false;
        }
    }
    return !catalog_query_text(call,
                               call_format(call,
                                           "SELECT 1 FROM \"%w\".\"%w\" t WHERE t.\"%w\" NOT NULL",
                                           table->schema, table->name, name),
                               ERROR_CONTEXT);
}

static bool check_assignment(const WriteCheck *check, const SharedTable *table,
                             const Token *token) {
    Call *call = check->call;
    const char *name = token_get_name(token, &call->arena);
    if (name && reads_column(check, table, name) && !is_empty_candidate(check, table, name)) {
        return FAIL(&call->error,
                    "this statement sets %s, which the call reads, so the call could read its own "
                    "results; write it as UPDATE ... FROM, keep that column out of the call's "
                    "features, or " STORE_FIRST,
                    FORMAT_EXCERPT(name));
    }
    return call->error.kind == ERROR_NONE;
}

/* Checks the names on the left of the assignments of each SET. */
static bool check_assignments(const WriteCheck *check, const SharedTable *table,
                              const Token *token) {
    bool is_in_set = false, is_on_left = false;
    for (; token->kind != TOKEN_END; token++) {
        if (token->depth == 0 && token_is_word(token, "SET FROM WHERE ON RETURNING ORDER LIMIT") &&
            !token_is_word(token - 1, "DISTINCT")) {
            is_on_left = is_in_set = token_is_word(token, "SET");
        } else if (token->depth == 0 && token_is_any_symbol(token, "=,")) {
            is_on_left = is_in_set && token_is_symbol(token, ',');
        } else if (is_on_left && token->kind != TOKEN_SYMBOL &&
                   !check_assignment(check, table, token)) {
            return false;
        }
    }
    return true;
}

/* Whether an upsert with a column list, which follows token `name`, has added no row so far. Such a
 * row would be NULL in each column that has no default and that neither the list, a SET nor a
 * trigger names. */
static bool has_added_no_row(const WriteCheck *check, const SharedTable *table, const Token *name) {
    Call *call = check->call;
    const Token *list = name + (token_is_word(name + 1, "AS") ? 3 : 1);
    const Token *conflict = tokens_find_keyword(name, "CONFLICT");
    if (!token_is_symbol(list, '(') || conflict->kind == TOKEN_END) {
        return false;
    }
    const char *sql =
        call_format(call, "SELECT 1 FROM \"%w\".\"%w\" WHERE 1", table->schema, table->name);
    sqlite3_stmt *columns = call_prepare(
        call,
        call_format(
            call, "SELECT name FROM pragma_table_info(%Q, %Q) WHERE NOT pk AND dflt_value IS NULL",
            table->name, table->schema),
        ERROR_CONTEXT);
    while (catalog_has_row(call, columns)) {
        const char *column = call_column_text(call, columns, 0);
        bool may_be_set = !column ||
                          tokens_find_name(list, column) < find_matching_bracket(list, 1) ||
                          tokens_have_name(conflict, column);
        for (size_t i = 0; i < check->writer.count && !may_be_set; i++) {
            const Instruction *step = &check->writer.instructions[i];
            may_be_set = strcmp(step->opcode, "Trace") == 0 && sql_contains_word(step->p4, column);
        }
        sql = may_be_set ? sql : call_format(call, "%s AND \"%w\" IS NULL", sql, column);
    }
    return call->error.kind == ERROR_NONE && !catalog_query_text(call, sql, ERROR_CONTEXT);
}

/* If `table` is the target of this statement or trigger step, checks it and sets *is_target. */
static bool check_statement(const WriteCheck *check, const SharedTable *table, const Token *tokens,
                            bool *is_target) {
    const Token *body = tokens_find_keyword(tokens, "SELECT VALUES SET WHERE"), *token = tokens;
    while (token < body && (token->depth > 0 || !token_matches_name(token, table->name))) {
        token++;
    }
    if (token == body) {
        return true;
    }
    *is_target = true;
    bool keeps_rows = tokens_find_keyword(tokens, "INSERT REPLACE DELETE") >= token ||
                      (tokens == check->tokens && has_added_no_row(check, table, token));
    /* A UNIQUE constraint with ON CONFLICT REPLACE deletes rows. */
    bool may_replace = tokens_have_name(table->definition, "REPLACE") &&
                       program_count_opcodes(&check->writer, "NoConflict") > 0;
    return keeps_rows && !may_replace && check_assignments(check, table, body);
}

/* EXPLAIN gives each step of a trigger on one line after "-- ", so a comment in it hides its end. A
 * table that no statement names is changed by a foreign key action. */
static bool check_table(const WriteCheck *check, const SharedTable *table) {
    Call *call = check->call;
    if (check->is_joined_insert && !call->is_repeated) {
        return true;
    }
    bool is_target = false, is_safe = check_statement(check, table, check->tokens, &is_target);
    for (size_t i = 0; i < check->writer.count && is_safe; i++) {
        const Instruction *step = &check->writer.instructions[i];
        if (strcmp(step->opcode, "Trace") == 0 && strlen(step->p4) > strlen("--")) {
            const char *sql = step->p4 + strlen("--");
            const Token *tokens = tokenize(sql, &call->arena);
            is_safe =
                tokens && !strstr(sql, "--") && check_statement(check, table, tokens, &is_target);
        }
    }
    return (is_safe && is_target && call->error.kind == ERROR_NONE) ||
           FAIL(
               &call->error,
               "this statement can add, delete or change rows of %s before the call reads them, so "
               "the call could read its own results; " STORE_FIRST,
               FORMAT_EXCERPT(table->name));
}

static bool check_storage(const WriteCheck *check, Storage storage) {
    enum { NAME, IS_INDEX, DEFINITION };
    Call *call = check->call;
    SharedTable table = {.name = "a virtual table", .definition = &(Token){}, .storage = storage};
    if (storage.virtual_table) {
        return check_table(check, &table);
    }
    table.schema = catalog_query_text(
        call,
        call_format(call, "SELECT name FROM pragma_database_list WHERE seq = %d", storage.database),
        ERROR_CONTEXT);
    sqlite3_stmt *query =
        call_prepare(call,
                     call_format(call,
                                 "SELECT tbl_name, type = 'index', sql FROM \"%w\".sqlite_schema "
                                 "WHERE rootpage = %d",
                                 table.schema, storage.root_page),
                     ERROR_CONTEXT);
    if (!catalog_has_row(call, query)) {
        return call->error.kind == ERROR_NONE;
    }
    const char *definition = call_column_text(call, query, DEFINITION);
    table.name = call_column_text(call, query, NAME);
    table.is_index = sqlite3_column_int(query, IS_INDEX);
    table.definition = definition ? tokenize(definition, &call->arena) : nullptr;
    (void)sqlite3_reset(query);
    return !call->arena.failed && check_table(check, &table);
}

/* A query that reads what the scan's results depend on, and no other column. */
static const char *format_dependencies(const Scan *scan) {
    const Source *source = scan->source;
    sqlite3_str *sql = sqlite3_str_new(source->call->db);
    sqlite3_str_appendf(sql, "SELECT CASE WHEN (%s) THEN 0",
                        scan->condition.sql ? scan->condition.sql : "NULL");
    for (size_t i = 0; i < scan->width; i++) {
        sqlite3_str_appendf(sql, " WHEN %s THEN 0", source_column_sql(source, scan->columns[i]));
    }
    sqlite3_str_appendf(sql, " END FROM %s", source->from);
    return call_finish_text(source->call, sql);
}

static bool check_writer(const Scan *scan, const char *sql) {
    Call *call = scan->source->call;
    WriteCheck check = {.call = call,
                        .source = scan->source,
                        .dependencies = format_dependencies(scan),
                        .tokens = tokenize(sql, &call->arena)};
    if (!check.tokens || !token_is_word(check.tokens, "INSERT REPLACE UPDATE DELETE WITH") ||
        !program_compile(&check.writer, call, sql) ||
        !program_may_call_after_write(&check.writer) ||
        !program_compile(&check.reader, call, check.dependencies)) {
        return call->error.kind == ERROR_NONE;
    }
    bool is_insert = tokens_find_keyword(check.tokens, "INTO")->kind != TOKEN_END;
    check.is_joined_insert = is_insert && has_only_joined_calls(&check);
    call->must_finish_first |= !is_insert;
    for (size_t i = 0; i < check.reader.count; i++) {
        const Instruction *open = &check.reader.instructions[i];
        if (open->access == ACCESS_OPEN &&
            (program_has_access(&check.writer, open->storage, ACCESS_INSERT, -1) ||
             program_has_access(&check.writer, open->storage, ACCESS_DELETE, -1))) {
            call->must_finish_first = true;
            if (!check_storage(&check, open->storage)) {
                return false;
            }
        }
    }
    return true;
}

bool check_scan_is_unchanged(const Scan *scan) {
    sqlite3 *db = scan->source->call->db;
    for (sqlite3_stmt *statement = sqlite3_next_stmt(db, nullptr); statement;
         statement = sqlite3_next_stmt(db, statement)) {
        const char *sql = sqlite3_sql(statement);
        if (sqlite3_stmt_busy(statement) && !sqlite3_stmt_readonly(statement) && sql &&
            !check_writer(scan, sql)) {
            return false;
        }
    }
    return true;
}
