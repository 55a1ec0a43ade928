#include "sqlite/stored_sql.h"

#include "sqlite/catalog.h"

typedef enum { FUNCTION_UNKNOWN, FUNCTION_INNOCUOUS, FUNCTION_UNSAFE } Safety;

static bool find_function_safety(Call *call, const char *name, Safety *safety) {
    enum { LIST_NAME, LIST_BUILTIN, LIST_FLAGS = 5 };
    static const char error_context[] = "cannot list the functions";
    sqlite3_stmt *list = name ? call_prepare(call, "PRAGMA function_list", error_context) : nullptr;
    if (!list) {
        return false;
    }
    *safety = FUNCTION_UNKNOWN;
    size_t listed = 0;
    for (; catalog_has_row(call, list); listed++) {
        const char *found = (const char *)sqlite3_column_text(list, LIST_NAME);
        if (!found) {
            return FAIL_MEMORY(&call->error);
        }
        if (names_equal(found, name) && *safety != FUNCTION_UNSAFE) {
            int flags =
                sqlite3_column_int(list, LIST_FLAGS) & (SQLITE_INNOCUOUS | SQLITE_DIRECTONLY);
            /* SQLite 3.40 does not mark its own JSON functions. */
            bool is_json = sqlite3_column_int(list, LIST_BUILTIN) && flags == 0 &&
                           sqlite3_strnicmp(found, "json", sizeof "json" - 1) == 0;
            *safety = flags == SQLITE_INNOCUOUS || is_json ? FUNCTION_INNOCUOUS : FUNCTION_UNSAFE;
        }
    }
    *safety = listed ? *safety : FUNCTION_UNSAFE; /* a build can omit function_list */
    return !call_has_failed(call);
}

static bool reject_token(const Expression *expression, const Token *token) {
    const char *option = expression->is_target ? "target" : "where";
    return FAIL(&expression->source->call->error,
                "the model's %s, \"%s\", uses %s, and SQL stored in a model may not read "
                "tables or call functions that could have side effects; if you trust it, "
                "pass it yourself as the option %s",
                option, FORMAT_EXCERPT(expression->text), excerpt(token->text, token->length).text,
                option);
}

bool check_stored_tables(const Expression *expression) {
    for (const Token *token = expression->tokens; token < expression->end; token++) {
        if (token_is_word(token, "SELECT") ||
            (token_is_word(token, "IN") && !token_is_symbol(token + 1, '('))) {
            return reject_token(expression, token);
        }
    }
    return true;
}

bool check_stored_functions(const Expression *expression) {
    Call *call = expression->source->call;
    for (const Token *token = expression->tokens; token < expression->end; token++) {
        if (token_is_word(token, "AS") && token->depth > 0 &&
            token_is_word(find_matching_bracket(token, -1) - 1, "CAST")) {
            token = find_matching_bracket(token, 1); /* past a type, such as NUMERIC(10, 2) */
        } else if (!expression_get_reference(expression, token)->is_name &&
                   ((token_is_name(token) && token_is_symbol(token + 1, '(')) ||
                    token_is_word(token, "LIKE GLOB REGEXP MATCH"))) {
            Safety safety;
            if (!find_function_safety(call, token_get_name(token, &call->arena), &safety)) {
                return false;
            }
            bool is_keyword =
                token->kind == TOKEN_WORD && sqlite3_keyword_check(token->text, (int)token->length);
            if (safety == FUNCTION_UNSAFE || (safety == FUNCTION_UNKNOWN && !is_keyword)) {
                return reject_token(expression, token);
            }
        }
    }
    return true;
}
