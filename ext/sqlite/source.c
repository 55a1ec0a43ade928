#include "sqlite/source.h"

#include "data/lookup.h"
#include "sqlite/catalog.h"

constexpr int HIDDEN_COLUMNS = 2;

static const char QUERY_ALIAS[] = "source";

Column *source_add_column(Source *source, const char *name, const char *sql) {
    Table *table = &source->table;
    source->columns[table->column_count].sql = sql;
    table->columns[table->column_count] = (Column){.name = name, .is_hidden = true};
    return &table->columns[table->column_count++];
}

/* Returns the query without final semicolons, or NULL. The caller has checked the first keyword,
 * since some PRAGMAs act when prepared, and they, ATTACH and BEGIN all count as read-only. */
static const char *check_query(Source *source, const Token *tokens, const char *subject) {
    Call *call = source->call;
    for (const Token *rest = find_statement_end(tokens); rest->kind != TOKEN_END; rest++) {
        if (!token_is_symbol(rest, ';')) {
            (void)FAIL(&call->error, "the %s must be one statement; remove what follows the \";\"",
                       subject);
            return nullptr;
        }
    }
    const char *query = get_statement_text(tokens, &call->arena);
    sqlite3_stmt *statement = call_prepare(call, query, source->error_context);
    if (statement && !sqlite3_stmt_readonly(statement)) {
        (void)FAIL(&call->error, "the %s must only read, and this statement writes; use a SELECT",
                   subject);
    } else if (statement && sqlite3_bind_parameter_count(statement) > 0) {
        (void)FAIL(&call->error,
                   "the %s cannot have parameters; build its text with || and quote() instead",
                   subject);
    }
    return call_has_failed(call) ? nullptr : query;
}

/* Resolving a view's or query's columns needs SQLITE_ENABLE_COLUMN_METADATA. */
static void read_column_metadata(Source *source, sqlite3_stmt *statement, int index,
                                 const Relation *relation) {
    Column *column = &source->table.columns[index];
    const char *schema = relation->schema, *table = relation->name, *name = column->name;
    if (!table || relation->is_view) {
        bool has_metadata = sqlite3_column_origin_name != nullptr;
        schema = has_metadata ? sqlite3_column_database_name(statement, index) : nullptr;
        table = has_metadata ? sqlite3_column_table_name(statement, index) : nullptr;
        name = has_metadata ? sqlite3_column_origin_name(statement, index) : nullptr;
    }
    if (schema && table && name) {
        ColumnMetadata metadata = catalog_describe_column(source->call, schema, table, name);
        source->columns[index].has_binary_collation = metadata.has_binary_collation;
        column->is_row_key = metadata.is_key;
    }
}

static bool describe_columns(Source *source, const Relation *relation) {
    Call *call = source->call;
    Table *table = &source->table;
    sqlite3_stmt *statement = call_prepare(
        call, call_format(call, "SELECT * FROM %s", source->from), source->error_context);
    if (!statement) {
        return false;
    }
    int count = sqlite3_column_count(statement);
    table->columns = NEW(&call->arena, Column, (size_t)count + HIDDEN_COLUMNS);
    source->columns = NEW(&call->arena, SourceColumn, (size_t)count + HIDDEN_COLUMNS);
    for (int i = 0; i < count && !call_has_failed(call); i++) {
        const char *name = sqlite3_column_name(statement, i); /* has the statement's lifetime */
        if (!name) {
            return FAIL_MEMORY(&call->error);
        }
        /* Qualified, because an unknown name in double quotes alone would become a string. */
        Column *column = source_add_column(source, name,
                                           call_format(call, "\"%w\".\"%w\"", source->alias, name));
        column->is_hidden = false;
        source->columns[i].declared_type = sqlite3_column_decltype(statement, i);
        read_column_metadata(source, statement, i, relation);
    }
    return !call_has_failed(call);
}

/* Column names may shadow any or all of the rowid's names. */
static void add_rowid(Source *source, const Relation *relation) {
    for (size_t i = 0; i < ROWID_NAME_COUNT && relation->has_rowid && !source->rowid; i++) {
        if (!find_column(&source->table, ROWID_NAMES[i])) {
            Column *rowid = source_add_column(
                source, ROWID_NAMES[i],
                call_format(source->call, "\"%w\".%s", relation->name, ROWID_NAMES[i]));
            rowid->is_row_key = true;
            source->rowid = rowid;
        }
    }
}

static bool open_relation(Source *source, const Relation *relation) {
    Call *call = source->call;
    bool is_table = !relation->is_view && !relation->is_virtual;
    source->table.name = call_format(call, "%s", FORMAT_EXCERPT(relation->name));
    source->relation = call_format(call, "\"%w\".\"%w\"", relation->schema, relation->name);
    source->from = call_format(call, "%s%s", source->relation, is_table ? " NOT INDEXED" : "");
    if (call->arena.failed || !describe_columns(source, relation)) {
        return false;
    }
    add_rowid(source, relation);
    if (is_table && source->rowid) {
        source->order = source_column_sql(source, source->rowid);
        source->schema = relation->schema;
        source->stored_name = relation->name;
    } else if (is_table && !relation->has_rowid) {
        source->order = catalog_get_key_order(call, relation);
    }
    return !call_has_failed(call);
}

bool source_choose_key(Source *source, const char *model_key, const Column **key) {
    const Table *table = &source->table;
    if (!*key && !source->rowid && model_key) {
        *key = find_column(table, model_key);
    }
    if (*key || source->rowid) {
        return true;
    }
    size_t keys = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        keys += table->columns[i].is_row_key;
        *key = table->columns[i].is_row_key ? &table->columns[i] : *key;
    }
    *key = keys == 1 ? *key : nullptr;
    return *key || !source->call->matches_row_id ||
           FAIL(&source->call->error,
                "%s has no rowids and no one primary key, so its row_id is NULL and matches "
                "nothing; name a key, as in the option {\"key\":\"id\"}",
                table->name);
}

bool source_open(Source *source, Call *call, const char *text, const char *subject) {
    *source = (Source){.call = call,
                       .error_context = call_format(call, "cannot read the %s", subject),
                       .table = {.arena = &call->arena,
                                 .job = &call->job,
                                 .name = call_format(call, "the %s", subject)}};
    const Token *tokens = tokenize(text, &call->arena);
    Relation relation;
    if (call->arena.failed || !catalog_find(call, text, tokens, &relation)) {
        return false;
    }
    source->alias = relation.name ? relation.name : QUERY_ALIAS;
    if (relation.name) {
        return open_relation(source, &relation);
    }
    if (!token_is_word(tokens, "SELECT WITH VALUES")) {
        bool is_statement = token_is_symbol(tokens, '(') ||
                            (tokens->kind == TOKEN_WORD && tokens[1].kind != TOKEN_END &&
                             sqlite3_keyword_check(tokens->text, (int)tokens->length));
        if (is_statement) {
            return FAIL(&call->error,
                        "the %s must be a table, a view, or a statement that starts with SELECT, "
                        "WITH or VALUES, not \"%s\"",
                        subject, FORMAT_EXCERPT(text));
        }
        catalog_report_unknown(call, text, subject);
        return false;
    }
    const char *query = check_query(source, tokens, subject);
    source->from = query ? call_format(call, "(%s) AS %s", query, QUERY_ALIAS) : nullptr;
    return source->from && describe_columns(source, &relation);
}
