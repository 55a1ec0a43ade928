#include "util/tokens.h"

#include <string.h>

#include "util/text.h"

static bool is_word_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_spaces(const char *sql) {
    for (;;) {
        sql += strspn(sql, " \t\n\f\r");
        if (get_bom_length(sql)) {
            sql += get_bom_length(sql);
        } else if (strncmp(sql, "--", 2) == 0) {
            sql += strcspn(sql, "\n");
        } else if (strncmp(sql, "/*", 2) == 0) {
            const char *end = strstr(sql + 2, "*/");
            sql = end ? end + 2 : sql + strlen(sql);
        } else {
            return sql;
        }
    }
}

static char find_closing_quote(char opening) {
    return (char)(opening == '[' ? ']' : opening);
}

/* Returns the end of the quoted text, or NULL. Doubling escapes a quote, except in brackets. */
static const char *skip_quoted(const char *sql) {
    char quote = find_closing_quote(*sql);
    const char *end = strchr(sql + 1, quote);
    while (end && end[1] == quote && quote != ']') {
        end = strchr(end + 2, quote);
    }
    return end ? end + 1 : nullptr;
}

static Token read_token(const char *sql) {
    Token token = {.kind = TOKEN_SYMBOL, .text = sql};
    const char *end = sql + 1;
    bool is_blob = to_lower(*sql) == 'x' && sql[1] == '\'';
    if (*sql == '\0') {
        token.kind = TOKEN_END;
        end = sql;
    } else if (is_blob || strchr("'\"`[", *sql)) {
        end = skip_quoted(sql + is_blob);
        token.kind = !end           ? TOKEN_UNCLOSED
                     : is_blob      ? TOKEN_LITERAL
                     : *sql == '\'' ? TOKEN_STRING
                                    : TOKEN_QUOTED_NAME;
        end = end ? end : sql + strlen(sql);
    } else if (strchr("?:@$#", *sql)) {
        token.kind = TOKEN_PARAMETER;
    } else if (is_word_character(*sql)) {
        token.kind = is_digit(*sql) ? TOKEN_LITERAL : TOKEN_WORD;
        while (is_word_character(*end) || (token.kind == TOKEN_LITERAL && *end == '.')) {
            end++;
        }
    }
    token.length = (size_t)(end - sql);
    return token;
}

const Token *tokenize(const char *sql, Arena *arena) {
    Token *tokens = nullptr;
    size_t count = 1, capacity = 0;
    int depth = 0;
    do {
        tokens = arena_grow(arena, tokens, count, &capacity, sizeof(Token));
        if (!tokens) {
            return nullptr;
        }
        const char *start = skip_spaces(sql);
        tokens[count] = read_token(start);
        tokens[count].follows_space = start > sql;
        depth -= token_is_symbol(&tokens[count], ')');
        tokens[count].depth = depth;
        depth += token_is_symbol(&tokens[count], '(');
        sql = start + tokens[count].length;
    } while (tokens[count++].kind != TOKEN_END);
    return tokens + 1;
}

bool token_is_word(const Token *token, const char *words) {
    while (token->kind == TOKEN_WORD && *words) {
        size_t length = strcspn(words, " "), same = 0;
        while (length == token->length && same < length &&
               to_lower(token->text[same]) == to_lower(words[same])) {
            same++;
        }
        if (same == token->length) {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}

bool token_matches_name(const Token *token, const char *name) {
    if (token->kind != TOKEN_QUOTED_NAME && token->kind != TOKEN_STRING) {
        return token->kind == TOKEN_WORD && equals_ignoring_case(token->text, token->length, name);
    }
    for (size_t i = 1; i + 1 < token->length; i++) {
        if (to_lower(token->text[i]) != to_lower(*name++)) {
            return false;
        }
        i += token->text[i] == find_closing_quote(token->text[0]);
    }
    return *name == '\0';
}

const Token *tokens_find_name(const Token *tokens, const char *name) {
    while (tokens->kind != TOKEN_END && !token_matches_name(tokens, name)) {
        tokens++;
    }
    return tokens;
}

bool sql_contains_word(const char *sql, const char *word) {
    size_t length = strlen(word), sql_length = strlen(sql);
    for (size_t i = 0; i + length <= sql_length; i++) {
        if (equals_ignoring_case(sql + i, length, word) && !is_word_character(sql[i + length]) &&
            (i == 0 || !is_word_character(sql[i - 1]))) {
            return true;
        }
    }
    return false;
}

const Token *find_matching_bracket(const Token *token, int step) {
    int inside = token->depth + token_is_symbol(token, step > 0 ? '(' : ')');
    do {
        token += step;
    } while (token->kind != TOKEN_END && token->depth >= inside);
    return token;
}

const Token *find_statement_end(const Token *tokens) {
    while (tokens->kind != TOKEN_END && !token_is_symbol(tokens, ';')) {
        tokens++;
    }
    return tokens;
}

const char *get_statement_text(const Token *tokens, Arena *arena) {
    const Token *last = find_statement_end(tokens) - 1;
    size_t length = last < tokens ? 0 : (size_t)(last->text + last->length - tokens->text);
    return arena_text(arena, tokens->text, length);
}

const char *token_get_name(const Token *token, Arena *arena) {
    char *name = arena_text(arena, token->text, token->length);
    if (!name || (token->kind != TOKEN_QUOTED_NAME && token->kind != TOKEN_STRING)) {
        return name;
    }
    size_t length = 0;
    for (size_t i = 1; i + 1 < token->length; i++) {
        name[length++] = token->text[i];
        i += token->text[i] == find_closing_quote(token->text[0]);
    }
    name[length] = '\0';
    return name;
}

const Token *tokens_find_keyword(const Token *token, const char *words) {
    while (token->kind != TOKEN_END && (token->depth > 0 || !token_is_word(token, words))) {
        token++;
    }
    return token;
}
