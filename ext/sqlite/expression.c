#include "sqlite/expression.h"

#include "data/lookup.h"
#include "sqlite/catalog.h"
#include "sqlite/moments_source.h"
#include "sqlite/operand.h"
#include "sqlite/stored_sql.h"
#include "sqlite/substitution.h"

/* Sets `end`. Returns whether the bracketed tokens must be a single expression. */
static bool find_expression_end(Expression *expression) {
    const Token *token = expression->tokens;
    for (; token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_UNCLOSED || token->kind == TOKEN_PARAMETER ||
            token_is_symbol(token, ';') || token->depth < 0) {
            return false;
        }
    }
    expression->end = token;
    return token->depth == 0 && token != expression->tokens;
}

/* Explains the error that SQLite has just reported for the expression. */
static void report_invalid_expression(const Expression *expression) {
    static const char unknown[] = "no such column: ";
    Source *source = expression->source;
    Call *call = source->call;
    const char *problem = sqlite3_errmsg(call->db), *text = expression->text;
    const char *subject = expression->is_target ? "the target" : "the option where";
    if (strncmp(problem, unknown, sizeof unknown - 1) == 0) {
        (void)require_column(
            &source->table, problem + sizeof unknown - 1,
            expression->is_target ? nullptr : "for the option where (text takes single quotes)");
    } else if (strstr(problem, "misuse of")) {
        (void)FAIL(&call->error,
                   "%s \"%s\" must be computed from one row (%s); compute it in a "
                   "SELECT and use that as the source",
                   subject, FORMAT_EXCERPT(text), FORMAT_EXCERPT(problem));
    } else if (expression->is_target) {
        (void)require_column(
            &source->table, text,
            call_format(call, "(nor is that a valid expression: %s)", FORMAT_EXCERPT(problem)));
    }
    (void)FAIL(&call->error, "%s \"%s\" is not a valid SQL expression: %s", subject,
               FORMAT_EXCERPT(text), FORMAT_EXCERPT(problem));
}

/* Whether the text is a likely misspelling of a column name that it does not reference. */
static bool is_mistyped_name(const Expression *expression) {
    const Table *table = &expression->source->table;
    Suggester columns = {.unknown = expression->text};
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        bool is_much_shorter = strlen(column->name) + 1 < strlen(expression->text);
        if (!is_much_shorter || (strpbrk(column->name, " (/-") &&
                                 !tokens_have_name(expression->tokens, column->name))) {
            suggester_add(&columns, column->name);
        }
    }
    return suggester_has_match(&columns) || (columns.name_count > 0 && columns.distance <= 4);
}

/* Returns the SQL for a scan, or NULL. */
static const char *compile_expression(Expression *expression, bool is_stored) {
    if (is_stored && !check_stored_tables(expression)) {
        return nullptr;
    }
    if (!expression_is_valid(expression, nullptr)) {
        if (expression->is_target && is_mistyped_name(expression)) {
            (void)require_column(&expression->source->table, expression->text, nullptr);
        }
        report_invalid_expression(expression);
        return nullptr;
    }
    return expression_find_references(expression) &&
                   (!is_stored || check_stored_functions(expression))
               ? substitute_columns(expression)
               : nullptr;
}

/* Where the expression is NULL, the checks that follow it in coalesce() distinguish a row that
 * lacks a value from a row on which the expression is undefined. */
static bool declare_target_expression(Source *source, const char *text, const Token *tokens,
                                      const Request *request) {
    Call *call = source->call;
    bool is_stored = request->target_is_stored;
    Expression expression = {.source = source,
                             .text = text,
                             .tokens = tokens,
                             .is_target = true,
                             .is_legacy = is_stored && request->has_legacy_sql};
    if (!find_expression_end(&expression)) {
        return require_column(&source->table, text, nullptr) != nullptr;
    }
    const char *checks = "NULL";
    const char *sql = compile_expression(&expression, is_stored);
    for (const Token *token = tokens; sql && token < expression.end; token++) {
        Column *column = expression_get_reference(&expression, token)->column;
        if (column && column->role != ROLE_TARGET) {
            column->role = ROLE_TARGET;
            checks = call_format(call, "%s + " OPERAND_FUNCTION "(?1, %d, %d, %s)", checks,
                                 (int)(column - source->table.columns), OPERAND_CHECK,
                                 source_column_sql(source, column));
        }
    }
    if (sql) {
        source->table.target =
            source_add_column(source, text, call_format(call, "coalesce((%s), %s)", sql, checks));
    }
    return call->error.kind == ERROR_NONE;
}

bool declare_target(Source *source, const Request *request) {
    const char *text = request->target;
    Table *table = &source->table;
    table->target = find_column(table, text);
    if (!table->target) {
        const Token *tokens = tokenize(text, table->arena);
        if (!tokens) {
            return false;
        }
        if (token_is_name(tokens) && tokens[1].kind == TOKEN_END) {
            const char *name = token_get_name(tokens, table->arena);
            table->target = name ? require_column(table, name, nullptr) : nullptr;
        } else if (!declare_target_expression(source, text, tokens, request)) {
            return false;
        }
    }
    if (table->target) {
        table->target->role = ROLE_TARGET;
        table->target->is_stored = true;
    }
    return table->target != nullptr;
}

/* Whether SQLite would use an index for equality. If another SQLite version changes the plan's
 * text, only speed is affected. */
static bool has_index_for(Source *source, const char *condition) {
    constexpr int DETAIL = 3;
    Call *call = source->call;
    sqlite3_stmt *plan =
        call_prepare(call,
                     call_format(call, "EXPLAIN QUERY PLAN SELECT 1 FROM %s WHERE %s",
                                 source->relation, condition),
                     source->error_context);
    const char *detail = catalog_has_row(call, plan) ? call_column_text(call, plan, DETAIL) : "";
    (void)sqlite3_reset(plan);
    return detail &&
           (sqlite3_strglob("SEARCH*=[?]*", detail) == 0 || strcmp(detail, "MULTI-INDEX OR") == 0);
}

static bool compile_condition(Source *source, const Request *request, Condition *condition) {
    Call *call = source->call;
    const char *text = request->options.where;
    Expression expression = {.source = source,
                             .text = text,
                             .tokens = tokenize(text, &call->arena),
                             .is_legacy = request->where_is_stored && request->has_legacy_sql};
    if (!expression.tokens || !find_expression_end(&expression)) {
        return FAIL(&call->error,
                    "the option where must be one SQL condition, with matching brackets and quotes "
                    "and no parameters, not \"%s\"",
                    FORMAT_EXCERPT(text));
    }
    condition->sql = compile_expression(&expression, request->where_is_stored);
    condition->is_indexed =
        condition->sql && source->rowid && source->order && has_index_for(source, condition->sql);
    return call->error.kind == ERROR_NONE;
}

bool open_request(Source *source, Call *call, const Request *request, Condition *condition) {
    const Options *options = &request->options;
    if (!source_open(source, call, request->source, "source")) {
        return false;
    }
    if (source_is_moments(source)) {
        return request->takes_moments ||
               FAIL(&call->error,
                    "%s is a moments table, which has sums and no rows, so it serves only "
                    "cv_ridge, cv_lasso, cv_elastic_net and cv_compare; use a sample of the rows, "
                    "or model_sql to predict on the engine",
                    source->table.name);
    }
    source->given = (Conventions){options->decimal, options->dates};
    source->rejects_strays = options->missing == MISSING_ERROR;
    return !options->where || compile_condition(source, request, condition);
}
