#include "sql/hint.h"

#include <sqlite3.h>
#include <string.h>

#include "util/tokens.h"

static bool is_kfold_call(const Token *token) {
    return token->kind == TOKEN_WORD && token_is_symbol(token + 1, '(') &&
           (sqlite3_strnicmp(token->text, "cv_", 3) == 0 ||
            sqlite3_strnicmp(token->text, "model_", 6) == 0);
}

void add_quoting_hint(const char *sql, Error *error) {
    static const char unknown[] = "no such column: ";
    if (strncmp(error->message, unknown, sizeof unknown - 1) != 0) {
        return;
    }
    Error cause = *error;
    const char *name = cause.message + sizeof unknown - 1;
    Arena arena = {.error = &cause};
    const Token *tokens = tokenize(sql, &arena), *end_of_call = tokens;
    for (const Token *token = tokens;
         token && token->kind != TOKEN_END && !token_is_symbol(token, ';'); token++) {
        if (token >= end_of_call) {
            end_of_call = is_kfold_call(token) ? find_matching_bracket(token + 1, 1) : token;
        } else if (token->kind == TOKEN_WORD && strncmp(token->text, name, strlen(name)) == 0) {
            error->kind = ERROR_NONE;
            (void)FAIL(error,
                       "%s; names passed to kfold's functions go in single quotes, as in '%s'",
                       cause.message, name);
            break;
        }
    }
    arena_free(&arena);
}
