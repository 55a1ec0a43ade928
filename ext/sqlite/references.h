/* Finds the references to a source's columns in a user's expression. SQLite's own parser and name
 * resolution decide which tokens those are, so kfold needs no grammar for it. */
#pragma once

#include "sqlite/source.h"
#include "util/tokens.h"

/* The column reference, if any, at one token. */
typedef struct {
    Column *column;        /* if a reference, such as age or t.age, starts at the token */
    const Token *last;     /* of that reference */
    bool is_result_column; /* it is a whole result column of a subquery, so it names that column */
    bool is_name;          /* the token is part of a reference, even if it spells a keyword */
} Reference;

typedef struct {
    Source *source;
    const char *text;
    const Token *tokens, *end;
    bool is_target;
    bool is_legacy;        /* from a model of release 0.2.0 or earlier, whose rules apply to it */
    Reference *references; /* by token, and valid for the TOKEN_END on either side */
} Expression;

/* An edit of one token. The zero value is a no-op. */
typedef struct {
    const char *prefix, *suffix;
    bool is_omitted;
} TokenEdit;

/* Returns the expression's SQL, or NULL on failure. `edits` is indexed by token, or is NULL. */
const char *expression_format(const Expression *expression, const TokenEdit *edits);

/* Whether SQLite accepts it as a condition on the source; if not, sqlite3_errmsg says why. That
 * rejects aggregate and window functions, which would change the rows or their order. */
bool expression_is_valid(const Expression *expression, const TokenEdit *edits);

/* Sets `references` for a valid expression. They include those that a subquery makes to the
 * source's own table. */
bool expression_find_references(Expression *expression);

static inline Reference *expression_get_reference(const Expression *expression,
                                                  const Token *token) {
    return &expression->references[token - expression->tokens];
}
