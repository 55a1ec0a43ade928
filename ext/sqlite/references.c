#include "sqlite/references.h"

#include "data/lookup.h"

/* A quoted name is put in backticks, so that an unknown one is an error and not a string. */
static void append_token(sqlite3_str *sql, const Token *token, Arena *arena) {
    if (token->kind != TOKEN_QUOTED_NAME) {
        sqlite3_str_append(sql, token->text, (int)token->length);
        return;
    }
    sqlite3_str_appendall(sql, " `");
    for (const char *name = token_get_name(token, arena); name && *name; name++) {
        sqlite3_str_appendchar(sql, *name == '`' ? 2 : 1, *name);
    }
    sqlite3_str_appendall(sql, "` ");
}

const char *expression_format(const Expression *expression, const TokenEdit *edits) {
    Call *call = expression->source->call;
    sqlite3_str *sql = sqlite3_str_new(call->db);
    for (const Token *token = expression->tokens; token < expression->end; token++) {
        TokenEdit edit = edits ? edits[token - expression->tokens] : (TokenEdit){};
        sqlite3_str_appendf(sql, "%s%s", token->follows_space || edit.prefix ? " " : "",
                            edit.prefix);
        if (!edit.is_omitted) {
            append_token(sql, token, &call->arena);
        }
        sqlite3_str_appendf(sql, "%s%s", edit.suffix, edit.suffix ? " " : "");
    }
    const char *text = call_finish_text(call, sql);
    return call->arena.failed ? nullptr : text;
}

/* `query` is a format with a %s for `relation`, and then one for the expression. */
static bool is_valid_in_query(const Expression *expression, const TokenEdit *edits,
                              const char *query, const char *relation) {
    Source *source = expression->source;
    const char *sql = expression_format(expression, edits);
    return sql && call_is_valid_sql(source->call, call_format(source->call, query, relation, sql),
                                    source->error_context);
}

bool expression_is_valid(const Expression *expression, const TokenEdit *edits) {
    return is_valid_in_query(expression, edits, "SELECT 1 FROM %s WHERE (%s)",
                             expression->source->from);
}

/* Whether the expression stays valid with the tokens from `first` to `last` inside a CAST, and with
 * `alias` after it. */
static bool can_wrap_tokens(const Expression *expression, const Token *first, const Token *last,
                            const char *alias, TokenEdit *edits) {
    TokenEdit *opening = &edits[first - expression->tokens],
              *closing = &edits[last - expression->tokens];
    opening->prefix = "CAST(";
    closing->suffix = call_format(expression->source->call, " AS INT)%s", alias);
    bool is_valid = expression_is_valid(expression, edits);
    *opening = *closing = (TokenEdit){};
    return is_valid;
}

/* A column's name is a candidate if it is an operand. Where the same word is a keyword, a function,
 * a table, a type or an alias, a CAST around it is a syntax error. */
static void find_candidates(const Expression *expression, TokenEdit *edits) {
    Call *call = expression->source->call;
    for (const Token *first = expression->tokens, *last; first < expression->end;
         first = last + 1) {
        for (last = first; (token_is_name(last) || last->kind == TOKEN_STRING) &&
                           token_is_symbol(last + 1, '.') && last[2].kind != TOKEN_LITERAL;) {
            last += 2;
        }
        const char *name =
            token_is_name(last) || last > first ? token_get_name(last, &call->arena) : nullptr;
        Column *column = name ? find_column(&expression->source->table, name) : nullptr;
        if (!column || !can_wrap_tokens(expression, first, last, "", edits)) {
            continue;
        }
        source_get_column(expression->source, column)->is_referenced = true;
        bool may_be_result =
            token_is_word(first - 1, "SELECT DISTINCT ALL") || token_is_symbol(first - 1, ',');
        *expression_get_reference(expression, first) =
            (Reference){.column = column,
                        .last = last,
                        .is_result_column = may_be_result && can_wrap_tokens(expression, first,
                                                                             last, " AS x", edits)};
    }
}

/* Replaces the candidate at token `index` with a parameter, which SQLite cannot simplify away; or
 * restores it. */
static void hide_candidate(const Expression *expression, size_t index, bool is_hidden,
                           TokenEdit *edits) {
    const Reference *candidate = &expression->references[index];
    for (size_t i = index; candidate->column && expression->tokens + i <= candidate->last; i++) {
        edits[i] = (TokenEdit){.prefix = is_hidden && i == index ? "(?1)" : nullptr,
                               .is_omitted = is_hidden};
        expression->references[i].is_name = is_hidden;
    }
}

/* A candidate belongs to another table if it resolves with the source out of scope and shadowed by
 * a WITH table that lacks its columns. The other candidates are hidden meanwhile. Dropping one can
 * name a subquery's column for an earlier one, so this iterates to a fixed point. */
bool expression_find_references(Expression *expression) {
    static const char without_source[] = "WITH \"%w\"(\"\") AS (SELECT 1) SELECT (%s)";
    Call *call = expression->source->call;
    size_t count = (size_t)(expression->end - expression->tokens);
    Reference *references = NEW(&call->arena, Reference, count + 2);
    TokenEdit *edits = NEW(&call->arena, TokenEdit, count);
    if (call->arena.failed) {
        return false;
    }
    expression->references = ++references;
    find_candidates(expression, edits);
    for (size_t i = 0; i < count; i++) {
        hide_candidate(expression, i, true, edits);
    }
    for (bool has_dropped = true; has_dropped;) {
        has_dropped = false;
        for (size_t i = 0; i < count && call->error.kind == ERROR_NONE; i++) {
            hide_candidate(expression, i, false, edits);
            if (references[i].column &&
                is_valid_in_query(expression, edits, without_source, expression->source->alias)) {
                references[i].column = nullptr;
                has_dropped = true;
            }
            hide_candidate(expression, i, true, edits);
        }
    }
    return call->error.kind == ERROR_NONE;
}
