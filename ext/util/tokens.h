/* Splits SQL text into tokens as SQLite does, without preparing it. */
#pragma once

#include <string.h>

#include "util/arena.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,        /* a keyword or a bare name */
    TOKEN_QUOTED_NAME, /* in double quotes, backticks or brackets */
    TOKEN_STRING,
    TOKEN_LITERAL, /* a number or a blob */
    TOKEN_PARAMETER,
    TOKEN_SYMBOL, /* one character */
    TOKEN_UNCLOSED,
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;
    size_t length;
    bool follows_space; /* or a comment */
    int depth;          /* bracket nesting depth; a bracket is outside its pair */
} Token;

/* Returns the tokens, without spaces and comments, and with a TOKEN_END sentinel at each end. */
const Token *tokenize(const char *sql, Arena *arena);

static inline bool token_is_name(const Token *token) {
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME;
}

static inline bool token_is_symbol(const Token *token, char symbol) {
    return token->kind == TOKEN_SYMBOL && token->text[0] == symbol;
}

/* Whether it is one of the characters of `symbols`. */
static inline bool token_is_any_symbol(const Token *token, const char *symbols) {
    return token->kind == TOKEN_SYMBOL && strchr(symbols, token->text[0]);
}

/* Whether it is a bare word among `words`, which are separated by single spaces. */
bool token_is_word(const Token *token, const char *words);

/* Returns the next token outside brackets that is among `words`, or the TOKEN_END. */
const Token *tokens_find_keyword(const Token *token, const char *words);

/* Whether it is `name`, bare or in any quotes, ignoring case. */
bool token_matches_name(const Token *token, const char *name);

/* Returns the first token from `tokens` on that matches `name`, or the TOKEN_END. */
const Token *tokens_find_name(const Token *tokens, const char *name);

static inline bool tokens_have_name(const Token *tokens, const char *name) {
    return tokens_find_name(tokens, name)->kind != TOKEN_END;
}

/* Whether `sql` has `word` between word boundaries, ignoring case, also in strings and comments. */
bool sql_contains_word(const char *sql, const char *word);

/* Looking forward (1) or back (-1), the other bracket of the pair that starts at `token`, or else
 * the bracket of the innermost pair around it. A TOKEN_END if there is none. */
const Token *find_matching_bracket(const Token *token, int step);

/* The first semicolon, or the end. */
const Token *find_statement_end(const Token *tokens);

/* The text of the first statement, without the comments around it or its semicolon. */
const char *get_statement_text(const Token *tokens, Arena *arena);

/* A name or a string, without its quotes. */
const char *token_get_name(const Token *token, Arena *arena);
